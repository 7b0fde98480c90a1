package match

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Matcher evaluates one pattern, period after period.
type Matcher struct {
	*scope
	counted      *view
	historyViews []*view
	retirements  []retirement

	bindingSet
	classSet
	matchSet
	// witnesses holds, by binding, what EXISTS found. It is filled only for lineage.
	witnesses map[int32][]Tuple
}

// A Need says which bindings a caller has a use for.
type Need uint8

// The needs.
const (
	// WithVariables is the bindings that hold a variable or match one.
	WithVariables Need = iota
	// Every includes bindings of fixed tuples that match nothing.
	Every
)

// Compile plans a pattern over the relations that its aliases name.
func Compile(env *Env, pattern Pattern, relations map[runtime.ID]*Relation, need Need) *Matcher {
	if pattern.Amount != nil {
		// A tuple that adds nothing is as good as unmatched.
		pattern.Check.Where = scalar.Conjoin(append(pattern.Check.Where.Conjuncts(), isNotZero(pattern.Amount))...)
	}
	m := &Matcher{scope: &scope{env: env, pattern: &pattern}}
	for _, source := range pattern.Sources {
		if source.exists == nil {
			m.addView(source.Name, relations[source.Relation])
		} else {
			m.addSource(nil)
		}
	}
	for _, alias := range pattern.Check.From {
		if m.views[alias].isStream() {
			m.counted = m.views[alias]
		}
	}
	m.chooseColumns()
	m.ignoreSettledPremises()
	m.limitReach(pattern.ForAll)
	m.limitReach(pattern.Check)

	outer := m.takeFilters(pattern.ForAll.From, m.conditions(pattern.ForAll))
	inner := m.takeFilters(pattern.Check.From, m.conditions(pattern.Check))
	nested := m.planSubqueries(pattern.ForAll.Where)
	m.planSelect(inner)
	m.planClasses(inner)
	m.planBinders(outer, inner, need)
	for _, premise := range m.cleanedPremises() {
		m.planRetirements(premise, outer)
		m.planDuplicates(premise, slices.Concat(outer, inner, pattern.numbers(), nested))
	}
	for _, v := range m.views {
		if v != nil && v.hasHistory() {
			m.historyViews = append(m.historyViews, v)
		}
	}
	return m
}

// Counted returns the stream of the SELECT.
func (m *Matcher) Counted() *Relation { return m.counted.Relation }

// CountedAlias returns that stream's source number.
func (m *Matcher) CountedAlias() int { return m.counted.source }

// chooseColumns decides what history has to hold: what the constraint reads,
// and the key, by which messages name a tuple.
func (m *Matcher) chooseColumns() {
	for _, v := range m.views {
		if v == nil || !v.isStream() {
			continue
		}
		v.stored = append([]int{0}, v.Key...)
		for _, e := range m.pattern.expressions() {
			v.stored = append(v.stored, e.Columns(v.source)...)
			apartFromPeriods := replacePeriods(e, m.isStreamTime)
			if slices.Contains(apartFromPeriods.Columns(v.source), 0) {
				v.NeedsExactTimes = true
			}
		}
		slices.Sort(v.stored)
		v.stored = slices.Compact(v.stored)
	}
}

// ignoreSettledPremises spots a constraint that counts no variable later than its
// premise. A premise in history then has no variable left, and was dealt with in its
// own period.
func (m *Matcher) ignoreSettledPremises() {
	premises := m.cleanedPremises()
	if len(premises) != 1 {
		return
	}
	premise := premises[0]
	looksBack := func(b timeBound) bool {
		return b.isUpper() && b.offset <= 0 && b.right != nil && b.right.Source == premise.source && b.right.Col == 0
	}
	where := m.pattern.ForAll.Where
	mentionsNow := where != nil && where.Uses(scalar.Now)
	countsThePast := slices.ContainsFunc(m.boundsOn(m.counted.source, m.pattern.Check), looksBack)
	if m.counted.IsRaw() || countsThePast && !mentionsNow {
		premise.reach = 0
	}
}

// planSubqueries plans each EXISTS in a condition, and returns all the
// conditions in them that are not filters.
func (m *Matcher) planSubqueries(where *scalar.Expr) []*scalar.Expr {
	var all []*scalar.Expr
	for source, query := range m.pattern.Subselects(where) {
		m.limitReach(query)
		for _, alias := range query.From {
			m.views[alias].isWitness = true
		}
		conditions := m.takeFilters(query.From, m.conditions(query))
		outside := m.reads(scalar.NewColumn(source, 0, "", tuple.Bool))
		m.subqueries[source] = m.plan(outside, query.From, conditions)
		m.subqueries[source].wantsOne = true
		all = slices.Concat(all, conditions, m.planSubqueries(query.Where))
	}
	return all
}

// planSelect plans the SELECT. One that is no more than a key and a window takes its
// history from running totals, and a COUNT may take the index's own groups too.
func (m *Matcher) planSelect(conditions []*scalar.Expr) {
	p := m.pattern
	m.selection = m.plan(p.ForAll.From, p.Check.From, conditions)
	m.amount = m.newAmount(p.Amount)
	m.addsEachJoinedRow = m.readsJoinedTable(p.Amount)

	first := m.selection.joins[0]
	isKeyAndWindow := len(m.selection.joins) == 1 && first.filter == nil && m.selection.filter == nil
	if !isKeyAndWindow || p.Amount != nil && !m.counted.isLocal(p.Amount) {
		return
	}
	first.index.hasTotals = true
	first.index.amount = m.newAmount(p.Amount)
	m.selection.skipsHistory = true
	m.isDisjoint = p.Amount == nil && !first.hasExactBounds()
}

// readsJoinedTable reports whether an expression, which may be nil, reads a table of the SELECT.
func (m *Matcher) readsJoinedTable(e *scalar.Expr) bool {
	tables := without(m.pattern.Check.From, m.counted.source)
	return slices.ContainsFunc(m.reads(e), func(alias int) bool { return slices.Contains(tables, alias) })
}

// planClasses finds the values of a binding on which the SELECT and k depend: the
// largest parts of them that read only the premise.
func (m *Matcher) planClasses(conditions []*scalar.Expr) {
	m.k = m.expression(m.pattern.K)
	for _, e := range slices.Concat(conditions, m.pattern.numbers()) {
		m.addToSignature(e)
	}
	m.signatures = tuple.NewKeys(len(m.signature.list))
}

func (m *Matcher) addToSignature(e *scalar.Expr) {
	sources := e.Sources()
	switch {
	case !IsSubset(sources, m.pattern.ForAll.From):
		for _, arg := range e.Args {
			m.addToSignature(arg)
		}
	case len(sources) > 0:
		m.signature.add(m.expression(e))
	}
}

// planBinders decides how to find the bindings. Where only those with variables
// matter, the search starts from this period's tuples, and the rest of history is
// never touched.
func (m *Matcher) planBinders(outer, inner []*scalar.Expr, need Need) {
	forAll := m.pattern.ForAll.From
	m.distinct = tuple.NewKeys(len(forAll))
	addBinderFrom := func(v *view) {
		m.binders = append(m.binders, binder{from: v, query: m.plan([]int{v.source}, without(forAll, v.source), outer)})
	}
	premises := m.cleanedPremises()
	pinned := slices.IndexFunc(premises, (*view).isPinned)
	switch {
	case pinned >= 0:
		addBinderFrom(premises[pinned])
		return
	case m.counted.IsRaw():
		// Only the premise can hold a variable.
	case need == Every || len(forAll) == 0:
		m.binders = []binder{{query: m.plan(nil, forAll, outer)}}
		return
	default:
		m.binders = []binder{m.binderFromCounted(outer, inner)}
	}
	if m.counted.hasHistory() {
		for _, premise := range premises {
			addBinderFrom(premise)
		}
	}
}

// binderFromCounted follows the SELECT's equalities backwards, to the premise.
func (m *Matcher) binderFromCounted(outer, inner []*scalar.Expr) binder {
	forAll := m.pattern.ForAll.From
	b := binder{from: m.counted}
	aliases := slices.Concat(without(m.pattern.Check.From, m.counted.source), forAll)
	first := m.selection.joins[0]
	if first.view == m.counted {
		b.index = first.index
		aliases = forAll
		inner = first.equalities
	}
	links, _ := split(inner, func(c *scalar.Expr) bool {
		return slices.ContainsFunc(aliases, func(alias int) bool {
			_, _, isKey := m.views[alias].keyIn(c)
			return isKey
		})
	})
	if len(links) == 0 {
		return binder{query: m.plan(nil, forAll, outer)}
	}
	b.query = m.plan([]int{m.counted.source}, aliases, slices.Concat(links, outer))
	return b
}

// planRetirements finds each NOT EXISTS that, once false of a premise tuple,
// stays false for as long as that tuple is in reach.
func (m *Matcher) planRetirements(premise *view, outer []*scalar.Expr) {
	for _, c := range outer {
		isNotExists := c.Op == scalar.Not && c.Args[0].Op == scalar.Column && m.views[c.Args[0].Source] == nil
		if isNotExists && premise.hasHistory() {
			m.planRetirement(premise, *m.pattern.Sources[c.Args[0].Source].exists)
		}
	}
}

func (m *Matcher) planRetirement(premise *view, query Select) {
	witness := m.views[query.From[0]]
	conditions := query.Where.Conjuncts()
	mayChange := func(c *scalar.Expr) bool {
		return c.Uses(scalar.Now) || !IsSubset(c.Sources(), []int{witness.source, premise.source})
	}
	if len(query.From) > 1 || !witness.isCleaned() || slices.ContainsFunc(conditions, mayChange) {
		return
	}
	comesLater := slices.ContainsFunc(m.boundsOn(witness.source, query), func(b timeBound) bool {
		return b.isLower() && b.offset >= 0 && m.isStreamTime(b.right)
	})
	outlivesPremise := witness.Keep == 0 || comesLater && witness.Keep >= premise.reach
	if !outlivesPremise {
		return
	}
	if comesLater && !premise.IsBackdated {
		witness.reach = 0 // it retires all that it ever could in its own period
	}
	conditions = slices.DeleteFunc(conditions, witness.isLocal)
	ruledOut := m.plan([]int{witness.source}, []int{premise.source}, conditions)
	m.retirements = append(m.retirements, retirement{witness: witness, premise: premise, query: ruledOut})
}
