package cleanstage

import (
	"fmt"
	"iter"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// present is what all parts of a stage share about the period in hand.
type present struct {
	clock runtime.Clock
	dict  *tuple.Dictionary
	step  *runtime.Step
	// err is the first failure. From then on queries find nothing, so that the
	// step soon ends and returns it.
	err     error
	numbers []int32
}

// counting returns the numbers below n. The caller must not change them.
func (p *present) counting(n int) []int32 {
	for len(p.numbers) < n {
		p.numbers = append(p.numbers, int32(len(p.numbers)))
	}
	return p.numbers[:n:n]
}

// isCounting reports whether rows are known to be the result of counting, which
// lets a whole column be used without a copy.
func (p *present) isCounting(rows []int32) bool {
	return len(rows) > 0 && len(p.numbers) > 0 && &rows[0] == &p.numbers[0]
}

func (p *present) checkCancelled() {
	if p.err == nil {
		p.err = p.step.Context.Err()
	}
}

// A scope gives meaning to the source numbers of one constraint.
type scope struct {
	*present
	*Constraint
	// Each source has a view or a subquery, and nil in the other list.
	views      []*view
	subqueries []*query
}

func (s *scope) fail(err error) {
	if s.err == nil {
		s.err = fmt.Errorf("constraint %s: %w", s.Name, err)
	}
}

// addView gives the next source number to an alias of a relation.
func (s *scope) addView(name string, r *relation) *view {
	v := &view{relation: r, scope: s, source: len(s.views), name: name, loaded: stale}
	v.batch = *tuple.NewBatch(r.Schema, s.dict)
	if r.stream != nil {
		if v.reach = min(r.stream.Keep, forever); v.reach == 0 {
			v.reach = forever
		}
	}
	s.views, s.subqueries = append(s.views, v), append(s.subqueries, nil)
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
		query := s.sources[source].exists
		aliases = append(aliases, slices.DeleteFunc(s.reads(query.Where), func(a int) bool { return slices.Contains(query.From, a) })...)
	}
	return aliases
}

// takeFilters hands each alias the conditions on it alone, and returns the rest.
func (s *scope) takeFilters(aliases []int, conditions []*scalar.Expr) []*scalar.Expr {
	for _, alias := range aliases {
		v := s.views[alias]
		var own, rest []*scalar.Expr
		for _, c := range conditions {
			if v.isLocal(c) {
				own = append(own, c)
			} else {
				rest = append(rest, c)
			}
		}
		v.filter, conditions = s.expression(scalar.Conjoin(own...)), rest
	}
	return conditions
}

// streamsOf returns the views of those aliases that are of streams.
func (s *scope) streamsOf(aliases []int) []*view {
	var views []*view
	for _, alias := range aliases {
		if s.views[alias].stream != nil {
			views = append(views, s.views[alias])
		}
	}
	return views
}

// subselects yields the source and the query of each EXISTS that an expression holds.
func (c *Constraint) subselects(e *scalar.Expr) iter.Seq2[int, Select] {
	return func(yield func(int, Select) bool) {
		if e == nil {
			return
		}
		for _, source := range e.Sources() {
			if query := c.sources[source].exists; query != nil && !yield(source, *query) {
				return
			}
		}
	}
}

// expressions lists all of the constraint's conditions, and its k.
func (c *Constraint) expressions() []*scalar.Expr {
	all := slices.Concat(c.ForAll.Where.Conjuncts(), c.Count.Where.Conjuncts(), []*scalar.Expr{c.K})
	for _, source := range c.sources {
		if source.exists != nil {
			all = append(all, source.exists.Where.Conjuncts()...)
		}
	}
	return all
}
