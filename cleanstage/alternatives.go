package cleanstage

import (
	"github.com/surmise-spe/surmise/cleanstage/internal/match"
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// alternatives records which of a stream's tuples exclude each other.
type alternatives struct {
	// exclusiveBy lists the columns on which "exclusive" or a model makes tuples
	// alternatives. It is nil if the stream has neither.
	exclusiveBy []int
	// group holds each tuple's number below groups, or -1. It is empty if all are -1.
	group  []int32
	groups int32

	groupKeys *tuple.Keys
	members   tuple.Groups
}

func (a *alternatives) ungroup() {
	a.group = a.group[:0]
	a.groups = 0
}

// keepExclusive groups the tuples of a stream that declares its alternatives,
// fix-ups too, and bounds each group that inclusions could lift over 1.
func (s *stream) keepExclusive(eqs *equations) {
	if s.exclusiveBy == nil || s.Len == 0 {
		return
	}
	if s.model != nil && len(s.fixUps) == 0 {
		s.group = append(s.group, s.modelled.Groups...)
		s.groups = s.group[s.Len-1] + 1
	} else {
		s.groupKeys.Reset()
		s.group = s.groupKeys.Add(s.group, (&tuple.Batch{Cols: s.Cols}).Select(s.exclusiveBy), s.Len)
		s.groups = int32(s.groupKeys.Len())
	}
	if !s.hasInclusions() {
		return
	}
	s.members.Fill(s.group, int(s.groups))
	for group := range s.groups {
		members := match.Terms{Rows: s.members.Of(group)}
		if members.Sum(s.ceilings()) > 1 {
			eqs.add(origin{form: exclusivity}, eqs.variablesOf(s, members.Rows), 1, false)
		}
	}
}

// markAlternatives makes a group of those tuples that are in none yet.
func (s *stream) markAlternatives(rows []int32) {
	if len(s.group) == 0 {
		s.group = reuse.Filled(s.group, s.Len, -1)
	}
	for _, row := range rows {
		if s.group[row] < 0 {
			s.group[row] = s.groups
		}
	}
	s.groups++
}

// isAlternative reports whether a tuple is in a group already.
func (a *alternatives) isAlternative(row int32) bool { return len(a.group) > 0 && a.group[row] >= 0 }

// trimAlternatives takes off what the solver's tolerance has left over a bound
// of 1, since alternatives may not sum to more.
func (e *equations) trimAlternatives(p []float64) {
	for i, o := range e.origins {
		limitsCount := o.form == exclusivity || o.form == sharedDoubt || o.form == upperBound && !o.rule.isSum()
		if !limitsCount || e.Bound(i) > 1 {
			continue
		}
		variables := e.Variables(i)
		sum := match.Terms{Rows: variables}.Sum(p)
		if sum > 1 {
			for _, v := range variables {
				p[v] /= sum
			}
		}
	}
}
