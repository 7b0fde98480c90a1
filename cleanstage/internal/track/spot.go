package track

import (
	"math"
	"slices"
)

// What the antennas make of a tag depends on the very spot where it lies. A book at the
// end of a shelf is read by the next antenna for as long as it stays there, and one in the
// middle never is. So where an antenna reads only a few of a place's tags, its rate there is
// just the mean of a prior, and each stay has a rate of its own.

// A spot records who else has read a tag during its stay at a place.
type spot struct {
	// periods counts those of the stay in which the tag could be read.
	periods float32
	// antenna is the outside antenna that has read it most, or none, and hits how often.
	antenna int32
	hits    float32
}

// leaks reports whether a cell is one whose rate differs from spot to spot. It may be nil.
func (now *conditions) leaks(c *cell) bool {
	return c == nil || !c.own && c.rate < spotCeiling*now.own
}

// spotRates returns the chance of a read by an antenna at a place as a whole, and at a spot
// where it has had some hits.
func (f *filter) spotRates(s *spot, p *place, antenna int32, hits float32) (usual, here float64) {
	usual = p.view.strayRate
	c := p.cell(antenna)
	if c != nil {
		usual = c.rate
	}
	ceiling := spotCeiling * f.now.own
	if !f.now.leaks(c) || usual >= ceiling {
		return usual, usual
	}
	stay := tally{float64(hits), float64(s.periods)}
	return usual, min(stay.rate(usual, spotWeight), ceiling)
}

// spotEvidence returns the log of what a spot does to the likelihood of some reads at its place.
func (f *filter) spotEvidence(s *spot, p *place, reads []read) float64 {
	if s.periods == 0 || len(p.antennas) == 0 {
		return 0
	}
	quiet := 1.0 // the factor for the chance of no read
	ratio := 1.0
	if s.antenna != none {
		usual, here := f.spotRates(s, p, s.antenna, s.hits)
		live := f.live(s.antenna)
		quiet = (1 - live*here) / (1 - live*usual)
		ratio = quiet
		if slices.ContainsFunc(reads, func(r read) bool { return r.antenna == s.antenna }) {
			ratio = here / usual
		}
	}
	for _, r := range reads {
		if r.antenna != s.antenna {
			usual, here := f.spotRates(s, p, r.antenna, 0)
			ratio *= here / usual
		}
	}
	// The likelihood is given that there is a read, and the spot changes the chance of that too.
	audible := max(1-(1-p.view.audible)*quiet, p.view.audible/2)
	return math.Log(ratio * p.view.audible / audible)
}

// addToSpot puts a period in which the tag was heard on the record.
func (f *filter) addToSpot(s *spot, p *place, reads []read) {
	for _, r := range reads {
		switch {
		case r.antenna == s.antenna:
			s.hits += r.weight
		case !f.now.leaks(p.cell(r.antenna)):
		case s.hits <= r.weight:
			s.antenna = r.antenna
			s.hits = r.weight
		default:
			s.hits -= r.weight / 2
		}
	}
	s.age(1)
}

// age adds a period in which the tag could be read with the given chance. Things get
// nudged, so a long stay's record fades.
func (s *spot) age(open float64) {
	s.periods += float32(open)
	if s.periods > float32(spotMemory) {
		s.dilute(0.75)
	}
}

// dilute keeps a share of the record.
func (s *spot) dilute(share float32) {
	const faded = 0.01
	s.periods *= share
	s.hits *= share
	if s.hits < faded {
		s.antenna = none
		s.hits = 0
	}
}
