package cleanstage

// An exclusion bounds a sum from above. With H the part of the sum that is fixed, and
// c·w the confidence times the weight of the binding's fixed tuples, it asks
//
//	Σp ≤ k/(c·w) − H      for k > 0
//	Σp ≤ (1 − c·w)·Σq     for k = 0
//
// Where H alone breaks the bound, the premise's variables give way as well. Tuples
// that rule each other out are the subject of rivals.go.

import (
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/match"
)

// matchExclusion finds the bindings that bear on this period's tuples.
func (r *rule) matchExclusion() {
	m := r.matcher
	m.Reset()
	r.violations = 0
	if m.HasNothingToCount() {
		return
	}
	m.Bind()
	if m.Bindings() == 0 {
		return
	}
	makesOverlappingGroups := r.mayHaveRivals || !m.IsDisjoint() && !r.isSum()
	if makesOverlappingGroups && r.Confidence == 1 {
		m.SortBindings() // a tuple is an alternative under the first binding that has it
	}
	r.match()
}

// exclude adds an exclusion's equations, and marks the alternatives that it makes.
func (r *rule) exclude(eqs *equations) {
	m := r.matcher
	if m.Bindings() == 0 {
		return
	}
	isWeighted := m.IsWeighted()
	for class := range m.Classes() {
		terms := m.Terms(class)
		if len(terms.Rows) == 0 || r.hasRivals(class) {
			continue
		}
		// The binding of the greatest weight has an equation that implies the others'.
		binding := m.Representative(class)
		confidence := r.Confidence
		if isWeighted {
			confidence *= m.Weight(binding)
		}
		r.addUpperBound(eqs, binding, terms, confidence, !m.IsDisjoint())
	}
	if m.MayMatchFixed() {
		r.capPremises(eqs)
	}
}

func (r *rule) addUpperBound(eqs *equations, binding int32, terms match.Terms, confidence float64, mayRepeat bool) {
	s := r.counted
	class := r.matcher.Class(binding)
	k, hasLimit := r.limit(class)
	if !hasLimit {
		return
	}
	if k == 1 && confidence > 1-slack && !r.isSum() {
		s.markAlternatives(terms.Rows)
		confidence = 1
	}
	bound := k/confidence - r.matcher.Fixed(class)
	if k == 0 {
		bound = (1 - confidence) * terms.Sum(s.P)
	}
	hasRoomForAll := !r.isSum() && float64(len(terms.Rows)) <= bound
	if hasRoomForAll {
		return
	}
	most := terms.Sum(s.ceilings())
	if most <= bound {
		return
	}
	bound = max(0, bound)
	if !eqs.addTerms(origin{r, binding, upperBound}, terms, bound, mayRepeat) {
		return
	}
	read := most
	if s.hasInclusions() {
		read, _ = r.sumOfReadings(terms)
	}
	if read > bound+r.slack(class) {
		r.violations++
	}
}

// capPremises lowers the premise's variables where the fixed tuples alone break the bound.
func (r *rule) capPremises(eqs *equations) {
	m := r.matcher
	for binding := range m.Bindings() {
		class := m.Class(binding)
		k, hasLimit := r.limit(class)
		excess := m.Fixed(class) - k
		if !hasLimit || excess <= r.slack(class) {
			continue
		}
		for _, x := range r.yielding(binding) {
			if slices.Contains(m.Rows(class), x-r.counted.Base) {
				continue
			}
			bound := eqs.Priors[x] * (1 - r.Confidence*r.chanceOfBreach(binding, k, excess))
			if eqs.add(origin{r, binding, premiseCap}, []int32{x}, bound, true) {
				r.violations++
			}
		}
	}
}

// chanceOfBreach says how likely it is that a binding's fixed tuples break its bound,
// from how far their expected sum exceeds it. An excess of one whole tuple is taken
// as proof, and so is one that comes from certain tuples alone.
func (r *rule) chanceOfBreach(binding int32, k, excess float64) float64 {
	if !r.isSum() {
		return min(1, excess)
	}
	var largest, ifAllTrue float64
	for _, term := range r.matcher.FixedTerms(binding) {
		largest = max(largest, term.Amount)
		ifAllTrue += term.Amount
	}
	return min(1, excess/min(largest, ifAllTrue-k))
}
