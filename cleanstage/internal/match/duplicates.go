package match

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// Duplicates are premise tuples that agree on all that a constraint reads, such as a
// book's checkouts. The likeliest gives an equation that implies the others', so a
// premise need not be bound once for every time that it was read.
type duplicates struct {
	columns columns
	keys    *tuple.Keys
	numbers []int32
	// latest holds the last row with each key, or -1.
	latest []int32
}

// planDuplicates looks for duplicates in a premise's history, unless the conditions
// can tell them apart by time or by probability.
func (m *Matcher) planDuplicates(premise *view, conditions []*scalar.Expr) {
	sharesStream := func(v *view) bool { return v != premise && v.Relation == premise.Relation }
	if premise.reach < 2 || slices.ContainsFunc(m.cleanedPremises(), sharesStream) {
		return
	}
	d := &duplicates{}
	for _, c := range conditions {
		b, isBound := m.timeBoundOn(premise.source, c)
		if isBound && b.right == nil && b.narrow(always, 0).to >= -1 {
			continue // a later duplicate passes whenever an earlier one does
		}
		for n := range c.Nodes() {
			readsPremise := (n.Op == scalar.Column || n.Op == scalar.Prob) && n.Source == premise.source
			if !readsPremise {
				continue
			}
			if n.Op == scalar.Prob || n.Col == 0 {
				return
			}
			d.columns.add(m.expression(n))
		}
	}
	d.keys = tuple.NewKeys(len(d.columns.list))
	premise.duplicates = d
}

// dropDuplicates returns those of this period's rows that history has to add. Where
// history is unbounded, a row overwrites its duplicate or gives way to it. Otherwise
// it will outlive the duplicate, so it is added, and that retires unless likelier.
func (v *view) dropDuplicates(rows []int32) []int32 {
	d := v.duplicates
	d.numbers = d.keys.Add(d.numbers, d.columns.values(v.frameOf(rows)), len(rows))
	added := rows[:0]
	for i, row := range rows {
		number := d.numbers[i]
		if int(number) == len(d.latest) {
			d.latest = append(d.latest, -1)
		}
		duplicate := d.latest[number]
		switch {
		case duplicate >= v.past: // it is of this period too
			other := &added[duplicate-v.past]
			if v.p[row] > v.p[*other] {
				*other = row
			}
			continue
		case duplicate < v.expired || v.retired[duplicate]:
		case v.reach == forever:
			v.overwrite(duplicate, row)
			continue
		case v.p[row] >= v.p[duplicate]:
			v.retired[duplicate] = true
			v.retirements++
		}
		d.latest[number] = v.past + int32(len(added))
		added = append(added, row)
	}
	return added
}

// overwrite puts one of this period's rows in place of a duplicate that is no likelier.
func (v *view) overwrite(duplicate, row int32) {
	if v.p[row] < v.p[duplicate] {
		return
	}
	v.p[duplicate] = v.p[row]
	v.refs[duplicate] = v.Ref(row - v.past)
	for _, c := range v.stored {
		v.batch.Cols[c][duplicate] = v.batch.Cols[c][row]
	}
}

// indexDuplicates indexes the whole history afresh.
func (v *view) indexDuplicates() {
	d := v.duplicates
	d.keys.Reset()
	d.numbers = d.keys.Add(d.numbers, d.columns.values(v.frameOf(v.liveRows())), int(v.past))
	d.latest = reuse.Resized(d.latest, d.keys.Len())
	for row, number := range d.numbers {
		d.latest[number] = int32(row)
	}
}
