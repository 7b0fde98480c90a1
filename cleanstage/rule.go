package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/match"
	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A rule is one bound of a constraint: an inclusion or an exclusion. Its matcher
// says which tuples each binding counts, and the rule what that asks of them. A
// COUNT is a sum whose amounts are all 1.
type rule struct {
	*Constraint
	env     *match.Env
	sense   solver.Sense
	matcher *match.Matcher
	timer   *match.Timer
	// counted is the stream of the SELECT. Of Raw(stream), the matcher finds no row in it.
	counted *stream

	// limits holds each class's k as an inclusive bound, or one for all.
	limits []float64
	// violations counts the period's bindings that the readings broke.
	violations int
	inclusion
	// mayHaveRivals means that two tuples can rule each other out through the rule.
	mayHaveRivals bool
	// withRivals marks the classes in which they do. It is empty if there are none.
	withRivals []bool
}

// senses returns the bounds that a constraint sets: "=" sets both.
func (c *Constraint) senses() []solver.Sense {
	isZero := c.K.Op == scalar.Literal && c.K.Value == 0
	switch {
	case c.Op == scalar.Gt || c.Op == scalar.Ge:
		return []solver.Sense{solver.AtLeast}
	case c.Op == scalar.Eq && !isZero:
		return []solver.Sense{solver.AtLeast, solver.AtMost}
	}
	return []solver.Sense{solver.AtMost}
}

func (st *stage) newRule(c *Constraint, sense solver.Sense) *rule {
	// Every binding of an inclusion asks for something, but an exclusion can only
	// lower what is there.
	need := match.WithVariables
	if sense == solver.AtLeast {
		need = match.Every
	}
	m := match.Compile(&st.env, c.Pattern, st.relations, need)
	isCounted := func(s *stream) bool { return m.Counted().ID == s.Cleaned.ID || m.Counted().ID == s.Raw.ID }
	r := &rule{Constraint: c, env: &st.env, sense: sense, matcher: m}
	r.counted = st.streams[slices.IndexFunc(st.streams, isCounted)]
	if sense == solver.AtLeast {
		r.candidates = m.PlanCandidates(c.ElseInsert, r.counted.domainOf)
		r.ignoresPlace = r.countsWholeTags()
	}
	r.timer = m.NewTimer()
	return r
}

// match finds what each binding counts, and its bound.
func (r *rule) match() {
	r.matcher.Match()
	r.limits = r.limits[:0]
	for _, k := range r.matcher.Limits() {
		r.limits = append(r.limits, r.inclusive(k))
	}
}

// noLimit stands for a k that is null.
const noLimit = -1

// inclusive returns the bound that a value of k stands for.
func (c *Constraint) inclusive(value tuple.Value) float64 {
	if value == tuple.Null {
		return noLimit
	}
	k := value.Number(c.K.Type)
	switch {
	case c.isSum(): // a sum has no next value, so < is <=
	case c.Op == scalar.Lt:
		k--
	case c.Op == scalar.Gt:
		k++
	}
	return max(k, 0)
}

// limit returns a class's k as an inclusive bound, or false if it is null.
func (r *rule) limit(class int32) (float64, bool) {
	k := r.limits[min(int(class), len(r.limits)-1)]
	return k, k != noLimit
}

// slack returns how far a class's sum may miss its bound and still meet it.
func (r *rule) slack(class int32) float64 {
	if !r.isSum() {
		return slack
	}
	k, _ := r.limit(class)
	return slack * max(k, 0)
}

// unit returns what a class's equation is divided by, so that the results of a SUM
// do not depend on the unit of its amounts.
func (r *rule) unit(class int32) float64 {
	if !r.isSum() {
		return 1
	}
	terms := r.matcher.Terms(class)
	if len(terms.Rows) == 0 {
		k, _ := r.limit(class)
		return k
	}
	largest := 0.0
	for i := range terms.Rows {
		largest = max(largest, terms.Amount(i))
	}
	return largest
}

// sumOfReadings returns what the readings among some terms add up to at their
// priors, and their number. Fix-ups are left out.
func (r *rule) sumOfReadings(terms match.Terms) (sum float64, n int) {
	for i, row := range terms.Rows {
		if row < r.counted.readings {
			sum += terms.Amount(i) * r.counted.P[row]
			n++
		}
	}
	return sum, n
}

func (r *rule) noteViolations() {
	r.env.Step.Note(runtime.Note{Kind: runtime.Violations, Subject: r.Name, Count: r.violations})
}
