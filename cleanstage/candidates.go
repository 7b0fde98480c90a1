package cleanstage

// The candidates for a fix-up come from a query like any other. Each column of
// the counted stream is replaced in the SELECT by where its value comes from:
// the other side of an equality, or a new alias over the column's domain, or null.

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// candidates is an inclusion's way to propose fix-ups.
type candidates struct {
	query *query
	// values gives each column of a candidate but its time, which bounds limit.
	values columns
	bounds []timeBound

	// read sums the priors of each class's readings.
	read []float64
	// short lists the classes that want fix-ups, and proposed has the stream's
	// rows for each of them.
	short    []int32
	input    frame
	proposed lists
}

func (r *rule) planCandidates() *candidates {
	c, v := &candidates{}, r.counted
	var conditions []*scalar.Expr
	for _, condition := range r.Count.Where.Conjuncts() {
		if b, ok := r.timeBoundOn(v.source, condition); ok && (b.right == nil || slices.Contains(r.ForAll.From, b.right.Source)) {
			c.bounds = append(c.bounds, b)
		} else if !r.ElseInsert || !slices.Contains(condition.Columns(v.source), 0) {
			conditions = append(conditions, condition)
		}
	}
	if !r.ElseInsert && !slices.ContainsFunc(c.bounds, timeBound.mayPin) {
		return c
	}

	values := r.equatedColumns(conditions)
	var domains []int
	for col, column := range v.Schema {
		switch {
		case values[col] != nil:
		case slices.Contains(v.Key, col):
			domain := r.addView(v.name+"."+column.Name, &v.stream.domainOf(col).relation)
			values[col], domains = scalar.NewColumn(domain.source, 0, domain.name, column.Type), append(domains, domain.source)
			conditions = append(conditions, isNotNull(values[col]))
		default:
			values[col] = scalar.NewLiteral(column.Type, tuple.Null)
		}
		if col > 0 {
			c.values.add(r.expression(values[col]))
		}
	}
	for i, condition := range conditions {
		conditions[i] = substitute(condition, v.source, values)
	}
	c.query = r.plan(r.ForAll.From, append(without(r.Count.From, v.source), domains...), r.takeFilters(domains, conditions))
	return c
}

// equatedColumns returns what the conditions equate each counted column with, or nil.
func (r *rule) equatedColumns(conditions []*scalar.Expr) []*scalar.Expr {
	source := r.counted.source
	values := make([]*scalar.Expr, len(r.counted.Schema))
	values[0] = (&scalar.Builder{Clock: r.clock}).Now()
	equate := func(column, value *scalar.Expr) {
		if column.Op == scalar.Column && column.Source == source && values[column.Col] == nil {
			if value = substitute(value, source, values); !slices.Contains(value.Sources(), source) {
				values[column.Col] = value
			}
		}
	}
	for range values { // each pass follows a chain of equalities one link further
		for _, c := range conditions {
			if x, y, ok := c.Equality(); ok {
				equate(x, y)
				equate(y, x)
			} else if c.Op == scalar.Not {
				equate(c.Args[0], scalar.NewBool(false))
			} else {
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

// fixUpTime returns the exact time that a class's fix-ups would have, or null if
// it may have none.
func (r *rule) fixUpTime(class int32) tuple.Value {
	if r.candidates.query == nil {
		return tuple.Null
	}
	now, start := r.step.Period, int64(r.step.Start)
	w := r.window(forever, r.candidates.bounds, &r.classes, int(class))
	t := max(start, w.times.from)
	if r.ElseInsert && w.times.to != always.to {
		t = w.times.to // as late as can be, so that what it needs in turn may precede it
	}
	t = min(t, int64(r.clock.Start(now+1))-1)
	isPinned := w.periods == interval{now, now}
	if w.periods.isEmpty() || !w.times.holds(t) || !r.ElseInsert && !isPinned {
		return tuple.Null
	}
	return tuple.Value(t)
}

// propose enumerates the candidates of the classes that fall short, and shares
// each shortfall among those that were not read.
func (r *rule) propose() {
	c, s := r.candidates, r.counted.stream
	if len(c.short) == 0 {
		return
	}
	c.proposed.reset()
	c.input.gather(&r.classes, c.short)
	c.query.run(&c.input, func(f *frame) {
		values := c.values.values(f)
		for i, row := range s.place(values, f.n, r.ElseInsert) {
			isUsable := row >= s.readings || r.ElseInsert && s.agrees(row, values, i)
			if isUsable && c.proposed.isNew(f.origin[i], row) {
				c.proposed.add(f.origin[i], row)
			}
		}
		if len(s.fixUps) > maxFixUps || len(c.proposed.Rows) > maxMatches {
			r.fail(fmt.Errorf("it calls for more fix-ups in %s than the limit of %d in one period; "+
				"to place missed tags without trying every place, use track, or else narrow the SELECT", s.Cleaned.Name, maxFixUps))
		}
	})
	c.proposed.close(len(c.short))
	for i, class := range c.short {
		r.share(class, c.proposed.Of(int32(i)))
	}
}

// share offers a class's candidates their priors. Any reading among them has the
// missed tuple's key, and so stands for it.
func (r *rule) share(class int32, rows []int32) {
	s, binding := r.counted.stream, r.leaders[class]
	offer := fixUp{rule: r, binding: binding, time: r.fixUpTime(class)}
	shortfall := r.need(binding) - r.candidates.read[class]
	for _, row := range rows {
		if row >= s.readings {
			offer.candidates++
		} else if !slices.Contains(r.matched(class), r.counted.past+row) {
			shortfall -= s.p[row]
		}
	}
	offer.prior = min(1, max(0, shortfall)/float64(offer.candidates))
	for _, row := range rows {
		if row >= s.readings {
			s.fixUps[row-s.readings].merge(offer)
		}
	}
}
