package check

import (
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// maxExtent is the longest window, in periods or in rows.
const maxExtent = 10_000_000

// constant returns a literal, or nil if e is none or is out of range.
func (c *checker) constant(e *syntax.Expr) *scalar.Expr {
	switch e.Kind {
	case syntax.Null:
		return scalar.NewNull()
	case syntax.Bool:
		return scalar.NewBool(e.Text == "true")
	case syntax.Text:
		return scalar.NewString(e.Text)
	case syntax.Duration:
		return scalar.NewLiteral(tuple.Duration, tuple.Value(durationOf(e)))
	case syntax.Number:
		return c.numberConstant(e)
	default:
		c.Errorf(e.Span, "expected a constant, such as a number or text in quotes")
		return nil
	}
}

func (c *checker) numberConstant(e *syntax.Expr) *scalar.Expr {
	if strings.ContainsAny(e.Text, ".eE") {
		if f, err := strconv.ParseFloat(e.Text, 64); err == nil {
			return scalar.NewFloat(f)
		}
	} else if n, err := strconv.ParseInt(e.Text, 10, 64); err == nil && tuple.Value(n) != tuple.Null {
		return scalar.NewInt(n)
	}
	c.Errorf(e.Span, "this number is too large")
	return nil
}

func durationOf(e *syntax.Expr) time.Duration {
	unsigned, negative := strings.CutPrefix(e.Text, "-")
	d, _ := syntax.ParseDuration(unsigned) // the scanner has checked it
	if negative {
		return -d
	}
	return d
}

// number returns the value of what must be a number.
func (c *checker) number(e *syntax.Expr, what string) (float64, bool) {
	if e.Kind != syntax.Number {
		c.Errorf(e.Span, "%s must be a number", what)
		return 0, false
	}
	n := c.numberConstant(e)
	if n == nil {
		return 0, false
	}
	return n.Value.Number(n.Type), true
}

// probability returns a number that must be over 0 and at most 1.
func (c *checker) probability(e *syntax.Expr, what string) float64 {
	p, ok := c.number(e, what)
	if ok && (p <= 0 || p > 1) {
		c.Errorf(e.Span, "%s must be more than 0 and at most 1", what)
	}
	return p
}

// whole returns a number that must be whole and from 1 to most.
func (c *checker) whole(e *syntax.Expr, what string, most int64) (int64, bool) {
	n, err := strconv.ParseInt(e.Text, 10, 64)
	if e.Kind != syntax.Number || err != nil || n < 1 || n > most {
		c.Errorf(e.Span, "%s must be a whole number from 1 to %d", what, most)
		return 0, false
	}
	return n, true
}

// amount returns a Duration in nanoseconds, or a Number in ticks.
func (c *checker) amount(e *syntax.Expr) (int64, bool) {
	if e.Kind == syntax.Duration {
		return int64(durationOf(e)), true
	}
	// The float rules out an exponent that would be slow to work out exactly.
	rough, err := strconv.ParseFloat(e.Text, 64)
	if err == nil && rough == 0 {
		return 0, true
	}
	if err == nil {
		exact, ok := new(big.Rat).SetString(e.Text)
		if ok && exact.Mul(exact, big.NewRat(tuple.TicksPerUnit, 1)).IsInt() && exact.Num().BitLen() < 64 {
			return exact.Num().Int64(), true
		}
	}
	c.Errorf(e.Span, "a time that is a plain number has at most 12 digits before the point and 6 after it")
	return 0, false
}

// length returns a length of time that is written as the period is.
func (c *checker) length(e *syntax.Expr, what string) (int64, bool) {
	plain := c.graph.Clock.Type == tuple.Tick
	switch {
	case !c.clockKnown:
		return 0, false
	case plain && e.Kind != syntax.Number:
		c.Errorf(e.Span, "%s must be a plain number, as the period is", what)
		return 0, false
	case !plain && e.Kind != syntax.Duration:
		c.Errorf(e.Span, "%s must be a duration with a unit, as the period is", what)
		return 0, false
	}
	length, ok := c.amount(e)
	if ok && length <= 0 {
		c.Errorf(e.Span, "%s must be more than 0", what)
	}
	return length, length > 0
}

// periodsCovering returns the fewest periods that cover a length of time, or 0 after a fault.
func (c *checker) periodsCovering(e *syntax.Expr, what string) int64 {
	length, ok := c.length(e, what)
	if !ok {
		return 0
	}
	return (length-1)/c.graph.Clock.Length + 1
}

// periods returns a length of time that must be whole periods, or 0 after a fault.
func (c *checker) periods(e *syntax.Expr, what string) int64 {
	periods, excess := c.span(e, what)
	if excess > 0 {
		c.Errorf(e.Span, "%s must be a multiple of the period, %s", what, c.Shown(c.setting("period").Period.Length.Span()))
		return 0
	}
	return periods
}

// span is periodsCovering for what an operator has to hold. It also returns how
// much longer those periods are.
func (c *checker) span(e *syntax.Expr, what string) (periods, excess int64) {
	length, ok := c.length(e, what)
	if !ok {
		return 0, 0
	}
	period := c.graph.Clock.Length
	periods = (length-1)/period + 1
	if periods > maxExtent {
		c.Errorf(e.Span, "%s may be at most %d periods; use a longer period", what, maxExtent)
		return 0, 0
	}
	return periods, period - 1 - (length-1)%period
}

// extent returns a size in periods or rows. It is 0 after a fault.
func (c *checker) extent(e *syntax.Expr, rows bool, what string) runtime.Extent {
	if rows {
		n, _ := c.whole(e, what, maxExtent)
		return runtime.Extent{Unit: runtime.Rows, Size: n}
	}
	return runtime.Extent{Unit: runtime.Periods, Size: c.periods(e, what)}
}
