package track

// A tag can be shadowed, by a hand or a metal bookend, and then no antenna reads
// it wherever it is. So the first silent period says a little, and the hundredth
// says nothing. How fast that happens is learned: for each length of silence, the
// chance that a tag at an ordinary place is read in the next period.

import "math/bits"

type silence struct {
	ends [silenceLevels]tally

	// Fixed for the period in hand: the chance of a read, and the chance that the tag is
	// in the open.
	heard, open [silenceLevels]float64
}

// silenceLevel sorts the numbers of silent periods into classes that grow in width.
func silenceLevel(silent int64) int {
	const exact = 4
	if silent < exact {
		return int(silent)
	}
	return min(bits.Len64(uint64(silent))+1, silenceLevels-1)
}

func (s *silence) prepare() {
	const weight = 10
	assumed := priorOwn
	for level := range s.ends {
		s.heard[level] = min(s.ends[level].rate(assumed, weight), maxRate)
		s.open[level] = min(1, s.heard[level]/s.heard[0])
		assumed = s.heard[level] * silenceDecay
	}
}

// likelihood returns the chance that a silence goes on, at a place of the given audibility.
func (s *silence) likelihood(level int, audibility float64) float64 {
	return 1 - clamp(s.heard[level]*audibility, 0, maxRate)
}
