package model1

// An antenna reads a tag at its own place at one rate, and tags at the few
// places that it overlaps at a rate for each. It reads any other tag at the
// site's stray rate. While it is dark it reads nothing.
//
// Learning from one's own conclusions can lock on to a wrong answer: a place
// that has learned its overlaps explains any reads better than one that has not.
// So every rate starts from the site's, an overlap must stand well clear of the
// stray rate, and overlaps count only as far as many tags vouch for them, and not at
// all where each tag is read by many antennas.

import "math"

type antenna struct {
	place  int32
	own    tally     // reads of tags at its place
	heard  shortlist // reads of tags at other places
	dark   float64   // the chance that it is not working
	passes tally     // as a portal: reads of the tags that went by

	// Fixed for the period in hand:
	reads      int // the tags that it read
	rate, odds float64
	strayShare float64 // the odds of a stray read, over those of its own
	overlaps   []chance
}

// What is assumed of a site before any data, and the trials that it is worth.
const (
	priorOwn, priorOwnWeight       = 0.8, 10
	priorStrays, priorStraysWeight = 0.15, 10
	antennaWeight                  = 20 // of the site's rate, in an antenna's
)

// The trials that a tally remembers.
const (
	antennaMemory = 2_000
	placeMemory   = 5_000
	siteMemory    = 20_000
)

// No rate is taken to be so near 0 or 1 that a single read settles a matter.
const (
	minOwn, maxOwn = 0.02, 0.98
	minStrays      = 1e-4
	// maxOutside is the most that an antenna reads of other places' tags, as a
	// share of what it reads of its own.
	maxOutside = 0.9
)

// An overlap needs overlapFactor times the reads that strays explain, and
// overlapDiscount more.
const overlapFactor, overlapDiscount = 3, 1.5

// The chances that an antenna goes dark in a period, and that it comes back.
const failure, recovery = 0.002, 0.1

const (
	// smallSite is the most places that are all worth considering for a silent tag.
	smallSite = 6
	// maxRefuges is the most dark places among which a guess is worth making.
	maxRefuges = 4
)

// prepare fixes the period's rates, once its reads have been counted. Trust is
// how far overlaps count.
func (s *site) prepare(trust float64, portal bool) {
	own := clamp(s.own.rate(priorOwn, priorOwnWeight), minOwn, maxOwn)
	strays := max(minStrays, s.strays.rate(priorStrays, priorStraysWeight))
	s.stray = min(strays/float64(max(1, len(s.antennas)-1)), maxOutside*own)
	s.strayOdds = odds(s.stray)
	for i := range s.places {
		p := &s.places[i]
		p.quiet = 1
		p.tags = 0
		p.open = 0
		p.missed = 0
	}
	noStrays := 1.0
	for i := range s.antennas {
		a := &s.antennas[i]
		a.rate = clamp(a.own.rate(own, antennaWeight), max(minOwn, s.stray), maxOwn)
		a.odds = odds(a.rate)
		a.strayShare = s.strayOdds / a.odds
		s.findOverlaps(a, trust)
		switch {
		case a.reads > 0:
			a.dark = 0
		case !portal:
			s.judgeDark(a)
		}

		live := 1 - a.dark
		noStray := 1 - live*s.stray
		noStrays *= noStray
		s.places[a.place].quiet *= (1 - live*a.rate) / noStray
		for _, o := range a.overlaps {
			s.places[o.place].quiet *= (1 - live*o.p) / noStray
		}
	}
	s.summarise(noStrays)
	s.findRefuges()
}

func (s *site) findOverlaps(a *antenna, trust float64) {
	a.overlaps = a.overlaps[:0]
	for _, c := range a.heard {
		trials := s.places[c.place].exposure.trials
		if c.place == a.place || c.count <= overlapFactor*s.stray*trials+overlapDiscount {
			continue
		}
		excess := (c.count - overlapDiscount - s.stray*trials) / (trials + antennaWeight)
		a.overlaps = append(a.overlaps, chance{c.place, max(s.stray, min(s.stray+trust*excess, maxOutside*a.rate))})
	}
}

// outside returns the rate at which an antenna reads tags at another place.
func (s *site) outside(a *antenna, place int32) float64 {
	for _, o := range a.overlaps {
		if o.place == place {
			return o.p
		}
	}
	return s.stray
}

// judgeDark weighs an antenna's silence against the reads that were due.
func (s *site) judgeDark(a *antenna) {
	due := s.places[a.place].expected * a.rate
	for _, o := range a.overlaps {
		due += s.places[o.place].expected * o.p
	}
	dark := a.dark*(1-recovery) + (1-a.dark)*failure
	a.dark = dark / (dark + (1-dark)*math.Exp(-due))
}

func (a *antenna) isDark() bool { return a.dark > 0.5 }

// summarise says how audible each place is, and the average one.
func (s *site) summarise(noStrays float64) {
	// minQuiet keeps a place with hundreds of antennas within floating point.
	const minQuiet = 1e-30
	s.elsewhere = place{}
	for i := range s.places {
		p := &s.places[i]
		p.quiet = max(p.quiet, minQuiet)
		p.audible = min(1-p.quiet*noStrays, maxOwn)
		p.surprise = -math.Log(1 - p.audible)
		s.elsewhere.quiet += p.quiet / float64(len(s.places))
		s.elsewhere.audible += p.audible / float64(len(s.places))
	}
}

func (s *site) findRefuges() {
	s.refuges = s.refuges[:0]
	if len(s.places) <= smallSite {
		for i := range s.places {
			s.refuges = append(s.refuges, int32(i))
		}
		return
	}
	for i := range s.antennas {
		if a := &s.antennas[i]; a.isDark() {
			s.refuges = append(s.refuges, a.place)
		}
	}
	if len(s.refuges) > maxRefuges {
		s.refuges = s.refuges[:0]
	}
}

// credit counts a read, as far as the hypothesis is true.
func (s *site) credit(r *read, h *hypothesis, contested bool) {
	a := &s.antennas[r.antenna]
	p := h.p * r.weight
	if a.place == h.place {
		a.own.hits += p
		s.own.hits += p
		return
	}
	usual := s.outside(a, h.place)
	if contested {
		// A spot can single out one antenna only, which misleads where many read the tag.
		h.others += float32(r.weight)
	} else {
		h.heardBy(r.antenna, usual, r.weight)
	}
	s.strays.hits += p * s.stray / usual
	// A doubtful read would only churn the shortlist.
	const doubtful = 0.05
	if p > doubtful {
		a.heard.add(h.place, p)
	}
}

// learn adds the period's trials to the hits that credit has counted. A dark
// antenna has had no trials.
func (s *site) learn(portal bool) {
	for i := range s.places {
		p := &s.places[i]
		p.expected = p.open
		p.exposure.trials += p.open
		p.fade = p.exposure.limit(placeMemory)
	}
	if portal {
		s.chargeMisses()
		return
	}
	working := 0.0
	for i := range s.antennas {
		a := &s.antennas[i]
		working += (1 - a.dark) / float64(len(s.antennas))
		trials := (1 - a.dark) * s.places[a.place].open
		a.own.trials += trials
		s.own.trials += trials
		a.own.limit(antennaMemory)
		for j := range a.heard {
			c := &a.heard[j]
			p := &s.places[c.place]
			c.count = (c.count + a.dark*p.open*s.outside(a, c.place)) * p.fade
		}
	}
	for i := range s.places {
		s.strays.trials += working * s.places[i].open
	}
	s.own.limit(siteMemory)
	s.strays.limit(siteMemory)
}
