package operators

import (
	"cmp"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// First, Last, ArgMin and ArgMax rank the tuples, and in each world the best that exists
// wins. The figure is the value that wins most often.

// A contender is a tuple, and the probability that it wins.
type contender struct {
	key         int64 // the least is the best
	time, value tuple.Value
	p           float64
}

// compare ranks two contenders. A tie goes by time and then by value, so the order of
// rows never matters.
func (m Measure) compare(a, b contender, dict *tuple.Dictionary) int {
	order := cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.time, b.time))
	if order == 0 {
		order = tuple.Compare(m.Value.Type, dict, a.value, b.value)
	}
	if m.Function == Last {
		return -order
	}
	return order
}

func (m Measure) contender(cols columns, row int32) contender {
	c := contender{time: cols.times[row], value: cols.values[row]}
	if m.Key != nil {
		c.key = unfold(m.Key.Type, int64(cols.keys[row]))
	}
	if m.Function == ArgMax {
		c.key = ^c.key
	}
	return c
}

// contenders returns those of some rows that can win, best first, and a bound on the
// error of their probabilities.
func (m Measure) contenders(s *probops.Solver, b *tuple.Batch, cols columns, rows []int32) ([]contender, float64) {
	byRank := func(x, y int32) int { return m.compare(m.contender(cols, x), m.contender(cols, y), b.Dict) }
	if len(rows) > 1 && b.Events.AllCertain() {
		rows = []int32{slices.MinFunc(rows, byRank)}
	}
	ranked := slices.SortedStableFunc(slices.Values(rows), byRank)
	ranks := make([]int64, len(rows))
	for i, row := range rows {
		rank, _ := slices.BinarySearchFunc(ranked, row, byRank)
		ranks[i] = int64(rank)
	}
	best := s.Least(b.Events, rows, ranks)
	winners := make([]contender, len(best.Keys))
	for i, key := range best.Keys {
		winners[i] = m.contender(cols, ranked[key.Value])
		winners[i].p = key.P
	}
	return winners, best.Margin
}

// mergeContenders is [probops.Least.Merge] for contenders.
func (m Measure) mergeContenders(a, b []contender, dict *tuple.Dictionary) (merged []contender) {
	rest := [2][]contender{a, b}
	noneYet := [2]float64{1, 1}
	for len(rest[0])+len(rest[1]) > 0 && noneYet[0]*noneYet[1] > faint {
		side := 0
		if len(rest[0]) == 0 || len(rest[1]) > 0 && m.compare(rest[1][0], rest[0][0], dict) < 0 {
			side = 1
		}
		c := rest[side][0]
		rest[side] = rest[side][1:]
		noneYet[side] -= c.p
		c.p *= noneYet[1-side]
		merged = append(merged, c)
	}
	return merged
}

// likeliestValue returns the value that is likeliest to win. Of equals it is the best ranked.
func likeliestValue(contenders []contender) tuple.Value {
	if len(contenders) == 1 {
		return contenders[0].value
	}
	chances := make(map[tuple.Value]float64)
	for _, c := range contenders {
		chances[c.value] += c.p
	}
	best := tuple.Null
	for _, c := range contenders {
		if chances[c.value] > chances[best]*(1+faint) {
			best = c.value
		}
	}
	return best
}

func (m Measure) encodeContenders(e *snapshot.Encoder, contenders []contender) {
	e.Len(len(contenders))
	for _, c := range contenders {
		e.Int(c.key)
		e.Int(int64(c.time))
		e.Value(m.Value.Type, c.value)
		e.Float(c.p)
	}
}

func (m Measure) decodeContenders(d *snapshot.Decoder) (contenders []contender) {
	for range d.Len() {
		contenders = append(contenders, contender{d.Int(), tuple.Value(d.Int()), d.Value(m.Value.Type), d.Float()})
	}
	return contenders
}
