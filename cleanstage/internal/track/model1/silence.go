package model1

// A tag can be shadowed, by a hand or a metal bookend, and then no antenna reads
// it wherever it is. So the first missed read says a little about its place, and
// the tenth says nothing. How fast that happens is learned: for each level of
// surprise that a silence has built up, the chance that the tag is still open to
// being read.

import "math"

const (
	silenceLevels = 16
	// levelWeight is the trials that the prior is worth at each level.
	levelWeight = 20
	// priorShadow is the assumed chance that a tag is shadowed, and priorLeak that
	// it is read all the same.
	priorShadow, priorLeak = 0.03, 0.15

	// qualityWeight is the reads that a tag must be due before its own record
	// counts by half, and qualityMemory the most that count.
	qualityWeight, qualityMemory = 20, 400
)

type silence struct {
	reads [silenceLevels]tally
	open  [silenceLevels]float64 // fixed for the period in hand
}

// audibility is a tag's own record of being read.
type audibility struct {
	// surprise is −log of the chance of its silence so far, were it in the open.
	surprise float32
	// reads and due count the periods in which it was read, and in which an
	// average tag would have been.
	reads, due float32
}

func (s *silence) prepare() {
	unlikely := 1.0
	for level := range s.reads {
		s.reads[level].limit(siteMemory)
		exposed := unlikely / (unlikely + priorShadow)
		s.open[level] = min(1, s.reads[level].rate(exposed+(1-exposed)*priorLeak, levelWeight))
		unlikely /= math.E
	}
	s.open[0] = 1 // antennas' rates are those for a tag that has just been read
}

func (a *audibility) level() int { return min(int(a.surprise+0.5), silenceLevels-1) }

// quality returns how readable the tag is, beside an average one.
func (a *audibility) quality() float64 {
	return float64((a.reads + qualityWeight) / (a.due + qualityWeight))
}

// observe records whether a tag was read. Were it in the open, it would have
// been with the chance audible. It returns the chance that it was in the open.
func (s *silence) observe(a *audibility, heard, audible, surprise float64) float64 {
	level := a.level()
	quality := a.quality()
	s.reads[level].add(heard, audible*quality)
	a.reads += float32(heard)
	a.due += float32(audible * s.open[level])
	if a.due > qualityMemory {
		a.reads /= 2
		a.due /= 2
	}
	a.surprise = float32((1 - heard) * (float64(a.surprise) + surprise))
	return clamp(s.open[level]*quality, 0, 1)
}
