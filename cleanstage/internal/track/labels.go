package track

// A label is not weighed against the reads. It puts the tag at its place, with its own
// probability, and the tag stays there until reads say otherwise.

// obey puts the tag in hand where its labels say.
func (f *filter) obey(g *tag, o *observation) {
	b := &f.belief
	f.weighLabels(b, o.labels)
	best := b.likeliest()
	if best.p < settledChance {
		return
	}
	if best.place != g.settled {
		// A label that follows another shows a move. A lone one may only correct a mistake.
		if g.rehearsal.label != none {
			f.noteMove(&g.memory, g.rehearsal.label, best.place, true)
		}
		g.settle(best.place)
	}
	g.rehearsal.label = best.place
	if len(o.reads) > 0 && !f.now.portal && g.trail != nil {
		f.excuse(g, best.place)
	}
}

// excuse notes how far the signals favour another place than the labelled one, so that the
// same signals do not at once undo the label.
func (f *filter) excuse(g *tag, labelled int32) {
	const margin = 0.3 // for noise
	own := f.evidence(f.viewOf(labelled)).signal
	rival := own
	for i := range f.belief.slots {
		if place := f.belief.slots[i].place; place != labelled {
			rival = max(rival, f.evidence(f.viewOf(place)).signal+margin)
		}
	}
	g.trail.excuse = float32(min(rival-own, maxExcuse))
}

// weighLabels puts a tag at each label's place, with the label's probability. What
// they leave of 1 is believed as before.
func (f *filter) weighLabels(b *belief, labels []label) {
	total := 0.0
	for _, l := range labels {
		total += float64(l.weight)
		s := b.consider(l.place)
		s.p = max(s.p, minLabelled)
	}
	b.rest.likelihood = 0
	for i := range b.slots {
		b.slots[i].likelihood = 0
	}
	for _, l := range labels {
		s := b.find(l.place)
		s.likelihood += float64(l.weight) / s.p
	}
	b.update(min(total, 1))
}

// minLabelled is the least that a labelled place is taken to have been believed.
const minLabelled = 1e-30
