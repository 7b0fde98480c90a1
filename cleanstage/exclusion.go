package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/runtime"
)

// exclude adds an exclusion's equations, and marks the alternatives that it makes.
func (r *rule) exclude(eqs *equations) {
	r.bindings.reset(len(r.views))
	if r.counted.n == 0 && r.counted.past == 0 {
		return
	}
	if r.bind(); r.bindings.n == 0 {
		return
	}
	if !r.isDisjoint && r.Confidence == 1 {
		r.sortBindings() // a tuple is an alternative under the first binding that has it
	}
	r.collapse()
	r.match()
	violations := r.addUpperBounds(eqs)
	if len(r.earlier) > 0 {
		violations += r.capPremises(eqs)
	}
	r.step.Note(runtime.Note{Kind: runtime.Violations, Subject: r.Name, Count: violations})
}

func (r *rule) addUpperBounds(eqs *equations) (violations int) {
	v, s, isWeighted := r.counted, r.counted.stream, r.isWeighted()
	for class := range int32(r.classes.n) {
		rows := r.matched(class)
		k, ok := r.limit(class)
		if len(rows) == 0 || !ok {
			continue
		}
		confidence := r.Confidence
		if isWeighted {
			confidence *= r.weight(r.leaders[class])
		}
		if k == 1 && confidence > 1-slack {
			s.markAlternatives(rows, v.past)
			confidence = 1
		}
		bound := k/confidence - r.matchedHistory(class)
		if k == 0 {
			bound = (1 - confidence) * sumAt(s.p, rows, v.past)
		}
		if float64(len(rows)) <= bound || sumAt(s.ceilings(), rows, v.past) <= bound {
			continue
		}
		bound = max(0, bound)
		if eqs.add(origin{r, r.leaders[class], upperBound, bound}, eqs.variablesOf(v, rows), !r.isDisjoint) {
			if read, _ := r.readingsIn(rows); read > bound+slack {
				violations++
			}
		}
	}
	return violations
}

// sumAt sums the elements at some rows, which are numbered from an offset.
func sumAt(p []float64, rows []int32, offset int32) float64 {
	sum := 0.0
	for _, row := range rows {
		sum += p[row-offset]
	}
	return sum
}

// capPremises lowers this period's premise tuples where history alone breaks the bound.
func (r *rule) capPremises(eqs *equations) (violations int) {
	for binding, class := range r.class {
		k, ok := r.limit(class)
		excess := r.matchedHistory(class) - k
		if !ok || excess <= slack {
			continue
		}
		for _, x := range r.yielding(eqs, int32(binding)) {
			if slices.Contains(r.matched(class), x-r.counted.variable(0)) {
				continue
			}
			bound := eqs.Priors[x] * (1 - r.Confidence*min(1, excess))
			if eqs.add(origin{r, int32(binding), premiseCap, bound}, []int32{x}, true) {
				violations++
			}
		}
	}
	return violations
}
