package probops

import (
	"iter"
	"slices"

	"github.com/surmise-spe/surmise/probops/internal/circuit"
)

// A World is one way in which some source events can turn out. Enumerating
// worlds is the definition of the right answer, and is for tests: their number
// grows exponentially.
type World struct {
	// P is the probability of this world.
	P     float64
	holds map[atom]bool
}

// Holds reports whether e holds in the world.
func (w World) Holds(e Event) bool {
	switch {
	case e.formula == nil:
		return e.isCertain() || e.Possible() && w.holds[e.atom]
	case e.is(opNot):
		return !w.Holds(e.formula.args[0])
	case e.is(opAnd) || e.is(opAll):
		return w.Holds(e.formula.args[0]) && w.Holds(e.formula.args[1])
	}
	return slices.ContainsFunc(e.formula.args, w.Holds)
}

// Worlds returns the worlds of the source events behind some events, and how
// many there are. Each is valid until the next.
func Worlds(events []Event) (worlds iter.Seq[World], count float64) {
	blocks := outcomesOf(events)
	count = 1
	for _, outcomes := range blocks {
		count *= float64(len(outcomes))
	}
	return func(yield func(World) bool) { enumerate(blocks, World{P: 1, holds: make(map[atom]bool)}, yield) }, count
}

// noAlternative stands for the outcome in which none of a block's events holds.
const noAlternative = ^atom(0)

// outcomesOf lists what can become of each block behind the events.
func outcomesOf(events []Event) (blocks [][]Event) {
	numbers := make(map[uint64]int)
	entered := make(map[*formula]bool)
	for _, event := range events {
		walk(event, entered, func(e Event) {
			if e.formula != nil || e.isCertain() || !e.Possible() {
				return
			}
			if i, ok := numbers[e.atom.block()]; !ok {
				numbers[e.atom.block()] = len(blocks)
				blocks = append(blocks, []Event{e})
			} else if !slices.Contains(blocks[i], e) {
				blocks[i] = append(blocks[i], e)
			}
		})
	}
	for i, alternatives := range blocks {
		some := 0.0
		for _, e := range alternatives {
			some += e.p
		}
		none := circuit.Complement(some)
		if none > 0 {
			blocks[i] = append(alternatives, Event{p: none, atom: noAlternative})
		}
	}
	return blocks
}

func enumerate(blocks [][]Event, w World, yield func(World) bool) bool {
	if len(blocks) == 0 {
		return yield(w)
	}
	for _, outcome := range blocks[0] {
		w.holds[outcome.atom] = true
		if !enumerate(blocks[1:], World{P: w.P * outcome.p, holds: w.holds}, yield) {
			return false
		}
		w.holds[outcome.atom] = false
	}
	return true
}
