package track

// A period's reads give three kinds of evidence about a place:
//
//   - Hearing: which antennas read the tag and which did not, by the place's rates.
//   - The rule of the loudest: how loud the place's own antennas hear it.
//   - The fit of all the signals to the place's fingerprint.
//
// The rule needs no learning, so it holds the fingerprints to their places: on their
// own they would follow the tracker's mistakes.

import "math"

// A heard is a read as the evidence needs it.
type heard struct {
	antenna int32
	weight  float64
	// signal is in standard units, or NaN. Usual is the antenna's usual signal, and loudness
	// what the rule of the loudest makes of it.
	signal, usual, loudness float64
}

// A held is an antenna that has heard the tag lately, but not now.
type held struct {
	antenna          int32
	misses, loudness float64
}

// listen prepares some reads for weighing. It returns the chance that any is real,
// and the antenna of the strongest.
func (f *filter) listen(reads []read, trail *trail) (weight float64, strongest int32) {
	sc := &f.now.scale
	f.heard = f.heard[:0]
	top := math.Inf(-1)
	strongest = reads[0].antenna
	for i := range reads {
		r := &reads[i]
		h := heard{antenna: r.antenna, weight: float64(r.weight), signal: math.NaN()}
		weight = max(weight, h.weight)
		if sc.spread > 0 && r.hasSignal() {
			h.signal = sc.standard(float64(r.signal))
			h.usual = f.usualSignal(r.antenna)
			if h.signal > top {
				top = h.signal
				strongest = r.antenna
			}
		}
		f.heard = append(f.heard, h)
	}
	// A read counts for its antenna's place if it is nearly as loud as the loudest, now and usually.
	threshold := blend(top, sc.loudest, absoluteShare) - ruleMargin
	for i := range f.heard {
		h := &f.heard[i]
		h.weight /= weight
		if !math.IsNaN(h.signal) {
			h.loudness = h.signal - threshold - gainShare*h.usual
		}
	}
	f.held = f.held[:0]
	if trail != nil && !math.IsInf(top, 0) {
		f.hold(trail, threshold)
	}
	return weight, strongest
}

// hold lists the antennas that have heard the tag lately but not now, with their recent levels.
func (f *filter) hold(trail *trail, threshold float64) {
	at := 0
	for _, e := range trail.echoes {
		for at < len(f.heard) && f.heard[at].antenna < e.antenna {
			at++
		}
		if at == len(f.heard) || f.heard[at].antenna != e.antenna {
			loudness := f.now.scale.standard(float64(e.level)) - threshold - gainShare*f.usualSignal(e.antenna)
			f.held = append(f.held, held{antenna: e.antenna, misses: float64(e.misses + 1), loudness: loudness})
		}
	}
}

// weighReads updates a belief by the reads of antennas that can hear a tag at rest.
func (f *filter) weighReads(b *belief, m *memory, reads []read) {
	weight, strongest := f.listen(reads, m.trail)
	f.suggestPlaces(b, reads, strongest)
	b.rest.evidence = f.evidence(&f.now.elsewhere)
	loudest := math.Inf(-1)
	for i := range b.slots {
		s := &b.slots[i]
		p := f.viewOf(s.place)
		s.evidence = f.evidence(p)
	}
	f.boundHearing(b)
	for i := range b.slots {
		s := &b.slots[i]
		p := f.viewOf(s.place)
		s.hearing += f.now.hearingWeight * f.spotEvidence(&s.spot, p, reads)
		f.addToSpot(&s.spot, p, reads)
		if s.place == m.settled && m.trail != nil {
			s.signal += float64(m.trail.excuse)
		}
		loudest = max(loudest, s.signal)
	}

	news := m.trail.news()
	best := b.rest.combine(loudest, news)
	for i := range b.slots {
		best = max(best, b.slots[i].combine(loudest, news))
	}
	// leastEvidence keeps every place possible, in floating point.
	const leastEvidence = -60
	b.rest.likelihood = math.Exp(max(b.rest.likelihood-best, leastEvidence))
	for i := range b.slots {
		b.slots[i].likelihood = math.Exp(max(b.slots[i].likelihood-best, leastEvidence))
	}
	b.update(weight)
}

// boundHearing keeps each place whose own antennas all missed the tag behind the best whose antennas
// read it, except as far as labels have taught it. Rates that are learned from beliefs could
// otherwise give one place the corner of another, and from then on confirm themselves.
func (f *filter) boundHearing(b *belief) {
	bound := math.Inf(-1)
	for i := range b.slots {
		if s := &b.slots[i]; s.byOwn {
			bound = max(bound, s.hearing)
		}
	}
	if math.IsInf(bound, 0) || f.now.namedByLabels {
		return
	}
	bound -= ownLead * f.now.hearingWeight
	b.rest.hearing = min(b.rest.hearing, bound)
	for i := range b.slots {
		if s := &b.slots[i]; !s.byOwn && s.hearing > bound {
			s.hearing = blend(bound, s.hearing, saturation(f.site.places[s.place].taught, taughtHalf))
		}
	}
}

// suggestPlaces gives a belief a slot for each place that some reads make worth judging.
func (f *filter) suggestPlaces(b *belief, reads []read, strongest int32) {
	for i := range reads {
		for _, place := range f.site.antennas[reads[i].antenna].places {
			b.suggest(place)
		}
	}
	if reach := f.site.antennas[strongest].reach; len(reach) <= maxSlots {
		for _, place := range reach {
			b.suggest(place)
		}
	}
}

// evidence holds the weighted log likelihoods, at a place, of which antennas read a tag and of how strongly.
type evidence struct {
	hearing, signal float64
	// byOwn means that one of the place's own antennas read the tag.
	byOwn bool
}

// combine leaves the log of a slot's likelihood in its place, and returns it. No period's
// signals are proof, so they put a place only so far behind the best.
func (s *slot) combine(best, news float64) float64 {
	s.likelihood = s.hearing + clamp(news*(s.signal-best), -evidenceCap, 0)
	return s.likelihood
}

// evidence judges a place by the reads that listen has prepared. The first must be elsewhere,
// which bounds how badly the others' fingerprints can fit: a tag may be at a spot that is new.
func (f *filter) evidence(p *place) evidence {
	now := &f.now
	hearing := p.view.quiet
	loudness := math.Inf(-1)
	fit := fit{product: 1}
	byOwn := false
	at := 0
	for i := range f.heard {
		h := &f.heard[i]
		for at < len(p.cells) && p.cells[at].antenna < h.antenna {
			at++
		}
		expected := expectation{logOdds: p.view.strayOdds, mean: h.usual, precision: now.scale.vaguePrecision}
		if at < len(p.cells) && p.cells[at].antenna == h.antenna {
			expected = p.cells[at].expectation
			if p.cells[at].own {
				byOwn = true
				loudness = max(loudness, h.weight*h.loudness)
			}
		}
		hearing += h.weight * expected.logOdds
		if !math.IsNaN(h.signal) {
			fit.add(h.signal-expected.mean, expected.precision)
		}
	}
	e := evidence{hearing: now.hearingWeight * hearing, signal: p.view.favour, byOwn: byOwn}
	if fit.precision == 0 {
		return e
	}
	loudness = max(loudness, f.heldLoudness(p))
	if math.IsInf(loudness, 0) {
		loudness = p.view.unheard
	}
	likeness := fit.logLikelihood(now.scale.common)
	if p == &now.elsewhere {
		f.leastLikeness = likeness - unlikeness
	}
	e.signal += now.ruleWeight*loudness + now.printWeight*max(likeness, f.leastLikeness)
	return e
}

// heldLoudness returns the loudness of those of a place's own antennas that have lately heard
// the tag but do not now, or −∞. Reads are often missed at random, but where few are heard
// at two places, another place's read more likely means that the tag has gone.
func (f *filter) heldLoudness(p *place) float64 {
	loudness := math.Inf(-1)
	for _, h := range f.held {
		if c := p.cell(h.antenna); c != nil && c.own {
			due := h.misses * min(1, c.rate/p.view.audible)
			loudness = max(loudness, blend(p.view.unheard, h.loudness, f.now.holdTrust*math.Exp(-due/holdFor)))
		}
	}
	return loudness
}

// weighSilence updates a belief by a period with no reads, after the given number of others.
func (f *filter) weighSilence(b *belief, silent int64) {
	for _, place := range f.now.hushed {
		b.suggest(place)
	}
	level := silenceLevel(silent)
	b.rest.likelihood = f.silence.likelihood(level, 1)
	for i := range b.slots {
		s := &b.slots[i]
		s.likelihood = f.silence.likelihood(level, f.viewOf(s.place).view.audibility)
		s.age(f.silence.open[level])
	}
	b.update(1)
}
