package cleanstage

// A tracked tag is somewhere. So what constraints take from some of its places goes to
// those that remain, in proportion, and to the places too unlikely to list. That is
// conditioning on the constraint. A place takes only as much as the upper bounds allow.

import (
	"fmt"

	"github.com/surmise-spe/surmise/cleanstage/internal/track"
	"github.com/surmise-spe/surmise/internal/core/reuse"
)

// A handover is a stream's record of what was given to each of its model's tuples.
type handover struct {
	// gains is empty if no tuple lost anything.
	gains []float64
}

// handOver raises the tuples whose alternatives the solver has lowered.
func (st *stage) handOver() {
	for _, s := range st.streams {
		s.gains = s.gains[:0]
		if _, ok := s.model.(*track.Tracker); !ok || st.equations.Equations() == 0 {
			continue
		}
		s.eachThing(s.proposeGains)
		if len(s.gains) == 0 {
			continue
		}
		st.limitGains(s)
		for row, gain := range s.gains {
			s.P[row] += gain
		}
		s.Version++
	}
}

// eachThing visits the rows of each of the model's things.
func (s *stream) eachThing(visit func(first, end int32)) {
	groups := s.modelled.Groups
	for first := int32(0); first < s.readings; {
		end := first + 1
		for end < s.readings && groups[end] == groups[first] {
			end++
		}
		visit(first, end)
		first = end
	}
}

func (s *stream) wasLowered(row int32) bool { return s.P[row] < s.modelled.Priors[row]*(1-unmoved) }

// proposeGains shares out what one tag has lost. If an inclusion has raised or added any
// of its tuples, the loss has gone to those already.
func (s *stream) proposeGains(first, end int32) {
	var lost, lowered float64
	for row := first; row < end; row++ {
		prior := s.modelled.Priors[row]
		lost += prior - s.P[row]
		if s.wasLowered(row) {
			lowered += prior
		}
	}
	if lowered == 0 || lowered >= 1 {
		return
	}
	for i := range s.fixUps {
		if row := s.readings + int32(i); s.group[row] == s.group[first] {
			lost -= s.P[row]
		}
	}
	for row := first; row < end && lost > slack; row++ {
		if s.wasLowered(row) {
			continue
		}
		if len(s.gains) == 0 {
			s.gains = reuse.Filled(s.gains, s.Len, 0)
		}
		s.gains[row] = lost * min(1, s.modelled.Priors[row]/(1-lowered))
	}
}

// limitGains lowers a stream's gains until they break no constraint.
func (st *stage) limitGains(s *stream) {
	for i, o := range st.equations.origins {
		if o.form == lowerBound || o.form == upperBound || o.form == exclusivity {
			continue
		}
		// The tuple is a premise, which would ask more of the others.
		for _, variable := range st.equations.Variables(i) {
			if row := int(variable - s.Base); row >= 0 && row < s.Len {
				s.gains[row] = 0
			}
		}
	}
	for _, r := range st.exclusions {
		if r.counted == s && r.matcher.Bindings() > 0 {
			for class := range r.matcher.Classes() {
				r.limitGains(class)
			}
		}
	}
}

// limitGains scales the gains of a class's tuples to the room that its bound leaves.
func (r *rule) limitGains(class int32) {
	s := r.counted
	m := r.matcher
	terms := m.Terms(class)
	wanted := terms.Sum(s.gains)
	k, hasLimit := r.limit(class)
	if wanted == 0 || !hasLimit {
		return
	}
	confidence := r.Confidence * m.Weight(m.Representative(class))
	room := max(0, k/confidence-m.Fixed(class)-terms.Sum(s.P))
	if wanted > room {
		for _, row := range terms.Rows {
			s.gains[row] *= room / wanted
		}
	}
}

// explainHandOver links each tuple that gained to whatever lowered its alternatives.
func (e explainer) explainHandOver(s *stream) {
	if len(s.gains) == 0 {
		return
	}
	s.eachThing(func(first, end int32) {
		var gainers []int32
		for row := first; row < end; row++ {
			if s.gains[row] > 0 {
				gainers = append(gainers, s.Base+row)
			}
		}
		for row := first; row < end; row++ {
			if c, ok := e.causes[s.Base+row]; ok && c.rule != nil {
				detail := fmt.Sprintf("%s was lowered, so it has gained a share of what that lost", e.text(s.Base+row))
				e.linkBinding(c.origin, gainers, []int32{s.Base + row}, detail)
			}
		}
	})
}
