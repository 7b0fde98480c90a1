package worlds

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// A tupleJudge checks results that exist in some worlds and not in others. Equal
// tuples cannot be told apart, so it counts them together.
type tupleJudge struct {
	*checker
	catalogue
	actual  *tuple.Batch
	numbers []int32 // of the real results

	expected map[int32]float64 // how many of each tuple the worlds give, on average
	// stray is a tuple whose event holds in other worlds than those that give it, or -1.
	stray int32
	// chancy means that the operator adds uncertainty of its own, so that a world
	// of its input does not settle which results exist.
	chancy bool
}

func (c *checker) newTupleJudge(actual *tuple.Batch) judge {
	j := &tupleJudge{checker: c, catalogue: newCatalogue(actual, len(actual.Schema)), actual: actual, expected: make(map[int32]float64), stray: -1}
	j.numbers = j.number(actual)
	return j
}

func (j *tupleJudge) observe(w probops.World, results *tuple.Batch) {
	numbers := j.number(results)
	surplus := make([]int, j.keys.Len())
	for row, number := range numbers {
		p := results.Events.P(row)
		j.expected[number] += w.P * p
		j.chancy = j.chancy || p < 1
		surplus[number]++
	}
	for row, number := range j.numbers {
		if w.Holds(j.actual.Events.At(row)) {
			surplus[number]--
		}
	}
	// A result whose probability rounds to 0 is dropped, and misses only such worlds.
	if j.stray < 0 && w.P > j.tolerance {
		j.stray = int32(slices.IndexFunc(surplus, func(n int) bool { return n != 0 }))
	}
}

func (j *tupleJudge) verdict() (problems []string) {
	got, margins := make([]float64, j.keys.Len()), make([]float64, j.keys.Len())
	for row, number := range j.numbers {
		got[number] += j.actual.Events.P(row)
		margins[number] += marginOf(j.actual, row)
	}
	zone := j.graph.Clock.Zone
	for number, p := range got {
		if want := j.expected[int32(number)]; !j.agrees(p, want, margins[number]) {
			problems = append(problems, fmt.Sprintf("%s has probability %.10g, but the worlds give %.10g", j.describe(number, zone), p, want))
		}
	}
	if problems == nil && j.stray >= 0 && !j.chancy {
		return []string{j.describe(int(j.stray), zone) + " has the right probability but the wrong event, so what is computed from it can be wrong"}
	}
	return problems
}
