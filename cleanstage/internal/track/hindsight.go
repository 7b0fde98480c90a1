package track

// Hindsight is fixed-lag smoothing by the forward–backward algorithm. A copy of the
// tag's belief runs forward through its later sightings, recording each step, and the
// likelihood of them all is then carried back. The tag's own state never sees the future.
//
// Once the tag's place is all but certain, nothing later can bear on anything
// earlier. So most tags need no step at all, and few need many.

import "slices"

// lookAhead is the part of a filter that hindsight uses.
type lookAhead struct {
	// pretending means that the belief in hand is a copy, from which nothing is to be learned.
	pretending, recording bool
	ahead                 memory
	aheadTrail            trail
	steps                 []step
	likelihoods           []float64
	backward, weighted    []float64
	// looked lists the later sightings that were used.
	looked []cursor
}

// A step is one prediction and update. Its likelihoods are those of the slots that
// there were by then.
type step struct {
	chance      float64
	likelihoods span
	rest        float64
}

// record notes the step that a belief has just taken, if it is running ahead.
func (f *filter) record(b *belief, chance float64) {
	if !f.recording {
		return
	}
	first := int32(len(f.likelihoods))
	for i := range b.slots {
		f.likelihoods = append(f.likelihoods, b.slots[i].likelihood)
	}
	f.steps = append(f.steps, step{chance, span{first, int32(len(f.likelihoods))}, b.rest.likelihood})
}

// smooth gives the belief in hand the stated probabilities that later sightings imply.
func (f *filter) smooth(number int32, seen bool) {
	b := &f.belief
	f.looked = f.looked[:0]
	if f.queue.next[number].isNone() || isCertain(b) {
		return
	}
	f.runAhead(number, seen)
	// Places that came up only later get slots, with their share of the rest.
	for _, s := range f.spare.slots[len(b.slots):] {
		b.consider(s.place)
	}
	rest := f.runBack(&f.spare)
	b.rest.stated = b.rest.p * rest
	total := b.rest.stated
	for i := range b.slots {
		b.slots[i].stated = b.slots[i].p * f.backward[i]
		total += b.slots[i].stated
	}
	b.rest.stated /= total
	for i := range b.slots {
		b.slots[i].stated /= total
	}
}

func isCertain(b *belief) bool {
	best := b.likeliest()
	return best != nil && best.p >= certain
}

// runAhead takes a copy of the belief in hand through the tag's later sightings.
func (f *filter) runAhead(number int32, seen bool) {
	b := &f.spare
	b.slots = append(b.slots[:0], f.belief.slots...)
	b.rest = f.belief.rest
	b.places = f.belief.places
	b.home = f.belief.home
	m := f.copyMemory(&f.tags[number].memory)
	if seen {
		m.seenAt = f.period
	}
	f.steps = f.steps[:0]
	f.likelihoods = f.likelihoods[:0]
	f.pretending = true
	f.recording = true
	for next := f.queue.next[number]; !next.isNone() && len(f.looked) < maxLookAhead && !isCertain(b); {
		frame, sighting := f.queue.at(next)
		o := observation{
			frame:  frame,
			reads:  frame.readsOf(sighting),
			labels: frame.labelsOf(sighting),
			silent: frame.period - m.seenAt - 1,
		}
		if o.silent >= f.now.forget || len(o.labels) == 0 && f.goesDark(m.settled, frame) {
			break
		}
		f.passSilence(b, m, max(0, f.period-m.seenAt), o.silent)
		f.foresee(b, m, &o)
		m.seenAt = frame.period
		f.looked = append(f.looked, next)
		next = sighting.next
	}
	f.pretending = false
	f.recording = false
}

// copyMemory returns a copy that may be changed, and is good until the next call.
func (f *filter) copyMemory(m *memory) *memory {
	f.ahead = *m
	if m.trail != nil {
		echoes := f.aheadTrail.echoes[:0]
		echoes = append(echoes, m.trail.echoes...)
		f.aheadTrail = *m.trail
		f.aheadTrail.echoes = echoes
		f.ahead.trail = &f.aheadTrail
	}
	return &f.ahead
}

// passSilence lets a tag move unseen, in one step for all the periods of a silence after the first few.
func (f *filter) passSilence(b *belief, m *memory, done, silent int64) {
	if silent == done {
		return
	}
	chance := f.silentMoves(m, done, silent)
	b.predict(f.Tracker, chance)
	b.rest.likelihood = 1
	for i := range b.slots {
		b.slots[i].likelihood = 1
	}
	f.record(b, chance)
}

// foresee is the filter's step for a later sighting.
func (f *filter) foresee(b *belief, m *memory, o *observation) {
	m.trail.feel(o.reads, &f.now.scale)
	f.observe(b, m, o)
	if len(o.labels) > 0 {
		f.weighLabels(b, o.labels)
		f.record(b, 0)
	}
	f.settleIfSure(b, m, true)
	if !f.now.portal {
		m.remember(o.reads, &f.now.scale)
	}
}

// goesDark reports whether a later frame lacks every read by one of a place's antennas
// that is busy now. The views cannot allow for that yet.
func (f *filter) goesDark(place int32, later *frame) bool {
	if place == none || f.now.portal {
		return false
	}
	return slices.ContainsFunc(f.site.places[place].antennas, func(antenna int32) bool {
		_, reads := slices.BinarySearch(later.antennas, antenna)
		return !reads && f.site.antennas[antenna].readsIn(f.period) >= busyReads
	})
}

// runBack fills backward with the likelihood of all the steps, for each of a belief's
// slots, and returns that for the rest.
func (f *filter) runBack(b *belief) (rest float64) {
	f.backward = f.backward[:0]
	for range b.slots {
		f.backward = append(f.backward, 1)
	}
	rest = 1
	for _, step := range slices.Backward(f.steps) {
		likelihoods := f.likelihoods[step.likelihoods.first:step.likelihoods.end]
		f.weighted = f.weighted[:0]
		for i, later := range f.backward {
			likelihood := step.rest
			if i < len(likelihoods) {
				likelihood = likelihoods[i]
			}
			f.weighted = append(f.weighted, likelihood*later)
		}
		rest = f.unpredict(b, step.chance, step.rest*rest)
	}
	return rest
}

// unpredict is the transpose of predict. It takes the likelihoods after a move from
// weighted, and leaves those before it in backward. That of the rest is given and returned.
func (f *filter) unpredict(b *belief, chance, rest float64) float64 {
	if b.places < 2 {
		copy(f.backward, f.weighted)
		return rest
	}
	everywhere := rest * float64(b.places-len(b.slots))
	for _, likelihood := range f.weighted {
		everywhere += likelihood
	}
	others := float64(b.places - 1)
	at := func(place int32) float64 {
		for i := range b.slots {
			if b.slots[i].place == place {
				return f.weighted[i]
			}
		}
		return rest
	}
	for i := range b.slots {
		place := b.slots[i].place
		from := &f.viewOf(place).view
		moved := from.anywhere * max(0, everywhere-f.weighted[i]) / others
		for _, e := range from.exits {
			moved += e.p * at(e.to)
		}
		moved = blend(moved, at(b.home), f.homing(place, b.home))
		f.backward[i] = blend(f.weighted[i], moved, from.leaving(chance))
	}
	return blend(rest, max(0, everywhere-rest)/others, chance)
}
