package match

// A query extends bindings with more aliases, one join at a time. Planning gives
// each condition to the first join at which all that it reads is bound: as part
// of a hash key if it is an equality, as a window if it compares times, and
// otherwise as a filter.

import (
	"cmp"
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
	// bounds make the window. Hole makes a part of it that is left out, or is nil.
	bounds, hole []timeBound
	filter       *expression

	// The key's number at each position of the input, or -1.
	currentKey, historyKey []int32
	// The pairs that have been found but not passed on.
	positions, rows []int32
	out             frame
}

// plan returns the query that binds some aliases, given those that are bound.
func (s *scope) plan(bound, aliases []int, conditions []*scalar.Expr) *query {
	bound = slices.Clone(bound)
	isReady := func(c *scalar.Expr) bool { return IsSubset(s.reads(c), bound) }
	ready, conditions := split(conditions, isReady)
	q := &query{scope: s, filter: s.expression(scalar.Conjoin(ready...))}
	for len(aliases) > 0 {
		next := slices.MinFunc(aliases, func(a, b int) int {
			return cmp.Compare(s.cost(a, bound, conditions), s.cost(b, bound, conditions))
		})
		aliases = without(aliases, next)
		bound = append(bound, next)
		ready, conditions = split(conditions, isReady)
		q.joins = append(q.joins, s.planJoin(s.views[next], ready))
	}
	return q
}

// A joinCost ranks an alias as the next to join.
type joinCost int

const (
	throughIndex joinCost = iota
	scanOfPeriod
	fullScan
)

func (s *scope) cost(alias int, bound []int, conditions []*scalar.Expr) joinCost {
	v := s.views[alias]
	for _, c := range conditions {
		_, other, isKey := v.keyIn(c)
		if isKey && IsSubset(other.Sources(), bound) {
			return throughIndex
		}
	}
	if v.isPinned() {
		return scanOfPeriod
	}
	return fullScan
}

func (s *scope) planJoin(v *view, conditions []*scalar.Expr) *join {
	j := &join{view: v}
	var key columns
	var filters []*scalar.Expr
	for _, c := range conditions {
		bound, isBound := s.timeBoundOn(v.source, c)
		hole, isHole := s.holeIn(v, c)
		own, other, isKey := v.keyIn(c)
		switch {
		case isBound:
			j.bounds = append(j.bounds, bound)
		case isHole && j.hole == nil:
			j.hole = []timeBound{hole}
		case isKey:
			key.add(s.expression(own))
			j.probe.add(s.expression(other))
			j.equalities = append(j.equalities, c)
		default:
			filters = append(filters, c)
		}
	}
	if j.hole != nil {
		j.hole = append(j.hole, j.bounds...)
	}
	j.index = v.newIndex(key)
	j.filter = s.expression(scalar.Conjoin(filters...))
	return j
}

// keyIn recognises an equality between this alias and others that an index can answer.
func (v *view) keyIn(condition *scalar.Expr) (own, other *scalar.Expr, ok bool) {
	own, other, isEquality := condition.Equality()
	_, isTime := v.scope.timeBoundOn(v.source, condition)
	if !isEquality || isTime {
		return nil, nil, false
	}
	if !v.isLocal(own) {
		own, other = other, own
	}
	isOwnOrExists := func(source int) bool { return source == v.source || v.scope.views[source] == nil }
	sources := other.Sources()
	isForeign := len(sources) > 0 && !slices.ContainsFunc(sources, isOwnOrExists)
	return own, other, v.isLocal(own) && isForeign
}

func (j *join) hasExactBounds() bool {
	return slices.ContainsFunc(j.bounds, func(b timeBound) bool { return !b.byPeriod })
}
