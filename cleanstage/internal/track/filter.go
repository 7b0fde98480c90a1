package track

// The likelihood of a period's reads at a place is the chance that no antenna
// reads a tag there, times the odds of a read for each antenna that did. The
// first factor is worked out once a period for each place, so a tag costs its
// hypotheses times its reads, however large the site.

// filter advances the belief of a tag whose antennas can read it at rest.
func (t *Tracker) filter(g *tag, reads []read, silent int64) {
	b := &t.belief
	t.predict(g, t.motion.chance(&g.habits, len(reads) > 0, silent))
	open := clamp(t.silence.open[g.level()]*g.quality(), 0, 1)
	if g.lastAntenna != none {
		t.listen(g, reads)
	}
	if len(reads) == 0 {
		t.weighSilence(open)
	} else {
		t.weighReads(reads)
	}
	b.conclude()

	if g.lastAntenna == none {
		// A tag is known only because it was read, so this period is no fair trial.
		t.count(0)
		return
	}
	t.count(open)
	t.learnReads(reads)
	if len(b.at) > 0 {
		t.motion.observe(&g.habits, &b.at[0], &t.site)
	}
}

// listen compares whether a tag was read with what the prediction expects.
func (t *Tracker) listen(g *tag, reads []read) {
	b := &t.belief
	audible, surprise := b.rest*t.site.elsewhere.audible, 0.0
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
	t.silence.observe(&g.audibility, 1-unheard, audible, surprise)
}

func (t *Tracker) weighSilence(open float64) {
	b, s := &t.belief, &t.site
	if len(s.refuges) > 0 && len(b.at) > 0 && b.share() > negligible {
		for _, place := range s.refuges {
			b.consider(place)
		}
	}
	b.rest *= 1 - open*s.elsewhere.audible
	for i := range b.at {
		b.at[i].p *= 1 - open*s.places[b.at[i].place].audible
	}
}

func (t *Tracker) weighReads(reads []read) {
	b, s := &t.belief, &t.site
	for i := range reads {
		// A read where the tag was expected gives no cause to look next door.
		if a := &s.antennas[reads[i].antenna]; b.consider(a.place).p < 0.5 {
			for _, o := range a.overlaps {
				b.consider(o.place)
			}
		}
	}
	b.rest *= s.elsewhere.quiet
	for i := range b.at {
		h := &b.at[i]
		h.p *= s.places[h.place].quiet
		if h.antenna != none {
			live := 1 - s.antennas[h.antenna].dark
			h.p *= (1 - live*h.rate()) / (1 - live*float64(h.usual))
		}
	}
	for i := range reads {
		t.weighRead(&reads[i])
	}
}

// weighRead multiplies in the odds of one read. An uncertain read leaves a
// mixture of the beliefs with it and without it (Jeffrey's rule).
func (t *Tracker) weighRead(r *read) {
	b, s := &t.belief, &t.site
	b.odds = b.odds[:0]
	without, with := b.rest, b.rest*s.strayOdds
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
	real, unreal := r.weight/with, 0.0
	if r.weight < 1 {
		unreal = (1 - r.weight) / without
	}
	b.rest *= real*s.strayOdds + unreal
	for i, o := range b.odds {
		b.at[i].p *= real*o + unreal
	}
}

// readOdds returns the odds of a read, if the hypothesis is true.
func (s *site) readOdds(r *read, h *hypothesis) float64 {
	a := &s.antennas[r.antenna]
	if a.place == h.place {
		return a.odds * r.strength
	}
	if r.antenna == h.antenna {
		return odds(clamp(h.rate(), s.stray, 1))
	}
	usual := s.outside(a, h.place)
	if usual == s.stray {
		return s.strayOdds
	}
	return odds(s.stray + (usual-s.stray)*h.damping(usual))
}

// count adds the tag to the places where it may be.
func (t *Tracker) count(open float64) {
	for i := range t.belief.at {
		h := &t.belief.at[i]
		p := &t.site.places[h.place]
		p.tags += h.p
		p.open += h.p * open
		h.age(open)
	}
}

func (t *Tracker) learnReads(reads []read) {
	b := &t.belief
	for i := range reads {
		r := &reads[i]
		own := 0.0
		for j := range b.at {
			h := &b.at[j]
			t.site.credit(r, h, h.p*r.weight)
			if h.place == t.site.antennas[r.antenna].place {
				own = h.p
			}
		}
		if t.reads.graded {
			t.signal.observe(r.signal, own)
			t.repeats.observe(r.repeats(), own)
		}
	}
}
