package cleanstage

// Each alias keeps a history of its own, holding just the tuples that can still
// matter to it. They leave in three ways: they grow older than its reach; a NOT
// EXISTS rules them out for good; or a likelier twin makes them redundant.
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
	// Rows before expired are out of reach, and retired ones can never bind again.
	expired     int32
	retired     []bool
	retirements int32
	// twins is nil unless equal tuples can stand for each other.
	twins *twins
}

// A retirement finds the premises that this period's tuples rule out for good,
// as a car's exit does its entry.
type retirement struct {
	witness, premise *view
	query            *query
}

func (r retirement) apply() {
	if r.witness.n == 0 {
		return
	}
	r.witness.refresh()
	v := r.premise
	v.cover()
	r.query.run(r.witness.frameOf(r.witness.current), func(f *frame) {
		for _, row := range f.rows[v.source] {
			if row < v.past && !v.retired[row] {
				v.retirements++
			}
			v.retired[row] = true
		}
	})
}

// cover gives this period's tuples their marks.
func (v *view) cover() {
	for len(v.retired) < int(v.past)+v.n {
		v.retired = append(v.retired, false)
	}
}

// remember turns this period's tuples, now solved, into history.
func (v *view) remember() {
	if v.n > 0 {
		v.refresh()
		v.cover()
		v.chosen = append(v.chosen[:0], v.current...)
		rows := slices.DeleteFunc(v.chosen, func(row int32) bool { return v.p[row] < negligible || v.retired[row] })
		v.retired = v.retired[:v.past]
		if v.twins != nil {
			rows = v.mergeTwins(rows)
		}
		v.store(rows)
	}
	for oldest := v.scope.step.Period + 1 - v.reach; v.expired < v.past && v.refs[v.expired].Period < oldest; {
		if v.retired[v.expired] {
			v.retirements--
		}
		v.expired++
	}
	if 2*(v.expired+v.retirements) > v.past {
		v.compact()
	}
}

// store appends some of this period's rows to the history, in order of time.
func (v *view) store(rows []int32) {
	if v.stream.needsExactTimes && v.twins == nil {
		slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(v.time(a), v.time(b)) })
	}
	for _, row := range rows {
		v.refs, v.retired = append(v.refs, v.stream.lastingRef(row-v.past)), append(v.retired, false)
	}
	for _, c := range v.stored {
		column := v.batch.Cols[c][:v.past]
		for _, row := range rows {
			column = append(column, v.cols[c][row-v.past])
		}
		v.batch.Cols[c] = column
	}
	v.p = v.p[:v.past]
	for _, row := range rows {
		v.p = append(v.p, v.relation.p[row-v.past])
	}
	v.past, v.loaded = int32(len(v.refs)), stale
}

// living lists the rows of history that can still matter.
func (v *view) living() []int32 {
	rows := make([]int32, 0, v.past-v.expired-v.retirements)
	for row := v.expired; row < v.past; row++ {
		if !v.retired[row] {
			rows = append(rows, row)
		}
	}
	return rows
}

func (v *view) compact() {
	rows := v.living()
	for _, c := range v.stored {
		v.batch.Cols[c] = gather(v.batch.Cols[c], v.batch.Cols[c], rows)
	}
	v.p, v.refs = gather(v.p, v.p, rows), gather(v.refs, v.refs, rows)
	v.renumber()
}

// renumber starts afresh on a history whose rows have all moved.
func (v *view) renumber() {
	v.past, v.loaded = int32(len(v.refs)), stale
	v.expired, v.retirements, v.retired = 0, 0, reuse.Filled(v.retired, len(v.refs), false)
	for _, x := range v.indexes {
		x.forgetHistory()
	}
	if v.twins != nil {
		v.findTwins()
	}
}

func (v *view) snapshot(e *snapshot.Encoder) {
	rows := v.living()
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
		if v.batch.Cols[c] = d.Column(v.Schema[c].Type); len(v.batch.Cols[c]) != len(v.p) {
			d.Fail(snapshot.ErrDamaged)
			return
		}
	}
	var ref runtime.Ref
	for range v.p {
		ref = runtime.Ref{Relation: runtime.ID(d.Uint()), Period: ref.Period + d.Int(), Row: int32(d.Int())}
		v.refs = append(v.refs, ref)
	}
	v.renumber()
}
