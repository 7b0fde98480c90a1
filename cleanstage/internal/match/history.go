package match

// Each alias keeps a history of its own, holding just the tuples that can still
// matter to it. They leave in three ways: they grow older than its reach; a NOT
// EXISTS rules them out for good; or a likelier duplicate makes them redundant.
// Rows are only marked at first, and are cleared out once they outnumber the
// rest, so that upkeep costs a constant for each tuple.

import (
	"cmp"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// history is the part of a view that outlives the period.
type history struct {
	// stored lists the columns that are kept, the time first.
	stored []int
	// past is the number of rows of history, each with a ref.
	past int32
	refs []runtime.Ref
	// ahead is how many of those, at the end, are of periods still to come. Only a
	// stream as read has any.
	ahead int32
	// Rows before expired are out of reach, and retired ones can never bind again.
	expired     int32
	retired     []bool
	retirements int32
	// lastExpiry is the last period at whose end a row expired.
	lastExpiry int64
	// duplicates is nil unless equal tuples can stand for each other.
	duplicates *duplicates
}

// Remember turns this period's tuples, now solved, into history.
func (m *Matcher) Remember() {
	for _, r := range m.retirements {
		r.apply()
	}
	for _, v := range m.historyViews {
		if v.IsRaw() {
			v.passPeriod()
		} else {
			v.storeCurrent()
		}
		v.expire()
	}
}

// A retirement finds the premises that this period's tuples rule out for good,
// as a car's exit does its entry.
type retirement struct {
	witness, premise *view
	query            *query
}

func (r retirement) apply() {
	if r.witness.Len == 0 {
		return
	}
	r.witness.refresh()
	v := r.premise
	v.markCurrent()
	r.query.run(r.witness.currentFrame(), func(f *frame) {
		for _, row := range f.rows[v.source] {
			if row < v.past && !v.retired[row] {
				v.retirements++
			}
			v.retired[row] = true
		}
	})
}

// markCurrent extends retired over this period's tuples.
func (v *view) markCurrent() {
	for len(v.retired) < int(v.past)+v.Len {
		v.retired = append(v.retired, false)
	}
}

// storeCurrent adds to the history those of the relation's tuples that can matter.
func (v *view) storeCurrent() {
	if v.Len == 0 {
		return
	}
	v.refresh()
	v.markCurrent()
	v.currentBuffer = append(v.currentBuffer[:0], v.current...)
	rows := slices.DeleteFunc(v.currentBuffer, func(row int32) bool { return v.p[row] < Negligible || v.retired[row] })
	v.retired = v.retired[:v.past]
	if v.duplicates != nil {
		rows = v.dropDuplicates(rows)
	} else if v.NeedsExactTimes {
		slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(v.time(a), v.time(b)) })
	}
	v.store(rows)
}

func (v *view) store(rows []int32) {
	for _, c := range v.stored {
		column := v.batch.Cols[c][:v.past]
		for _, row := range rows {
			column = append(column, v.Cols[c][row-v.past])
		}
		v.batch.Cols[c] = column
	}
	v.p = v.p[:v.past]
	for _, row := range rows {
		v.p = append(v.p, v.P[row-v.past])
		v.refs = append(v.refs, v.Ref(row-v.past))
		v.retired = append(v.retired, false)
	}
	v.past = int32(len(v.refs))
	v.loaded = stale
}

// expire marks the rows that the next period cannot reach.
func (v *view) expire() {
	now := v.scope.env.Step.Period
	oldest := now + 1 - v.reach
	for v.expired < v.past && v.refs[v.expired].Period < oldest {
		if v.retired[v.expired] {
			v.retirements--
		}
		v.expired++
		v.lastExpiry = now
	}
	if 2*(v.expired+v.retirements) > v.past {
		v.compact()
	}
}

// countLive returns the number of rows of history that can still matter.
func (v *view) countLive() int32 { return v.past - v.expired - v.retirements }

// liveRows lists them.
func (v *view) liveRows() []int32 {
	rows := make([]int32, 0, v.countLive())
	for row := v.expired; row < v.past; row++ {
		if !v.retired[row] {
			rows = append(rows, row)
		}
	}
	return rows
}

func (v *view) compact() {
	rows := v.liveRows()
	for _, c := range v.stored {
		v.batch.Cols[c] = reuse.Gathered(v.batch.Cols[c], v.batch.Cols[c], rows)
	}
	v.p = reuse.Gathered(v.p, v.p, rows)
	v.refs = reuse.Gathered(v.refs, v.refs, rows)
	v.renumber()
}

// renumber starts afresh on a history whose rows have all moved.
func (v *view) renumber() {
	v.past = int32(len(v.refs))
	v.loaded = stale
	v.expired = 0
	v.retirements = 0
	v.retired = reuse.Filled(v.retired, len(v.refs), false)
	for _, x := range v.indexes {
		x.forgetHistory()
	}
	if v.duplicates != nil {
		v.indexDuplicates()
	}
}

// Snapshot writes the history of each alias. Periods still to come are left out,
// since the next step shows them again.
func (m *Matcher) Snapshot(e *snapshot.Encoder) {
	for _, v := range m.historyViews {
		v.snapshot(e)
	}
}

// Restore reads what Snapshot wrote.
func (m *Matcher) Restore(d *snapshot.Decoder) {
	for _, v := range m.historyViews {
		v.restore(d)
	}
}

// IsUnbounded reports whether some alias can see all of history.
func (m *Matcher) IsUnbounded() bool {
	return slices.ContainsFunc(m.historyViews, func(v *view) bool { return v.reach == forever })
}

func (v *view) snapshot(e *snapshot.Encoder) {
	rows := v.liveRows()[:v.countLive()-v.ahead]
	e.Floats(tuple.Gather(v.p, rows))
	for _, c := range v.stored {
		e.Column(v.Schema[c].Type, tuple.Gather(v.batch.Cols[c], rows))
	}
	var previous int64
	for _, row := range rows {
		ref := v.refs[row]
		e.Uint(uint64(ref.Relation))
		e.Int(ref.Period - previous)
		e.Int(int64(ref.Row))
		previous = ref.Period
	}
}

func (v *view) restore(d *snapshot.Decoder) {
	v.p = d.Floats()
	for _, c := range v.stored {
		v.batch.Cols[c] = d.Column(v.Schema[c].Type)
		if len(v.batch.Cols[c]) != len(v.p) {
			d.Fail(snapshot.ErrDamaged)
			return
		}
	}
	var ref runtime.Ref
	for range v.p {
		ref.Relation = runtime.ID(d.Relation())
		ref.Period += d.Int()
		ref.Row = int32(d.Int())
		v.refs = append(v.refs, ref)
	}
	v.renumber()
}
