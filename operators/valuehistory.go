package operators

import (
	"math"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// A valueHistory counts different values over independent panes. Each value has
// its own queue of panes, and the count is adjusted only for the values that are
// in a pane that arrives or expires.
type valueHistory struct {
	*counter
	values map[tuple.Value]*stacks[figure]
	// entries has an entry for each value in each pane, oldest first.
	entries       []paneValue
	count, margin exactSum
}

type paneValue struct {
	pane  int64
	value tuple.Value
}

// occurrences is the monoid of the probabilities that a value occurs.
type occurrences struct{}

func (occurrences) Merge(earlier, later figure) figure {
	return figure{earlier.value + later.value*(1-earlier.value), min(1, earlier.margin+later.margin)}
}

func (occurrences) Encode(e *snapshot.Encoder, p figure) {
	e.Float(p.value)
	e.Float(p.margin)
}

func (occurrences) Decode(d *snapshot.Decoder) figure { return figure{d.Float(), d.Float()} }

// An exactSum adds probabilities in fixed point, to 62 binary places, so that
// taking one away again leaves no trace of it.
type exactSum struct{ high, low int64 }

const limb = 1 << 31

func (s *exactSum) add(sign int64, p float64) {
	high, low := math.Modf(p * limb)
	s.high += sign * int64(high)
	s.low += sign * int64(low*limb)
}

func (s *exactSum) value() float64 { return (float64(s.high) + float64(s.low)/limb) / limb }

// account adds a value's part to the count, or takes it away if sign is -1.
func (h *valueHistory) account(sign int64, panes *stacks[figure]) {
	p := panes.sum(occurrences{})
	h.count.add(sign, p.value)
	h.margin.add(sign, p.margin)
}

func (h *valueHistory) Add(s *probops.Solver, pane int64, b *tuple.Batch, rows []int32) {
	values, p, margins := h.occurrences(s, b, rows)
	for i, v := range values {
		if v == tuple.Null {
			continue
		}
		panes := h.values[v]
		here := figure{value: p[i]}
		if panes == nil {
			panes = new(stacks[figure])
			h.values[v] = panes
		}
		if margins != nil {
			here.margin = min(1, margins[i])
		}
		h.account(-1, panes)
		if panes.push(occurrences{}, pane, here) {
			h.entries = append(h.entries, paneValue{pane, v})
		}
		h.account(+1, panes)
	}
}

func (h *valueHistory) Expire(before int64) {
	for ; len(h.entries) > 0 && h.entries[0].pane < before; h.entries = h.entries[1:] {
		v := h.entries[0].value
		panes := h.values[v]
		if panes == nil {
			continue
		}
		h.account(-1, panes)
		panes.expire(occurrences{}, before)
		h.account(+1, panes)
		if panes.empty() {
			delete(h.values, v)
		}
	}
}

func (h *valueHistory) Total(*probops.Solver) figure {
	return figure{h.count.value(), h.margin.value()}
}

func (h *valueHistory) Snapshot(e *snapshot.Encoder) {
	written := make(map[tuple.Value]bool, len(h.values))
	e.Len(len(h.entries))
	for _, a := range h.entries {
		e.Int(a.pane)
		e.Value(h.column.Type, a.value)
		if !written[a.value] {
			written[a.value] = true
			h.values[a.value].snapshot(occurrences{}, e)
		}
	}
}

func (h *valueHistory) Restore(d *snapshot.Decoder) {
	for range d.Len() {
		a := paneValue{d.Int(), d.Value(h.column.Type)}
		h.entries = append(h.entries, a)
		if h.values[a.value] == nil {
			panes := new(stacks[figure])
			panes.restore(occurrences{}, d)
			h.values[a.value] = panes
			h.account(+1, panes)
		}
	}
}
