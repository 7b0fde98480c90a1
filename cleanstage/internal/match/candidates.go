package match

// The candidates for a fix-up come from a query like any other. Each column of
// the counted stream is replaced in the SELECT by where its value comes from:
// the other side of an equality, or a new alias over the column's domain, or null.

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// Candidates finds the tuples that a SELECT would match if they had been read.
type Candidates struct {
	matcher *Matcher
	// mayBackdate means that a candidate may stand for a tuple of an earlier period.
	mayBackdate bool
	query       *query
	// values gives each column of a candidate but its time, which bounds limit.
	values columns
	bounds []timeBound
	amount *amount

	input frame
	found termLists
}

// PlanCandidates returns nil if the SELECT can never have any. DomainOf returns the
// values of a key column of the counted stream, as a table of one column.
func (m *Matcher) PlanCandidates(mayBackdate bool, domainOf func(column int) *Relation) *Candidates {
	v := m.counted
	c := &Candidates{matcher: m, mayBackdate: mayBackdate}
	conditions := c.takeBounds()
	if v.IsRaw() || !mayBackdate && !slices.ContainsFunc(c.bounds, timeBound.mayPin) {
		return nil
	}
	values := m.equatedColumns(conditions)
	isUnknown := func(col int) bool { return values[col] == nil && !slices.Contains(v.Key, col) }
	if m.pattern.Amount != nil && slices.ContainsFunc(m.pattern.Amount.Columns(v.source), isUnknown) {
		return nil
	}

	var domains []int
	for col, column := range v.Schema {
		switch {
		case isUnknown(col):
			values[col] = scalar.NewLiteral(column.Type, tuple.Null)
		case values[col] == nil:
			domain := m.addView(v.alias+"."+column.Name, domainOf(col))
			domains = append(domains, domain.source)
			values[col] = scalar.NewColumn(domain.source, 0, domain.alias, column.Type)
			conditions = append(conditions, isNotNull(values[col]))
		}
		if col > 0 {
			c.values.add(m.expression(values[col]))
		}
	}
	for i, condition := range conditions {
		conditions[i] = substitute(condition, v.source, values)
	}
	if m.pattern.Amount != nil {
		c.amount = m.newAmount(substitute(m.pattern.Amount, v.source, values))
	}
	aliases := append(without(m.pattern.Check.From, v.source), domains...)
	c.query = m.plan(m.pattern.ForAll.From, aliases, m.takeFilters(domains, conditions))
	return c
}

// takeBounds keeps the SELECT's bounds on a candidate's time, and returns the
// conditions on its values.
func (c *Candidates) takeBounds() []*scalar.Expr {
	m := c.matcher
	var conditions []*scalar.Expr
	for _, condition := range m.pattern.Check.Where.Conjuncts() {
		b, isBound := m.timeBoundOn(m.counted.source, condition)
		readsTime := slices.Contains(condition.Columns(m.counted.source), 0)
		switch {
		case isBound && (b.right == nil || slices.Contains(m.pattern.ForAll.From, b.right.Source)):
			c.bounds = append(c.bounds, b)
		case !c.mayBackdate || !readsTime:
			conditions = append(conditions, condition)
		}
	}
	return conditions
}

// equatedColumns returns what the conditions equate each counted column with, or nil.
func (m *Matcher) equatedColumns(conditions []*scalar.Expr) []*scalar.Expr {
	source := m.counted.source
	values := make([]*scalar.Expr, len(m.counted.Schema))
	values[0] = (&scalar.Builder{Clock: m.env.Clock}).Now()
	equate := func(column, value *scalar.Expr) {
		if column.Op != scalar.Column || column.Source != source || values[column.Col] != nil {
			return
		}
		value = substitute(value, source, values)
		if !slices.Contains(value.Sources(), source) {
			values[column.Col] = value
		}
	}
	for range values { // each pass follows a chain of equalities one link further
		for _, c := range conditions {
			switch c.Op {
			case scalar.Eq:
				equate(c.Args[0], c.Args[1])
				equate(c.Args[1], c.Args[0])
			case scalar.Not:
				equate(c.Args[0], scalar.NewBool(false))
			default:
				equate(c, scalar.NewBool(true))
			}
		}
	}
	return values
}

// substitute replaces those columns of a source that have values. A candidate
// is judged as though it were certain.
func substitute(e *scalar.Expr, source int, values []*scalar.Expr) *scalar.Expr {
	return e.Replace(func(n *scalar.Expr) *scalar.Expr {
		switch {
		case n.Op == scalar.Column && n.Source == source:
			return values[n.Col]
		case n.Op == scalar.Prob && n.Source == source:
			return scalar.NewFloat(1)
		}
		return nil
	})
}

func isNotNull(e *scalar.Expr) *scalar.Expr {
	isNull := &scalar.Expr{Op: scalar.IsNull, Type: tuple.Bool, Args: []*scalar.Expr{e}}
	return &scalar.Expr{Op: scalar.Not, Type: tuple.Bool, Args: []*scalar.Expr{isNull}}
}

// Time returns the exact time that a class's candidates would have, or null if it
// may have none.
func (c *Candidates) Time(class int32) tuple.Value {
	m := c.matcher
	now := m.env.Step.Period
	allPeriods := window{interval{now - forever, now}, always}
	w := m.narrow(allPeriods, c.bounds, &m.classes, int(class))

	t := max(int64(m.env.Step.Start), w.times.from)
	if c.mayBackdate && w.times.to != always.to {
		t = w.times.to // as late as can be, so that what it needs in turn may precede it
	}
	lastMoment := int64(m.env.Clock.Start(now+1)) - 1
	t = min(t, lastMoment)

	isPinned := w.periods == interval{now, now}
	if w.periods.isEmpty() || !w.times.holds(t) || !c.mayBackdate && !isPinned {
		return tuple.Null
	}
	return tuple.Value(t)
}

// Find lists the candidates of some classes. Place takes n of them, with every
// column but the time, and returns the stream's row for each, or -1 to leave it out.
func (c *Candidates) Find(classes []int32, place func(values [][]tuple.Value, n int) []int32) {
	c.found.reset(c.matcher.addsEachJoinedRow)
	c.input.gather(&c.matcher.classes, classes)
	c.query.run(&c.input, func(f *frame) {
		amounts := c.amount.of(f)
		for i, row := range place(c.values.values(f), f.n) {
			if row >= 0 {
				c.found.add(f.origin[i], row, amounts, i)
			}
		}
		c.matcher.LimitMatches(len(c.found.Rows))
	})
	c.found.finish(len(classes))
}

// Of returns the candidates of the ith class that Find was given.
func (c *Candidates) Of(i int) Terms { return c.found.termsOf(int32(i), c.found.Of(int32(i))) }
