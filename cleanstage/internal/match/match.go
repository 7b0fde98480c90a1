package match

import (
	"fmt"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// maxMatches is the most tuples that one constraint's bindings may match in a period.
const maxMatches = 50_000_000

// classSet sorts the bindings into classes that agree on all that the SELECT and k read.
type classSet struct {
	signature  columns
	signatures *tuple.Keys
	// class has an entry for each binding.
	class []int32
	// representatives holds each class's binding of the greatest weight. Classes has
	// the same bindings.
	representatives []int32
	classes         frame
	k               *expression
}

// matchSet holds what the SELECT finds for each class.
type matchSet struct {
	selection *query
	amount    *amount
	// addsEachJoinedRow means that the amount reads a table of the SELECT.
	addsEachJoinedRow bool
	isDisjoint        bool

	// group gives each class's variables as one of groups, or -1.
	group  []int32
	groups *tuple.Groups
	// fixed sums each class's fixed tuples. It is empty if there are none.
	fixed []total
	// matchedAt is the counted stream's version when they were found.
	matchedAt int

	found termLists
}

// Match sorts the bindings into classes, and runs the SELECT for each.
func (m *Matcher) Match() {
	m.signatures.Reset()
	m.class = m.signatures.Add(m.class, m.signature.values(&m.bindings), m.bindings.n)
	m.representatives = FirstOfEach(m.representatives, m.class, m.signatures.Len())
	if m.IsWeighted() {
		for binding, class := range m.class {
			best := m.representatives[class]
			if best != int32(binding) && m.Weight(int32(binding)) > m.Weight(best) {
				m.representatives[class] = int32(binding)
			}
		}
	}
	m.classes.gather(&m.bindings, m.representatives)
	m.runSelect()
}

// Rematch runs the SELECT again if the counted stream has changed.
func (m *Matcher) Rematch() {
	if m.matchedAt != m.counted.Version {
		m.runSelect()
	}
}

// Classes returns the number of classes.
func (m *Matcher) Classes() int32 { return int32(m.classes.n) }

// Class returns a binding's class.
func (m *Matcher) Class(binding int32) int32 { return m.class[binding] }

// Representative returns a class's binding of the greatest weight.
func (m *Matcher) Representative(class int32) int32 { return m.representatives[class] }

// Limits returns each class's k, or just one if that serves all, until the next call.
func (m *Matcher) Limits() []tuple.Value {
	differing := m.classes
	if len(m.k.sources) == 0 {
		differing.n = 1
	}
	return m.k.values(&differing)
}

// IsDisjoint reports whether two classes always match the same variables or none in common.
func (m *Matcher) IsDisjoint() bool { return m.isDisjoint }

// Rows returns the rows of the counted stream, all of this period, that a class matches.
func (m *Matcher) Rows(class int32) []int32 {
	if m.group[class] < 0 {
		return nil
	}
	return m.groups.Of(m.group[class])
}

// Terms is Rows with their amounts.
func (m *Matcher) Terms(class int32) Terms { return m.found.termsOf(class, m.Rows(class)) }

// MayMatchFixed reports whether Fixed can be above 0 in this period.
func (m *Matcher) MayMatchFixed() bool { return len(m.fixed) > 0 }

// Fixed returns the expected count or sum of the fixed tuples that a class matches.
func (m *Matcher) Fixed(class int32) float64 {
	switch {
	case len(m.fixed) == 0:
		return 0
	case m.amount != nil:
		return m.fixed[class].float() * amountUnit
	}
	return m.fixed[class].float()
}

func (m *Matcher) runSelect() {
	v := m.counted
	v.refresh()
	m.matchedAt = v.Version
	m.fixed = m.fixed[:0]
	if v.past > 0 {
		m.fixed = reuse.Filled(m.fixed, m.classes.n, total{})
	}
	first := m.selection.joins[0]
	if m.selection.skipsHistory {
		m.matchByIndex(first)
	}
	if m.isDisjoint {
		m.group = first.currentKey
		m.groups = &first.index.groups
		return
	}
	m.found.reset(m.addsEachJoinedRow)
	m.selection.run(&m.classes, m.addMatches)
	m.found.finish(m.classes.n)
	m.group = m.env.sequence(m.classes.n)
	m.groups = &m.found.Groups
}

// matchByIndex answers a SELECT that is no more than a key and a window.
func (m *Matcher) matchByIndex(j *join) {
	j.lookUp(&m.classes)
	if len(j.bounds) == 0 && j.view.past == 0 {
		return
	}
	for class := range m.classes.n {
		w := j.view.window(j.bounds, &m.classes, class)
		if j.view.past > 0 {
			m.fixed[class] = j.sumHistory(&m.classes, class, w)
		}
		if !w.periods.holds(m.env.Step.Period) {
			j.currentKey[class] = -1
		}
	}
}

func (m *Matcher) addMatches(f *frame) {
	v := m.counted
	amounts := m.amount.of(f)
	for i, row := range f.rows[v.source] {
		class := f.origin[i]
		switch {
		case row >= v.past:
			m.found.add(class, row-v.past, amounts, i)
		case m.found.isNewFixed(class, row) || m.addsEachJoinedRow:
			m.fixed[class] = m.fixed[class].plus(expected(v.p[row], amounts, i))
		}
	}
	m.LimitMatches(len(m.found.Rows))
}

// LimitMatches fails if n is more matches than a period may have.
func (m *Matcher) LimitMatches(n int) {
	if n > maxMatches {
		m.Fail(fmt.Errorf("its bindings match over %d tuples in one period, which is the limit; "+
			"narrow the SELECT with an equality", maxMatches))
	}
}
