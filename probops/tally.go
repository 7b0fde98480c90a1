package probops

import (
	"slices"

	"github.com/surmise-spe/surmise/probops/internal/circuit"
)

// A runningOr is the probability that any of some source events holds. It needs no
// memory of them as long as their numbers rise, for then none repeats and those
// of a block are adjacent. It does the same arithmetic in the same order as the
// general way does, so the numbers decide only the speed.
type runningOr struct {
	next   atom    // one more than the last
	mass   float64 // of the last one's block
	before float64 // the total for the blocks before that
}

// add takes in an event, or reports that it is out of order.
func (r *runningOr) add(a atom, p float64) bool {
	if a < r.next {
		return false
	}
	if a.block() != (r.next - 1).block() {
		r.before = r.total()
		r.mass = 0
	}
	r.next = a + 1
	r.mass += p
	return true
}

func (r *runningOr) total() float64 {
	if r.mass > 1 {
		return 1
	}
	return circuit.Either(r.before, r.mass)
}

// orInOrder returns the probability that any of some source events holds, if
// their numbers rise.
func orInOrder(atoms []Event) (p float64, ok bool) {
	var or runningOr
	for _, e := range atoms {
		if !or.add(e.atom, e.p) {
			return 0, false
		}
	}
	return or.total(), true
}

// Tallies finds the probabilities of many disjunctions in one pass, building no
// formulas. The zero value is ready, and keeps its memory from call to call.
type Tallies struct {
	ors []runningOr
	p   []float64
}

// Or returns, for each of n groups, the probability that any of its events
// holds, exactly as [Solver.Or] would. Event rows[i] is in group groups[i]. The
// result is valid until the next call. Or reports false, and the solver is
// needed, unless each group has source events in the order that they were made.
func (ts *Tallies) Or(es Events, rows, groups []int32, n int) ([]float64, bool) {
	ts.p = slices.Grow(ts.p[:0], n)[:n]
	if es.AllCertain() {
		for i := range ts.p {
			ts.p[i] = 1
		}
		return ts.p, true
	}
	if es.formulas != nil {
		return nil, false
	}
	ors := slices.Grow(ts.ors[:0], n)[:n]
	clear(ors)
	ts.ors = ors
	for i, row := range rows {
		if !ors[groups[i]].add(es.atoms[row], es.p[row]) {
			return nil, false
		}
	}
	for i := range ors {
		ts.p[i] = ors[i].total()
	}
	return ts.p, true
}
