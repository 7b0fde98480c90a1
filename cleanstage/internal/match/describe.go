package match

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/wording"
)

// An Outline is a plan in words. A line that is added twice is told once, since the
// two bounds of "=" share most of their plan.
type Outline struct {
	// Steps has a sentence for each step.
	Steps []string
	// Warnings tell of cross products, of history that grows without limit, and of
	// looks into periods that cannot be seen.
	Warnings []string
}

// Step adds a step.
func (o *Outline) Step(text string) { o.Steps = addOnce(o.Steps, text) }

func (o *Outline) warn(text string) { o.Warnings = addOnce(o.Warnings, text) }

func addOnce(lines []string, line string) []string {
	if slices.Contains(lines, line) {
		return lines
	}
	return append(lines, line)
}

// HasHistory reports whether any alias keeps tuples from one period to the next.
func (m *Matcher) HasHistory() bool { return len(m.historyViews) > 0 }

// HasHistoryOf is HasHistory for the aliases of one relation.
func (m *Matcher) HasHistoryOf(r *Relation) bool {
	return slices.ContainsFunc(m.historyViews, func(v *view) bool { return v.Relation == r })
}

// CountsHistory reports whether the SELECT can match tuples of other periods.
func (m *Matcher) CountsHistory() bool { return m.counted.hasHistory() }

// HasPinnedPremise reports whether every binding has a variable.
func (m *Matcher) HasPinnedPremise() bool {
	return slices.ContainsFunc(m.cleanedPremises(), (*view).isPinned)
}

// DescribeSearch tells how bindings and their matches are found.
func (m *Matcher) DescribeSearch(o *Outline) {
	b := m.binders[0]
	switch {
	case b.from == m.counted:
		o.Step(fmt.Sprintf("Start from this period's %s, and bind %s.", b.from.Name, b.query.text()))
	case b.from != nil:
		text := "this period's " + b.from.Name + " " + b.from.alias + where(b.from.filter, b.query.filter)
		if len(b.query.joins) > 0 {
			text += "; then " + b.query.text()
		}
		o.Step("Bind " + text + ".")
	case len(b.query.joins) > 0:
		o.Step("Bind " + b.query.text() + ".")
	}
	b.query.warnOfCrossProducts(o, b.from == nil)
	for _, q := range m.subqueries {
		if q != nil {
			o.Step("For EXISTS, look for " + q.text() + ".")
			q.warnOfCrossProducts(o, q.joins[0].filter == nil)
		}
	}
	verb := "Count"
	if m.amount != nil {
		verb = "Sum " + m.amount.String() + " over"
	}
	o.Step(verb + " " + m.selection.text() + ".")
	m.selection.warnOfCrossProducts(o, len(m.pattern.ForAll.From) == 0 || m.selection.joins[0].filter == nil)
}

// DescribeDomains tells where the free columns of candidates get their values.
func (m *Matcher) DescribeDomains() string {
	text := ""
	for _, v := range m.views[len(m.pattern.Sources):] {
		text += fmt.Sprintf(", with %s from %s", v.alias, v.Name)
	}
	return text
}

// DescribeHistory tells how far each alias sees, back and ahead.
func (m *Matcher) DescribeHistory(o *Outline) {
	for _, v := range m.historyViews {
		m.describeReach(o, v)
	}
	for source, lead := range m.leads() {
		v := m.views[source]
		if v != nil && v.isStream() {
			m.describeLead(o, v, lead)
		}
	}
}

func (m *Matcher) describeReach(o *Outline, v *view) {
	span := "for " + periods(v.reach)
	if v.reach == forever {
		span = "without limit"
		o.warn(fmt.Sprintf("unbounded history: nothing limits how far back %[1]s looks in %[2]s; "+
			"give the stream a keep, or compare %[1]s.%[3]s with now()", v.alias, v.Name, v.Schema[0].Name))
	}
	for _, r := range m.retirements {
		if r.premise == v {
			span += ", until " + r.witness.Name + " rules a tuple out"
		}
	}
	if v.duplicates != nil {
		span += ", but of equal tuples only the likeliest"
	}
	if v.reach > 0 {
		o.Step(fmt.Sprintf("Keep the history of %s %s %s.", v.Name, v.alias, span))
	}
}

func (m *Matcher) describeLead(o *Outline, v *view, lead int64) {
	hindsight := m.env.Hindsight
	switch {
	case lead <= 0:
	case !v.IsRaw() && lead != forever:
		o.warn(fmt.Sprintf("%[1]s looks %[2]s ahead in %[3]s, where nothing has been cleaned yet, so it finds no later "+
			"tuple; to see later readings, select from Raw(%[3]s) and give the diagram that much hindsight",
			v.alias, periods(lead), v.Name))
	case !v.IsRaw():
	case lead == forever && hindsight == 0:
		o.warn(fmt.Sprintf("%[1]s looks ahead in %[2]s, but with no hindsight it finds no later reading; "+
			"give the diagram a hindsight, or add %[1]s.%[3]s <= now()", v.alias, v.Name, v.Schema[0].Name))
	case lead != forever && lead > hindsight:
		o.warn(fmt.Sprintf("%s looks %s ahead in %s, but the hindsight is %s, so it misses the later readings; "+
			"raise the hindsight", v.alias, periods(lead), v.Name, periods(hindsight)))
	default:
		o.Step(fmt.Sprintf("Let %s see %s ahead in %s.", v.alias, periods(min(lead, hindsight)), v.Name))
	}
}

func periods(n int64) string { return wording.Count(n, "period") }

// text says how a query finds its aliases.
func (q *query) text() string {
	parts := make([]string, len(q.joins))
	for i, j := range q.joins {
		v := j.view
		text := v.Name + " " + v.alias
		if v.isPinned() {
			text = "this period's " + text
		}
		if len(j.equalities) > 0 {
			text += " through a hash index on " + scalar.Conjoin(j.equalities...).String()
		}
		if len(j.bounds) > 0 {
			text += " within a span of time"
		}
		if j.hole != nil {
			text += ", but for one time"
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
func (q *query) warnOfCrossProducts(o *Outline, excuseFirst bool) {
	for i, j := range q.joins {
		if len(j.equalities) == 0 && (i > 0 || !excuseFirst) {
			o.warn(fmt.Sprintf("cross product: no equality ties %s %s to the rest, so every pair of tuples is tried",
				j.view.Name, j.view.alias))
		}
	}
}
