package worlds

import (
	"fmt"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// A tupleComparison checks results that exist in some worlds and not in others.
// Equal tuples cannot be told apart, so it counts them together.
type tupleComparison struct {
	*checker
	catalogue
	actual  *tuple.Batch
	numbers []int32 // of the real results

	expected map[int32]float64 // how many of each tuple the worlds give, on average
	// parts holds, for each tuple, the parts that give it in some world.
	parts map[int32]map[int]bool
	// strays holds the tuples whose events hold in other worlds of a part than those
	// in which it gives them.
	strays map[stray]bool
	// addsDoubt means that a world of the input does not settle which results exist.
	addsDoubt bool
}

type stray struct {
	number int32
	part   int
}

func (c *checker) newTupleComparison(actual *tuple.Batch) *tupleComparison {
	t := &tupleComparison{
		checker: c, catalogue: newCatalogue(actual, len(actual.Schema)), actual: actual,
		expected: make(map[int32]float64), parts: make(map[int32]map[int]bool), strays: make(map[stray]bool),
	}
	t.numbers = t.number(actual)
	t.addsDoubt = c.plan.Worlds().Linkage != nil // events do not follow paths
	return t
}

func (t *tupleComparison) observe(part int, w probops.World, results *tuple.Batch) {
	numbers := t.number(results)
	surplus := make([]int, t.keys.Len())
	for row, number := range numbers {
		p := results.Events.P(row)
		t.expected[number] += w.P * p
		t.addsDoubt = t.addsDoubt || p < 1
		surplus[number]++
		if t.parts[number] == nil {
			t.parts[number] = make(map[int]bool)
		}
		t.parts[number][part] = true
	}
	// A result whose probability rounds to 0 is dropped, and misses only such worlds.
	if w.P <= t.tolerance {
		return
	}
	for row, number := range t.numbers {
		if w.Holds(t.actual.Events.At(row)) {
			surplus[number]--
		}
	}
	for number, n := range surplus {
		if n != 0 {
			t.strays[stray{int32(number), part}] = true
		}
	}
}

func (t *tupleComparison) mismatches() (problems []string) {
	got := make([]float64, t.keys.Len())
	margins := make([]float64, t.keys.Len())
	for row, number := range t.numbers {
		got[number] += t.actual.Events.P(row)
		margins[number] += marginOf(t.actual, row)
	}
	for number, p := range got {
		name := t.describe(number, t.graph.Clock.Zone)
		want := t.expected[int32(number)]
		if !t.agrees(p, want, margins[number]) {
			problems = append(problems, fmt.Sprintf("%s has probability %.10g, but the worlds give %.10g", name, p, want))
		} else if t.hasWrongEvent(int32(number)) {
			problems = append(problems,
				name+" has the right probability but the wrong event, so what is computed from it can be wrong")
		}
	}
	return problems
}

// hasWrongEvent can tell only of a tuple that one part alone gives.
func (t *tupleComparison) hasWrongEvent(number int32) bool {
	for part := range t.parts[number] {
		if t.strays[stray{number, part}] {
			return len(t.parts[number]) == 1 && !t.addsDoubt
		}
	}
	return false
}
