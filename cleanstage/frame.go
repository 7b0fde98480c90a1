package cleanstage

import (
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A frame is a list of partial bindings, column by column.
type frame struct {
	n int
	// rows holds, by source, the row of its view at each position. It is empty
	// for a source that is not bound.
	rows [][]int32
	// origin holds the position in a query's input that each binding extends.
	origin []int32
}

// reset empties the frame, and keeps its memory.
func (f *frame) reset(sources int) {
	f.n, f.rows, f.origin = 0, reuse.Resized(f.rows, sources), f.origin[:0]
	for source, rows := range f.rows {
		f.rows[source] = rows[:0]
	}
}

// gather makes f the given positions of a frame. That may be f itself, if the
// positions rise.
func (f *frame) gather(from *frame, positions []int32) {
	f.n, f.rows = len(positions), reuse.Resized(f.rows, len(from.rows))
	f.origin = gather(f.origin, from.origin, positions)
	for source, rows := range from.rows {
		f.rows[source] = gather(f.rows[source], rows, positions)
	}
}

// gather copies elements into dst's memory. An empty column stays empty.
func gather[T any](dst, column []T, positions []int32) []T {
	if len(column) == 0 {
		return dst[:0]
	}
	dst = reuse.Resized(dst, len(positions))
	for i, position := range positions {
		dst[i] = column[position]
	}
	return dst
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
		if v := s.views[source]; v != nil {
			e.inputs[source] = scalar.Source{Batch: &v.batch, Rows: f.rows[source], P: v.p}
		} else {
			e.inputs[source] = scalar.Source{Batch: s.subqueries[source].exists(f)}
		}
	}
	return scalar.Input{Sources: e.inputs, Len: f.n, Now: s.step.Period, Dict: s.dict}
}

// values returns the value at each position, until the next call.
func (e *expression) values(f *frame) []tuple.Value {
	if e.Op == scalar.Column {
		column, rows := e.scope.views[e.Source].batch.Cols[e.Col], f.rows[e.Source]
		if e.scope.isCounting(rows) {
			return column[:f.n]
		}
		e.gathered = gather(e.gathered, column, rows)
		return e.gathered
	}
	values, err := e.evaluator.Borrow(e.input(f))
	if err != nil {
		e.scope.fail(err)
		return tuple.Repeat(tuple.Null, f.n)
	}
	return values
}

// holds returns the positions at which a condition is true, until the next call.
func (e *expression) holds(f *frame) []int32 {
	var err error
	if e.selected, err = e.evaluator.Select(e.selected, e.input(f)); err != nil {
		e.scope.fail(err)
	}
	return e.selected
}

// columns is a list of expressions that together make a key or a tuple.
type columns struct {
	list []*expression
	cols [][]tuple.Value
}

func (c *columns) add(e *expression) { c.list, c.cols = append(c.list, e), append(c.cols, nil) }

// values returns a column for each expression, until the next call.
func (c *columns) values(f *frame) [][]tuple.Value {
	for i, e := range c.list {
		c.cols[i] = e.values(f)
	}
	return c.cols
}
