package track

// A link gives the chance that a tag was at one place in the period before, if it is at
// another now (see runtime.Chain). By the Markov property that is the earlier belief times
// the chance of the move, normalised: no later evidence bears on it.
//
// Null stands for all the places that have no tuple. While it is too unlikely to be listed
// itself, no link leads to it or from it, and a tag that turns up elsewhere is taken to have
// come straight from a listed place.

import (
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// minLink is the least chance that is worth a link.
const minLink = 1e-4

// A link is one tuple of Links. Either place may be none.
type link struct {
	tag, place, previous int32
	chance               float64
}

// link lists the links of a tag whose tuples begin at the given row of the shard.
func (f *filter) link(number int32, firstTuple int32, chance float64) {
	g := &f.tags[number]
	places := f.shard.places[firstTuple:]
	unlisted := 1.0
	for _, p := range f.shard.priors[firstTuple:] {
		unlisted -= p
	}
	wasAdrift := g.adrift
	g.adrift = unlisted >= plausible

	before := f.before.hypotheses
	stays := len(before) == 1 && len(places) == 1 && before[0].row != none && before[0].place == places[0]
	if stays && !wasAdrift && !g.adrift {
		return
	}
	for i := range places {
		f.linkState(number, places[i:i+1], false, chance, wasAdrift)
	}
	if g.adrift {
		f.linkState(number, places, true, chance, wasAdrift)
	}
}

// linkState lists the links of one state: the given place, or else anywhere but the given places.
func (f *filter) linkState(number int32, places []int32, elsewhere bool, chance float64, wasAdrift bool) {
	first := len(f.shard.links)
	state := int32(none)
	if !elsewhere {
		state = places[0]
	}
	reaching := func(from int32) float64 {
		p := 0.0
		for _, to := range places {
			p += f.transition(from, to, chance)
		}
		if elsewhere {
			return max(0, 1-p)
		}
		return p
	}
	var listed, unlisted float64
	for _, h := range f.before.hypotheses {
		joint := float64(h.p) * reaching(h.place)
		if h.row == none {
			unlisted += joint
			continue
		}
		listed += joint
		f.shard.links = append(f.shard.links, link{number, state, h.place, joint})
	}
	unlisted += float64(f.before.rest) * reaching(none)
	total := listed
	if wasAdrift || listed == 0 {
		unlisted = max(unlisted, minLabelled)
		total += unlisted
		f.shard.links = append(f.shard.links, link{number, state, none, unlisted})
	}
	kept := f.shard.links[:first]
	for _, l := range f.shard.links[first:] {
		l.chance /= total
		if l.previous != state && l.chance >= minLink {
			kept = append(kept, l)
		}
	}
	f.shard.links = kept
}

// transition returns the chance that the tag in hand goes from one place to another in a
// period. From none is from one of the places that had no hypothesis.
func (f *filter) transition(from, to int32, chance float64) float64 {
	others := len(f.site.places) - 1
	if others == 0 {
		return 1
	}
	if from == none {
		arriving := chance / float64(others)
		for _, h := range f.before.hypotheses {
			if h.place == to {
				return arriving
			}
		}
		share := 1 / float64(others+1-len(f.before.hypotheses))
		return blend(arriving, 1-chance, share)
	}
	d := &f.viewOf(from).view.departure
	if from == to {
		return 1 - d.leaving(chance)
	}
	homing := f.homing(from, f.homeBefore)
	p := (1 - homing) * d.chanceOf(to, others)
	if to == f.homeBefore {
		p += homing
	}
	return d.leaving(chance) * p
}

// linkDeparture lists the links of a tag that has just departed.
func (f *filter) linkDeparture(number int32) {
	for _, h := range f.tags[number].hypotheses {
		if h.row != none && h.p >= minLink {
			// The kept probabilities are rounded, so they could sum to just over 1.
			const shrink = 1 - 1e-6
			f.shard.links = append(f.shard.links, link{number, none, h.place, shrink * float64(h.p)})
		}
	}
}

// linkRows returns the period's tuples of Links.
func (t *Tracker) linkRows() *tuple.Batch {
	n := 0
	for i := range t.shards {
		n += len(t.shards[i].links)
	}
	out := tuple.NewBatch(t.out.empty.Links.Schema, t.config.Dict)
	for c := range out.Cols {
		out.Cols[c] = make([]tuple.Value, 0, n)
	}
	for i := range t.shards {
		t.appendLinks(out, t.shards[i].links)
	}
	return out
}

func (t *Tracker) appendLinks(out *tuple.Batch, links []link) {
	start := t.config.Clock.Start(t.period)
	names := t.names.Columns()
	state := 1 + len(names)
	nameOf := func(place int32) tuple.Value {
		if place == none {
			return tuple.Null
		}
		return t.site.placeName(place)
	}
	for _, l := range links {
		out.Cols[0] = append(out.Cols[0], start)
		for c, column := range names {
			out.Cols[1+c] = append(out.Cols[1+c], column[l.tag])
		}
		out.Cols[state] = append(out.Cols[state], nameOf(l.place))
		out.Cols[state+1] = append(out.Cols[state+1], nameOf(l.previous))
		out.Cols[state+2] = append(out.Cols[state+2], tuple.FloatValue(l.chance))
	}
	out.Len += len(links)
}

// linkInsertions links each tuple that a constraint has added to the place where its tag
// was last shown.
func (t *Tracker) linkInsertions() {
	for _, in := range t.inserted {
		previous := t.tags[in.tag].shownBefore
		if previous != in.place {
			t.appendLinks(t.out.links, []link{{in.tag, in.place, previous, 1}})
		}
	}
}
