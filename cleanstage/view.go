package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A relation is what a table, a domain or a stream holds in this period.
type relation struct {
	runtime.Relation
	n    int
	cols [][]tuple.Value
	// p holds priors until the period is solved, and then probabilities.
	p []float64
	// version rises with every change, so that views and indexes can be lazy.
	version int
	// stream is nil for a table or a domain.
	stream *stream
	// batch is the input from which the relation was loaded.
	batch *tuple.Batch
}

// load takes a batch's tuples. Nil priors are all 1.
func (r *relation) load(batch *tuple.Batch, priors []float64) {
	if r.n > 0 || batch.Len > 0 {
		r.version++
	}
	r.batch, r.n, r.cols = batch, batch.Len, reuse.Resized(r.cols, len(batch.Cols))
	for c, column := range batch.Cols {
		r.cols[c] = column[:r.n:r.n] // so that appending a fix-up copies it
	}
	if priors == nil {
		r.p = reuse.Filled(r.p, r.n, 1)
	} else {
		r.p = append(r.p[:0], priors...)
	}
}

// A view is a relation as one alias sees it. Its rows are the history that the
// alias can reach, and then the relation's current tuples.
type view struct {
	*relation
	history
	scope  *scope
	source int
	name   string
	// reach is how many periods back the alias can see.
	reach int64
	// filter joins the conditions on this alias alone that do not change with time.
	filter *expression
	// isWitness means that the alias belongs to an EXISTS, which sees only likely tuples.
	isWitness bool

	// batch has a stream's exact times in column 0. With history, it has only
	// the stored columns.
	batch tuple.Batch
	p     []float64
	// current lists the rows after the history that pass the filter.
	current []int32
	loaded  int // the relation's version, or stale
	indexes []*index

	chosen []int32
	frame  frame
}

const stale = -1

// likely is the probability from which EXISTS sees a tuple: a half, less what
// the solver may have missed it by.
const likely = 0.5 - 1e-8

// refresh catches up with the relation.
func (v *view) refresh() {
	if v.loaded == v.version {
		return
	}
	v.loaded, v.batch.Len = v.version, int(v.past)+v.n
	for _, x := range v.indexes {
		x.isFresh = false
	}
	if v.reach == 0 {
		copy(v.batch.Cols, v.cols)
		v.p = v.relation.p
	} else {
		for _, c := range v.stored {
			v.batch.Cols[c] = append(v.batch.Cols[c][:v.past], v.cols[c][:v.n]...)
		}
		v.p = append(v.p[:v.past], v.relation.p[:v.n]...)
	}
	v.choose()
}

// choose lists the current rows that the alias can bind.
func (v *view) choose() {
	if v.past == 0 && v.filter == nil && !v.isWitness {
		v.current = v.scope.counting(v.n)
		return
	}
	rows := reuse.Resized(v.chosen, v.n)
	for i := range rows {
		rows[i] = v.past + int32(i)
	}
	if v.isWitness {
		rows = slices.DeleteFunc(rows, func(row int32) bool { return v.p[row] < likely })
	}
	if v.filter != nil && len(rows) > 0 {
		rows = gather(rows, rows, v.filter.holds(v.frameOf(rows)))
	}
	v.current, v.chosen = rows, rows
}

// frameOf returns a frame that binds the alias to each of some rows, until the next call.
func (v *view) frameOf(rows []int32) *frame {
	v.frame.n, v.frame.rows = len(rows), reuse.Resized(v.frame.rows, len(v.scope.views))
	v.frame.rows[v.source] = rows
	return &v.frame
}

// isVariable reports whether a row is a tuple of this period, whose probability
// is yet to be found.
func (v *view) isVariable(row int32) bool { return v.stream != nil && row >= v.past }

// variable returns the solver's number for a tuple of this period.
func (v *view) variable(row int32) int32 { return v.stream.base + row - v.past }

// wasRead reports whether a tuple of this period is a reading, not a fix-up.
func (v *view) wasRead(row int32) bool { return row-v.past < v.stream.readings }

func (v *view) time(row int32) int64 { return int64(v.batch.Cols[0][row]) }

func (v *view) period(row int32) int64 {
	if row < v.past {
		return v.refs[row].Period
	}
	return v.scope.step.Period
}

// isLocal reports whether an expression depends on nothing but this alias's tuple.
func (v *view) isLocal(e *scalar.Expr) bool {
	return slices.Equal(e.Sources(), []int{v.source}) && !e.Uses(scalar.Now)
}
