package cleanstage

// A tracked tag's tuples sum to a little under 1: the remainder is the chance of
// a place too unlikely to list. An inclusion that does not ask where the tag is,
// such as "every book is somewhere", holds in those places too. It still scales
// the listed tuples up to its bound, but that is no violation, and no evidence
// against the other places.

import (
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/match"
	"github.com/surmise-spe/surmise/internal/core/scalar"
)

// countsWholeTags reports whether the SELECT matches all of a tracked tag's
// tuples or none, because it reads only their time and the tag's name.
func (r *rule) countsWholeTags() bool {
	tracking := r.counted.Track
	if tracking == nil || r.isSum() || r.matcher.Counted().IsRaw() {
		return false
	}
	return !slices.ContainsFunc(r.Check.Where.Conjuncts(), func(c *scalar.Expr) bool {
		return c.Uses(scalar.Prob) || !match.IsSubset(c.Columns(r.matcher.CountedAlias()), append([]int{0}, tracking.By...))
	})
}

// spendRemainders marks the tags that a class matches, and returns their number.
func (r *rule) spendRemainders(class int32) (tags float64) {
	s := r.counted
	for _, row := range r.matcher.Rows(class) {
		if row < s.readings && (row == 0 || s.modelled.Groups[row-1] != s.modelled.Groups[row]) {
			s.spent = append(s.spent, row)
			tags++
		}
	}
	return tags
}

// beliefs returns the solved probabilities of the tracker's tuples, with each
// remainder that was spent given back.
func (s *stream) beliefs() []float64 {
	if len(s.spent) == 0 {
		return s.P[:s.readings]
	}
	s.believed = append(s.believed[:0], s.P[:s.readings]...)
	for _, first := range s.spent {
		prior := 0.0
		solved := 0.0
		end := first
		for ; end < s.readings && s.modelled.Groups[end] == s.modelled.Groups[first]; end++ {
			prior += s.modelled.Priors[end]
			solved += s.believed[end]
		}
		for row := first; row < end && solved > prior; row++ {
			s.believed[row] *= prior / solved
		}
	}
	s.spent = s.spent[:0]
	return s.believed
}

// remainders is a tracked stream's record of what inclusions have spent.
type remainders struct {
	// spent lists the first row of each such tag.
	spent    []int32
	believed []float64
}
