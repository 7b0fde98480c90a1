package track

import (
	"slices"
)

// A filter follows tags, on one goroutine. It changes only the tag in hand and its shard.
type filter struct {
	*Tracker
	shard *shard

	// The rest describes the tag in hand, or is kept only for its memory.
	observation   observation
	belief, spare belief
	// before and homeBefore are as the period began, if links or a trace need them.
	before     opinion
	homeBefore int32
	lookAhead

	heard []heard
	held  []held
	// leastLikeness is the worst that a fingerprint can fit the heard reads.
	leastLikeness float64
	passages      []passage
	rivals        []read
	order         []*slot
}

// A shard collects what the period makes of a range of tags.
type shard struct {
	tuples
	links    []link
	lessons  []lesson
	routines []routine
	moves    []move
	// arrived and departed count tags.
	arrived, departed int
	// The rest are to be added to the site's.
	long, returns, changes, early tally
	ends                          [silenceLevels]tally
	calibration                   calibration
	// stories is filled only for a trace.
	stories []story
}

// An observation is what a period shows of a tag.
type observation struct {
	frame  *frame
	reads  []read
	labels []label
	// silent counts the periods before it in which the tag was not seen.
	silent int64
	// fresh means that the tag has just arrived, and pinned that its labels are a table's.
	fresh, pinned bool
	// seen means that it was read, or labelled by a stream.
	seen bool
}

func (o *observation) isSilent() bool { return len(o.reads) == 0 && len(o.labels) == 0 }

func (f *filter) followShard(number int) {
	s := &f.shards[number]
	*s = shard{tuples: s.emptied(), links: s.links[:0], lessons: s.lessons[:0], routines: s.routines[:0], moves: s.moves[:0]}
	f.shard = s
	o := &f.observation
	o.frame = f.frame
	remembers := f.tracing || f.config.Cleaned.Chain != nil
	first := int32(number * shardSize)
	for tag := first; tag < min(first+shardSize, int32(len(f.tags))); tag++ {
		f.look(tag, o)
		switch {
		case !f.admit(tag, o):
		case remembers:
			f.followAndTell(tag, o)
		default:
			f.follow(tag, o)
		}
	}
}

// look finds what the period shows of a tag, and moves its cursor on.
func (f *filter) look(number int32, o *observation) {
	next := &f.queue.next[number]
	o.seen = next.frame == f.frame.serial
	o.reads = nil
	o.labels = nil
	if o.seen {
		seen := &f.frame.sightings[next.index]
		o.reads = f.frame.readsOf(seen)
		o.labels = f.frame.labelsOf(seen)
		*next = seen.next
	}
	references := f.references.of(number)
	o.pinned = references != nil
	if o.pinned {
		o.labels = references
	}
}

// admit lets a tag depart or arrive, and reports whether it is present.
func (f *filter) admit(number int32, o *observation) bool {
	g := &f.tags[number]
	o.silent = f.period - g.seenAt - 1
	unbroken := o.silent
	if !o.seen {
		unbroken++
	}
	if g.present && unbroken >= f.now.forget {
		if !o.seen && f.config.Cleaned.Chain != nil {
			f.linkDeparture(number)
		}
		*g = tag{}
		f.shard.departed++
	}
	o.fresh = !g.present && o.seen
	if o.fresh {
		*g = tag{present: true, shown: none}
		g.rest = 1
		g.memory = memory{seenAt: f.period - 1, settled: none, home: none}
		o.silent = 0
		f.shard.arrived++
	}
	return g.present
}

// follow takes a tag that is present through the period. It returns the chance that
// the tag had of moving.
func (f *filter) follow(number int32, o *observation) float64 {
	chance, done := f.shortcut(number, o)
	if !done {
		chance = f.filter(number, o)
	}
	if o.seen {
		g := &f.tags[number]
		g.seenAt = f.period
		g.unread = len(o.reads) == 0
	}
	return chance
}

// followAndTell is follow for a period that needs links or a trace.
func (f *filter) followAndTell(number int32, o *observation) {
	g := &f.tags[number]
	g.shownBefore = g.shown
	f.before.hypotheses = append(f.before.hypotheses[:0], g.hypotheses...)
	f.before.rest = g.rest
	f.homeBefore = g.home
	f.looked = f.looked[:0]
	firstTuple := int32(len(f.shard.priors))
	firstLink := int32(len(f.shard.links))

	chance := f.follow(number, o)
	if f.config.Cleaned.Chain != nil {
		f.link(number, firstTuple, chance)
	}
	if f.tracing {
		f.shard.stories = append(f.shard.stories, story{
			tag: number, observation: *o, before: slices.Clone(f.before.hypotheses), looked: slices.Clone(f.looked),
			tuples: span{firstTuple, int32(len(f.shard.priors))}, links: span{firstLink, int32(len(f.shard.links))},
		})
	}
}

// filter is the general way to follow a tag. It returns the chance that it had of moving.
func (f *filter) filter(number int32, o *observation) float64 {
	g := &f.tags[number]
	b := &f.belief
	b.load(&g.opinion, len(f.site.places), g.home)
	var was slot
	if len(b.slots) > 0 {
		was = b.slots[0]
	}
	if change, ok := g.trail.feel(o.reads, &f.now.scale); ok {
		f.shard.changes.add(change*square(f.now.scale.spread), 1)
	}
	f.rehearse(g, o)
	chance := f.observe(b, &g.memory, o)
	if len(o.reads) > 0 && !o.fresh {
		moved := 1 - b.find(was.place).p
		f.countSilence(o.silent, moved)
		if g.isNew() && !f.now.portal && len(o.labels) == 0 {
			f.shard.early.add(max(0, moved-(1-was.p)), 1)
		}
	}
	if len(o.labels) > 0 {
		f.obey(g, o)
	} else if len(o.reads) > 0 && !f.now.portal {
		f.settleIfSure(b, &g.memory, true)
	}
	f.addLessons(g, o)
	if !o.isSilent() && !f.now.portal {
		g.remember(o.reads, &f.now.scale)
	}

	b.propose()
	f.smooth(number, o.seen)
	f.emit(number, o)
	return chance
}

// observe takes a belief through a period's reads or its silence, and returns the
// chance that the tag had of moving.
func (f *filter) observe(b *belief, m *memory, o *observation) float64 {
	if len(o.reads) > 0 && f.now.portal {
		f.pass(b, m, o)
		return portalMove
	}
	chance := f.heardMove(m, o.silent)
	if o.isSilent() {
		chance = f.silentMoves(m, o.silent, o.silent+1)
	}
	b.predict(f.Tracker, chance)
	if len(o.reads) > 0 {
		f.weighReads(b, m, o.reads)
	} else {
		f.weighSilence(b, o.silent)
	}
	f.record(b, chance)
	return chance
}

// settleIfSure begins a new stay if the tag is now surely at another place.
func (f *filter) settleIfSure(b *belief, m *memory, direct bool) {
	best := b.likeliest()
	sure := settledChance
	if f.now.portal {
		sure = 0.5 // one read is all that there will be
	}
	if best.place == m.settled || best.p < sure {
		return
	}
	if m.settled != none && !f.pretending {
		f.noteMove(m, m.settled, best.place, direct)
	}
	m.settle(best.place)
}

// noteMove notes a move for learning.
func (f *filter) noteMove(m *memory, from, to int32, direct bool) {
	if from == to {
		return
	}
	m.moves++
	noted := move{from: from, to: to, direct: direct}
	if homing := f.homing(from, m.home); homing > 0 {
		noted.habit.trials = 1
		if to == m.home {
			byChance := (1 - homing) * f.viewOf(from).view.chanceOf(to, len(f.site.places)-1)
			noted.habit.hits = homing / (homing + byChance)
		}
	}
	if p := f.viewOf(from); p.paths == nil {
		byChance := (1 - f.now.nearby) / float64(len(f.site.places)-1)
		f.eachNeighbour(p, func(neighbour int32, share float64) {
			noted.nearby.trials = 1
			if neighbour == to {
				noted.nearby.hits = saturation(f.now.nearby*share, byChance)
			}
		})
	}
	f.shard.moves = append(f.shard.moves, noted)
}

// countSilence counts a silence that has just ended, and the chance that the tag then proved to have moved.
func (f *filter) countSilence(silent int64, moved float64) {
	// A silence counts for only so much, so that one gap in a recording decides nothing.
	periods := float64(min(silent+1, longestSilence))
	f.shard.long.trials += periods
	if silent >= longSilence {
		f.shard.long.hits += periods
		f.shard.returns.add(moved, 1)
	}
}
