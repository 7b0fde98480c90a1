package model1

// A portal reads a tag only as it passes. So a tag is where it was last read,
// unless that read was a ghost or the tag has since passed a portal unseen. With
// paths, unseen passes can be counted: they show as a step that no path allows.

import (
	"cmp"
	"math"
	"slices"
)

const (
	priorSkip, priorSkipWeight = 0.02, 20
	// ghost is the chance of a read of a tag that is not there, beside a chance of
	// 1 for a read at the end of a path.
	ghost = 0.002
)

// pass advances the belief of a tag whose antennas are portals.
func (t *Tracker) pass(g *tag, reads []read, silent int64) {
	skip := min(t.site.skips.rate(priorSkip, priorSkipWeight), unseenMoves)
	if len(reads) == 0 {
		move := unseen(skip, silent)
		if !t.motion.learned {
			move = min(move, t.motion.rate)
		}
		t.predict(g, move)
	}
	slices.SortStableFunc(reads, func(a, b read) int { return cmp.Compare(a.last, b.last) })
	for len(reads) > 0 {
		n := 1
		for n < len(reads) && reads[n].last == reads[0].last {
			n++
		}
		t.passOneOf(g, reads[:n], skip)
		reads = reads[n:]
	}
	t.belief.conclude()
	for i := range t.belief.at {
		t.site.count(&t.belief.at[i], 0)
	}
}

// passOneOf takes in reads made at one moment, which compete.
func (t *Tracker) passOneOf(g *tag, reads []read, skip float64) {
	b := &t.belief
	s := &t.site
	b.odds = b.odds[:0]
	total := 0.0
	spurious := 1.0
	best := 0
	for i, r := range reads {
		o := r.weight
		if s.skipped(g.settled, s.antennas[r.antenna].place) {
			o *= skip
		}
		if len(reads) > 1 {
			o *= r.strength
		}
		b.odds = append(b.odds, o)
		total += o
		spurious *= 1 - r.weight
		if o > b.odds[best] {
			best = i
		}
	}
	a := &s.antennas[reads[best].antenna]
	genuine := (1 - spurious) / (1 + ghost)
	if s.skipped(g.settled, a.place) {
		genuine = (1 - spurious) * skip / (skip + ghost)
	}
	b.scale(1 - genuine)
	for i, r := range reads {
		b.consider(s.antennas[r.antenna].place).arrive(genuine * b.odds[i] / total)
	}
	if genuine > 0.5 && a.place != g.settled {
		s.countPass(g.settled, a, reads[best].readings == 1)
		t.motion.settle(&g.habits, a.place, s)
	}
}

// skipped reports whether the paths rule out a step.
func (s *site) skipped(from, to int32) bool {
	return from != none && from != to && s.places[from].paths != nil && !s.places[from].leadsTo(to)
}

// countPass tallies a step to an antenna's place, and charges a skip to the
// portal that lay between. Only a tag's first reading there shows where it came
// from, so a read that merged several is no trial.
func (s *site) countPass(from int32, a *antenna, single bool) {
	if from == none || s.places[from].paths == nil || !single {
		return
	}
	a.passes.add(1, 1)
	a.passes.limit(antennaMemory)
	s.skips.limit(antennaMemory)
	if !s.skipped(from, a.place) {
		s.skips.add(0, 1)
		return
	}
	s.skips.add(1, 1)
	between := int32(none)
	for _, via := range s.places[a.place].paths {
		if s.places[from].leadsTo(via) {
			if between != none {
				return // it could have gone either way
			}
			between = via
		}
	}
	if between != none {
		s.places[between].missed++
	}
}

// chargeMisses counts the period's unseen passes against the portals. A run of
// them that a working portal would not have had makes it dark.
func (s *site) chargeMisses() {
	for i := range s.antennas {
		a := &s.antennas[i]
		missed := s.places[a.place].missed
		if missed == 0 {
			continue
		}
		if a.reads == 0 {
			dark := max(a.dark, failure)
			a.dark = dark / (dark + (1-dark)*math.Pow(1-a.passRate(), missed))
		}
		a.passes.add(0, missed*(1-a.dark))
	}
}

func (a *antenna) passRate() float64 { return a.passes.rate(priorOwn, priorOwnWeight) }
