package operators

import (
	"fmt"

	"github.com/surmise-spe/surmise/internal/scalar"
	"github.com/surmise-spe/surmise/internal/tuple"
)

// A Measure is one column of an [Aggregate].
type Measure struct {
	Name     string
	Function Function
	// Value is the argument, and tuples for which it is null are left out. It is
	// nil for count(), and may be nil only for Count, CountVariance and Chance.
	Value *scalar.Expr
	// Compare and Bound complete a Chance, as in "count() >= 3".
	Compare scalar.Op
	Bound   float64
}

// A Function says what a [Measure] computes. With no tuples, the counts are 0
// and Sum, Avg, Min, Max and SumVariance are null.
type Function uint8

// The functions.
const (
	Count         Function = iota // the expected count
	Sum                           // the expected sum
	Avg                           // the expected sum over the expected count
	Min                           // the expected least value, given that there is one
	Max                           // the expected greatest value, given that there is one
	CountVariance                 // the variance of the count
	SumVariance                   // the variance of the sum
	Chance                        // the probability that the count compares so with Bound
)

// Type returns the type of the measure's column, or an error if its argument is
// of a type that it cannot take. A truth value counts as 0 or 1.
func (m Measure) Type() (tuple.Type, error) {
	if m.Function == Count || m.Function == CountVariance || m.Function == Chance {
		return tuple.Float, nil
	}
	switch t := m.Value.Type; {
	case t.IsNumber() || t == tuple.Bool:
		return tuple.Float, nil
	case t == tuple.Duration && m.Function != SumVariance, t.IsTime() && (m.Function == Min || m.Function == Max):
		return t, nil
	default:
		return tuple.Unknown, fmt.Errorf("this function needs a number, but %s is a %s", m.Value, t)
	}
}

// needsDistribution reports whether the measure depends on how tuples depend on
// each other, as the linear ones do not.
func (m Measure) needsDistribution() bool { return m.Function >= Min }
