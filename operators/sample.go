package operators

import (
	"cmp"
	"container/heap"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// A sample holds the values of a Quantile or a List, for which no summary can stand.
//
// For a quantile they are also in two heaps that meet at it: the lower has just enough
// weight. So a value that comes or goes costs the logarithm of their number.
type sample struct {
	measure      Measure
	clock        runtime.Clock
	dict         *tuple.Dictionary
	values       []*observation // oldest pane first
	lower, upper half
}

type observation struct {
	pane        int64
	time, value tuple.Value
	// weight is its probability in fixed point, so that sums do not depend on their order.
	weight int64
	// half and index say where it is in the heaps.
	half  *half
	index int
}

const fullWeight = 1 << 32

func newSample(m Measure, env runtime.Env) *sample {
	s := &sample{measure: m, clock: env.Clock, dict: env.Dict}
	s.lower = half{typ: m.Value.Type, sign: -1}
	s.upper = half{typ: m.Value.Type, sign: +1}
	return s
}

func (s *sample) add(pane int64, events probops.Events, cols columns, rows []int32) {
	for _, row := range rows {
		p := events.P(int(row))
		if cols.values[row] != tuple.Null && (s.measure.Function == Quantile || p > 0.5) {
			weight := max(1, int64(math.Round(p*fullWeight)))
			s.insert(&observation{pane: pane, time: cols.times[row], value: cols.values[row], weight: weight})
		}
	}
}

func (s *sample) insert(o *observation) {
	s.values = append(s.values, o)
	switch {
	case s.measure.Function != Quantile:
	case s.lower.Len() > 0 && s.lower.precedes(s.lower.items[0], o):
		heap.Push(&s.lower, o)
	default:
		heap.Push(&s.upper, o)
	}
}

func (s *sample) expire(before int64) {
	for len(s.values) > 0 && s.values[0].pane < before {
		oldest := s.values[0]
		if oldest.half != nil {
			heap.Remove(oldest.half, oldest.index)
		}
		s.values[0] = nil
		s.values = s.values[1:]
	}
}

func (s *sample) answer() tuple.Value {
	switch {
	case len(s.values) == 0:
		return tuple.Null
	case s.measure.Function == List:
		return s.list()
	}
	const slack = 1e-9 // for the rounding of the level and the weights
	needed := max(1, float64(s.lower.weight+s.upper.weight)*s.measure.Level*(1-slack))
	for float64(s.lower.weight) < needed {
		heap.Push(&s.lower, heap.Pop(&s.upper))
	}
	for float64(s.lower.weight-s.lower.items[0].weight) >= needed {
		heap.Push(&s.upper, heap.Pop(&s.lower))
	}
	return s.lower.items[0].value
}

func (s *sample) list() tuple.Value {
	typ := s.measure.Value.Type
	byTime := func(a, b *observation) int {
		return cmp.Or(cmp.Compare(a.time, b.time), tuple.Compare(typ, s.dict, a.value, b.value))
	}
	var text []byte
	for i, o := range slices.SortedFunc(slices.Values(s.values), byTime) {
		if i > 0 {
			text = append(text, s.measure.Separator...)
		}
		text = tuple.AppendText(text, typ, o.value, s.dict, s.clock.Zone)
	}
	return s.dict.InternBytes(text)
}

func (s *sample) snapshot(e *snapshot.Encoder) {
	e.Len(len(s.values))
	var last observation
	for _, o := range s.values {
		e.Int(o.pane - last.pane)
		e.Int(int64(o.time - last.time))
		e.Value(s.measure.Value.Type, o.value)
		e.Int(fullWeight - o.weight)
		last = *o
	}
}

func (s *sample) restore(d *snapshot.Decoder) {
	last := new(observation)
	for range d.Len() {
		last = &observation{
			pane: last.pane + d.Int(), time: last.time + tuple.Value(d.Int()),
			value: d.Value(s.measure.Value.Type), weight: fullWeight - d.Int(),
		}
		s.insert(last)
	}
}

// A half is a heap with its least value on top, or its greatest if sign is -1.
type half struct {
	items  []*observation
	weight int64
	typ    tuple.Type
	sign   int
}

func (h *half) precedes(a, b *observation) bool {
	return h.sign*tuple.Compare(h.typ, nil, a.value, b.value) < 0
}

func (h *half) Len() int { return len(h.items) }

func (h *half) Less(i, j int) bool { return h.precedes(h.items[i], h.items[j]) }

func (h *half) Swap(i, j int) {
	h.items[i], h.items[j] = h.items[j], h.items[i]
	h.items[i].index = i
	h.items[j].index = j
}

func (h *half) Push(item any) {
	o := item.(*observation)
	o.half = h
	o.index = len(h.items)
	h.items = append(h.items, o)
	h.weight += o.weight
}

func (h *half) Pop() any {
	last := len(h.items) - 1
	o := h.items[last]
	h.items = slices.Delete(h.items, last, last+1)
	h.weight -= o.weight
	return o
}
