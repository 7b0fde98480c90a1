package probops

import (
	"math"

	"github.com/surmise-spe/surmise/probops/internal/circuit"
)

// describe finds a statistic of the events at the given rows, where that at
// rows[i] has weight(i). It returns the terms that are left to be sampled.
func describe[T any](s *Solver, statistic circuit.Statistic[T], es Events, rows []int32, weight func(i int) float64) (T, []circuit.Term) {
	if outcomes, ends, ok := s.byBlock(es, rows, weight, statistic.Add); ok {
		parts, start := make([]T, len(ends)), 0
		for i, end := range ends {
			parts[i], start = statistic.Exclusive(outcomes[start:end]), end
		}
		return circuit.Total(statistic, parts), nil
	}
	s.reset()
	terms := make([]circuit.Term, len(rows))
	for i, row := range rows {
		terms[i] = circuit.Term{Node: s.compile(es.At(int(row))), Weight: weight(i)}
	}
	return circuit.Describe(s.circuit, statistic, terms)
}

// certainBlock stands for the block of every certain event.
const certainBlock = math.MaxUint64

// byBlock sorts source events into their blocks, just as a circuit would, and
// returns where each block ends. It reports false if there is any other kind of
// event, or if one may be repeated.
func (s *Solver) byBlock(es Events, rows []int32, weight func(i int) float64, add func(a, b float64) float64) (sorted []circuit.Outcome, ends []int, ok bool) {
	if es.formulas != nil || !es.AllPossible() {
		return nil, nil, false
	}
	s.blocks = circuit.Emptied(s.blocks)
	outcomes, numbers := make([]circuit.Outcome, 0, len(rows)), make([]int, 0, len(rows))
	var last []atom // by block
	certain := 0    // the position of the outcome that all the certain events share
	for i, row := range rows {
		a, block, outcome := es.atoms[row], es.atoms[row].block(), circuit.Outcome{Weight: weight(i), P: es.p[row]}
		if outcome.P >= 1 {
			block, outcome.P = certainBlock, 1
		}
		number, seen := s.blocks[block]
		switch {
		case !seen:
			number, last, ends = len(ends), append(last, a), append(ends, 0)
			if s.blocks[block] = number; block == certainBlock {
				certain = len(outcomes)
			}
		case block == certainBlock:
			outcomes[certain].Weight = add(outcomes[certain].Weight, outcome.Weight)
			continue
		case a <= last[number]:
			return nil, nil, false
		}
		outcomes, numbers, last[number] = append(outcomes, outcome), append(numbers, number), a
		ends[number]++
	}
	start := 0
	for number, size := range ends {
		ends[number], start = start, start+size
	}
	sorted = make([]circuit.Outcome, len(outcomes))
	for i, number := range numbers {
		sorted[ends[number]] = outcomes[i]
		ends[number]++
	}
	return sorted, ends, true
}

func (s *Solver) sample(terms []circuit.Term, add func(a, b float64) float64) circuit.Sample {
	s.sampled = true
	return s.circuit.Sample(terms, add)
}
