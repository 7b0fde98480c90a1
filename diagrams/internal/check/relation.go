package check

import (
	"slices"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

// A relation is one of the graph's, and what only the checker needs to know of it.
type relation struct {
	runtime.Relation
	// qualifier is the a of a.x. It is empty for the result of a nested operator.
	qualifier string
	// origins has an entry for each column.
	origins []origin
	// prob is the name under which a stream declared its probability.
	prob string
	// single means at most one tuple a period, and aligned that each tuple's time
	// is the start of its period.
	single, aligned bool
	// window is the size of the time window whose ends the tuples have, or zero.
	window windowSize
	// plan is nil unless it is an operator's result.
	plan operators.Plan
	// ancestry is nil unless it is a stream, or a node that runs before cleaning.
	ancestry *ancestry
}

// An origin lets a column be found after joins, whatever it is called by then:
// by its bare name, alone or after any of the inputs through which it came.
type origin struct {
	bare    string
	through []string
}

// relation adds a relation to the graph.
func (c *checker) relation(r runtime.Relation) *relation {
	r.ID = c.graph.Add(r)
	return &relation{Relation: r, qualifier: r.Name, origins: originsOf(r.Schema)}
}

func originsOf(schema tuple.Schema) []origin {
	origins := make([]origin, len(schema))
	for i, column := range schema {
		origins[i].bare = column.Name
	}
	return origins
}

func (r *relation) isTable() bool { return r.Kind == runtime.Table }

func (r *relation) names() []string {
	names := make([]string, len(r.Schema))
	for i, column := range r.Schema {
		names[i] = column.Name
	}
	return names
}

// checkColumnName refuses the names that outputs keep for themselves.
func (c *checker) checkColumnName(name string, at source.Span) {
	switch {
	case same(name, "p"):
		c.Errorf(at, "a column cannot be named p, which is every tuple's probability; choose another name")
	case same(name, "_id"):
		c.Errorf(at, "a column cannot be named _id, which is every stored tuple's identifier; choose another name")
	}
}

func (c *checker) tooManyColumns(at source.Span) {
	c.Errorf(at, "a relation may have at most %d columns", maxColumns)
}

// columnOf returns the position in r of what must be a column's name.
func (c *checker) columnOf(r *relation, e *syntax.Expr) (int, bool) {
	return c.columnIn(scopeOf(r), e)
}

func (c *checker) columnIn(s *scope, e *syntax.Expr) (int, bool) {
	if e.Kind != syntax.Path {
		advice := "compute it with Map first"
		if e.Kind == syntax.Text {
			advice = "write it without quotes, or in `backticks`"
		}
		c.Errorf(e.Span, "expected the name of a column; %s", advice)
		return 0, false
	}
	found, ok := c.resolve(s, e)
	if ok && found.col == probability {
		c.Errorf(e.Span, "p is the tuple's probability, not a column; to make it one, use Map(..., chance: p)")
		return 0, false
	}
	return found.col, ok
}

// groupColumns returns the positions of columns that tell a stream's tuples apart
// within a period.
func (c *checker) groupColumns(r *relation, names []*syntax.Expr, what string) (cols []int, ok bool) {
	for _, e := range names {
		switch col, found := c.columnOf(r, e); {
		case !found:
		case col == 0:
			c.Errorf(e.Span, "%s cannot name the time: each period stands apart already", what)
		case slices.Contains(cols, col):
			c.Errorf(e.Span, "%s names %s twice", what, r.Schema[col].Name)
		default:
			cols = append(cols, col)
		}
	}
	return cols, len(cols) == len(names)
}

func namesAsExprs(names []*syntax.Name) []*syntax.Expr {
	exprs := make([]*syntax.Expr, len(names))
	for i, name := range names {
		exprs[i] = name.Expr()
	}
	return exprs
}

// items returns the elements of a list. One element needs no brackets.
func items(e *syntax.Expr) []*syntax.Expr {
	if e.Kind == syntax.List {
		return e.Operands
	}
	return []*syntax.Expr{e}
}
