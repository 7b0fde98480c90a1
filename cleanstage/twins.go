package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// Twins are premise tuples that agree on all that a constraint reads, such as a
// book's checkouts. The likeliest gives an equation that implies the others', so
// a premise need not be bound once for every time that it was read.
type twins struct {
	columns columns
	keys    *tuple.Keys
	numbers []int32
	latest  []int32 // the row, by number
}

// planTwins looks for twins in a premise's history, unless the conditions can
// tell them apart by time or by probability.
func (r *rule) planTwins(premise *view, conditions []*scalar.Expr) {
	isRival := func(v *view) bool { return v != premise && v.stream == premise.stream }
	if premise.reach < 2 || slices.ContainsFunc(r.streamsOf(r.ForAll.From), isRival) {
		return
	}
	t := &twins{}
	for _, c := range conditions {
		if b, ok := r.timeBoundOn(premise.source, c); ok && b.right == nil && b.narrow(always, 0).to >= -1 {
			continue // a later twin passes whenever an earlier one does
		}
		for n := range c.Nodes() {
			if n.Op != scalar.Column && n.Op != scalar.Prob || n.Source != premise.source {
				continue
			}
			if n.Op == scalar.Prob || n.Col == 0 {
				return
			}
			t.columns.add(r.expression(n))
		}
	}
	t.keys, premise.twins = tuple.NewKeys(len(t.columns.list)), t
}

// mergeTwins returns those of this period's rows that history has to add. Where
// history is unbounded, a row overwrites its twin or gives way to it. Otherwise
// it will outlive the twin, so it is added, and the twin retires unless likelier.
func (v *view) mergeTwins(rows []int32) []int32 {
	t := v.twins
	t.numbers = t.keys.Add(t.numbers, t.columns.values(v.frameOf(rows)), len(rows))
	added := rows[:0]
	for i, row := range rows {
		number := t.numbers[i]
		if int(number) == len(t.latest) {
			t.latest = append(t.latest, -1)
		}
		switch twin := t.latest[number]; {
		case twin >= v.past:
			if other := &added[twin-v.past]; v.p[row] > v.p[*other] {
				*other = row
			}
			continue
		case twin < v.expired || v.retired[twin]:
		case v.reach == forever:
			v.overwrite(twin, row)
			continue
		case v.p[row] >= v.p[twin]:
			v.retired[twin] = true
			v.retirements++
		}
		t.latest[number], added = v.past+int32(len(added)), append(added, row)
	}
	return added
}

// overwrite puts one of this period's rows in place of a twin that is no likelier.
func (v *view) overwrite(twin, row int32) {
	if v.p[row] < v.p[twin] {
		return
	}
	v.p[twin], v.refs[twin] = v.p[row], v.stream.lastingRef(row-v.past)
	for _, c := range v.stored {
		v.batch.Cols[c][twin] = v.batch.Cols[c][row]
	}
}

// findTwins indexes the whole history afresh.
func (v *view) findTwins() {
	t := v.twins
	t.keys.Reset()
	t.numbers = t.keys.Add(t.numbers, t.columns.values(v.frameOf(v.living())), int(v.past))
	t.latest = reuse.Resized(t.latest, t.keys.Len())
	for row, number := range t.numbers {
		t.latest[number] = int32(row)
	}
}
