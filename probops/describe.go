package probops

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/probops/internal/circuit"
)

// weighted is some rows of a column of events. That at rows[i] has weight(i).
type weighted struct {
	events Events
	rows   []int32
	weight func(i int) float64
}

// describe finds a statistic of the total weight of the events that hold. It
// returns the terms that are left to be sampled.
func describe[T any](s *Solver, statistic circuit.Statistic[T], w weighted) (T, []circuit.Term) {
	if blocks, ok := s.byBlock(w, statistic.Add); ok {
		parts := make([]T, len(blocks))
		for i, outcomes := range blocks {
			parts[i] = statistic.Exclusive(outcomes)
		}
		return circuit.Total(statistic, parts), nil
	}
	s.reset()
	terms := make([]circuit.Term, len(w.rows))
	for i, row := range w.rows {
		terms[i] = circuit.Term{Node: s.compile(w.events.At(int(row))), Weight: w.weight(i)}
	}
	return circuit.Describe(s.circuit, statistic, terms)
}

// certainBlock stands for the block of every certain event.
const certainBlock = math.MaxUint64

// byBlock sorts source events into their blocks, in the order that a circuit
// would, with no need of one. The certain events become a single outcome. It
// reports false if there is any other kind of event, or if one may be repeated.
func (s *Solver) byBlock(w weighted, add func(a, b float64) float64) ([][]circuit.Outcome, bool) {
	if w.events.formulas != nil || !w.events.AllPossible() {
		return nil, false
	}
	s.blocks = circuit.Emptied(s.blocks)
	outcomes := make([]circuit.Outcome, 0, len(w.rows))
	numbers := make([]int, 0, len(w.rows)) // of each outcome's block
	var latest []atom                      // by block
	certain := -1                          // the position of the certain events' outcome
	for i, row := range w.rows {
		event := w.events.atoms[row]
		block := event.block()
		outcome := circuit.Outcome{Weight: w.weight(i), P: min(1, w.events.p[row])}
		if outcome.P == 1 && certain >= 0 {
			outcomes[certain].Weight = add(outcomes[certain].Weight, outcome.Weight)
			continue
		}
		if outcome.P == 1 {
			block = certainBlock
			certain = len(outcomes)
		}
		number, seen := s.blocks[block]
		if !seen {
			number = len(latest)
			s.blocks[block] = number
			latest = append(latest, event)
		} else if event <= latest[number] {
			return nil, false
		}
		latest[number] = event
		outcomes = append(outcomes, outcome)
		numbers = append(numbers, number)
	}
	return bucketed(outcomes, numbers, len(latest)), true
}

// bucketed puts outcomes[i] in bucket numbers[i]. The buckets share one array.
func bucketed(outcomes []circuit.Outcome, numbers []int, n int) [][]circuit.Outcome {
	sizes := make([]int, n)
	for _, number := range numbers {
		sizes[number]++
	}
	buckets := make([][]circuit.Outcome, n)
	free := make([]circuit.Outcome, len(outcomes))
	for number, size := range sizes {
		buckets[number] = free[:0]
		free = free[size:]
	}
	for i, number := range numbers {
		buckets[number] = append(buckets[number], outcomes[i])
	}
	return buckets
}

func (s *Solver) sample(terms []circuit.Term, add func(a, b float64) float64) circuit.Sample {
	s.sampled = true
	return s.circuit.Sample(terms, add)
}

// sampleSum is sample for weights that add up.
func (s *Solver) sampleSum(terms []circuit.Term) circuit.Sample {
	isCount := func(weight float64) bool { return weight >= 1 && weight <= maxEvents && weight == math.Trunc(weight) }
	if slices.ContainsFunc(terms, func(term circuit.Term) bool { return !isCount(term.Weight) }) {
		return s.sample(terms, func(a, b float64) float64 { return a + b })
	}
	s.sampled = true
	return s.circuit.SampleCount(terms)
}
