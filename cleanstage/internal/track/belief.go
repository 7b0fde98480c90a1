package track

// A hypothesis is that a tag is at one place.
type hypothesis struct {
	place int32
	row   int32 // of its tuple in the cleaned batch, or none
	p     float32
	spot
}

// An opinion is a tag's belief as it is kept between periods.
type opinion struct {
	// hypotheses has the likeliest first.
	hypotheses []hypothesis
	// rest is the chance of a place that has no hypothesis.
	rest float32
	// room is where a lone hypothesis is put, to be at hand: fetching it from elsewhere in memory
	// would be most of a shortcut's cost. A copy of an opinion still refers to the first one's room,
	// until its next period.
	room [1]hypothesis
}

// keepOne leaves an opinion with only its first hypothesis, and returns that.
func (o *opinion) keepOne(rest float64) *hypothesis {
	if &o.hypotheses[0] != &o.room[0] {
		o.room[0] = o.hypotheses[0]
		o.hypotheses = o.room[:]
	}
	o.room[0].p = float32(1 - rest)
	o.rest = float32(rest)
	return &o.room[0]
}

// A slot is a hypothesis that is being worked on.
type slot struct {
	place int32
	// row is that of its tuple, once it has one.
	row int32
	p   float64
	// likelihood is that of the evidence in hand, and stated the probability to put out.
	likelihood, stated float64
	evidence
	spot
}

// arrive adds the chance that the tag has just come to the place, and so lies at a spot
// of which nothing is known.
func (s *slot) arrive(p float64) {
	if p > negligible*s.p && s.periods > 0 {
		s.dilute(float32(s.p / (s.p + p)))
	}
	s.p += p
}

// A belief is the distribution of one tag's place, while it is being changed.
type belief struct {
	slots []slot
	// rest is shared evenly by the places with no slot. Its place is none.
	rest   slot
	places int
	// home is as in [memory].
	home int32

	arrivals []exit
}

func (b *belief) load(o *opinion, places int, home int32) {
	b.places = places
	b.home = home
	b.rest = slot{place: none, p: float64(o.rest)}
	b.slots = b.slots[:0]
	for _, h := range o.hypotheses {
		b.slots = append(b.slots, slot{place: h.place, row: none, p: float64(h.p), spot: h.spot})
	}
}

// share returns the probability of each place that has no slot.
func (b *belief) share() float64 {
	if len(b.slots) == b.places {
		return 0
	}
	return b.rest.p / float64(b.places-len(b.slots))
}

// find returns the slot of a place, or else the rest.
func (b *belief) find(place int32) *slot {
	for i := range b.slots {
		if b.slots[i].place == place {
			return &b.slots[i]
		}
	}
	return &b.rest
}

// consider returns the slot of a place, which it takes out of the rest if need be.
// The pointer is good until the next call.
func (b *belief) consider(place int32) *slot {
	if s := b.find(place); s != &b.rest {
		return s
	}
	p := b.share()
	b.rest.p -= p
	b.slots = append(b.slots, slot{place: place, row: none, p: p, spot: spot{antenna: none}})
	return &b.slots[len(b.slots)-1]
}

// suggest is consider for a place that can be done without, if there are many already.
func (b *belief) suggest(place int32) *slot {
	if len(b.slots) >= maxSlots {
		return b.find(place)
	}
	return b.consider(place)
}

// likeliest returns the likeliest slot, or nil if there is none.
func (b *belief) likeliest() *slot {
	var best *slot
	for i := range b.slots {
		if best == nil || b.slots[i].p > best.p {
			best = &b.slots[i]
		}
	}
	return best
}

// predict lets the tag move, with the given chance at an ordinary place.
func (b *belief) predict(t *Tracker, chance float64) {
	if b.places < 2 || chance == 0 {
		return
	}
	// Every departure is worked out before any arrival, so nothing moves twice.
	b.arrivals = b.arrivals[:0]
	others := float64(b.places - 1)
	scattered := b.rest.p * chance / others // to each place
	b.rest.p -= scattered * float64(b.places)
	for i := range b.slots {
		s := &b.slots[i]
		from := &t.viewOf(s.place).view
		leaving := s.p * from.leaving(chance)
		s.p -= leaving
		if homing := leaving * t.homing(s.place, b.home); homing > 0 {
			b.arrivals = append(b.arrivals, exit{b.home, homing})
			leaving -= homing
		}
		for _, e := range from.exits {
			b.arrivals = append(b.arrivals, exit{e.to, leaving * e.p})
		}
		each := leaving * from.anywhere / others
		scattered += each
		s.p -= each // it is among those that get a share below
	}
	b.rest.p += scattered * float64(b.places-len(b.slots))
	for i := range b.slots {
		b.slots[i].arrive(scattered)
	}
	for _, arrival := range b.arrivals {
		if arrival.p > negligible*chance {
			b.suggest(arrival.to).arrive(arrival.p)
		} else {
			b.find(arrival.to).arrive(arrival.p)
		}
	}
}

// update applies Bayes's rule with the slots' likelihoods. Evidence that is real only
// with the given weight leaves a mixture of the beliefs with it and without it, which
// is Jeffrey's rule. The likelihoods are left as the factors that were applied.
func (b *belief) update(weight float64) {
	if len(b.slots) == b.places {
		b.rest.p = 0
	}
	before := b.rest.p
	after := b.rest.p * b.rest.likelihood
	for i := range b.slots {
		before += b.slots[i].p
		after += b.slots[i].p * b.slots[i].likelihood
	}
	genuine := weight / after
	spurious := (1 - weight) / before
	b.rest.scale(genuine, spurious)
	for i := range b.slots {
		b.slots[i].scale(genuine, spurious)
	}
}

func (s *slot) scale(genuine, spurious float64) {
	s.likelihood = genuine*s.likelihood + spurious
	s.p *= s.likelihood
}

// propose states the probabilities as they are.
func (b *belief) propose() {
	b.rest.stated = b.rest.p
	for i := range b.slots {
		b.slots[i].stated = b.slots[i].p
	}
}

// sort puts the likeliest first. Slots are few, and nearly in order.
func (b *belief) sort() {
	slots := b.slots
	for i := 1; i < len(slots); i++ {
		for j := i; j > 0 && slots[j].p > slots[j-1].p; j-- {
			slots[j], slots[j-1] = slots[j-1], slots[j]
		}
	}
}

// keep stores the slots of a sorted belief that are listed or that matter.
func (b *belief) keep(o *opinion) {
	rest := b.rest.p
	o.hypotheses = o.hypotheses[:0]
	if cap(o.hypotheses) <= len(o.room) {
		o.hypotheses = o.room[:0]
	}
	for i := range b.slots {
		s := &b.slots[i]
		if s.row != none || s.p >= negligible && i < maxHypotheses {
			o.hypotheses = append(o.hypotheses, hypothesis{place: s.place, row: s.row, p: float32(s.p), spot: s.spot})
		} else {
			rest += s.p
		}
	}
	o.rest = float32(rest)
}
