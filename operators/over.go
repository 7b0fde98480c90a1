package operators

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// An overTable makes the rows of an operator's second input its groups.
type overTable struct {
	// cols lists the table's columns that match the By columns.
	cols []int
	// row is the one whose result is being made.
	row int
}

// emitOver adds a result for each of the table's rows, and notes the groups that have none.
func (r *reduction[S]) emitOver(f *firing, times []tuple.Value, keys *tuple.Keys, of contents[S]) {
	table := f.inputs[1]
	cols := table.Select(r.over.cols)
	listed := make([]bool, keys.Len())
	nothing := r.Summarise(f.solver, r.none, nil)
	for row, group := range keys.Find(nil, cols, table.Len) {
		summary := nothing
		var refs []runtime.Ref
		if group >= 0 {
			listed[group] = true
			summary, refs = of(int(group))
		}
		r.over.row = row
		r.emit(f, times, cols, row, summary, refs)
		if f.Trace != nil {
			f.link(runtime.Lookup, table.refs(int32(row)), int32(row))
		}
	}
	first := slices.Index(listed, false)
	if first < 0 {
		return
	}
	groups := &tuple.Batch{Schema: pick(table.Schema, r.over.cols), Dict: f.env.Dict, Cols: keys.Columns()}
	detail := f.env.Inputs[1].Name + " has no row with"
	for c, column := range groups.Schema {
		detail += fmt.Sprintf(" %s=%q", column.Name, groups.Text(first, c, f.env.Clock.Zone))
	}
	unlisted := slices.DeleteFunc(listed, func(isListed bool) bool { return isListed })
	f.Note(runtime.Note{Kind: runtime.Unmatched, Count: len(unlisted), Detail: detail})
}
