package track

// An antenna is dark when it has stopped working. The evidence is each read that was due
// since its last, by any tag at any place that it reaches. So a dead antenna is noticed
// even by one tag that has been put next door for want of its reads. Only a read clears it.

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// status is the part of an antenna that says whether it works.
type status struct {
	hasRead bool
	// readAt is the last period in which it read, and reads the tags that it read then.
	// If it has never read, readAt is the period before its first read was due.
	readAt int64
	reads  int32
	// periods counts those in which it has read.
	periods float64
	// suspicion is the log of how much likelier its silence is if it is dark.
	suspicion   float64
	lulls       float64
	longestLull int64
	// passes tallies, as a portal, its reads of the tags that went by.
	passes tally
	// missed counts those that have gone by since its last read. They are trials unless it proves to be dark.
	missed float64
}

type health struct {
	// working counts the antennas that have ever read.
	working int
	// outages counts the times that one has been dark, against the periods in which they have read.
	outages tally
	// dark lists the antennas that are, in order.
	dark []int32
	// influx is the most tags that one antenna has read in this period beyond those of the last.
	// So many may have moved together from another.
	influx int32
}

// live returns the chance that an antenna is working. Nothing is expected of one that has never read.
func (t *Tracker) live(antenna int32) float64 {
	s := &t.site.antennas[antenna].status
	if !s.hasRead || s.isDark() {
		return 0
	}
	suspicion := s.suspicion
	// A silence is judged after its period. That is too late for the tags of a busy antenna that stops.
	lost := s.readsIn(t.period-1) - t.health.influx
	if lost >= busyReads && len(t.frame.reads) > 0 && t.now.contested < barelyContested {
		suspicion += float64(lost)
	}
	if suspicion == 0 {
		return 1
	}
	return 1 / (1 + t.now.outage*math.Exp(suspicion))
}

func (s *status) isDark() bool { return s.suspicion > math.Log(darkRatio) }

// readsIn returns the number of tags that the antenna read in the period in hand.
func (s *status) readsIn(period int64) int32 {
	if s.hasRead && s.readAt == period {
		return s.reads
	}
	return 0
}

// countWorking clears each antenna that has read something in this period.
func (t *Tracker) countWorking() {
	t.health.influx = 0
	for i, antenna := range t.frame.antennas {
		a := &t.site.antennas[antenna]
		t.health.influx = max(t.health.influx, t.frame.counts[i]-a.readsIn(t.period-1))
		if !a.hasRead {
			t.health.working++
		}
		if at, found := slices.BinarySearch(t.health.dark, antenna); found {
			t.health.dark = slices.Delete(t.health.dark, at, at+1)
		}
		if a.hasRead && a.suspicion > math.Log(darkRatio) {
			a.lulls++
			a.longestLull = max(a.longestLull, t.period-a.readAt)
		}
		if !a.isDark() {
			a.passes.trials += a.missed
		}
		a.missed = 0
		a.hasRead = true
		a.readAt = t.period
		a.reads = t.frame.counts[i]
		a.periods++
		t.health.outages.trials++
		a.suspicion = 0
	}
}

// judge weighs the silence of a cell's antenna against the reads that were due at its place.
// The tags there may all be out of its reach, so each further period says less.
func (t *Tracker) judge(p *place, c *cell, pending *pending) {
	a := &t.site.antennas[c.antenna]
	if a.readsIn(t.period) > 0 || len(t.frame.reads) == 0 || a.isDark() {
		return
	}
	if c.unreadSince != a.readAt {
		c.unreadSince = a.readAt
		c.unread = 0
	}
	weight := outageWeight
	if t.now.scale.spread > 0 && !c.own {
		weight *= clamp(1+c.mean, 0.1, 1)
	}
	rate := c.rate * (1 - saturation(c.unread, weight+1e-9))
	c.unread += min(1, pending.heard+pending.exposed)
	// A tag that some antenna read was surely in the open.
	rateIfHeard := min(rate/p.view.audible, maxRate)
	if !a.hasRead {
		rateIfHeard = rate
	}
	t.blame(c.antenna, -pending.heard*math.Log(1-rateIfHeard)-pending.exposed*math.Log(1-rate))
}

// blame adds to the evidence that an antenna is dark.
func (t *Tracker) blame(antenna int32, evidence float64) {
	a := &t.site.antennas[antenna]
	if a.readsIn(t.period) > 0 || a.isDark() {
		return
	}
	if a.lulls*habitualLulls > a.periods && t.period-a.readAt <= 2*a.longestLull {
		return
	}
	if !a.hasRead && a.suspicion == 0 {
		a.readAt = t.period - 1
	}
	a.suspicion += evidence
	if a.isDark() {
		t.health.outages.hits++
		at, _ := slices.BinarySearch(t.health.dark, antenna)
		t.health.dark = slices.Insert(t.health.dark, at, antenna)
	}
}

// HealthSchema returns the schema of a tracked stream's Antennas relation.
func HealthSchema(stream tuple.Schema, at int) tuple.Schema {
	return tuple.Schema{
		stream[0],
		{Name: "antenna", Type: stream[at].Type},
		{Name: "place", Type: stream[at].Type},
		{Name: "reads", Type: tuple.Int},       // tags that it read in this period
		{Name: "tags", Type: tuple.Float},      // tags believed to be at its places
		{Name: "read_rate", Type: tuple.Float}, // its chance, when working, of reading one of them
		{Name: "dark", Type: tuple.Bool},       // it has probably stopped working
		{Name: "since", Type: stream[0].Type},  // and has read nothing from this time on
	}
}

// manyAntennas is the most that all have a row in each period, unless the diagram reads them.
const manyAntennas = 1_000

// reported lists the antennas that have a row in this period. On a site that keeps
// growing, a row for each idle one would soon be most of the work.
func (t *Tracker) reported() []int32 {
	list := t.out.antennas[:0]
	if t.config.Watched || len(t.site.antennas) <= manyAntennas {
		for i := range t.site.antennas {
			if a := &t.site.antennas[i]; a.hasRead || a.listed {
				list = append(list, int32(i))
			}
		}
		return list
	}
	list = append(append(list, t.frame.antennas...), t.health.dark...)
	slices.Sort(list)
	return slices.Compact(list)
}

// healthRows returns the period's tuples of Antennas.
func (t *Tracker) healthRows(step *runtime.Step) *tuple.Batch {
	s := &t.site
	t.out.antennas = t.reported()
	out := newColumns(t.out.empty.Health.Schema, t.config.Dict, len(t.out.antennas))
	for row, number := range t.out.antennas {
		a := &s.antennas[number]
		dark := tuple.False
		since := tuple.Null
		switch {
		case a.isDark():
			dark = tuple.True
			since = t.config.Clock.Start(a.readAt + 1)
		case !a.hasRead:
			dark = tuple.Null
		}
		values := [...]tuple.Value{
			step.Start, s.antennaName(number), s.placeName(a.places[0]), tuple.Value(a.readsIn(t.period)),
			rounded(t.tagsAt(a)), t.readRate(number), dark, since,
		}
		for c, value := range values {
			out.Cols[c][row] = value
		}
	}
	return out
}

// newColumns returns a batch of n tuples whose values are still to be set.
func newColumns(schema tuple.Schema, dict *tuple.Dictionary, n int) *tuple.Batch {
	out := tuple.NewBatch(schema, dict)
	out.Len = n
	cells := make([]tuple.Value, n*len(out.Cols))
	for c := range out.Cols {
		out.Cols[c] = cells[c*n : (c+1)*n : (c+1)*n]
	}
	return out
}

// tagsAt returns the number of tags that are believed to be at an antenna's places.
func (t *Tracker) tagsAt(a *antenna) float64 {
	tags := 0.0
	for _, place := range a.places {
		tags += t.out.occupancy[place]
	}
	return tags
}

// readRate returns what an antenna has read of what it could have, or null if
// it has had no chance yet.
func (t *Tracker) readRate(number int32) tuple.Value {
	a := &t.site.antennas[number]
	reads := a.passes
	if !t.now.portal {
		reads = tally{}
		for _, place := range a.places {
			c := t.site.places[place].cell(number)
			reads.add(c.taught.reads.hits+c.guessed.reads.hits, c.taught.reads.trials+c.guessed.reads.trials)
		}
	}
	if reads.trials < 1 {
		return tuple.Null
	}
	return rounded(min(1, reads.hits/reads.trials))
}

// rounded returns an estimate to the three decimals that are worth reading.
func rounded(x float64) tuple.Value { return tuple.FloatValue(math.Round(x*1000) / 1000) }
