package track

// The filter takes each period's errors as fresh, and where they last it grows too sure. So what is
// put out differs from what is believed in two ways. The odds are tempered, by as much as errors
// last. And a place must lead clearly before it takes over, so that a near tie does not flap.

import (
	"math"
	"slices"
)

// rank lists a belief's slots by their stated probabilities, until the next call. They are
// few, and nearly in order.
func (f *filter) rank(b *belief) []*slot {
	order := f.order[:0]
	for i := range b.slots {
		order = append(order, &b.slots[i])
		for j := i; j > 0 && order[j].stated > order[j-1].stated; j-- {
			order[j], order[j-1] = order[j-1], order[j]
		}
	}
	f.order = order
	return order
}

// state turns the stated probabilities of the belief in hand into those to put out, and returns its slots in their order.
func (f *filter) state(g *tag, best *slot) []*slot {
	b := &f.belief
	lead := math.Inf(1)
	if shown := b.find(g.shown); shown != best && shown != &b.rest {
		lead = best.stated / shown.stated
	}
	if lead > hysteresis {
		g.shown = best.place
	}
	if f.now.lasting > 1 {
		b.dismiss(best, g.shown)
	}
	order := f.rank(b)
	power := f.temperOf(&g.memory, f.now.temper)
	if len(f.looked) > 0 && f.now.lasting > 1 {
		power /= math.Pow(f.now.lasting, hindsightTemper) // the later reads repeat the errors again
	}
	if power != 1 {
		temper(order, &f.belief.rest, power)
	}
	shown := slices.IndexFunc(order, func(s *slot) bool { return s.place == g.shown })
	if lead > blend(slightLead, contestedLead, f.now.contested) {
		level(order[:shown+1], 0)
	} else {
		level(order[:shown+1], shown)
	}
	return order
}

// dismiss lowers the places that the period's signals speak plainly against, but for the one
// shown. Lasting errors are no excuse for those, so tempering should not help them.
func (b *belief) dismiss(best *slot, shown int32) {
	lower := func(s *slot) {
		if against := best.signal - s.signal - fairDoubt; against > 0 && s.place != shown {
			s.stated *= math.Exp(-against)
		}
	}
	lower(&b.rest)
	for i := range b.slots {
		lower(&b.slots[i])
	}
}

// temperOf returns the power for one tag's odds, given the site's. That a tag lies still makes
// its place no surer, since its signals' errors lie still too.
func (t *Tracker) temperOf(m *memory, power float64) float64 {
	switch {
	case t.now.portal:
		return 1
	case t.config.Move > 0:
		return power
	}
	return power * (1 - saturation(m.trail.stillness(), stillTemper))
}

// temper raises the stated probabilities of the first few slots to a power, and that of all the
// others together, so that their number does not matter. It then makes them sum to 1 again.
func temper(order []*slot, rest *slot, power float64) {
	leaders := order[:min(len(order), temperedPlaces)]
	others := order[len(leaders):]
	tail := rest.stated
	for _, s := range others {
		tail += s.stated
	}
	total := 0.0
	factor := 0.0
	if tail > 0 {
		total = math.Pow(tail, power)
		factor = total / tail
	}
	for _, s := range leaders {
		s.stated = math.Pow(s.stated, power)
		total += s.stated
	}
	for _, s := range leaders {
		s.stated /= total
	}
	least := leaders[len(leaders)-1].stated
	for _, s := range others {
		s.stated = min(s.stated*factor/total, least)
	}
	rest.stated *= factor / total
}

// level makes some slots share their probability evenly, but that one of them comes first by a hair.
func level(order []*slot, first int) {
	if len(order) == 1 {
		return
	}
	const hair = 1e-3
	total := 0.0
	for _, s := range order {
		total += s.stated
	}
	for _, s := range order {
		s.stated = total / (float64(len(order)) + hair)
	}
	leader := order[first]
	leader.stated *= 1 + hair
	copy(order[1:], order[:first])
	order[0] = leader
}
