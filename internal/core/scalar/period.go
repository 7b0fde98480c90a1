package scalar

// now() is a period, not a moment. It is held as StartOf(Now), so that it is a
// time wherever one is wanted. The rules here push arithmetic inside the
// StartOf, and a comparison then strips it off, which leaves only integers.

import (
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Now returns now(): the current period, whose value as a time is its start.
func (b *Builder) Now() *Expr { return b.start(node(Now, tuple.Int)) }

// Period returns the number of the period that holds a time.
func (b *Builder) Period(t *Expr) *Expr {
	switch {
	case t.isPeriod():
		return t.Args[0]
	case t.isConstant(t.Type):
		return NewInt(b.Clock.Period(t.Value))
	case (t.Op == Add || t.Op == Sub) && t.Args[1].isConstant(t.Args[1].Type):
		shift := int64(t.Args[1].Value)
		if shift%b.Clock.Length == 0 {
			return node(t.Op, tuple.Int, b.Period(t.Args[0]), NewInt(shift/b.Clock.Length))
		}
	}
	return &Expr{Op: PeriodOf, Type: tuple.Int, Args: []*Expr{t}, clock: new(b.Clock)}
}

func (b *Builder) start(period *Expr) *Expr {
	return &Expr{Op: StartOf, Type: b.Clock.Type, Args: []*Expr{period}, clock: new(b.Clock)}
}

func (e *Expr) isPeriod() bool { return e.Op == StartOf }

// timeArithmetic returns a time moved or two times subtracted, or else nil.
func (b *Builder) timeArithmetic(op Op, x, y *Expr) *Expr {
	if op == Add && y.Type.IsTime() {
		x, y = y, x
	}
	switch {
	case !x.Type.IsTime() || op != Add && op != Sub:
		return nil
	case op == Sub && y.Type == x.Type:
		return b.timeBetween(x, y)
	case y.Type == tuple.Int && (x.isPeriod() || b.ByPeriod && x.Type == tuple.Timestamp):
		return b.start(node(op, tuple.Int, b.Period(x), y))
	case x.Type == tuple.Tick && y.Type.IsNumber() && !x.isPeriod():
		return node(op, tuple.Tick, x, cast(y, tuple.Tick))
	case x.Type != tuple.Timestamp || y.Type != tuple.Duration:
		return nil
	case !x.isPeriod():
		return node(op, tuple.Timestamp, x, y)
	case y.isConstant(tuple.Duration):
		return b.movePeriod(op, x, int64(y.Value))
	}
	return b.start(b.Period(node(op, tuple.Timestamp, x, y)))
}

// movePeriod returns the period that holds the moment at a distance from
// another's start. Counting periods makes now() - 1d yesterday even when the
// clocks changed.
func (b *Builder) movePeriod(op Op, period *Expr, distance int64) *Expr {
	if op == Sub {
		distance = -distance
	}
	n := runtime.FloorDiv(distance, b.Clock.Length)
	if n < 0 {
		return b.start(node(Sub, tuple.Int, period.Args[0], NewInt(-n)))
	}
	return b.start(node(Add, tuple.Int, period.Args[0], NewInt(n)))
}

func (b *Builder) timeBetween(x, y *Expr) *Expr {
	byPeriod := x.isPeriod() || y.isPeriod()
	switch {
	case byPeriod && x.Type == tuple.Tick:
		return node(Sub, tuple.Int, b.Period(x), b.Period(y))
	case byPeriod:
		return node(Sub, tuple.Duration, b.start(b.Period(x)), b.start(b.Period(y)))
	case x.Type == tuple.Tick:
		return cast(node(Sub, tuple.Tick, x, y), tuple.Float)
	}
	return node(Sub, tuple.Duration, x, y)
}

// compareSpan turns a comparison such as "now() - t <= 30s" or "now() - t <= 5"
// into a count of periods. It returns nil for any other.
func (b *Builder) compareSpan(op Op, span, limit *Expr) *Expr {
	if span.Op != Sub || !span.Args[0].isPeriod() || !span.Args[1].isPeriod() {
		return nil
	}
	count := node(Sub, tuple.Int, span.Args[0].Args[0], span.Args[1].Args[0])
	if limit.Type.IsNumber() {
		return node(op, tuple.Bool, cast(count, limit.Type), limit)
	}
	if !limit.isConstant(tuple.Duration) {
		return nil
	}
	whole := NewInt(runtime.FloorDiv(int64(limit.Value), b.Clock.Length))
	switch {
	case int64(limit.Value)%b.Clock.Length == 0:
		return node(op, tuple.Bool, count, whole)
	case op == Lt || op == Le:
		return node(Le, tuple.Bool, count, whole)
	case op == Gt || op == Ge:
		return node(Gt, tuple.Bool, count, whole)
	}
	return nil
}
