package cleanstage

// Comparisons of times are planned apart from other conditions. They tell how
// far back an alias can reach, so that older history is dropped, and they turn
// into a window that is found in an index by binary search.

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

func timeBoundOf(e *scalar.Expr) (timeBound, bool) {
	if !e.Op.IsComparison() || e.Op == scalar.Ne {
		return timeBound{}, false
	}
	if b, ok := e.PeriodBound(); ok {
		return timeBound{b.Left, b.Right, b.Op, b.Offset, true}, true
	}
	var sum timeSum
	if !sum.add(e.Args[0], 1) || !sum.add(e.Args[1], -1) || len(sum.plus) != 1 || len(sum.minus) != 1 {
		return timeBound{}, false
	}
	return timeBound{sum.plus[0], sum.minus[0], e.Op, -sum.constant, false}, true
}

// timeBoundOn returns a condition as a bound on the time of one stream alias.
func (s *scope) timeBoundOn(source int, e *scalar.Expr) (timeBound, bool) {
	b, ok := timeBoundOf(e)
	if !ok || b.right != nil && b.right.Source == b.left.Source {
		return b, false
	}
	if b.right != nil && b.right.Source == source {
		b = timeBound{b.right, b.left, b.op.Mirror(), -b.offset, b.byPeriod}
	}
	return b, b.left.Source == source && s.isStreamTime(b.left)
}

func (s *scope) isStreamTime(e *scalar.Expr) bool {
	return e.Op == scalar.Column && e.Col == 0 && s.views[e.Source] != nil && s.views[e.Source].stream != nil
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
	if (edge > right) != (b.offset > 0) {
		return interval{1, 0} // overflow is null, as in expressions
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

var always = interval{math.MinInt64, math.MaxInt64}

func (in interval) holds(n int64) bool { return in.from <= n && n <= in.to }
func (in interval) isEmpty() bool      { return in.from > in.to }

// A window is the periods and the exact times that an alias may have.
type window struct{ periods, times interval }

// window applies some bounds on an alias's time at one position of a frame.
func (s *scope) window(reach int64, bounds []timeBound, f *frame, position int) window {
	w := window{interval{s.step.Period - reach, s.step.Period}, always}
	for _, b := range bounds {
		if b.right == nil {
			w.periods = b.narrow(w.periods, s.step.Period)
			continue
		}
		other, row := s.views[b.right.Source], f.rows[b.right.Source][position]
		switch t := other.batch.Cols[b.right.Col][row]; {
		case t == tuple.Null:
			w.periods = interval{1, 0}
		case !b.byPeriod:
			w.times = b.narrow(w.times, int64(t))
		case s.isStreamTime(b.right):
			w.periods = b.narrow(w.periods, other.period(row))
		default:
			w.periods = b.narrow(w.periods, s.clock.Period(t))
		}
	}
	return w
}

// limitReach lowers the reach of a query's aliases to what its conditions allow.
func (s *scope) limitReach(query Select) {
	for range query.From { // each pass follows a chain of bounds one link further
		for _, source := range query.From {
			for _, condition := range query.Where.Conjuncts() {
				if b, ok := s.timeBoundOn(source, condition); ok && b.isLower() {
					s.views[source].reach = min(s.views[source].reach, s.oldest(b))
				}
			}
		}
	}
}

// oldest returns the greatest age, in periods, that a lower bound allows.
func (s *scope) oldest(b timeBound) int64 {
	var age int64
	if b.right != nil {
		if age = s.views[b.right.Source].reach; age == forever || !s.isStreamTime(b.right) {
			return forever
		}
	}
	switch {
	case b.byPeriod:
		return max(0, -b.narrow(always, -age).from)
	case b.offset < 0:
		return age - b.offset/s.clock.Length + 2 // one for rounding, and one for a short day
	}
	return age
}

// conditions splits a query's condition into its conjuncts, and uses the fact
// that the period of an alias with no reach is the current one.
func (s *scope) conditions(query Select) []*scalar.Expr {
	isNow := func(e *scalar.Expr) bool { return e == nil || s.isStreamTime(e) && s.views[e.Source].reach == 0 }
	var conditions []*scalar.Expr
	for _, condition := range query.Where.Conjuncts() {
		b, ok := timeBoundOf(condition)
		if ok && b.byPeriod && isNow(b.left) && isNow(b.right) && b.narrow(always, 0).holds(0) {
			continue
		}
		conditions = append(conditions, replacePeriods(condition, isNow))
	}
	return conditions
}

// replacePeriods puts now() for the period of each time that isNow accepts.
func replacePeriods(e *scalar.Expr, isNow func(*scalar.Expr) bool) *scalar.Expr {
	return e.Replace(func(n *scalar.Expr) *scalar.Expr {
		if n.Op == scalar.PeriodOf && isNow(n.Args[0]) {
			return &scalar.Expr{Op: scalar.Now, Type: tuple.Int}
		}
		return nil
	})
}
