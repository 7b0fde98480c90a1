package track

// The state names tags, antennas and places by their values, and holds nothing that the
// tables or the other clauses decide. So it outlives any edit that keeps by and at.

import (
	"math"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// Snapshot implements [prior.Model].
func (t *Tracker) Snapshot(e *snapshot.Encoder) {
	t.placeRows()
	e.Bytes([]byte(t.signalName()))
	t.transfer(codec{Encoder: e})
}

// Restore implements [prior.Model].
func (t *Tracker) Restore(d *snapshot.Decoder) {
	if d.Version == 1 {
		t.inherit(d)
		return
	}
	signal := string(d.Bytes())
	t.transfer(codec{decoder: d})
	if d.Err() != nil {
		return
	}
	t.reindex()
	if signal != t.signalName() {
		t.forgetSignals()
	}
}

func (t *Tracker) signalName() string {
	if t.config.Signal == 0 {
		return ""
	}
	return t.config.Raw.Schema[t.config.Signal].Name
}

// forgetSignals drops what was learned in the units of another column.
func (t *Tracker) forgetSignals() {
	t.signals = signals{}
	for i := range t.site.antennas {
		t.site.antennas[i].signal = moments{}
	}
	for i := range t.site.places {
		for j := range t.site.places[i].cells {
			c := &t.site.places[i].cells[j]
			c.taught.signal = moments{}
			c.guessed.signal = moments{}
		}
	}
	for i := range t.tags {
		t.tags[i].trail = nil
	}
}

// reindex works out what follows from the state.
func (t *Tracker) reindex() {
	for place := range t.site.places {
		for _, c := range t.site.places[place].cells {
			if a := &t.site.antennas[c.antenna]; c.usual {
				a.reach = append(a.reach, int32(place))
			}
		}
	}
	for antenna := range t.site.antennas {
		a := &t.site.antennas[antenna]
		if a.hasRead {
			t.health.working++
		}
		if a.isDark() {
			t.health.dark = append(t.health.dark, int32(antenna))
		}
	}
	for i := range t.tags {
		if t.tags[i].present {
			t.present++
		}
	}
}

func (t *Tracker) transfer(c codec) {
	c.int64(&t.period)
	t.transferSite(c)
	c.moments(&t.signals.all)
	c.moments(&t.signals.loudest)
	c.tallies(&t.signals.errors, &t.signals.taughtErrors, &t.signals.shared, &t.signals.changes)
	c.tallies(&t.motion.moves, &t.motion.early, &t.motion.offPath, &t.motion.returns, &t.motion.nearby)
	c.tallies(&t.health.outages)
	c.tallies(&t.regime.crowd, &t.regime.long, &t.regime.returns)
	for level := range t.silence.ends {
		c.tallies(&t.silence.ends[level])
	}
	c.floats(&t.calibration.marks)
	for i := range t.calibration.errors {
		c.floats(&t.calibration.errors[i])
	}
	t.transferTags(c)
}

func (t *Tracker) transferSite(c codec) {
	s := &t.site
	name := t.config.Cleaned.Schema[t.config.At].Type
	c.names(s.placeNames, name)
	c.names(s.antennaNames, name)
	c.tallies(&s.own, &s.outside, &s.strays)
	c.floats(&s.exposure, &s.learning)
	if c.isReading() {
		s.places = make([]place, s.placeNames.Len())
		s.antennas = make([]antenna, s.antennaNames.Len())
	}
	for i := range s.antennas {
		a := &s.antennas[i]
		c.moments(&a.signal)
		c.flag(&a.hasRead)
		c.since(&a.readAt, t.period)
		c.index(&a.reads, math.MaxInt32)
		c.int64(&a.longestLull)
		c.floats(&a.periods, &a.suspicion, &a.lulls, &a.missed)
		c.tallies(&a.passes)
	}
	for i := range s.places {
		t.transferPlace(c, &s.places[i])
	}
}

func (t *Tracker) transferPlace(c codec, p *place) {
	c.floats(&p.taught, &p.guessed, &p.departures)
	c.tallies(&p.heard, &p.leaves)
	length(c, &p.routes)
	for i := range p.routes {
		c.index(&p.routes[i].to, len(t.site.places))
		c.floats(&p.routes[i].count)
	}
	length(c, &p.cells)
	for i := range p.cells {
		cell := &p.cells[i]
		c.index(&cell.antenna, len(t.site.antennas))
		c.check(cell.antenna != none)
		c.flag(&cell.usual)
		for _, r := range []*record{&cell.taught, &cell.guessed} {
			if c.optional(*r != record{}) {
				c.tallies(&r.reads)
				c.moments(&r.signal)
			}
		}
		if c.optional(cell.unread > 0) {
			c.floats(&cell.unread)
			c.since(&cell.unreadSince, t.period)
		}
	}
}

// parts lists the pieces of the tags that are present, kind by kind.
type parts struct {
	tags       []*tag
	opinions   []*opinion
	hypotheses []*hypothesis
	trails     []*trail
	echoes     []*echo
}

func (t *Tracker) transferTags(c codec) {
	var types []tuple.Type
	for _, column := range t.config.By {
		types = append(types, t.config.Cleaned.Schema[column].Type)
	}
	c.names(t.names, types...)
	if c.isReading() {
		t.tags = make([]tag, t.names.Len())
	}
	all := parts{tags: make([]*tag, 0, len(t.tags)), opinions: make([]*opinion, 0, len(t.tags))}
	for i := range t.tags {
		g := &t.tags[i]
		c.flag(&g.present)
		if g.present {
			t.transferTag(c, g, &all)
		}
	}
	row := int32(0)
	for _, h := range all.hypotheses {
		// Rows mostly rise by 1. That of none is written as no rise.
		rise := int64(0)
		if h.row != none {
			rise = int64(h.row-row)*2 + 1
		}
		c.int64(&rise)
		h.row = none
		if rise != 0 {
			row += int32((rise - 1) / 2)
			h.row = row
		}
	}
	singles(c, all.tags, func(g *tag) *float32 { return &g.stay })
	singles(c, all.tags, func(g *tag) *float32 { return &g.tenure })
	singles(c, all.tags, func(g *tag) *float32 { return &g.moves })
	singles(c, all.tags, func(g *tag) *float32 { return &g.movesDue })
	singles(c, all.opinions, func(o *opinion) *float32 { return &o.rest })
	singles(c, all.hypotheses, func(h *hypothesis) *float32 { return &h.p })
	singles(c, all.hypotheses, func(h *hypothesis) *float32 { return &h.periods })
	singles(c, all.hypotheses, func(h *hypothesis) *float32 { return &h.hits })
	singles(c, all.trails, func(t *trail) *float32 { return &t.activity })
	singles(c, all.trails, func(t *trail) *float32 { return &t.levelError })
	singles(c, all.trails, func(t *trail) *float32 { return &t.meanError })
	singles(c, all.trails, func(t *trail) *float32 { return &t.trials })
	singles(c, all.trails, func(t *trail) *float32 { return &t.excuse })
	singles(c, all.echoes, func(e *echo) *float32 { return &e.level })
	singles(c, all.echoes, func(e *echo) *float32 { return &e.mean })
	singles(c, all.echoes, func(e *echo) *float32 { return &e.reads })
}

// transferTag moves a tag's whole numbers, and lists its pieces for the rest.
func (t *Tracker) transferTag(c codec, g *tag, all *parts) {
	places := len(t.site.places)
	all.tags = append(all.tags, g)
	c.since(&g.seenAt, t.period)
	c.index(&g.settled, places)
	c.index(&g.age, math.MaxInt32)
	c.index(&g.home, places)
	c.index(&g.shown, places)
	c.flag(&g.adrift)
	c.flag(&g.unread)
	t.transferOpinion(c, &g.opinion, all)
	if pointer(c, &g.trail) {
		all.trails = append(all.trails, g.trail)
		length(c, &g.trail.echoes)
		for i := range g.trail.echoes {
			e := &g.trail.echoes[i]
			c.index(&e.antenna, len(t.site.antennas))
			c.index(&e.misses, math.MaxInt32)
			all.echoes = append(all.echoes, e)
		}
	}
	if pointer(c, &g.rehearsal) {
		c.index(&g.rehearsal.label, places)
		c.since(&g.rehearsal.labelledAt, t.period)
		t.transferOpinion(c, &g.rehearsal.opinion, all)
	}
}

func (t *Tracker) transferOpinion(c codec, o *opinion, all *parts) {
	all.opinions = append(all.opinions, o)
	length(c, &o.hypotheses)
	for i := range o.hypotheses {
		h := &o.hypotheses[i]
		c.index(&h.place, len(t.site.places))
		c.index(&h.antenna, len(t.site.antennas))
		all.hypotheses = append(all.hypotheses, h)
	}
}
