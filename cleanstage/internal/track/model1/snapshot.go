package model1

import (
	"math"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// Snapshot writes the tracker's state, between periods.
func (t *Tracker) Snapshot(e *snapshot.Encoder) { t.transfer(archive{out: e}) }

// Restore reads a snapshot into a new tracker.
func (t *Tracker) Restore(d *snapshot.Decoder) { t.transfer(archive{in: d}) }

// transfer lists the state once, for both directions.
func (t *Tracker) transfer(a archive) {
	schema := t.env.Cleaned.Schema
	t.site.transfer(a, schema[t.config.At].Type)
	a.tallies(&t.motion.moves, &t.motion.returns, &t.regime.long, &t.regime.switches, &t.regime.contests, &t.regime.outsiders)
	for level := range t.silence.reads {
		a.tallies(&t.silence.reads[level])
	}
	for _, m := range []*moments{&t.signal.own, &t.signal.outside, &t.repeats.own, &t.repeats.outside} {
		a.floats(&m.weight, &m.mean, &m.squares)
	}
	whole(a, &t.period)

	types := make([]tuple.Type, len(t.config.By))
	for i, c := range t.config.By {
		types[i] = schema[c].Type
	}
	a.keys(t.names, types...)
	sized(a, &t.tags)
	first := int32(0)
	present := 0
	for i := range t.tags {
		g := &t.tags[i]
		a.flag(&g.present)
		if !g.present {
			continue
		}
		whole(a, &g.heardAt)
		whole(a, &g.count, &g.lastAntenna, &g.settled, &g.home, &g.loyalty)
		a.floats(&g.rest)
		a.singles(&g.moves, &g.movesDue, &g.surprise, &g.reads, &g.due)
		g.first = first
		first += g.count
		present++
	}
	t.present = present
	sized(a, &t.hypotheses)
	for i := range t.hypotheses {
		h := &t.hypotheses[i]
		whole(a, &h.place, &h.row, &h.antenna)
		a.floats(&h.p)
		a.singles(&h.periods, &h.usual, &h.reads, &h.others)
	}
	a.require(len(t.tags) == t.names.Len() && len(t.hypotheses) == int(first))
}

func (s *site) transfer(a archive, name tuple.Type) {
	a.keys(s.placeNames, name)
	a.keys(s.antennaNames, name)
	a.tallies(&s.own, &s.strays, &s.skips)
	sized(a, &s.places)
	for i := range s.places {
		p := &s.places[i]
		a.tallies(&p.exposure)
		a.floats(&p.departures, &p.expected)
		a.shortlist(&p.routes)
	}
	sized(a, &s.antennas)
	for i := range s.antennas {
		antenna := &s.antennas[i]
		whole(a, &antenna.place)
		a.tallies(&antenna.own, &antenna.passes)
		a.floats(&antenna.dark)
		a.shortlist(&antenna.heard)
	}
	a.require(len(s.places) == s.placeNames.Len() && len(s.antennas) == s.antennaNames.Len())
}

// An archive writes variables to out, or else reads them from in.
type archive struct {
	out *snapshot.Encoder
	in  *snapshot.Decoder
}

func (a archive) require(sound bool) {
	if a.in != nil && !sound {
		a.in.Fail(snapshot.ErrDamaged)
	}
}

func whole[T int32 | int64](a archive, numbers ...*T) {
	for _, n := range numbers {
		if a.in != nil {
			*n = T(a.in.Int())
		} else {
			a.out.Int(int64(*n))
		}
	}
}

// sized transfers the length of a slice.
func sized[S ~[]T, T any](a archive, items *S) {
	if a.in != nil {
		*items = make(S, a.in.Len())
	} else {
		a.out.Len(len(*items))
	}
}

func (a archive) flag(b *bool) {
	if a.in != nil {
		*b = a.in.Bool()
	} else {
		a.out.Bool(*b)
	}
}

func (a archive) floats(numbers ...*float64) {
	for _, f := range numbers {
		if a.in != nil {
			*f = a.in.Float()
		} else {
			a.out.Float(*f)
		}
	}
}

func (a archive) singles(numbers ...*float32) {
	for _, f := range numbers {
		if a.in != nil {
			*f = math.Float32frombits(uint32(a.in.Uint()))
		} else {
			a.out.Uint(uint64(math.Float32bits(*f)))
		}
	}
}

func (a archive) tallies(tallies ...*tally) {
	for _, t := range tallies {
		a.floats(&t.hits, &t.trials)
	}
}

func (a archive) shortlist(s *shortlist) {
	sized(a, s)
	for i := range *s {
		whole(a, &(*s)[i].place)
		a.floats(&(*s)[i].count)
	}
}

func (a archive) keys(keys *tuple.Keys, types ...tuple.Type) {
	if a.in == nil {
		for c, column := range keys.Columns() {
			a.out.Column(types[c], column)
		}
		return
	}
	cols := make([][]tuple.Value, len(types))
	for c := range cols {
		cols[c] = a.in.Column(types[c])
		a.require(len(cols[c]) == len(cols[0]))
	}
	if a.in.Err() == nil {
		keys.Add(nil, cols, len(cols[0]))
	}
}
