package match

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// An Env is what all matchers of one stage share.
type Env struct {
	Clock runtime.Clock
	Dict  *tuple.Dictionary
	// Hindsight is how many periods ahead a stream as read can be seen.
	Hindsight int64

	// Step is the period in hand.
	Step *runtime.Step
	// Err is the first failure. From then on queries find nothing, so that the step
	// soon ends and returns it.
	Err error
	// Rename is nil except while a partition remembers. It gives a tuple's row among
	// those of all partitions.
	Rename func(runtime.Ref) runtime.Ref

	numbers []int32
}

// sequence returns the numbers below n. The caller must not change them.
func (e *Env) sequence(n int) []int32 {
	for len(e.numbers) < n {
		e.numbers = append(e.numbers, int32(len(e.numbers)))
	}
	return e.numbers[:n:n]
}

func (e *Env) checkCancelled() {
	if e.Err == nil {
		e.Err = e.Step.Context.Err()
	}
}

// A scope gives meaning to the source numbers of one pattern.
type scope struct {
	env     *Env
	pattern *Pattern
	// Each source has a view or a subquery, and nil in the other list.
	views      []*view
	subqueries []*query
}

// Fail ends the step with an error that names the constraint.
func (s *scope) Fail(err error) {
	if s.env.Err == nil {
		s.env.Err = fmt.Errorf("constraint %s: %w", s.pattern.Name, err)
	}
}

// addSource gives the next source number to a view, or with nil to an EXISTS.
func (s *scope) addSource(v *view) {
	s.views = append(s.views, v)
	s.subqueries = append(s.subqueries, nil)
}

// addView gives the next source number to an alias of a relation.
func (s *scope) addView(alias string, r *Relation) *view {
	v := &view{Relation: r, scope: s, source: len(s.views), alias: alias, loaded: stale}
	v.batch = *tuple.NewBatch(r.Schema, s.env.Dict)
	switch {
	case r.isStream() && r.Keep > 0:
		v.reach = min(r.Keep, forever)
	case r.isStream():
		v.reach = forever
	}
	if r.IsRaw() {
		r.rawViews = append(r.rawViews, v)
	}
	s.addSource(v)
	return v
}

// reads lists the aliases on which an expression depends, through any EXISTS too.
func (s *scope) reads(e *scalar.Expr) []int {
	if e == nil {
		return nil
	}
	var aliases []int
	for _, source := range e.Sources() {
		if s.views[source] != nil {
			aliases = append(aliases, source)
			continue
		}
		query := s.pattern.Sources[source].exists
		for _, alias := range s.reads(query.Where) {
			if !slices.Contains(query.From, alias) {
				aliases = append(aliases, alias)
			}
		}
	}
	return aliases
}

// takeFilters hands each alias the conditions on it alone, and returns the rest.
func (s *scope) takeFilters(aliases []int, conditions []*scalar.Expr) []*scalar.Expr {
	for _, alias := range aliases {
		v := s.views[alias]
		var own []*scalar.Expr
		own, conditions = split(conditions, v.isLocal)
		v.filter = s.expression(scalar.Conjoin(own...))
	}
	return conditions
}

// split separates the conditions that pass a test from the rest.
func split(conditions []*scalar.Expr, test func(*scalar.Expr) bool) (passed, rest []*scalar.Expr) {
	for _, c := range conditions {
		if test(c) {
			passed = append(passed, c)
		} else {
			rest = append(rest, c)
		}
	}
	return passed, rest
}

// cleanedPremises returns the FORALL's aliases of cleaned streams.
func (s *scope) cleanedPremises() []*view {
	var views []*view
	for _, alias := range s.pattern.ForAll.From {
		if s.views[alias].isCleaned() {
			views = append(views, s.views[alias])
		}
	}
	return views
}
