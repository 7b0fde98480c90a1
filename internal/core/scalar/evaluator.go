package scalar

// Each node of the tree becomes a kernel: a function that computes the node at
// every position, into memory of its own that it reuses. Only a Call can fail or
// be slow, so the other kernels never skip a position; "and", "or", "if" and
// "coalesce" just tell the calls below them which positions still matter.

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Source supplies one relation's tuples to an expression.
type Source struct {
	Batch *tuple.Batch
	// Rows holds the batch's row for each position. If nil, position i is row i.
	Rows []int32
	// P holds the probability of each row of the batch. It is needed only if
	// the expression uses Prob.
	P []float64
}

// An Input is Len positions, each of which has one tuple from every source.
// A source that the expression does not read may be left empty.
type Input struct {
	Sources []Source
	Len     int
	Now     int64             // the current period
	Dict    *tuple.Dictionary // of every source, and of the result
}

// An Evaluator runs one expression. It keeps scratch memory, so it serves one
// goroutine, but it has no state that a snapshot needs.
type Evaluator struct {
	expr *Expr
	root kernel
	in   Input
	err  error // the first failure of a call
}

// A kernel returns a node's values, which last until it runs again. They need
// be right only where wanted is true, or everywhere if wanted is nil.
type kernel func(wanted []bool) []tuple.Value

// NewEvaluator returns an evaluator of e.
func NewEvaluator(e *Expr) *Evaluator {
	ev := &Evaluator{expr: e}
	ev.root = ev.compile(e)
	return ev
}

// Eval returns the value at each position. The caller may keep the column but
// not change it, since it may be a source's own.
func (ev *Evaluator) Eval(in Input) ([]tuple.Value, error) {
	values, err := ev.Borrow(in)
	if ev.expr.Op == Column && in.Len > 0 && in.Sources[ev.expr.Source].Rows == nil {
		return values, err
	}
	return slices.Clone(values), err
}

// Select returns the positions at which a condition is true, in dst's memory if
// that is large enough.
func (ev *Evaluator) Select(dst []int32, in Input) ([]int32, error) {
	values, err := ev.Borrow(in)
	dst = reuse.Resized(dst, len(values))
	n := 0
	for i, v := range values {
		dst[n] = int32(i)
		n += int(v & 1) // True is odd; False and Null are even
	}
	return dst[:n], err
}

// Borrow is Eval without the copy: the column lasts only until the next call.
func (ev *Evaluator) Borrow(in Input) ([]tuple.Value, error) {
	if in.Len == 0 {
		return nil, nil
	}
	ev.in = in
	ev.err = nil
	values := ev.root(nil)
	ev.in = Input{}
	if ev.err != nil {
		return nil, ev.err
	}
	return values, nil
}

func (ev *Evaluator) compile(e *Expr) kernel {
	switch e.Op {
	case Literal:
		return ev.constant(func() tuple.Value { return e.valueIn(ev.in.Dict) })
	case Now:
		return ev.constant(func() tuple.Value { return tuple.Value(ev.in.Now) })
	case Column:
		return ev.column(e)
	case Prob:
		return ev.probability(e)
	case PeriodOf, StartOf, Cast, IsNull, Not, Neg:
		return ev.unary(e)
	case And, Or:
		return ev.connective(e)
	case In:
		return ev.membership(e)
	case If:
		return ev.conditional(e)
	case Coalesce:
		return ev.coalesce(e)
	case Call:
		return ev.call(e)
	}
	return ev.binary(e)
}

func (ev *Evaluator) compileAll(args []*Expr) []kernel {
	kernels := make([]kernel, len(args))
	for i, arg := range args {
		kernels[i] = ev.compile(arg)
	}
	return kernels
}

func (e *Expr) valueIn(dict *tuple.Dictionary) tuple.Value {
	if e.isConstant(tuple.String) {
		return dict.Intern(e.Text)
	}
	return e.Value
}

func (ev *Evaluator) constant(value func() tuple.Value) kernel {
	var out []tuple.Value
	return func([]bool) []tuple.Value {
		v := value()
		if len(out) > 0 && out[0] != v {
			out = out[:0]
		}
		for len(out) < ev.in.Len {
			out = append(out, v)
		}
		return out[:ev.in.Len]
	}
}

func (ev *Evaluator) column(e *Expr) kernel {
	var out []tuple.Value
	return func([]bool) []tuple.Value {
		source := ev.in.Sources[e.Source]
		n := ev.in.Len
		column := source.Batch.Cols[e.Col]
		if source.Rows == nil {
			return column[:n:n]
		}
		out = reuse.Resized(out, n)
		for i, row := range source.Rows[:n] {
			out[i] = column[row]
		}
		return out
	}
}

func (ev *Evaluator) probability(e *Expr) kernel {
	var out []tuple.Value
	return func([]bool) []tuple.Value {
		source := ev.in.Sources[e.Source]
		out = reuse.Resized(out, ev.in.Len)
		for i := range out {
			row := i
			if source.Rows != nil {
				row = int(source.Rows[i])
			}
			out[i] = tuple.FloatValue(source.P[row])
		}
		return out
	}
}

func (ev *Evaluator) unary(e *Expr) kernel {
	arg := ev.compile(e.Args[0])
	loop := unaryLoop(e)
	var out []tuple.Value
	return func(wanted []bool) []tuple.Value {
		out = reuse.Resized(out, ev.in.Len)
		loop(out, arg(wanted))
		return out
	}
}

func (ev *Evaluator) binary(e *Expr) kernel {
	left := ev.compile(e.Args[0])
	right := ev.compile(e.Args[1])
	var out []tuple.Value
	return func(wanted []bool) []tuple.Value {
		out = reuse.Resized(out, ev.in.Len)
		x := left(wanted)
		y := right(wanted)
		switch {
		case e.Op.IsComparison():
			compareColumns(e.Op, e.Args[0].Type, ev.in.Dict, out, x, y)
		case e.Type == tuple.Float:
			floatColumns(e.Op, out, x, y)
		default:
			integerColumns(e.Op, out, x, y)
		}
		return out
	}
}
