package cleanstage

import (
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// alternatives records which of a stream's tuples exclude each other.
type alternatives struct {
	// exclusiveBy lists the columns on which "exclusive" or "track" makes tuples
	// alternatives. It is nil if the stream has neither.
	exclusiveBy []int
	// group holds each tuple's number below groups, or -1. It is empty if all are -1.
	group  []int32
	groups int32

	blocks  *tuple.Keys
	members tuple.Groups
}

// keepExclusive groups the tuples of a stream that declares its alternatives,
// fix-ups too, and bounds each group that inclusions could lift over 1.
func (s *stream) keepExclusive(eqs *equations) {
	if s.exclusiveBy == nil || s.n == 0 {
		return
	}
	if s.model != nil && len(s.fixUps) == 0 {
		s.group = append(s.group, s.modelled.Groups...)
		s.groups = s.group[s.n-1] + 1
	} else {
		s.blocks.Reset()
		s.group = s.blocks.Add(s.group, (&tuple.Batch{Cols: s.cols}).Select(s.exclusiveBy), s.n)
		s.groups = int32(s.blocks.Len())
	}
	if len(s.highest) == 0 && len(s.fixUps) == 0 {
		return
	}
	s.members.Fill(s.group, int(s.groups))
	for group := range s.groups {
		rows := s.members.Of(group)
		if sumAt(s.ceilings(), rows, 0) <= 1 {
			continue
		}
		for i := range rows {
			rows[i] += s.base
		}
		eqs.add(origin{form: exclusivity, bound: 1}, rows, false)
	}
}

// markAlternatives makes a group of those tuples that are in none yet. The rows
// are numbered from an offset.
func (s *stream) markAlternatives(rows []int32, offset int32) {
	if len(s.group) == 0 {
		s.group = reuse.Filled(s.group, s.n, -1)
	}
	for _, row := range rows {
		if s.group[row-offset] < 0 {
			s.group[row-offset] = s.groups
		}
	}
	s.groups++
}

// trimAlternatives takes off what the solver's tolerance has left over a bound
// of 1, since alternatives may not sum to more.
func (e *equations) trimAlternatives(p []float64) {
	for i, o := range e.origins {
		if o.bound > 1 || o.form != upperBound && o.form != exclusivity {
			continue
		}
		if sum := sumAt(p, e.Variables(i), 0); sum > 1 {
			for _, v := range e.Variables(i) {
				p[v] /= sum
			}
		}
	}
}
