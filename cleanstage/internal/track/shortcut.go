package track

import "slices"

// On shelves, most tags in most periods have one hypothesis, and are read by its
// antenna or not at all. The filter would only find that nothing else is worth a
// hypothesis, so those cases go straight to its answer.

// A routine is the lesson of a shortcut, in brief.
type routine struct {
	place int32
	// antenna is the place's own that read the tag, or none.
	antenna int32
	// amount is the opportunity of a tag that was read, and the exposure of one that was not.
	amount float32
}

// shortcut follows a tag if it can, and then returns the chance that it had of moving.
func (f *filter) shortcut(number int32, o *observation) (chance float64, done bool) {
	g := &f.tags[number]
	if !f.now.decisive || len(o.labels) > 0 || g.rehearsal != nil {
		return 0, false
	}
	if len(g.hypotheses) == 0 || g.hypotheses[0].p < 0.5 || g.hypotheses[0].place != g.settled && g.settled != none {
		return 0, false
	}
	if len(o.reads) == 0 {
		return f.fade(number, o)
	}
	return f.confirm(number, o)
}

// confirm is for reads that bear out a tag's place.
func (f *filter) confirm(number int32, o *observation) (chance float64, done bool) {
	g := &f.tags[number]
	h := &g.hypotheses[0]
	own := f.confirming(g, o.reads)
	if own == nil || len(g.hypotheses) > 1 && f.isRival(&g.hypotheses[1], own.antenna) {
		return 0, false
	}
	chance = f.now.move // so little doubt is left that the tag's own rate would change nothing
	rest := f.confirmed(1 - float64(h.p) + chance)
	h = g.keepOne(rest)
	if g.settled == none {
		g.settle(h.place)
	}
	f.countSilence(o.silent, 0)
	if g.isNew() {
		f.shard.early.trials++
	}
	if len(o.reads) == 1 {
		opportunity := g.opportunity(o.silent)
		g.elapse(f.now.usualMove * opportunity)
		f.countEnd(silenceLevel(o.silent), 1, 1)
		f.shard.routines = append(f.shard.routines, routine{h.place, own.antenna, float32(opportunity)})
		h.age(1)
	} else {
		f.addLesson(g, o, h.place, 1)
		f.addToSpot(&h.spot, f.viewOf(h.place), o.reads)
	}
	g.remember(o.reads, &f.now.scale)
	f.emitOne(number, 1-rest, own.row)
	return chance, true
}

// isRival reports whether a hypothesis could still matter after a read by another place's antenna.
func (f *filter) isRival(h *hypothesis, antenna int32) bool {
	const faint = 1e-3
	if h.p < faint {
		return false
	}
	c := f.viewOf(h.place).cell(antenna)
	return c != nil && c.rate > f.now.outside
}

// confirming returns the read that leaves no doubt that a tag is still at its likeliest place, or nil.
// It is by an antenna of that place alone, and any other is by one that is known to reach there.
func (f *filter) confirming(g *tag, reads []read) (own *read) {
	if len(reads) > 2 || f.now.scale.spread > 0 {
		return nil
	}
	place := g.hypotheses[0].place
	for i := range reads {
		r := &reads[i]
		places := f.site.antennas[r.antenna].places
		switch {
		case r.weight < 1 || len(places) > 1:
			return nil
		case places[0] == place:
			own = r
		case places[0] == g.home || len(g.hypotheses) > 1 || !slices.Contains(f.site.antennas[r.antenna].reach, place):
			return nil
		}
	}
	return own
}

// confirmed returns what is left of some doubt, after reads that confirm a tag's place.
func (f *filter) confirmed(doubt float64) float64 { return doubt * f.now.confirmation }

// fade is for a silence, when the tag has nowhere in particular to go.
func (f *filter) fade(number int32, o *observation) (chance float64, done bool) {
	g := &f.tags[number]
	h := &g.hypotheses[0]
	here := &f.viewOf(h.place).view
	// While little has gone astray, it hardly matters where to.
	mayGoSomewhere := (len(here.exits) > 0 || g.home != g.settled) && g.rest > plausible/2
	if len(g.hypotheses) > 1 || mayGoSomewhere || len(f.now.hushed) > 0 || len(f.site.places) < 2 {
		return 0, false
	}
	next := f.queue.next[number]
	if !next.isNone() {
		frame, seen := f.queue.at(next)
		if len(frame.labelsOf(seen)) > 0 || f.confirming(g, frame.readsOf(seen)) == nil {
			return 0, false
		}
		f.looked = append(f.looked[:0], next)
	}
	chance = f.silentMoves(&g.memory, o.silent, o.silent+1)
	level := silenceLevel(o.silent)
	stayed := float64(h.p) * (1 - here.leaving(chance))
	gone := (1 - stayed) * f.silence.likelihood(level, 1)
	rest := gone / (gone + stayed*f.silence.likelihood(level, here.audibility))
	h = g.keepOne(rest)
	h.age(f.silence.open[level])
	f.countEnd(level, 0, (1-rest)*here.audibility)
	f.shard.routines = append(f.shard.routines, routine{h.place, none, float32((1 - rest) * f.silence.open[level])})
	if !next.isNone() {
		rest = f.confirmed(rest)
	}
	f.emitOne(number, 1-rest, none)
	return chance, true
}

// learnRoutine adds what a full lesson would. The antenna's hits go to its cell later.
func (t *Tracker) learnRoutine(r routine) {
	due := t.touch(r.place)
	due.tags++
	if r.antenna == none {
		due.exposed += float64(r.amount)
		due.guessed += float64(r.amount)
		return
	}
	due.heard++
	due.guessed++
	due.opportunity += float64(r.amount)
	t.sorter.counts[r.antenna]++
}

// creditRoutines gives each antenna's cell the hits that learnRoutine has counted.
func (t *Tracker) creditRoutines() {
	for _, antenna := range t.frame.antennas {
		hits := float64(t.sorter.counts[antenna])
		if hits > 0 {
			t.sorter.counts[antenna] = 0
			place := t.site.antennas[antenna].places[0]
			t.site.places[place].cell(antenna).guessed.reads.hits += hits
			t.site.own.hits += hits
		}
	}
}
