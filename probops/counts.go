package probops

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/probops/internal/circuit"
)

// Counts is the distribution of how many of some events hold.
type Counts struct {
	// P[i] is the probability that the count is Least+i.
	Least int
	P     []float64
	// Margin bounds the error of the probability of any range of counts.
	Margin float64
}

// faint is the probability below which the tails of a distribution are cut off.
// That leaves about 20 standard deviations, which grow as the root of the number
// of events, so merging n events by halves takes time n log n.
const faint = 1e-20

// Merge returns the distribution of the sum of two independent counts.
func (c Counts) Merge(other Counts) Counts {
	sum := Counts{
		Least:  c.Least + other.Least,
		P:      make([]float64, len(c.P)+len(other.P)-1),
		Margin: min(1, c.Margin+other.Margin),
	}
	for i, p := range c.P {
		shifted := sum.P[i:][:len(other.P)]
		for j, q := range other.P {
			shifted[j] += p * q
		}
	}
	return sum.trimmed()
}

func (c Counts) trimmed() Counts {
	for len(c.P) > 1 && c.P[0] < faint {
		c.Least++
		c.P = c.P[1:]
	}
	for len(c.P) > 1 && c.P[len(c.P)-1] < faint {
		c.P = c.P[:len(c.P)-1]
	}
	return c
}

// Capped returns the distribution of the lesser of the count and a limit. Capping
// before a Merge and after it is the same as capping after it alone.
func (c Counts) Capped(limit int) Counts {
	last := max(0, limit-c.Least)
	if c.Least+len(c.P)-1 <= limit {
		return c
	}
	capped := Counts{Least: min(c.Least, limit), P: slices.Clone(c.P[:last+1]), Margin: c.Margin}
	for _, p := range c.P[last+1:] {
		capped.P[last] += p
	}
	return capped
}

// Chance returns the probability that the count passes a test.
func (c Counts) Chance(test func(count int) bool) float64 {
	var passed, all float64
	for i, p := range c.P {
		all += p
		if test(c.Least + i) {
			passed += p
		}
	}
	return passed / all // so that what is sure to pass gives exactly 1
}

// Counts returns the distribution of how many of the events at the rows hold.
func (s *Solver) Counts(es Events, rows []int32) Counts {
	if es.AllCertain() {
		return Counts{Least: len(rows), P: []float64{1}}
	}
	exact, unsolved := describe(s, counts{}, weighted{es, rows, func(int) float64 { return 1 }})
	if unsolved == nil {
		return exact
	}
	sample := s.sampleSum(unsolved)
	estimate := counts{}.Exclusive(sample.Outcomes)
	estimate.Margin = 2 * sample.Margin // a range has two ends
	return exact.Merge(estimate)
}

// SurelyAtLeast reports whether it can tell, in linear time, that fewer than n of the
// events at the rows hold only with a probability that rounding would lose.
//
// It counts just the likely events. A block can change that count by no more than the
// number of them that depend on it, so the count stays near its mean (McDiarmid, "On the
// method of bounded differences", 1989).
func (es Events) SurelyAtLeast(rows []int32, n int) bool {
	if es.formulas == nil || len(rows) < n {
		return false // source events are as cheap to count exactly
	}
	uses := make(map[uint64]float64)
	entered := make(map[*formula]bool)
	count := func(e Event) {
		if e.formula == nil && !e.isCertain() {
			uses[e.atom.block()]++
		}
	}
	mean := 0.0
	for _, row := range rows {
		e := es.At(int(row))
		if e.p >= 0.5 && e.Margin() == 0 {
			mean += e.p
			entered = circuit.Emptied(entered)
			walk(e, entered, count)
		}
	}
	squares := 0.0 // of whole numbers, so their order does not matter
	for _, change := range uses {
		squares += change * change
	}
	shortfall := mean - float64(n-1)
	return shortfall > 0 && circuit.Complement(1-math.Exp(-2*shortfall*shortfall/squares)) == 0
}

// counts is the statistic behind Counts.
type counts struct{}

func (counts) Add(a, b float64) float64 { return a + b }

func (counts) Independent(a, b Counts) Counts { return a.Merge(b) }

func (counts) Exclusive(outcomes []circuit.Outcome) Counts {
	var most, some float64
	for _, o := range outcomes {
		most = max(most, o.Weight)
		some += o.P
	}
	c := Counts{P: make([]float64, int(most)+1)}
	c.P[0] = circuit.Complement(some)
	for _, o := range outcomes {
		c.P[int(o.Weight)] += o.P
	}
	return c.trimmed()
}

func (counts) Mixture(p []float64, parts []Counts) Counts {
	least := math.MaxInt
	end := 0
	for _, part := range parts {
		least = min(least, part.Least)
		end = max(end, part.Least+len(part.P))
	}
	c := Counts{Least: least, P: make([]float64, end-least)}
	for i, part := range parts {
		for j, q := range part.P {
			c.P[part.Least-least+j] += p[i] * q
		}
	}
	return c.trimmed()
}
