package model1

// The likelihood of a period's reads at a place is the chance that no antenna
// reads a tag there, times the odds of a read for each antenna that did. The
// first factor is worked out once a period for each place, so a tag costs its
// hypotheses times its reads, however large the site.

import "math"

// filter advances the belief of a tag whose antennas can read it at rest.
func (t *Tracker) filter(g *tag, reads []read, silent int64) {
	b := &t.belief
	t.predict(g, t.motion.chance(&g.habits, len(reads) > 0, silent))
	// A tag is known only because it was read, so its first period is no fair trial.
	first := g.lastAntenna == none
	open := 0.0
	if !first {
		open = t.listen(g, reads)
	}
	if len(reads) == 0 {
		t.weighSilence(open)
	} else {
		t.weighReads(reads)
	}
	b.conclude()

	for i := range b.at {
		t.site.count(&b.at[i], open)
	}
	if first {
		return
	}
	t.learnReads(reads)
	if len(b.at) > 0 {
		t.motion.observe(&g.habits, b.at, &t.site)
	}
}

// listen compares whether a tag was read with what the prediction expects, and
// returns the chance that it could be.
func (t *Tracker) listen(g *tag, reads []read) float64 {
	b := &t.belief
	audible := b.rest * t.site.elsewhere.audible
	surprise := 0.0
	for i := range b.at {
		h := &b.at[i]
		p := &t.site.places[h.place]
		audible += h.p * p.audible
		surprise += h.p * p.surprise
	}
	unheard := 1.0
	for i := range reads {
		unheard *= 1 - reads[i].weight
	}
	return t.silence.observe(&g.audibility, 1-unheard, audible, surprise)
}

func (t *Tracker) weighSilence(open float64) {
	b := &t.belief
	s := &t.site
	if len(s.refuges) > 0 && len(b.at) > 0 && b.share() > negligible {
		for _, place := range s.refuges {
			b.consider(place)
		}
	}
	b.rest *= 1 - open*s.elsewhere.audible
	for i := range b.at {
		b.at[i].p *= s.silent(&b.at[i], open)
	}
}

// silent returns the chance that nobody reads a tag, if the hypothesis is true.
func (s *site) silent(h *hypothesis, open float64) float64 {
	return 1 - open + open*clamp((1-s.places[h.place].audible)*h.quiet(s), 0, 1)
}

func (t *Tracker) weighReads(reads []read) {
	b := &t.belief
	s := &t.site
	expected := false
	for i := range reads {
		expected = b.consider(s.antennas[reads[i].antenna].place).p > 0.5 || expected
	}
	// A read where the tag was expected gives no cause to look next door.
	for i := 0; i < len(reads) && !expected; i++ {
		for _, o := range s.antennas[reads[i].antenna].overlaps {
			b.consider(o.place)
		}
	}
	if t.contested > 0 && len(reads) > 1 {
		t.blur(reads)
	}
	b.rest *= s.elsewhere.quiet
	for i := range b.at {
		h := &b.at[i]
		h.p *= s.places[h.place].quiet * h.quiet(s)
	}
	for i := range reads {
		t.weighRead(&reads[i])
	}
}

// blur evens out the places whose antennas all read the tag. Only strength can
// tell them apart, and its errors last: near a wall the wrong gateway stays a
// little louder. So old strengths fade, where other evidence adds up, and they
// fade faster where tags move more.
func (t *Tracker) blur(reads []read) {
	const (
		minBlur, perMove, maxBlur = 0.12, 5, 0.7
		// Counts of reads are mostly noise that does not last, so they fade less.
		withoutSignal = 0.3
	)
	b := &t.belief
	fade := t.contested * min(maxBlur, minBlur+perMove*t.motion.rate)
	if t.config.Signal == 0 {
		fade *= withoutSignal
	}
	var before, after float64
	for i := range b.at {
		if h := &b.at[i]; t.source(reads, h.place) != none {
			before += h.p
			h.p = math.Pow(h.p, 1-fade)
			after += h.p
		}
	}
	for i := range b.at {
		if h := &b.at[i]; after > 0 && t.source(reads, h.place) != none {
			h.p *= before / after
		}
	}
}

// weighRead multiplies in the odds of one read. An uncertain read leaves a
// mixture of the beliefs with it and without it (Jeffrey's rule).
func (t *Tracker) weighRead(r *read) {
	b := &t.belief
	s := &t.site
	b.odds = b.odds[:0]
	without := b.rest
	with := b.rest * s.strayOdds
	for i := range b.at {
		h := &b.at[i]
		o := s.readOdds(r, h)
		b.odds = append(b.odds, o)
		without += h.p
		with += h.p * o
	}
	if with == 0 {
		return
	}
	genuine := r.weight / with
	spurious := 0.0
	if r.weight < 1 {
		spurious = (1 - r.weight) / without
	}
	b.rest *= genuine*s.strayOdds + spurious
	for i, o := range b.odds {
		b.at[i].p *= genuine*o + spurious
	}
}

// readOdds returns the odds of a read, if the hypothesis is true.
func (s *site) readOdds(r *read, h *hypothesis) float64 {
	a := &s.antennas[r.antenna]
	if a.place == h.place {
		return a.odds * r.strength
	}
	if r.antenna == h.antenna {
		return odds(h.rate(a, s.stray))
	}
	usual := s.outside(a, h.place)
	if usual == s.stray {
		return s.strayOdds
	}
	return odds(s.stray + (usual-s.stray)*h.damping(usual))
}

// count adds a tag to a place where it may be.
func (s *site) count(h *hypothesis, open float64) {
	p := &s.places[h.place]
	p.tags += h.p
	p.open += h.p * open
	h.age(open)
}

// learnReads shares each read out among the hypotheses.
func (t *Tracker) learnReads(reads []read) {
	b := &t.belief
	for i := range reads {
		r := &reads[i]
		own := 0.0
		for j := range b.at {
			h := &b.at[j]
			t.site.credit(r, h, t.contested > 0.5)
			if h.place == t.site.antennas[r.antenna].place {
				own = h.p
			}
		}
		if t.reads.graded {
			t.gauge(r, own)
		}
	}
}

// gauge learns from the strength of a read that is an antenna's own with
// probability own.
func (t *Tracker) gauge(r *read, own float64) {
	t.signal.observe(r.signal(), own)
	t.repeats.observe(r.repeats(), own)
}
