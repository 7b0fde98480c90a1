package operators

import (
	"fmt"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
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
	// RowBound, if set, takes the place of Bound. It reads a row of the table that the
	// aggregate is over.
	RowBound *scalar.Expr
	// Key is what ArgMin and ArgMax compare. Tuples for which it is null are left out.
	Key *scalar.Expr
	// Level, from 0 to 1, completes a Quantile, and Separator a List.
	Level     float64
	Separator string
}

// A Function says what a [Measure] computes. With no tuples, the counts are 0
// and the others are null.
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
	First                         // the value that is likeliest to be the first tuple's
	Last                          // the last tuple's
	ArgMin                        // that of the tuple with the least Key
	ArgMax                        // that of the tuple with the greatest
	Quantile                      // the least value with Level of the expected count at or below it
	StdDev                        // the sample standard deviation, with each value weighed by its probability
	List                          // the values that are likelier than not, in order of time, as text
)

// Type returns the type of the measure's column, or an error if its argument is
// of a type that it cannot take. A truth value counts as 0 or 1.
func (m Measure) Type() (tuple.Type, error) {
	if m.onlyCounts() {
		return tuple.Float, nil
	}
	t := m.Value.Type
	switch {
	case m.Key != nil && m.Key.Type == tuple.String:
		return tuple.Unknown, fmt.Errorf("this function compares numbers or times, but %s is a string", m.Key)
	case m.Function == List:
		return tuple.String, nil
	case m.Chooses(), m.Function == Quantile && t != tuple.String:
		return t, nil
	case t.IsNumber() || t == tuple.Bool:
		return tuple.Float, nil
	case t == tuple.Duration && m.Function != SumVariance, t.IsTime() && (m.Function == Min || m.Function == Max):
		return t, nil
	}
	return tuple.Unknown, fmt.Errorf("this function needs a number, but %s is a %s", m.Value, t)
}

// Chooses reports whether the figure is the value that is likeliest in the worlds.
func (m Measure) Chooses() bool { return First <= m.Function && m.Function <= ArgMax }

// Weighs reports whether the measure takes probabilities as weights, so that it is no
// statistic over the worlds.
func (m Measure) Weighs() bool { return m.Function >= Quantile }

// holistic reports whether no summary can stand for the values.
func (m Measure) holistic() bool { return m.Function == Quantile || m.Function == List }

// arguments returns the expressions that it reads of each tuple.
func (m Measure) arguments() []*scalar.Expr {
	return slices.DeleteFunc([]*scalar.Expr{m.Value, m.Key}, func(e *scalar.Expr) bool { return e == nil })
}

func (m Measure) onlyCounts() bool {
	return m.Function == Count || m.Function == CountVariance || m.Function == Chance
}

// needsDistribution reports whether the measure depends on how tuples depend on
// each other, as the linear ones do not.
func (m Measure) needsDistribution() bool { return m.Function >= Min && !m.Weighs() }

// result returns the measure's value, and a bound on its error.
func (m Measure) result(p *partial) (tuple.Value, float64) {
	switch {
	case m.Function == Count:
		return tuple.FloatValue(p.count), p.inherited
	case m.Function == Chance:
		return tuple.FloatValue(p.counts.Chance(m.passes)), min(1, p.counts.Margin+p.inherited)
	case p.tuples == 0 && m.Function != CountVariance:
		return tuple.Null, 0
	case m.Function == CountVariance || m.Function == SumVariance:
		return tuple.FloatValue(p.variance.Value), p.variance.Margin + p.inherited
	case m.Chooses():
		return likeliestValue(p.contenders), p.least.Margin + p.inherited
	case m.holistic():
		return p.answer, p.inherited
	case m.Function == StdDev:
		return m.deviation(p), p.inherited
	case m.Function == Sum:
		return m.typed(p.sum), p.inherited * max(1, -p.low, p.high)
	case m.Function == Avg:
		return m.typed(p.sum / p.count), min(1+p.high-p.low, math.MaxFloat64) * share(p.inherited, p.count)
	}
	return m.extreme(p)
}

// deviation is null until two values are expected.
func (m Measure) deviation(p *partial) tuple.Value {
	if p.count < 2-faint {
		return tuple.Null
	}
	return m.typed(math.Sqrt(p.squares / (p.count - 1)))
}

// share returns part over whole, but at most 1.
func share(part, whole float64) float64 {
	if part == 0 {
		return 0
	}
	return min(1, part/whole)
}

func (m Measure) typed(number float64) tuple.Value {
	switch {
	case m.Value.Type != tuple.Duration:
		return tuple.FloatValue(number)
	case math.Abs(number) < math.MaxInt64:
		return tuple.Value(math.Round(number))
	}
	return tuple.Null
}

// extreme averages the distances from the best value, so that a certain one
// comes through unrounded, even if it is a time in nanoseconds.
func (m Measure) extreme(p *partial) (tuple.Value, float64) {
	if len(p.least.Keys) == 0 {
		return tuple.Null, p.least.Margin
	}
	t := m.Value.Type
	best := m.valueOf(p.least.Keys[0].Value)
	var some, distance float64
	for _, key := range p.least.Keys {
		apart := float64(m.valueOf(key.Value)) - float64(best)
		if t == tuple.Float {
			apart = m.valueOf(key.Value).Float() - best.Float()
		} else if math.Abs(apart) < math.MaxInt64/2 {
			apart = float64(m.valueOf(key.Value) - best)
		}
		some += key.P
		distance += key.P * apart
	}
	margin := p.inherited
	if p.least.Margin > 0 {
		margin += (p.high - p.low) * share(2*p.least.Margin, some)
	}
	if t.IsTime() || t == tuple.Duration {
		return best + tuple.Value(math.Round(distance/some)), margin
	}
	return tuple.FloatValue(best.Number(t) + distance/some), margin
}

// passes reports whether a count compares with the bound as a Chance asks.
func (m Measure) passes(count int) bool {
	n := float64(count)
	switch m.Compare {
	case scalar.Eq:
		return n == m.Bound
	case scalar.Ne:
		return n != m.Bound
	case scalar.Lt:
		return n < m.Bound
	case scalar.Le:
		return n <= m.Bound
	case scalar.Gt:
		return n > m.Bound
	default:
		return n >= m.Bound
	}
}
