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
	values map[tuple.Value]*stacks[presence]
	// arrivals has an entry for each value in each pane, oldest first.
	arrivals      []arrival
	count, margin exactSum
}

type arrival struct {
	pane  int64
	value tuple.Value
}

// A presence is the probability that a value occurs.
type presence figure

func (p presence) Merge(later presence) presence {
	return presence{p.value + later.value*(1-p.value), min(1, p.margin+later.margin)}
}

func (p presence) Encode(e *snapshot.Encoder) {
	e.Float(p.value)
	e.Float(p.margin)
}

func (presence) Decode(d *snapshot.Decoder) presence { return presence{d.Float(), d.Float()} }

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
func (h *valueHistory) account(sign int64, panes *stacks[presence]) {
	p := panes.sum()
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
		here := presence{value: p[i]}
		if panes == nil {
			panes = new(stacks[presence])
			h.values[v] = panes
		}
		if margins != nil {
			here.margin = min(1, margins[i])
		}
		h.account(-1, panes)
		if panes.push(pane, here) {
			h.arrivals = append(h.arrivals, arrival{pane, v})
		}
		h.account(+1, panes)
	}
}

func (h *valueHistory) Expire(before int64) {
	for ; len(h.arrivals) > 0 && h.arrivals[0].pane < before; h.arrivals = h.arrivals[1:] {
		v := h.arrivals[0].value
		panes := h.values[v]
		if panes == nil {
			continue
		}
		h.account(-1, panes)
		panes.Expire(before)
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
	e.Len(len(h.arrivals))
	for _, a := range h.arrivals {
		e.Int(a.pane)
		e.Value(h.column.Type, a.value)
		if !written[a.value] {
			written[a.value] = true
			h.values[a.value].Snapshot(e)
		}
	}
}

func (h *valueHistory) Restore(d *snapshot.Decoder) {
	for range d.Len() {
		a := arrival{d.Int(), d.Value(h.column.Type)}
		h.arrivals = append(h.arrivals, a)
		if h.values[a.value] == nil {
			panes := new(stacks[presence])
			panes.Restore(d)
			h.values[a.value] = panes
			h.account(+1, panes)
		}
	}
}
