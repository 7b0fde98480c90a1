package cleanstage

// An inclusion bounds a sum from below. A binding needs c·w·k − H of this period's
// tuples, with the symbols of exclusion.go. Those that the readings leave short get
// fix-ups, which may bind further premises, round after round. Once all fix-ups are
// known, each binding asks
//
//	Σp ≥ c·w·k − H                        if its premise is fixed or trusted
//	Σp + H ≥ w·k·(p(x) − (1 − c)·q(x))    if it has a variable x, which can give way

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/match"
	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// maxRounds is the longest chain of fix-ups that call for further fix-ups.
const maxRounds = 1000

// inclusion is what a rule needs for a lower bound.
type inclusion struct {
	// candidates is nil if the rule never adds a fix-up.
	candidates *match.Candidates
	// ignoresPlace is the result of countsWholeTags.
	ignoresPlace bool

	// read holds what each class's readings add up to.
	read []float64
	// short lists the classes that want fix-ups.
	short   []int32
	premise []int32
}

// addFixUps runs the inclusions until none adds a tuple. A round's fix-ups are
// seen only in the next, so the order of the constraints does not matter.
func (st *stage) addFixUps() {
	for _, r := range st.inclusions {
		r.matcher.Reset()
	}
	for round := 1; st.env.Err == nil; round++ {
		for _, r := range st.inclusions {
			if r.matcher.Bind() && r.matcher.Bindings() > 0 {
				r.match()
				r.findShortfalls()
				r.proposeFixUps()
			}
		}
		var adder *rule
		for _, s := range st.streams {
			r := s.commitFixUps()
			if r != nil {
				adder = r
			}
		}
		if adder == nil {
			return
		}
		if round == maxRounds {
			adder.matcher.Fail(fmt.Errorf("its fix-ups still call for more after %d rounds, which is the limit", maxRounds))
		}
	}
}

// findShortfalls lists the classes that the readings leave short, and that may have fix-ups.
func (r *rule) findShortfalls() {
	m := r.matcher
	r.short = r.short[:0]
	r.read = reuse.Resized(r.read, int(m.Classes()))
	for class := range m.Classes() {
		read, readings := r.sumOfReadings(m.Terms(class))
		r.read[class] = read
		isKnownToModel := r.counted.model != nil && !r.isSum() && (readings > 0 || m.Fixed(class) > 0)
		if r.candidates == nil || isKnownToModel {
			continue
		}
		if r.need(m.Representative(class))-read > r.slack(class) && r.candidates.Time(class) != tuple.Null {
			r.short = append(r.short, class)
		}
	}
}

// need returns what a binding asks of this period's tuples.
func (r *rule) need(binding int32) float64 {
	class := r.matcher.Class(binding)
	k, hasLimit := r.limit(class)
	if !hasLimit {
		return 0
	}
	return r.Confidence*r.matcher.Weight(binding)*k - r.matcher.Fixed(class)
}

// include adds an inclusion's equations, once all fix-ups are known.
func (r *rule) include(eqs *equations) {
	m := r.matcher
	r.violations = 0
	if m.Bindings() == 0 {
		return
	}
	m.Rematch()
	matches := 0
	for binding := range m.Bindings() {
		class := m.Class(binding)
		isShort := r.need(binding)-r.read[class] > r.slack(class)
		if !isShort && r.Confidence == 1 {
			continue
		}
		if !r.addLowerBound(eqs, binding) {
			continue
		}
		if r.ignoresPlace {
			isShort = r.need(binding)-r.spendRemainders(class) > slack
		}
		if isShort {
			r.violations++
		}
		matches += len(m.Rows(class))
		m.LimitMatches(matches)
		if r.env.Err != nil {
			return
		}
	}
	r.noteViolations()
}

// addLowerBound adds a binding's equation, unless another implies it.
func (r *rule) addLowerBound(eqs *equations, binding int32) bool {
	m := r.matcher
	class := m.Class(binding)
	k, hasLimit := r.limit(class)
	full := m.Weight(binding) * k
	fixed := m.Fixed(class)
	if !hasLimit || full <= fixed || r.isImplied(binding) {
		return false
	}
	supports := r.supports(class)
	r.counted.mayRise(supports.Rows)
	yielding := r.yielding(binding)
	if len(yielding) == 0 {
		return eqs.addTerms(origin{r, binding, lowerBound}, supports, r.need(binding), !m.IsDisjoint())
	}
	// For n variables, p(x) is the least that their conjunction can have, Σp − (n−1),
	// and q(x) is the product of their priors.
	prior := 1.0
	for _, x := range yielding {
		prior *= eqs.Priors[x]
	}
	allowance := float64(len(yielding)-1) + (1-r.Confidence)*prior
	mayRepeat := len(r.ForAll.From) > 1 // with one alias, each binding has a variable of its own
	return eqs.addDifference(origin{r, binding, givingWay}, supports, full, yielding, -fixed-full*allowance, mayRepeat)
}

// isImplied reports whether the equation of a class's representative implies a binding's.
func (r *rule) isImplied(binding int32) bool {
	representative := r.matcher.Representative(r.matcher.Class(binding))
	return representative != binding && len(r.yielding(representative)) == 0 && len(r.yielding(binding)) == 0
}

// yielding returns the premise's variables that can give way, until the next call.
func (r *rule) yielding(binding int32) []int32 {
	if r.sense == solver.AtLeast && r.ElseInsert {
		return nil
	}
	r.premise = r.matcher.PremiseVariables(r.premise, binding)
	return r.premise
}

// supports returns the terms of a class's equation. With ELSE INSERT they include
// the tuples that stand for the missed one, whatever their time.
func (r *rule) supports(class int32) match.Terms {
	terms := r.matcher.Terms(class)
	if !r.ElseInsert {
		return terms
	}
	i, isShort := slices.BinarySearch(r.short, class)
	if !isShort {
		return terms
	}
	rows := slices.Concat(terms.Rows, r.candidates.Of(i).Rows)
	slices.Sort(rows)
	return match.Terms{Rows: slices.Compact(rows)}
}
