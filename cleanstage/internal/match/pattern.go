// Package match is the relational half of a constraint. It finds the bindings of
// the FORALL and the tuples that the SELECT matches for each, and keeps the history
// that this takes. It knows nothing of bounds, equations or the solver.
//
// A period takes three steps:
//
//  1. [Matcher.Bind] lists the bindings.
//  2. [Matcher.Match] sorts them into classes that agree on all that the SELECT and
//     k read, and runs the SELECT once for each class.
//  3. [Matcher.Remember] turns the period's tuples, by then solved, into history.
//
// A tuple is a variable if it belongs to this period of a cleaned stream, since its
// probability is yet to be found. All others are fixed: the rows of tables, history,
// and the tuples of a stream as read.
package match

import (
	"iter"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Pattern is the queries of a constraint. Its expressions come from a
// [scalar.Builder] with ByPeriod set. All of them share one numbering of sources,
// which [Pattern.Alias] hands out.
type Pattern struct {
	Name string
	// ForAll is empty if the constraint has no FORALL.
	ForAll Select
	// Check is from one stream and any number of tables.
	Check Select
	// Amount is what SUM adds up, or nil for COUNT.
	Amount *scalar.Expr
	// K is a number, and may read the sources of ForAll.
	K *scalar.Expr

	Sources []Source
}

// A Select is the aliases of a FROM or FORALL, and its condition, which may be nil.
type Select struct {
	From  []int
	Where *scalar.Expr
}

// A Source is an alias of a relation, or else the result of an EXISTS.
type Source struct {
	Name string
	// Relation is a table, a cleaned stream, or a stream as read.
	Relation runtime.ID
	exists   *Select
}

// Alias declares an alias of a relation, wherever in the constraint it stands, and
// returns its source number, for [scalar.NewColumn] and [Select].
func (p *Pattern) Alias(name string, relation runtime.ID) int {
	p.Sources = append(p.Sources, Source{Name: name, Relation: relation})
	return len(p.Sources) - 1
}

// Exists returns the condition EXISTS (query), which may stand anywhere in the
// condition of ForAll or of another EXISTS.
func (p *Pattern) Exists(query Select) *scalar.Expr {
	p.Sources = append(p.Sources, Source{exists: &query})
	return scalar.NewColumn(len(p.Sources)-1, 0, "exists(…)", tuple.Bool)
}

// Subselects yields the source and the query of each EXISTS that an expression holds.
func (p *Pattern) Subselects(e *scalar.Expr) iter.Seq2[int, Select] {
	return func(yield func(int, Select) bool) {
		if e == nil {
			return
		}
		for _, source := range e.Sources() {
			query := p.Sources[source].exists
			if query != nil && !yield(source, *query) {
				return
			}
		}
	}
}

// selects lists the FORALL, the SELECT and each EXISTS.
func (p *Pattern) selects() []Select {
	all := []Select{p.ForAll, p.Check}
	for _, source := range p.Sources {
		if source.exists != nil {
			all = append(all, *source.exists)
		}
	}
	return all
}

// numbers lists k, and the amount if there is one.
func (p *Pattern) numbers() []*scalar.Expr {
	if p.Amount == nil {
		return []*scalar.Expr{p.K}
	}
	return []*scalar.Expr{p.K, p.Amount}
}

// expressions lists all of the numbers and conditions.
func (p *Pattern) expressions() []*scalar.Expr {
	all := p.numbers()
	for _, query := range p.selects() {
		all = append(all, query.Where.Conjuncts()...)
	}
	return all
}

// IsSubset reports whether each of some numbers is among all.
func IsSubset(some, all []int) bool {
	return !slices.ContainsFunc(some, func(n int) bool { return !slices.Contains(all, n) })
}

func without(aliases []int, alias int) []int {
	return slices.DeleteFunc(slices.Clone(aliases), func(a int) bool { return a == alias })
}
