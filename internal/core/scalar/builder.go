package scalar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Builder makes expressions, and refuses those whose types do not fit.
type Builder struct {
	Clock runtime.Clock
	// ByPeriod is for constraints: = and != compare two times by their periods.
	// A comparison with now() is by period in either mode.
	ByPeriod bool
	// Functions adds to the built-in ones.
	Functions []*Function
	// Arithmetic picks the version of the functions that have changed.
	Arithmetic runtime.Arithmetic

	table []*Function // the built-in ones, once they are needed
}

// Binary applies a comparison, And, Or, Add, Sub, Mul, Div or Mod.
func (b *Builder) Binary(op Op, x, y *Expr) (*Expr, error) {
	switch {
	case op.IsComparison():
		return b.compare(op, x, y)
	case op == And || op == Or:
		return logic(op, x, y)
	}
	return b.arithmetic(op, x, y)
}

// Unary applies Not, Neg or IsNull.
func (b *Builder) Unary(op Op, x *Expr) (*Expr, error) {
	switch {
	case op == IsNull:
		return node(IsNull, tuple.Bool, x), nil
	case op == Not:
		return logic(Not, x)
	case x.Type == tuple.Unknown:
		return x, nil
	case x.Type == tuple.Tick:
		x = cast(x, tuple.Float)
	case !x.Type.IsNumber() && x.Type != tuple.Duration:
		return nil, fmt.Errorf("cannot negate %s", describe(x.Type))
	}
	if x.Op == Literal {
		return NewLiteral(x.Type, negate(x.Type, x.Value)), nil
	}
	return node(Neg, x.Type, x), nil
}

// In returns "x in (list)".
func (b *Builder) In(x *Expr, list ...*Expr) (*Expr, error) {
	args, err := b.comparable(b.ByPeriod, append([]*Expr{x}, list...)...)
	if err != nil {
		return nil, err
	}
	if len(list) == 1 {
		return node(Eq, tuple.Bool, args...), nil
	}
	return node(In, tuple.Bool, args...), nil
}

// maxRepeated bounds the subject of "between". It appears twice in the tree, so
// nesting would otherwise double the size at every level.
const maxRepeated = 1000

// Between returns "x between low and high".
func (b *Builder) Between(x, low, high *Expr) (*Expr, error) {
	if x.largerThan(maxRepeated) {
		return nil, errors.New("the value before between is too complex; compute it with Map first")
	}
	above, err := b.compare(Ge, x, low)
	if err != nil {
		return nil, err
	}
	below, err := b.compare(Le, x, high)
	if err != nil {
		return nil, err
	}
	return Conjoin(above, below), nil
}

// Condition returns e as a Bool, or an error if it is not true or false.
func Condition(e *Expr) (*Expr, error) {
	if e.Type != tuple.Bool && e.Type != tuple.Unknown {
		return nil, fmt.Errorf("a condition must be true or false, but this is %s", describe(e.Type))
	}
	return cast(e, tuple.Bool), nil
}

func logic(op Op, args ...*Expr) (*Expr, error) {
	for i, arg := range args {
		if arg.Type != tuple.Bool && arg.Type != tuple.Unknown {
			return nil, fmt.Errorf("%q needs true or false, not %s", op.String(), describe(arg.Type))
		}
		args[i] = cast(arg, tuple.Bool)
	}
	return node(op, tuple.Bool, args...), nil
}

func (b *Builder) compare(op Op, x, y *Expr) (*Expr, error) {
	inPeriods := cmp.Or(b.compareSpan(op, x, y), b.compareSpan(op.Mirror(), y, x))
	if inPeriods != nil {
		return inPeriods, nil
	}
	args, err := b.comparable(b.ByPeriod && (op == Eq || op == Ne), x, y)
	if err != nil {
		return nil, err
	}
	return node(op, tuple.Bool, args...), nil
}

// comparable gives values one type, and turns times into period numbers if
// they are to be compared so.
func (b *Builder) comparable(byPeriod bool, values ...*Expr) ([]*Expr, error) {
	values, err := b.unify("compare", values)
	if err != nil {
		return nil, err
	}
	if values[0].Type.IsTime() && (byPeriod || slices.ContainsFunc(values, (*Expr).isPeriod)) {
		for i, v := range values {
			values[i] = b.Period(v)
		}
	}
	return values, nil
}

func (b *Builder) conditional(args []*Expr) (*Expr, error) {
	if len(args) != 3 {
		return nil, errors.New("if takes a condition and two values")
	}
	condition, err := Condition(args[0])
	if err != nil {
		return nil, err
	}
	values, err := b.unify("choose between", args[1:])
	if err != nil {
		return nil, err
	}
	return node(If, values[0].Type, condition, values[0], values[1]), nil
}

func (b *Builder) coalesce(args []*Expr) (*Expr, error) {
	if len(args) == 0 {
		return nil, errors.New("coalesce takes at least one value")
	}
	values, err := b.unify("choose between", args)
	if err != nil {
		return nil, err
	}
	return node(Coalesce, values[0].Type, values...), nil
}

func (b *Builder) arithmetic(op Op, x, y *Expr) (*Expr, error) {
	switch {
	case x.Type == tuple.Unknown && y.Type == tuple.Unknown:
		return x, nil
	case x.Type == tuple.Unknown:
		x = cast(x, partner(y.Type, op))
	case y.Type == tuple.Unknown:
		y = cast(y, partner(x.Type, op))
	}
	if op == Add && x.Type == tuple.String && y.Type == tuple.String {
		return b.callBuiltIn("concat", []*Expr{x, y})
	}
	e := b.timeArithmetic(op, x, y)
	if e == nil {
		e = durationArithmetic(op, x, y)
	}
	if e == nil && !x.isPeriod() && !y.isPeriod() {
		e = numberArithmetic(op, x, y)
	}
	if e == nil {
		return nil, fmt.Errorf("cannot apply %s to %s and %s%s", op, describe(x.Type), describe(y.Type), hint(x, y))
	}
	return e, nil
}

// partner returns the type that a bare null takes in arithmetic with type t.
func partner(t tuple.Type, op Op) tuple.Type {
	switch {
	case t == tuple.Timestamp && op == Add:
		return tuple.Duration
	case t == tuple.Tick, t == tuple.Duration && op == Mul:
		return tuple.Int
	}
	return t
}

func numberArithmetic(op Op, x, y *Expr) *Expr {
	switch {
	case !isNumeric(x.Type) || !isNumeric(y.Type):
		return nil
	case x.Type == tuple.Int && y.Type == tuple.Int && op != Div:
		return node(op, tuple.Int, x, y)
	}
	return node(op, tuple.Float, cast(x, tuple.Float), cast(y, tuple.Float))
}

func durationArithmetic(op Op, x, y *Expr) *Expr {
	if op == Mul && y.Type == tuple.Duration {
		x, y = y, x
	}
	inFloats := node(op, tuple.Float, cast(x, tuple.Float), cast(y, tuple.Float))
	switch {
	case x.Type != tuple.Duration:
		return nil
	case y.Type == tuple.Duration && op == Div:
		return inFloats
	case y.Type == tuple.Duration && op != Mul, y.Type == tuple.Int && op == Mul:
		return node(op, tuple.Duration, x, y)
	case y.Type.IsNumber() && (op == Mul || op == Div):
		return cast(inFloats, tuple.Duration)
	}
	return nil
}
