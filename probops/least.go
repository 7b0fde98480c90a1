package probops

import (
	"cmp"
	"slices"

	"github.com/surmise-spe/surmise/probops/internal/circuit"
)

// Least is the distribution of the least key among those events that hold.
type Least struct {
	// Keys is in ascending order. What its probabilities leave of 1 is the
	// probability that no event holds.
	Keys []Key
	// Margin bounds the error of the probability that the least is below any key.
	Margin float64
}

// A Key is one value that a minimum may take, and the probability that it does.
type Key struct {
	Value int64
	P     float64
}

// unreached is the probability, of no smaller key holding, below which larger
// keys are dropped. It is as small as a subtraction from 1 can resolve.
const unreached = 1e-15

// Merge returns the distribution of the lesser of two independent minima. It
// walks both lists in order: a key is the least if it is the least of its own
// side, and the other side has had none before it.
func (l Least) Merge(other Least) Least {
	merged := Least{Keys: make([]Key, 0, len(l.Keys)+len(other.Keys)), Margin: min(1, l.Margin+other.Margin)}
	rest := [2][]Key{l.Keys, other.Keys}
	noneYet := [2]float64{1, 1}
	for len(rest[0])+len(rest[1]) > 0 && noneYet[0]*noneYet[1] > unreached {
		side := 0
		if len(rest[0]) == 0 || len(rest[1]) > 0 && rest[1][0].Value < rest[0][0].Value {
			side = 1
		}
		key := rest[side][0]
		rest[side] = rest[side][1:]
		merged.append(Key{key.Value, key.P * noneYet[1-side]})
		noneYet[side] -= key.P
	}
	return merged
}

func (l *Least) append(key Key) {
	last := len(l.Keys) - 1
	if last >= 0 && l.Keys[last].Value == key.Value {
		l.Keys[last].P += key.P
	} else if key.P > 0 {
		l.Keys = append(l.Keys, key)
	}
}

// Least describes the minimum in which the event at rows[i] has keys[i].
func (s *Solver) Least(es Events, rows []int32, keys []int64) Least {
	if len(rows) == 0 {
		return Least{}
	}
	if es.AllCertain() {
		return Least{Keys: []Key{{slices.Min(keys), 1}}}
	}
	statistic := least(keys)
	exact, unsolved := describe(s, statistic, weighted{es, rows, func(i int) float64 { return float64(i) }})
	if unsolved == nil {
		return exact
	}
	sample := s.sample(unsolved, statistic.Add)
	estimate := statistic.Exclusive(sample.Outcomes)
	estimate.Margin = sample.Margin
	return exact.Merge(estimate)
}

// least is the statistic behind Least. A weight is a position in it, since a
// float cannot hold every key.
type least []int64

func (keys least) Add(a, b float64) float64 {
	if keys[int(b)] < keys[int(a)] {
		return b
	}
	return a
}

func (least) Independent(a, b Least) Least { return a.Merge(b) }

func (keys least) Exclusive(outcomes []circuit.Outcome) Least {
	all := make([]Key, len(outcomes))
	for i, o := range outcomes {
		all[i] = Key{keys[int(o.Weight)], o.P}
	}
	return sortedLeast(all)
}

func (least) Mixture(p []float64, parts []Least) Least {
	var all []Key
	for i, part := range parts {
		for _, key := range part.Keys {
			all = append(all, Key{key.Value, p[i] * key.P})
		}
	}
	return sortedLeast(all)
}

func sortedLeast(keys []Key) Least {
	slices.SortStableFunc(keys, func(a, b Key) int { return cmp.Compare(a.Value, b.Value) })
	l := Least{Keys: keys[:0]}
	for _, key := range keys {
		l.append(key)
	}
	return l
}
