package track

// Learning is online expectation–maximisation: a label, or else the filter's own
// belief, says where each tag was, and its reads go to the tallies of that place. It
// happens after all tags have been followed, on one goroutine and in their order.

// A lesson is that a tag was at a place.
type lesson struct {
	reads []read
	place int32
	// p is the chance that it was there, and novelty how much its signals have changed.
	p, novelty float32
	// stay is as in [memory].
	stay float32
	// opportunity is the ordinary periods' chances to move that it has had there.
	opportunity float32
	// level is that of its silence so far.
	level  uint8
	taught bool
	// fresh means that the tag is known only because it was read, so this is no fair trial.
	fresh bool
}

// A move is one that the filter is sure of.
type move struct {
	from, to int32
	// habit has a trial if the tag could have gone home, and the chance that it did so out of habit.
	habit tally
	// nearby is the same for going next door.
	nearby tally
	// direct means that the tag was not seen to go anywhere else on the way.
	direct bool
}

// pending sums up one period's lessons at a place.
type pending struct {
	touched bool
	// tags counts those that were here. Of those, heard were read, and exposed is how
	// many of the others would have been read by an antenna that missed nothing.
	tags, heard, exposed float64
	// taught and guessed are the trials to add to the cells.
	taught, guessed float64
	// opportunity sums that of the lessons.
	opportunity float64
}

// doubtful is the probability below which a hypothesis teaches nothing.
const doubtful = 0.02

// addLessons notes what is to be learned from the belief in hand, or else from the labels.
func (f *filter) addLessons(g *tag, o *observation) {
	if len(o.labels) == 0 {
		for i := range f.belief.slots {
			if s := &f.belief.slots[i]; s.p >= doubtful {
				f.addLesson(g, o, s.place, s.p)
			}
		}
		return
	}
	total := 0.0
	for _, l := range o.labels {
		total += float64(l.weight)
	}
	for _, l := range o.labels {
		f.addLesson(g, o, l.place, float64(l.weight)/max(total, 1))
	}
}

// addLesson notes that a tag was at a place with the chance p.
func (f *filter) addLesson(g *tag, o *observation, place int32, p float64) {
	if f.now.portal {
		return
	}
	view := &f.viewOf(place).view
	l := lesson{
		reads: o.reads, place: place, p: float32(p), novelty: float32(min(square(g.trail.news())*f.now.novelty, 1)), stay: g.stay,
		level: uint8(silenceLevel(o.silent)), taught: len(o.labels) > 0, fresh: o.fresh,
	}
	if len(o.reads) > 0 && !o.fresh && !o.pinned {
		opportunity := p * g.opportunity(o.silent)
		l.opportunity = float32(opportunity)
		g.elapse(f.now.usualMove * opportunity)
	}
	if !o.fresh && !g.unread {
		f.countEnd(int(l.level), p*l.heard(), p*view.audibility)
	}
	f.shard.lessons = append(f.shard.lessons, l)
}

// heard returns the chance that the tag was really read.
func (l *lesson) heard() float64 {
	heard := float32(0)
	for i := range l.reads {
		heard = max(heard, l.reads[i].weight)
	}
	return float64(heard)
}

// countEnd counts a chance for a silence to end, and whether it did.
func (f *filter) countEnd(level int, heard, audibility float64) {
	f.shard.ends[level].add(heard, audibility)
}

// stayWeight returns what a period counts for, so far into a stay. However long a tag
// lies in one spot, it shows only that spot.
func stayWeight(stay float32) float64 {
	left := 1 - saturation(float64(stay), stayWorth)
	return left * left
}

// learn adds the period to all the tallies.
func (t *Tracker) learn() {
	down := t.isDown()
	t.departed = false
	for i := range t.shards {
		s := &t.shards[i]
		t.present += s.arrived - s.departed
		t.departed = t.departed || s.departed > 0
		t.regime.long.add(s.long.hits, s.long.trials)
		t.regime.returns.add(s.returns.hits, s.returns.trials)
		t.signals.changes.add(s.changes.hits, s.changes.trials)
		t.motion.early.add(s.early.hits, s.early.trials)
		t.calibration.add(&s.calibration)
		for _, m := range s.moves {
			t.learnMove(m)
		}
		if !down {
			t.learnLessons(s)
		}
	}
	t.creditRoutines()
	for _, place := range t.touched {
		t.learnPlace(&t.site.places[place])
	}
	t.touched = t.touched[:0]
	t.fade()
}

// isDown reports whether nothing was read although many reads were due. Then it is
// the readers or the network that have stopped, which says nothing of the site.
func (t *Tracker) isDown() bool {
	if len(t.frame.reads) > 0 {
		return false
	}
	const many = 5
	due := 0.0
	for i := range t.shards {
		for level, ends := range t.shards[i].ends {
			due += ends.trials * t.silence.heard[level]
		}
	}
	return due > many
}

func (t *Tracker) learnMove(m move) {
	from := &t.site.places[m.from]
	if !t.now.portal {
		t.motion.moves.hits++
		from.leaves.hits++
	}
	t.motion.returns.add(m.habit.hits, m.habit.trials)
	if m.habit.hits < 0.5 {
		t.motion.nearby.add(m.nearby.hits, m.nearby.trials)
		from.depart(m.to)
	}
	if from.paths == nil || !m.direct {
		return
	}
	skipped := !from.leadsTo(m.to)
	t.motion.offPath.trials++
	if skipped {
		t.motion.offPath.hits++
	}
	if t.now.portal {
		t.countPass(from, &t.site.places[m.to], skipped)
	}
}

func (t *Tracker) learnLessons(s *shard) {
	for level, ends := range s.ends {
		t.silence.ends[level].add(ends.hits, ends.trials)
	}
	for _, r := range s.routines {
		t.learnRoutine(r)
	}
	for i := range s.lessons {
		t.learnLesson(&s.lessons[i])
	}
}

// touch returns what is pending at a place, and sees that it will be dealt with.
func (t *Tracker) touch(place int32) *pending {
	due := &t.site.places[place].pending
	if !due.touched {
		due.touched = true
		t.touched = append(t.touched, place)
	}
	return due
}

func (t *Tracker) learnLesson(l *lesson) {
	p := &t.site.places[l.place]
	chance := float64(l.p)
	heard := l.heard()
	exposed := (1 - heard) * t.silence.open[l.level]
	due := t.touch(l.place)
	due.tags += chance
	due.heard += chance * heard
	due.exposed += chance * exposed
	due.opportunity += float64(l.opportunity)

	weight := chance
	if l.taught {
		weight *= float64(l.novelty) * stayWeight(l.stay)
		p.pending.taught += weight * (heard + exposed)
		if !l.fresh {
			p.heard.add(weight*heard, weight*t.silence.heard[l.level])
		}
	} else {
		if len(p.antennas) == 0 || t.now.namedByLabels {
			return // nothing holds such a fingerprint to its place
		}
		p.pending.guessed += weight * (heard + exposed)
	}
	t.learnReads(l, weight)
}

// learnReads adds a lesson's reads to its place's cells.
func (t *Tracker) learnReads(l *lesson, weight float64) {
	s := &t.site
	p := &s.places[l.place]
	sc := &t.now.scale
	signalWeight := weight
	if !l.taught && sc.spread > 0 {
		signalWeight *= stayWeight(l.stay)
	}
	var gaps, squares, count float64
	for i := range l.reads {
		r := &l.reads[i]
		hit := weight * float64(r.weight)
		c := p.cell(r.antenna)
		t.countHit(c, hit)
		if c == nil {
			// A doubtful read would only churn the cells.
			if float64(l.p) < cellChance {
				continue
			}
			c = s.addCell(l.place, r.antenna)
			if sc.spread > 0 {
				c.mean = t.usualSignal(r.antenna)
			}
			c.rate = p.view.strayRate
		}
		record := &c.guessed
		if l.taught {
			record = &c.taught
		}
		record.reads.hits += hit
		if !c.usual && (l.taught || record.reads.hits >= usualHits) {
			s.establish(l.place, c)
		}
		if sc.spread == 0 || !r.hasSignal() {
			continue
		}
		standard := sc.standard(float64(r.signal))
		record.signal.add(sc.signal(standard), signalWeight*float64(r.weight))
		s.antennas[r.antenna].signal.add(sc.signal(standard), signalWeight*float64(r.weight))
		s.antennas[r.antenna].signal.limit(siteMemory)
		gap := (standard - c.mean) * sc.spread
		gaps += gap
		squares += gap * gap
		count++
	}
	t.signals.errors.add(signalWeight*squares, signalWeight*count)
	if l.taught {
		t.signals.taughtErrors.add(signalWeight*squares, signalWeight*count)
	}
	if count > 1 {
		t.signals.shared.add(signalWeight*(gaps*gaps-squares)/(count*(count-1)), signalWeight)
	}
}

// countHit adds a read to the site's tallies. Its cell is nil if the place has none.
func (t *Tracker) countHit(c *cell, hit float64) {
	s := &t.site
	if c != nil && c.own {
		s.own.hits += hit
		return
	}
	s.outside.hits += hit
	if c == nil {
		s.strays.hits += hit
	}
}

// learnPlace adds the trials that go with a period's hits. A dark antenna has had none.
func (t *Tracker) learnPlace(p *place) {
	s := &t.site
	due := p.pending
	p.pending = pending{}
	trials := due.taught + due.guessed
	for i := range p.cells {
		c := &p.cells[i]
		t.judge(p, c, &due)
		live := t.live(c.antenna)
		c.taught.addTrials(live * due.taught)
		c.guessed.addTrials(live * due.guessed)
		if c.own {
			s.own.trials += live * trials
		}
	}
	outside := trials * float64(max(0, t.health.working-len(p.antennas)))
	s.outside.trials += outside
	s.strays.trials += outside

	s.learning -= saturation(p.taught, taughtHalf)
	p.taught += due.taught
	s.learning += saturation(p.taught, taughtHalf)
	p.guessed += due.guessed
	s.exposure += trials
	p.leaves.trials += due.opportunity
	t.motion.moves.trials += due.opportunity
	p.heard.limit(rateMemory)
	p.leaves.limit(moveMemory)
}

func (r *record) addTrials(trials float64) {
	r.reads.trials += trials
	r.reads.limit(rateMemory)
	r.signal.limit(signalMemory)
}

// fade bounds what the site's tallies remember.
func (t *Tracker) fade() {
	others := float64(max(1, len(t.site.antennas)-1))
	t.site.own.limit(siteMemory)
	t.site.outside.limit(siteMemory * others)
	t.site.strays.limit(10 * siteMemory * others)
	t.motion.moves.limit(moveMemory)
	t.health.outages.limit(moveMemory)
	t.motion.early.limit(rateMemory)
	t.motion.offPath.limit(rateMemory)
	t.motion.nearby.limit(rateMemory)
	t.motion.returns.limit(rateMemory)
	t.regime.long.limit(rateMemory * longestSilence)
	t.regime.returns.limit(rateMemory)
	t.regime.crowd.limit(siteMemory)
	for _, each := range []*tally{&t.signals.errors, &t.signals.taughtErrors, &t.signals.shared, &t.signals.changes} {
		each.limit(5 * siteMemory)
	}
	for level := range t.silence.ends {
		t.silence.ends[level].limit(siteMemory)
	}
}
