package cleanstage

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// maxRounds is the longest chain of fix-ups that call for further fix-ups.
const maxRounds = 1000

// addFixUps judges the inclusions until none adds a tuple. A round's fix-ups are
// seen only in the next, so the order of the constraints does not matter.
func (st *stage) addFixUps() {
	for round := 1; st.err == nil; round++ {
		for _, r := range st.inclusions {
			r.judge(round == 1)
		}
		var adder *rule
		for _, s := range st.streams {
			if r := s.commitFixUps(); r != nil {
				adder = r
			}
		}
		if adder == nil {
			return
		}
		if round == maxRounds {
			adder.fail(fmt.Errorf("its fix-ups still call for more after %d rounds, which is the limit", maxRounds))
		}
	}
}

// judge finds the bindings that the readings leave short, and proposes fix-ups.
func (r *rule) judge(isFirstRound bool) {
	version := 0
	for source, v := range r.views[:len(r.sources)] {
		if v != nil && !slices.Contains(r.Count.From, source) {
			version += v.version
		}
	}
	if isFirstRound {
		r.bindings.reset(len(r.views))
	} else if version == r.boundAt {
		return
	}
	r.boundAt = version
	if r.bind(); r.bindings.n == 0 {
		return
	}
	r.collapse()
	r.match()
	c := r.candidates
	c.short, c.read = c.short[:0], reuse.Resized(c.read, r.classes.n)
	for class := range int32(r.classes.n) {
		read, readings := r.readingsIn(r.matched(class))
		c.read[class] = read
		if r.counted.stream.Track != nil && (readings > 0 || r.matchedHistory(class) > 0) {
			continue
		}
		if r.need(r.leaders[class])-read > slack && r.fixUpTime(class) != tuple.Null {
			c.short = append(c.short, class)
		}
	}
	r.propose()
}

// readingsIn returns the summed priors and the number of the readings among
// some of the counted rows.
func (r *rule) readingsIn(rows []int32) (sum float64, n int) {
	for _, row := range rows {
		if r.counted.wasRead(row) {
			sum, n = sum+r.counted.p[row], n+1
		}
	}
	return sum, n
}

// need returns what a binding asks of this period's tuples.
func (r *rule) need(binding int32) float64 {
	class := r.class[binding]
	k, ok := r.limit(class)
	if !ok {
		return 0
	}
	return r.Confidence*r.weight(binding)*k - r.matchedHistory(class)
}

// include adds an inclusion's equations, once all fix-ups are known.
func (r *rule) include(eqs *equations) {
	if r.bindings.n == 0 {
		return
	}
	if r.matchedAt != r.counted.version {
		r.match()
	}
	violations, matches := 0, 0
	for binding, class := range r.class {
		isShort := r.need(int32(binding))-r.candidates.read[class] > slack
		if !isShort && r.Confidence == 1 || !r.addLowerBound(eqs, int32(binding)) {
			continue
		}
		if r.ignoresPlace {
			isShort = r.need(int32(binding))-r.spendRemainders(class) > slack
		}
		if isShort {
			violations++
		}
		matches += len(r.matched(class))
		if r.limitMatches(matches); r.err != nil {
			return
		}
	}
	r.step.Note(runtime.Note{Kind: runtime.Violations, Subject: r.Name, Count: violations})
}

// addLowerBound adds a binding's equation, unless another implies it.
func (r *rule) addLowerBound(eqs *equations, binding int32) bool {
	class := r.class[binding]
	k, ok := r.limit(class)
	full, history := r.weight(binding)*k, r.matchedHistory(class)
	if !ok || full <= history {
		return false
	}
	if leader := r.leaders[class]; leader != binding && len(r.yielding(eqs, leader)) == 0 && len(r.yielding(eqs, binding)) == 0 {
		return false
	}
	variables := eqs.variablesOf(r.counted, r.supports(class))
	r.counted.stream.mayRise(variables)
	yielding := r.yielding(eqs, binding)
	if len(yielding) == 0 {
		return eqs.add(origin{r, binding, lowerBound, r.need(binding)}, variables, !r.isDisjoint)
	}
	// Σp + H ≥ w·k·(p_x − (1−c)·q_x). For several tuples, p_x is the least that
	// their conjunction can have, Σp − (n−1), and q_x is the product of their priors.
	prior := 1.0
	for _, x := range yielding {
		prior *= eqs.Priors[x]
	}
	bound := -history - full*(float64(len(yielding)-1)+(1-r.Confidence)*prior)
	// With one alias, each binding has a premise tuple of its own.
	return eqs.addDifference(origin{r, binding, givingWay, bound}, variables, full, yielding, len(r.ForAll.From) > 1)
}

// yielding returns the premise tuples that give way if nothing supports them.
func (r *rule) yielding(eqs *equations, binding int32) []int32 {
	if r.sense == solver.AtLeast && r.ElseInsert {
		return nil
	}
	eqs.premise = r.premiseVariables(eqs.premise, binding)
	return eqs.premise
}

// supports returns the counted rows of a class's equation. With ELSE INSERT they
// include the tuples that stand for the missed one, whatever their time.
func (r *rule) supports(class int32) []int32 {
	c, rows := r.candidates, r.matched(class)
	if !r.ElseInsert {
		return rows
	}
	i, isShort := slices.BinarySearch(c.short, class)
	if !isShort {
		return rows
	}
	rows = slices.Clone(rows)
	for _, row := range c.proposed.Of(int32(i)) {
		rows = append(rows, r.counted.past+row)
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}
