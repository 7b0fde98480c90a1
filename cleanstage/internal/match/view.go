package match

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A view is a relation as one alias sees it. Its rows are the history that the
// alias can reach, and then the relation's current tuples.
type view struct {
	*Relation
	history
	scope  *scope
	source int
	alias  string
	// reach is how many periods back the alias can see.
	reach int64
	// filter joins the conditions on this alias alone that do not change with time.
	filter *expression
	// isWitness means that the alias belongs to an EXISTS, which sees only likely tuples.
	isWitness bool

	// batch has a stream's exact times in column 0. With history, it has only the
	// stored columns.
	batch tuple.Batch
	p     []float64
	// current lists the rows after the history that pass the filter, and passing has
	// the same tuples as rows of the relation.
	current, passing []int32
	// loaded is the relation's version, or stale.
	loaded  int
	indexes []*index

	currentBuffer, passingBuffer []int32
	frame                        frame
}

const stale = -1

// likely is the probability from which EXISTS sees a tuple: a half, less what
// the solver may have missed it by.
const likely = 0.5 - 1e-8

// hasHistory reports whether the view keeps tuples from one period to the next.
func (v *view) hasHistory() bool { return v.reach > 0 || v.IsRaw() }

// isPinned reports whether all that the alias can bind is of the current period.
func (v *view) isPinned() bool { return v.isStream() && !v.hasHistory() }

// bindsWholeRelation reports whether the current rows are all the rows there are.
func (v *view) bindsWholeRelation() bool { return v.past == 0 && v.filter == nil && !v.isWitness }

// refresh catches up with the relation.
func (v *view) refresh() {
	if v.loaded == v.Version {
		return
	}
	v.loaded = v.Version
	v.batch.Len = int(v.past) + v.Len
	for _, x := range v.indexes {
		x.isFresh = false
	}
	if v.hasHistory() {
		for _, c := range v.stored {
			v.batch.Cols[c] = append(v.batch.Cols[c][:v.past], v.Cols[c][:v.Len]...)
		}
		v.p = append(v.p[:v.past], v.P[:v.Len]...)
	} else {
		copy(v.batch.Cols, v.Cols)
		v.p = v.P
	}
	v.selectCurrent()
}

// selectCurrent lists the current rows that the alias can bind.
func (v *view) selectCurrent() {
	if v.bindsWholeRelation() {
		v.current = v.scope.env.sequence(v.Len)
		v.passing = v.current
		return
	}
	v.currentBuffer = shifted(v.currentBuffer, v.scope.env.sequence(v.Len), v.past)
	rows := v.currentBuffer
	if v.isWitness {
		rows = slices.DeleteFunc(rows, func(row int32) bool { return v.p[row] < likely })
	}
	if v.filter != nil && len(rows) > 0 {
		rows = reuse.Gathered(rows, rows, v.filter.holds(v.frameOf(rows)))
	}
	v.current = rows
	v.passing = rows
	if v.past > 0 {
		v.passingBuffer = shifted(v.passingBuffer, rows, -v.past)
		v.passing = v.passingBuffer
	}
}

// shifted returns rows with an offset added to each, in dst's memory.
func shifted(dst, rows []int32, offset int32) []int32 {
	dst = reuse.Resized(dst, len(rows))
	for i, row := range rows {
		dst[i] = row + offset
	}
	return dst
}

// frameOf returns a frame that binds the alias to each of some rows, until the next call.
func (v *view) frameOf(rows []int32) *frame {
	v.frame.bindOnly(v, rows)
	return &v.frame
}

// currentFrame is frameOf for the current rows.
func (v *view) currentFrame() *frame {
	v.frame.bindCurrent(v)
	return &v.frame
}

// isVariable reports whether a row's probability is yet to be found.
func (v *view) isVariable(row int32) bool { return v.isStream() && row >= v.past }

// variable returns the number of a row that is a variable.
func (v *view) variable(row int32) int32 { return v.Base + row - v.past }

// ref names a row that is fixed.
func (v *view) ref(row int32) runtime.Ref {
	if v.isStream() {
		return v.refs[row]
	}
	return runtime.Ref{Relation: v.ID, Period: v.scope.env.Step.Period, Row: row}
}

func (v *view) time(row int32) int64 { return int64(v.batch.Cols[0][row]) }

func (v *view) period(row int32) int64 {
	if row < v.past {
		return v.refs[row].Period
	}
	return v.scope.env.Step.Period
}

// isLocal reports whether an expression depends on nothing but this alias's tuple.
func (v *view) isLocal(e *scalar.Expr) bool {
	return slices.Equal(e.Sources(), []int{v.source}) && !e.Uses(scalar.Now)
}
