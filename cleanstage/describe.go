package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/match"
	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/internal/core/scalar"
)

// Describe returns a description of each constraint, in order.
func (p *Plan) Describe() []Description {
	descriptions := make([]Description, len(p.config.Constraints))
	for i := range descriptions {
		c := &p.config.Constraints[i]
		rules := slices.DeleteFunc(slices.Clone(p.prototype.rules), func(r *rule) bool { return r.Constraint != c })
		descriptions[i] = Description{Name: c.Name, Class: classOf(rules)}
		for _, r := range rules {
			r.describe(&descriptions[i].Outline)
		}
	}
	return descriptions
}

func classOf(rules []*rule) string {
	r := rules[0]
	kind := "exclusion"
	if len(rules) > 1 {
		kind = "inclusion and exclusion"
	} else if r.sense == solver.AtLeast {
		kind = "inclusion"
	}
	state := "stateless"
	if r.matcher.HasHistory() {
		state = "stateful"
	}
	strength := "hard"
	if r.Confidence < 1 {
		strength = "soft"
	}
	return kind + ", " + state + ", " + strength
}

func (r *rule) describe(o *match.Outline) {
	r.matcher.DescribeSearch(o)
	allowsOne := !r.isSum() && r.K.Op == scalar.Literal && r.inclusive(r.K.Value) == 1
	switch {
	case r.sense == solver.AtLeast:
		o.Step(r.remedy())
	case r.matcher.Counted().IsRaw():
		o.Step("Where too many match, the premise gives way.")
	case r.Confidence == 1 && allowsOne:
		o.Step("The tuples that one binding counts are alternatives.")
	}
	r.matcher.DescribeHistory(o)
}

// remedy says what an inclusion does about a binding that falls short.
func (r *rule) remedy() string {
	m := r.matcher
	switch {
	case r.candidates == nil && m.HasPinnedPremise():
		return "Where too few match, the premise gives way; no fix-up is added."
	case r.candidates == nil && r.isSum():
		return "Where too few match, raise them; no fix-up is added, as its time or its amount is not known."
	case r.candidates == nil:
		return "Where too few match, raise them; no fix-up is added, as the time is not pinned to this period."
	case r.ElseInsert:
		return "Where too few match, trust the premise and insert the missed tuple" + m.DescribeDomains() + "."
	case m.CountsHistory():
		return "Where too few match, add fix-ups if the binding pins the time to this period" + m.DescribeDomains() + "."
	}
	return "Where too few match, add fix-ups" + m.DescribeDomains() + "."
}
