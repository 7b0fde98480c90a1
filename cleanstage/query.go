package cleanstage

// A query extends bindings with more aliases, one join at a time. Planning gives
// each condition to the first join at which all that it reads is bound: as part
// of a hash key if it is an equality, as a window if it compares times, and
// otherwise as a filter.

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

type query struct {
	scope *scope
	// filter joins the conditions on the input alone.
	filter *expression
	joins  []*join
	// wantsOne means that one result for each input is as good as all.
	wantsOne bool
	// skipsHistory means that the caller takes history from running totals.
	skipsHistory bool

	kept  frame
	found tuple.Batch
}

// A join binds one more alias.
type join struct {
	view  *view
	index *index
	// probe gives the key to look for, and equalities are what it stands for.
	probe      columns
	equalities []*scalar.Expr
	bounds     []timeBound
	filter     *expression

	// The key's number at each position of the input, or -1.
	current, earlier []int32
	// The pairs that have been found but not passed on.
	positions, rows []int32
	out             frame
}

// plan returns the query that binds some aliases, given those that are bound.
func (s *scope) plan(bound, aliases []int, conditions []*scalar.Expr) *query {
	bound, aliases = slices.Clone(bound), slices.Clone(aliases)
	ready, conditions := s.splitReady(bound, conditions)
	q := &query{scope: s, filter: s.expression(scalar.Conjoin(ready...))}
	for len(aliases) > 0 {
		next := slices.MinFunc(aliases, func(a, b int) int { return s.cost(a, bound, conditions) - s.cost(b, bound, conditions) })
		aliases = slices.DeleteFunc(aliases, func(a int) bool { return a == next })
		bound = append(bound, next)
		ready, conditions = s.splitReady(bound, conditions)
		q.joins = append(q.joins, s.planJoin(s.views[next], ready))
	}
	return q
}

// splitReady separates the conditions that read only bound aliases from the rest.
func (s *scope) splitReady(bound []int, conditions []*scalar.Expr) (ready, rest []*scalar.Expr) {
	for _, c := range conditions {
		if isSubset(s.reads(c), bound) {
			ready = append(ready, c)
		} else {
			rest = append(rest, c)
		}
	}
	return ready, rest
}

// cost ranks an alias as the next to join: best through an index, and else by
// this period's tuples alone.
func (s *scope) cost(alias int, bound []int, conditions []*scalar.Expr) int {
	v := s.views[alias]
	for _, c := range conditions {
		if _, other, ok := v.keyIn(c); ok && isSubset(other.Sources(), bound) {
			return 0
		}
	}
	if v.stream != nil && v.reach == 0 {
		return 1
	}
	return 2
}

func (s *scope) planJoin(v *view, conditions []*scalar.Expr) *join {
	j := &join{view: v}
	var key columns
	var filters []*scalar.Expr
	for _, c := range conditions {
		if b, ok := s.timeBoundOn(v.source, c); ok {
			j.bounds = append(j.bounds, b)
		} else if own, other, ok := v.keyIn(c); ok {
			key.add(s.expression(own))
			j.probe.add(s.expression(other))
			j.equalities = append(j.equalities, c)
		} else {
			filters = append(filters, c)
		}
	}
	j.index, j.filter = v.newIndex(key), s.expression(scalar.Conjoin(filters...))
	return j
}

// keyIn recognises an equality between this alias and others that an index can answer.
func (v *view) keyIn(condition *scalar.Expr) (own, other *scalar.Expr, ok bool) {
	own, other, ok = condition.Equality()
	if _, isTime := v.scope.timeBoundOn(v.source, condition); !ok || isTime {
		return nil, nil, false
	}
	if !v.isLocal(own) {
		own, other = other, own
	}
	sources := other.Sources()
	isForeign := len(sources) > 0 && !slices.ContainsFunc(sources, func(s int) bool { return s == v.source || v.scope.views[s] == nil })
	return own, other, v.isLocal(own) && isForeign
}

func (j *join) hasExactBounds() bool {
	return slices.ContainsFunc(j.bounds, func(b timeBound) bool { return !b.byPeriod })
}

func isSubset(some, all []int) bool {
	return !slices.ContainsFunc(some, func(n int) bool { return !slices.Contains(all, n) })
}
