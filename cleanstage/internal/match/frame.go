package match

import (
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A frame is a list of partial bindings, column by column.
type frame struct {
	n int
	// rows holds, by source, the row of its view at each position. It is empty for a
	// source that is not bound.
	rows [][]int32
	// origin holds the position in a query's input that each binding extends.
	origin []int32
	// isIdentity means that each position is its own row, so that a whole column can
	// be used without a copy.
	isIdentity bool
}

// reset empties the frame, and keeps its memory.
func (f *frame) reset(sources int) {
	f.n = 0
	f.origin = f.origin[:0]
	f.rows = reuse.Resized(f.rows, sources)
	for source, rows := range f.rows {
		f.rows[source] = rows[:0]
	}
}

// bindOnly makes f bind one alias, to each of some rows, which it shares.
func (f *frame) bindOnly(v *view, rows []int32) {
	f.n = len(rows)
	f.rows = reuse.Resized(f.rows, len(v.scope.views))
	f.rows[v.source] = rows
	f.isIdentity = false
}

// bindCurrent is bindOnly for the view's current rows.
func (f *frame) bindCurrent(v *view) {
	f.bindOnly(v, v.current)
	f.isIdentity = v.bindsWholeRelation()
}

// gather makes f the given positions of a frame. That may be f itself, if the
// positions rise.
func (f *frame) gather(from *frame, positions []int32) {
	f.n = len(positions)
	f.origin = reuse.Gathered(f.origin, from.origin, positions)
	f.rows = reuse.Resized(f.rows, len(from.rows))
	for source, rows := range from.rows {
		f.rows[source] = reuse.Gathered(f.rows[source], rows, positions)
	}
}

// An expression is a scalar expression that runs over frames.
type expression struct {
	*scalar.Expr
	scope     *scope
	sources   []int
	evaluator *scalar.Evaluator
	inputs    []scalar.Source
	gathered  []tuple.Value
	selected  []int32
}

// expression returns nil for nil.
func (s *scope) expression(e *scalar.Expr) *expression {
	if e == nil {
		return nil
	}
	return &expression{Expr: e, scope: s, sources: e.Sources(), evaluator: scalar.NewEvaluator(e)}
}

func (e *expression) input(f *frame) scalar.Input {
	s := e.scope
	e.inputs = reuse.Resized(e.inputs, len(s.views))
	for _, source := range e.sources {
		v := s.views[source]
		if v != nil {
			e.inputs[source] = scalar.Source{Batch: &v.batch, Rows: f.rows[source], P: v.p}
		} else {
			e.inputs[source] = scalar.Source{Batch: s.subqueries[source].exists(f)}
		}
	}
	return scalar.Input{Sources: e.inputs, Len: f.n, Now: s.env.Step.Period, Dict: s.env.Dict}
}

// values returns the value at each position, until the next call.
func (e *expression) values(f *frame) []tuple.Value {
	if e.Op == scalar.Column {
		column := e.scope.views[e.Source].batch.Cols[e.Col]
		if f.isIdentity {
			return column[:f.n]
		}
		e.gathered = reuse.Gathered(e.gathered, column, f.rows[e.Source])
		return e.gathered
	}
	values, err := e.evaluator.Borrow(e.input(f))
	if err != nil {
		e.scope.Fail(err)
		return tuple.Repeat(tuple.Null, f.n)
	}
	return values
}

// holds returns the positions at which a condition is true, until the next call.
func (e *expression) holds(f *frame) []int32 {
	var err error
	e.selected, err = e.evaluator.Select(e.selected, e.input(f))
	if err != nil {
		e.scope.Fail(err)
	}
	return e.selected
}

// columns is a list of expressions that together make a key or a tuple.
type columns struct {
	list []*expression
	cols [][]tuple.Value
}

func (c *columns) add(e *expression) {
	c.list = append(c.list, e)
	c.cols = append(c.cols, nil)
}

// values returns a column for each expression, until the next call.
func (c *columns) values(f *frame) [][]tuple.Value {
	for i, e := range c.list {
		c.cols[i] = e.values(f)
	}
	return c.cols
}
