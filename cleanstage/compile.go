package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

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

// compile plans one bound of a constraint.
func (st *stage) compile(c *Constraint, sense solver.Sense) *rule {
	s := &scope{present: &st.present, Constraint: c}
	for _, source := range c.sources {
		if source.exists == nil {
			s.addView(source.name, st.relations[source.relation])
		} else {
			s.views, s.subqueries = append(s.views, nil), append(s.subqueries, nil)
		}
	}
	r := &rule{scope: s, sense: sense, counted: s.streamsOf(c.Count.From)[0], k: s.expression(c.K)}
	r.chooseColumns()
	r.ignoreSettledPremises()
	s.limitReach(c.ForAll)
	s.limitReach(c.Count)

	outer := s.takeFilters(c.ForAll.From, s.conditions(c.ForAll))
	inner := s.takeFilters(c.Count.From, s.conditions(c.Count))
	shared := slices.Concat(outer, inner, []*scalar.Expr{c.K}, r.planSubqueries(c.ForAll.Where))
	r.planCount(inner)
	r.planBinders(outer, inner)
	if sense == solver.AtLeast {
		r.candidates, r.ignoresPlace = r.planCandidates(), r.countsWholeTags()
	}
	for _, v := range s.streamsOf(c.ForAll.From) {
		r.planRetirements(v, outer)
		r.planTwins(v, shared)
	}
	return r
}

// chooseColumns decides what history has to hold: what the constraint reads,
// and the key, by which messages name a tuple.
func (r *rule) chooseColumns() {
	for _, v := range r.views {
		if v == nil || v.stream == nil {
			continue
		}
		v.stored = append([]int{0}, v.Key...)
		for _, e := range r.expressions() {
			v.stored = append(v.stored, e.Columns(v.source)...)
			if slices.Contains(replacePeriods(e, r.isStreamTime).Columns(v.source), 0) {
				v.stream.needsExactTimes = true
			}
		}
		slices.Sort(v.stored)
		v.stored = slices.Compact(v.stored)
	}
}

// ignoreSettledPremises spots a constraint that counts nothing later than its
// premise. A premise in history then has no variable left, and was dealt with
// in its own period.
func (r *rule) ignoreSettledPremises() {
	premises := r.streamsOf(r.ForAll.From)
	if len(premises) != 1 || r.ForAll.Where != nil && r.ForAll.Where.Uses(scalar.Now) {
		return
	}
	for _, c := range r.Count.Where.Conjuncts() {
		b, ok := r.timeBoundOn(r.counted.source, c)
		if ok && b.isUpper() && b.offset <= 0 && b.right != nil && r.isStreamTime(b.right) {
			premises[0].reach = 0
		}
	}
}

// planSubqueries plans each EXISTS in a condition, and returns all the
// conditions in them that are not filters.
func (r *rule) planSubqueries(where *scalar.Expr) (all []*scalar.Expr) {
	for source, query := range r.subselects(where) {
		r.limitReach(query)
		for _, alias := range query.From {
			r.views[alias].isWitness = true
		}
		conditions := r.takeFilters(query.From, r.conditions(query))
		r.subqueries[source] = r.plan(r.reads(scalar.NewColumn(source, 0, "", tuple.Bool)), query.From, conditions)
		r.subqueries[source].wantsOne = true
		all = slices.Concat(all, conditions, r.planSubqueries(query.Where))
	}
	return all
}

// planCount plans the SELECT, and finds the values of a binding on which it and
// k depend: the largest parts of them that read only the premise.
func (r *rule) planCount(conditions []*scalar.Expr) {
	r.count = r.plan(r.ForAll.From, r.Count.From, conditions)
	first := r.count.joins[0]
	first.index.hasTotals = len(r.count.joins) == 1 && first.filter == nil && r.count.filter == nil
	r.count.skipsHistory = first.index.hasTotals
	r.isDisjoint = first.index.hasTotals && !first.hasExactBounds()

	for _, e := range append(slices.Clip(conditions), r.K) {
		e.Replace(func(part *scalar.Expr) *scalar.Expr {
			if sources := part.Sources(); !isSubset(sources, r.ForAll.From) {
				return nil
			} else if len(sources) > 0 {
				r.signature.add(r.expression(part))
			}
			return part
		})
	}
	r.signatures = tuple.NewKeys(len(r.signature.list))
}

// planBinders decides how to find the bindings. Every binding of an inclusion
// asks for something. That of an exclusion matters only if it matches a tuple
// of this period or holds one, so the search starts from those tuples and the
// rest of history is never touched.
func (r *rule) planBinders(outer, inner []*scalar.Expr) {
	premises := r.streamsOf(r.ForAll.From)
	r.distinct = tuple.NewKeys(len(r.ForAll.From))
	from := func(v *view) binder {
		return binder{from: v, query: r.plan([]int{v.source}, without(r.ForAll.From, v.source), outer)}
	}
	switch pinned := slices.IndexFunc(premises, func(v *view) bool { return v.reach == 0 }); {
	case pinned >= 0:
		r.binders = []binder{from(premises[pinned])}
	case r.sense == solver.AtLeast || len(r.ForAll.From) == 0:
		r.binders = []binder{{query: r.plan(nil, r.ForAll.From, outer)}}
	default:
		r.binders = []binder{r.binderFromCounted(outer, inner)}
		for _, v := range premises {
			if r.counted.reach > 0 {
				r.binders = append(r.binders, from(v))
			}
		}
	}
}

// binderFromCounted follows the SELECT's equalities backwards, to the premise.
func (r *rule) binderFromCounted(outer, inner []*scalar.Expr) binder {
	b := binder{from: r.counted}
	aliases := slices.Concat(without(r.Count.From, r.counted.source), r.ForAll.From)
	if first := r.count.joins[0]; first.view == r.counted {
		b.index, aliases, inner = first.index, r.ForAll.From, first.equalities
	}
	links := slices.DeleteFunc(slices.Clone(inner), func(c *scalar.Expr) bool {
		return !slices.ContainsFunc(aliases, func(alias int) bool {
			_, _, ok := r.views[alias].keyIn(c)
			return ok
		})
	})
	if len(links) == 0 {
		return binder{query: r.plan(nil, r.ForAll.From, outer)}
	}
	b.query = r.plan([]int{r.counted.source}, aliases, slices.Concat(links, outer))
	return b
}

// planRetirements finds each NOT EXISTS that, once false of a premise tuple,
// stays false for as long as that tuple is in reach.
func (r *rule) planRetirements(premise *view, outer []*scalar.Expr) {
	for _, c := range outer {
		if premise.reach == 0 || c.Op != scalar.Not || c.Args[0].Op != scalar.Column || r.views[c.Args[0].Source] != nil {
			continue
		}
		query := r.sources[c.Args[0].Source].exists
		witness, conditions := r.views[query.From[0]], query.Where.Conjuncts()
		if len(query.From) > 1 || witness.stream == nil || slices.ContainsFunc(conditions, func(c *scalar.Expr) bool {
			return c.Uses(scalar.Now) || !isSubset(c.Sources(), []int{witness.source, premise.source})
		}) {
			continue
		}
		comesLater := slices.ContainsFunc(conditions, func(c *scalar.Expr) bool {
			b, ok := r.timeBoundOn(witness.source, c)
			return ok && b.isLower() && b.offset >= 0 && r.isStreamTime(b.right)
		})
		if keep := witness.stream.Keep; keep > 0 && (!comesLater || keep < premise.reach) {
			continue
		}
		if comesLater && !premise.stream.isBackdated {
			witness.reach = 0 // it retires all that it ever could in its own period
		}
		conditions = slices.DeleteFunc(conditions, witness.isLocal)
		r.retirements = append(r.retirements, retirement{witness, premise, r.plan([]int{witness.source}, []int{premise.source}, conditions)})
	}
}

func without(aliases []int, alias int) []int {
	return slices.DeleteFunc(slices.Clone(aliases), func(a int) bool { return a == alias })
}
