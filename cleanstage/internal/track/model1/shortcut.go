package model1

// On shelves, most tags in most periods have one hypothesis, and are read by its
// antenna alone or not at all. The filter would only find that nothing else is
// worth a hypothesis, so those two cases go straight to its answer.

// shortcut stores the tag's next hypothesis, and reports whether it could.
func (t *Tracker) shortcut(g *tag, was []hypothesis, reads []read, silent int64) bool {
	if !t.steady || len(was) == 0 || len(reads) > 1 || was[0].place != g.settled || was[0].p < 0.5 {
		return false
	}
	if len(reads) == 0 {
		return len(was) == 1 && t.fade(g, &was[0], silent)
	}
	// Rivals that are this faint would be negligible after the read.
	const faint = 1e-3
	return was[0].p+g.rest > 1-faint && t.confirm(g, &was[0], &reads[0])
}

// isSteady reports whether the site is one for shortcuts: a read is far likelier
// to be an antenna's own than a stray.
func (t *Tracker) isSteady() bool {
	const rareStrays = 1e-3
	return !t.portal && t.contested == 0 && t.site.stray < rareStrays && len(t.site.places) > smallSite
}

// confirm is for a read by the place's own antenna.
func (t *Tracker) confirm(g *tag, was *hypothesis, r *read) bool {
	s := &t.site
	a := &s.antennas[r.antenna]
	if a.place != was.place || r.weight < 1 || r.strength < 1 {
		return false
	}
	doubt := (g.rest + t.motion.rate) * a.strayShare
	open := t.silence.observe(&g.audibility, 1, s.places[was.place].audible, 0)
	t.keep(g, was, doubt, open)
	a.own.hits++
	s.own.hits++
	if t.reads.graded {
		t.gauge(r, 1-doubt)
	}
	return true
}

// fade is for a silence, when the tag has nowhere in particular to go.
func (t *Tracker) fade(g *tag, was *hypothesis, silent int64) bool {
	s := &t.site
	here := &s.places[was.place]
	if len(here.exits) > 0 || g.home != was.place || len(s.refuges) > 0 {
		return false
	}
	stay := was.p * (1 - t.motion.chance(&g.habits, false, silent))
	open := t.silence.observe(&g.audibility, 0, stay*here.audible+(1-stay)*s.elsewhere.audible, stay*here.surprise)
	gone := (1 - stay) * (1 - open*s.elsewhere.audible)
	t.keep(g, was, gone/(gone+stay*s.silent(was, open)), open)
	return true
}

// keep stores the hypothesis again, with a new remainder.
func (t *Tracker) keep(g *tag, was *hypothesis, rest, open float64) {
	t.hypotheses = append(t.hypotheses, *was)
	h := &t.hypotheses[len(t.hypotheses)-1]
	h.p = 1 - rest
	g.rest = rest
	t.site.count(h, open)
	t.motion.elapse(&g.habits)
}
