package probops

import (
	"math"

	"github.com/surmise-spe/surmise/probops/internal/circuit"
)

// A Variance is that of the sum of the weights of those events that hold.
type Variance struct {
	// Margin bounds the error of Value.
	Value, Margin float64
}

// Merge returns the variance of the sum of two independent sums.
func (v Variance) Merge(other Variance) Variance {
	return Variance{v.Value + other.Value, v.Margin + other.Margin}
}

// Variance is of the sum in which the event at rows[i] counts for weights[i].
func (s *Solver) Variance(es Events, rows []int32, weights []float64) Variance {
	if es.AllCertain() {
		return Variance{}
	}
	exact, unsolved := describe(s, spread{}, weighted{es, rows, func(i int) float64 { return weights[i] }})
	solved := Variance{Value: exact.variance}
	if unsolved == nil {
		return solved
	}
	if rest, ok := s.circuit.Variance(unsolved); ok {
		return solved.Merge(Variance{Value: rest})
	}
	return solved.Merge(s.sampleVariance(unsolved))
}

// sampleVariance takes its margin from Maurer and Pontil, "Empirical Bernstein
// bounds and sample variance penalization" (2009), theorem 10.
func (s *Solver) sampleVariance(terms []circuit.Term) Variance {
	span := 0.0
	for _, term := range terms {
		span += math.Abs(term.Weight)
	}
	sample := s.sampleSum(terms)
	biased := spread{}.Exclusive(sample.Outcomes).variance
	variance := biased * sample.Worlds / (sample.Worlds - 1)
	deviationMargin := span * math.Sqrt(2*math.Log(2/circuit.Risk)/(sample.Worlds-1))
	return Variance{Value: variance, Margin: deviationMargin * (2*math.Sqrt(variance) + deviationMargin)}
}

type moments struct{ mean, variance float64 }

// spread is the statistic behind Variance. It sums squares about the mean,
// since the difference of two large squares would lose a small variance.
type spread struct{}

func (spread) Add(a, b float64) float64 { return a + b }

func (spread) Independent(a, b moments) moments {
	return moments{a.mean + b.mean, a.variance + b.variance}
}

func (spread) Exclusive(outcomes []circuit.Outcome) (m moments) {
	some := 0.0
	for _, o := range outcomes {
		m.mean += o.P * o.Weight
		some += o.P
	}
	m.variance = circuit.Complement(some) * m.mean * m.mean
	for _, o := range outcomes {
		m.variance += o.P * (o.Weight - m.mean) * (o.Weight - m.mean)
	}
	return m
}

func (spread) Mixture(p []float64, parts []moments) (m moments) {
	for i, part := range parts {
		m.mean += p[i] * part.mean
	}
	for i, part := range parts {
		m.variance += p[i] * (part.variance + (part.mean-m.mean)*(part.mean-m.mean))
	}
	return m
}
