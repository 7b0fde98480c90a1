package cleanstage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/internal/core/scalar"
)

// Describe returns a description of each constraint, in order.
func (p *Plan) Describe() []Description {
	descriptions := make([]Description, len(p.config.Constraints))
	for i := range descriptions {
		c := &p.config.Constraints[i]
		rules := slices.DeleteFunc(slices.Clone(p.model.rules), func(r *rule) bool { return r.Constraint != c })
		d := &descriptions[i]
		d.Name, d.Class = c.Name, classOf(rules)
		for _, r := range rules {
			r.describe(d)
		}
	}
	return descriptions
}

func classOf(rules []*rule) string {
	kind, state, strength := "exclusion", "stateless", "hard"
	r := rules[0]
	if len(rules) > 1 {
		kind = "inclusion and exclusion"
	} else if r.sense == solver.AtLeast {
		kind = "inclusion"
	}
	if slices.ContainsFunc(r.views, func(v *view) bool { return v != nil && v.reach > 0 }) {
		state = "stateful"
	}
	if r.Confidence < 1 {
		strength = "soft"
	}
	return kind + ", " + state + ", " + strength
}

// The two bounds of "=" share most of their plan, which is told once.
func (d *Description) step(format string, args ...any) { d.Steps = addOnce(d.Steps, format, args) }
func (d *Description) warn(format string, args ...any) {
	d.Warnings = addOnce(d.Warnings, format, args)
}

func addOnce(lines []string, format string, args []any) []string {
	if line := fmt.Sprintf(format, args...); !slices.Contains(lines, line) {
		return append(lines, line)
	}
	return lines
}

func (r *rule) describe(d *Description) {
	switch b := r.binders[0]; {
	case b.from == r.counted:
		d.step("Start from this period's %s, and bind %s.", b.from.Name, b.query.text())
	case b.from != nil:
		text := "this period's " + b.from.Name + " " + b.from.name + where(b.from.filter, b.query.filter)
		if len(b.query.joins) > 0 {
			text += "; then " + b.query.text()
		}
		d.step("Bind %s.", text)
	case len(b.query.joins) > 0:
		d.step("Bind %s.", b.query.text())
	}
	r.binders[0].query.warnOfCrossProducts(d, r.binders[0].from == nil)
	for _, q := range r.subqueries {
		if q != nil {
			d.step("For EXISTS, look for %s.", q.text())
			q.warnOfCrossProducts(d, q.joins[0].filter == nil)
		}
	}
	d.step("Count %s.", r.count.text())
	r.count.warnOfCrossProducts(d, len(r.ForAll.From) == 0 || r.count.joins[0].filter == nil)
	if r.sense == solver.AtLeast {
		d.step("%s", r.remedy())
	} else if r.Confidence == 1 && r.K.Op == scalar.Literal && r.inclusive(r.K.Value) == 1 {
		d.step("The tuples that one binding counts are alternatives.")
	}
	for _, v := range r.views {
		if v != nil && v.reach > 0 {
			r.describeHistory(d, v)
		}
	}
}

func (r *rule) remedy() string {
	q := r.candidates.query
	switch {
	case q == nil && slices.ContainsFunc(r.streamsOf(r.ForAll.From), func(v *view) bool { return v.reach == 0 }):
		return "Where too few match, the premise gives way; no fix-up is added."
	case q == nil:
		return "Where too few match, raise them; no fix-up is added, as the time is not pinned to this period."
	}
	text := "Where too few match, add fix-ups"
	if r.ElseInsert {
		text = "Where too few match, trust the premise and insert the missed tuple"
	} else if r.counted.reach > 0 {
		text += " if the binding pins the time to this period"
	}
	for _, v := range r.views[len(r.sources):] {
		text += fmt.Sprintf(", with %s from %s", v.name, v.Name)
	}
	return text + "."
}

func (r *rule) describeHistory(d *Description, v *view) {
	span := "for " + plural(int(v.reach), "period")
	if v.reach == forever {
		span = "without limit"
		d.warn("unbounded history: nothing limits how far back %s looks in %s; give the stream a keep, or compare %s.%s with now()",
			v.name, v.Name, v.name, v.Schema[0].Name)
	}
	for _, retirement := range r.retirements {
		if retirement.premise == v {
			span += ", until " + retirement.witness.Name + " rules a tuple out"
		}
	}
	if v.twins != nil {
		span += ", but of equal tuples only the likeliest"
	}
	d.step("Keep the history of %s %s %s.", v.Name, v.name, span)
}

// text says how a query finds its aliases.
func (q *query) text() string {
	parts := make([]string, len(q.joins))
	for i, j := range q.joins {
		v := j.view
		text := v.Name + " " + v.name
		if v.stream != nil && v.reach == 0 {
			text = "this period's " + text
		}
		if len(j.equalities) > 0 {
			text += " through a hash index on " + scalar.Conjoin(j.equalities...).String()
		}
		if len(j.bounds) > 0 {
			text += " within a span of time"
		}
		parts[i] = text + where(v.filter, j.filter)
	}
	return strings.Join(parts, "; then ")
}

func where(filters ...*expression) string {
	var conditions []*scalar.Expr
	for _, filter := range filters {
		if filter != nil {
			conditions = append(conditions, filter.Expr)
		}
	}
	if conditions == nil {
		return ""
	}
	return ", where " + scalar.Conjoin(conditions...).String()
}

// warnOfCrossProducts warns of each join with no key, but perhaps not of the first.
func (q *query) warnOfCrossProducts(d *Description, excuseFirst bool) {
	for i, j := range q.joins {
		if len(j.equalities) == 0 && (i > 0 || !excuseFirst) {
			d.warn("cross product: no equality ties %s %s to the rest, so every pair of tuples is tried", j.view.Name, j.view.name)
		}
	}
}
