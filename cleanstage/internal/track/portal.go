package track

// A portal reads a tag only as it passes. So a tag is where it was last read, unless
// that read was a ghost or the tag has since passed a portal unseen. With paths, unseen
// passes can be counted: they show as a step that no path allows.

import (
	"cmp"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// portalMove is the chance that a read is of a move. The rest repeat the last.
const portalMove = 0.5

// A passage is a read at a portal.
type passage struct {
	read
	// time is that of its last reading, and single means that it had no other.
	time   tuple.Value
	single bool
}

// pass takes a belief through a period's reads at portals, in the order of their times.
func (f *filter) pass(b *belief, m *memory, o *observation) {
	f.passages = f.passages[:0]
	for _, r := range o.reads {
		readings, first, end := readingsOf(o.frame.raw, r.row)
		times := readings.Cols[0]
		f.passages = append(f.passages, passage{r, times[end-1], times[first] == times[end-1]})
	}
	slices.SortStableFunc(f.passages, func(a, b passage) int { return cmp.Compare(a.time, b.time) })
	for later := f.passages; len(later) > 0; {
		moment := later[0]
		f.rivals = f.rivals[:0]
		for len(later) > 0 && later[0].time == moment.time {
			f.rivals = append(f.rivals, later[0].read)
			later = later[1:]
		}
		f.weighPass(b, f.rivals)
		// Only a tag's first reading at a portal shows where it came from.
		f.settleIfSure(b, m, moment.single)
	}
}

// weighPass updates a belief by reads that were made at one moment, and so compete.
func (f *filter) weighPass(b *belief, reads []read) {
	weight, _ := f.listen(reads, nil)
	chance := portalMove
	if weight < 1 {
		// If the reads are not real, the tag has not moved. Only the odds against a ghost matter.
		chance = 0.001
	}
	b.predict(f.Tracker, chance)
	loudest := math.Inf(-1)
	for _, h := range f.heard {
		loudest = max(loudest, h.loudness)
		for _, place := range f.site.antennas[h.antenna].places {
			b.consider(place)
		}
	}
	b.rest.likelihood = ghost * chance / portalMove / float64(b.places)
	for i := range b.slots {
		b.slots[i].likelihood = b.rest.likelihood
	}
	for _, h := range f.heard {
		for _, place := range f.site.antennas[h.antenna].places {
			b.find(place).likelihood += h.weight * math.Exp(2*ruleWeight*(h.loudness-loudest))
		}
	}
	b.update(weight)
	f.record(b, chance)
}

// countPass credits the portals of the place that a tag came to, and charges those of
// a place that it must have gone through.
func (t *Tracker) countPass(from, to *place, skipped bool) {
	for _, antenna := range to.antennas {
		a := &t.site.antennas[antenna]
		a.passes.add(1, 1)
		a.passes.limit(rateMemory)
	}
	if !skipped {
		return
	}
	between := int32(none)
	for _, via := range to.paths {
		if !from.leadsTo(via) {
			continue
		}
		if between != none {
			return // it could have gone either way
		}
		between = via
	}
	if between == none {
		return
	}
	for _, antenna := range t.site.places[between].antennas {
		a := &t.site.antennas[antenna]
		if !a.isDark() {
			a.missed++
		}
		t.blame(antenna, -math.Log(1-min(a.passes.rate(priorOwn, classWeight), maxRate)))
	}
}
