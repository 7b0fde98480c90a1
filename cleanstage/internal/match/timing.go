package match

// Comparisons of times are planned apart from other conditions. Each becomes a
// timeBound, and the bounds on an alias turn into a window that is found in an
// index by binary search.

import (
	"math"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// forever is the reach of an alias that can see all of history. It and
// maxOffset are small enough that sums of times and periods cannot overflow.
const (
	forever   = 1 << 60
	maxOffset = 1 << 59
)

// A timeBound says "left op right + offset" of two time columns, exactly or by
// period. A nil right is the current period.
type timeBound struct {
	left, right *scalar.Expr
	op          scalar.Op
	offset      int64
	byPeriod    bool
}

// timeComparison recognises any comparison of two times, however it was spelt.
func timeComparison(e *scalar.Expr) (timeBound, bool) {
	if !e.Op.IsComparison() {
		return timeBound{}, false
	}
	if b, ok := e.PeriodBound(); ok {
		return timeBound{left: b.Left, right: b.Right, op: b.Op, offset: b.Offset, byPeriod: true}, true
	}
	var sum timeSum
	if !sum.add(e.Args[0], 1) || !sum.add(e.Args[1], -1) || len(sum.plus) != 1 || len(sum.minus) != 1 {
		return timeBound{}, false
	}
	return timeBound{left: sum.plus[0], right: sum.minus[0], op: e.Op, offset: -sum.constant}, true
}

// timeComparisonOn is timeComparison with the time of one stream alias on the left.
func (s *scope) timeComparisonOn(source int, e *scalar.Expr) (timeBound, bool) {
	b, ok := timeComparison(e)
	if !ok || b.right != nil && b.right.Source == b.left.Source {
		return b, false
	}
	if b.right != nil && b.right.Source == source {
		b = timeBound{left: b.right, right: b.left, op: b.op.Mirror(), offset: -b.offset, byPeriod: b.byPeriod}
	}
	return b, b.left.Source == source && s.isStreamTime(b.left)
}

// timeBoundOn returns a condition as a bound on the time of one stream alias.
func (s *scope) timeBoundOn(source int, e *scalar.Expr) (timeBound, bool) {
	b, ok := s.timeComparisonOn(source, e)
	return b, ok && b.op != scalar.Ne
}

// holeIn recognises a condition that leaves one period or one moment out of a stream
// as read: "a <> b", or "a < b OR a > b". It returns what is left out. Such a
// condition is how a reading is kept from counting itself.
func (s *scope) holeIn(v *view, e *scalar.Expr) (timeBound, bool) {
	if !v.IsRaw() {
		return timeBound{}, false
	}
	b, ok := s.timeComparisonOn(v.source, e)
	if e.Op == scalar.Or {
		b, ok = s.eitherSide(v.source, e.Args[0], e.Args[1])
	}
	isHole := ok && b.op == scalar.Ne && (b.right == nil || s.isStreamTime(b.right))
	b.op = scalar.Eq
	return b, isHole
}

// eitherSide returns "a < b OR a > b" as "a <> b".
func (s *scope) eitherSide(source int, x, y *scalar.Expr) (timeBound, bool) {
	a, aIsBound := s.timeBoundOn(source, x)
	b, bIsBound := s.timeBoundOn(source, y)
	if !aIsBound || !bIsBound {
		return a, false
	}
	areOpposite := (a.op == scalar.Lt || a.op == scalar.Gt) && b.op == a.op.Mirror()
	haveOneEdge := a.offset == b.offset && a.byPeriod == b.byPeriod && isSameTime(a.right, b.right)
	a.op = scalar.Ne
	return a, areOpposite && haveOneEdge
}

func isSameTime(a, b *scalar.Expr) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return a.Source == b.Source && a.Col == b.Col
}

func (s *scope) isStreamTime(e *scalar.Expr) bool {
	return e.Op == scalar.Column && e.Col == 0 && s.views[e.Source] != nil && s.views[e.Source].isStream()
}

func (b timeBound) isLower() bool { return b.op != scalar.Lt && b.op != scalar.Le }
func (b timeBound) isUpper() bool { return b.op != scalar.Gt && b.op != scalar.Ge }

// mayPin reports whether the bound can rule out every earlier period.
func (b timeBound) mayPin() bool {
	return b.byPeriod && b.isLower() && (b.right != nil || b.narrow(always, 0).from >= 0)
}

// narrow returns the part of an interval that the bound allows.
func (b timeBound) narrow(in interval, right int64) interval {
	edge := right + b.offset
	overflows := (edge > right) != (b.offset > 0)
	if overflows {
		return never // the sum is null, as in expressions
	}
	switch b.op {
	case scalar.Lt:
		edge--
	case scalar.Gt:
		edge++
	}
	if b.isLower() {
		in.from = max(in.from, edge)
	}
	if b.isUpper() {
		in.to = min(in.to, edge)
	}
	return in
}

// A timeSum is a constant plus and minus some exact times.
type timeSum struct {
	plus, minus []*scalar.Expr
	constant    int64
}

// add adds an expression with a sign, and reports whether it is such a sum.
func (s *timeSum) add(e *scalar.Expr, sign int64) bool {
	isSpan := e.Type.IsTime() || e.Type == tuple.Duration
	switch {
	case e.Op == scalar.Column && e.Type.IsTime() && sign > 0:
		s.plus = append(s.plus, e)
	case e.Op == scalar.Column && e.Type.IsTime():
		s.minus = append(s.minus, e)
	case e.Op == scalar.Literal && isSpan && -maxOffset < e.Value && e.Value < maxOffset:
		s.constant += sign * int64(e.Value)
	case e.Op == scalar.Literal && e.Type == tuple.Float && e.Value != tuple.Null:
		// The difference of two plain times is compared as a float.
		ticks := e.Value.Float() * tuple.TicksPerUnit
		s.constant += sign * int64(ticks)
		return ticks == math.Trunc(ticks) && math.Abs(ticks) < maxOffset
	case e.Op == scalar.Cast && e.Args[0].Type == tuple.Tick && e.Type == tuple.Float:
		return s.add(e.Args[0], sign)
	case e.Op == scalar.Add && isSpan:
		return s.add(e.Args[0], sign) && s.add(e.Args[1], sign)
	case e.Op == scalar.Sub && isSpan:
		return s.add(e.Args[0], sign) && s.add(e.Args[1], -sign)
	default:
		return false
	}
	return true
}

// An interval includes both of its ends.
type interval struct{ from, to int64 }

var (
	always = interval{math.MinInt64, math.MaxInt64}
	never  = interval{1, 0}
)

func (in interval) holds(n int64) bool { return in.from <= n && n <= in.to }
func (in interval) isEmpty() bool      { return in.from > in.to }

// A window is the periods and the exact times that an alias may have.
type window struct{ periods, times interval }

// window returns what the alias's reach and some bounds allow at one position of a frame.
func (v *view) window(bounds []timeBound, f *frame, position int) window {
	now := v.scope.env.Step.Period
	periods := interval{now - v.reach, now}
	if v.IsRaw() {
		periods.to = always.to // it holds nothing beyond the horizon
	}
	return v.scope.narrow(window{periods, always}, bounds, f, position)
}

// narrow applies some bounds to a window, at one position of a frame.
func (s *scope) narrow(w window, bounds []timeBound, f *frame, position int) window {
	for _, b := range bounds {
		if b.right == nil {
			w.periods = b.narrow(w.periods, s.env.Step.Period)
			continue
		}
		other := s.views[b.right.Source]
		row := f.rows[b.right.Source][position]
		t := other.batch.Cols[b.right.Col][row]
		switch {
		case t == tuple.Null:
			w.periods = never
		case !b.byPeriod:
			w.times = b.narrow(w.times, int64(t))
		case s.isStreamTime(b.right):
			w.periods = b.narrow(w.periods, other.period(row))
		default:
			w.periods = b.narrow(w.periods, s.env.Clock.Period(t))
		}
	}
	return w
}
