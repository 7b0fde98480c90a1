// Package cleanstage repairs streams with integrity constraints, after
// StreamClean (Khoussainova, Balazinska and Suciu, 2006).
//
// Each period, every binding of every constraint becomes a linear equation over
// the probabilities of that period's tuples, missing tuples are added as
// fix-ups, and the solver finds the probabilities nearest to the priors.
//
// The package knows no syntax, and may change in any release: programs use
// package surmise.
package cleanstage

import (
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Config is a clean block with its names resolved. Columns are positions in a
// schema, and a stream is named by the ID of its Raw relation.
type Config struct {
	Clock      runtime.Clock
	Arithmetic runtime.Arithmetic
	// Streams and Tables list, once each, all that the block mentions.
	Streams []Stream
	Tables  []runtime.Relation
	// Constraints are in the order of their declaration.
	Constraints []Constraint
	// Partition names a column of every stream, or is empty. Each of its values
	// is cleaned apart, and Antennas(s) has the column after its time.
	Partition string
}

// A Stream is a stream that the stage cleans.
type Stream struct {
	// Raw is the stream as read, with its Key. Cleaned has the same schema, and
	// the name that the user knows.
	Raw, Cleaned runtime.Relation
	// Exclusive is as in [runtime.Merge].
	Exclusive []int
	// Keep is how many periods back constraints can see, or 0 for no limit.
	Keep    int64
	Domains []Domain
	// Track is nil unless the stream is tracked.
	Track *Track
}

// A Domain says that a table's column lists the values of a stream's column.
// The two have one type.
type Domain struct {
	Column      int
	Table       runtime.ID
	TableColumn int
}

// A Constraint is
//
//	FORALL ForAll CHECK COUNT(Count) Op K CONFIDENCE Confidence [ELSE INSERT]
//
// Its expressions come from a [scalar.Builder] with ByPeriod set. All of them
// share one numbering of sources, which [Constraint.Alias] hands out.
type Constraint struct {
	Name string
	// ForAll is empty if the constraint has no FORALL.
	ForAll Select
	// Count is from one stream and any number of tables.
	Count Select
	// Op is Lt, Le, Gt, Ge or Eq.
	Op scalar.Op
	// K is a number, and may read the sources of ForAll.
	K *scalar.Expr
	// Confidence is above 0, and 1 for a hard constraint.
	Confidence float64
	ElseInsert bool

	sources []source
}

// A Select is the aliases of a FROM or FORALL, and its condition, which may be nil.
type Select struct {
	From  []int
	Where *scalar.Expr
}

// A source is an alias of a relation, or else the result of an EXISTS.
type source struct {
	name     string
	relation runtime.ID
	exists   *Select
}

// Alias declares an alias of a table or a stream, wherever in the constraint it
// stands, and returns its source number, for [scalar.NewColumn] and [Select].
func (c *Constraint) Alias(name string, relation runtime.ID) int {
	c.sources = append(c.sources, source{name: name, relation: relation})
	return len(c.sources) - 1
}

// Exists returns the condition EXISTS (query), which may stand anywhere in the
// condition of ForAll or of another EXISTS.
func (c *Constraint) Exists(query Select) *scalar.Expr {
	c.sources = append(c.sources, source{exists: &query})
	return scalar.NewColumn(len(c.sources)-1, 0, "exists(…)", tuple.Bool)
}

// A Fault is a reason to refuse one of a Config's constraints.
type Fault struct {
	// Constraint is a position in the Config's Constraints.
	Constraint int
	Message    string
}

// A Description says how one constraint will be run.
type Description struct {
	Name string
	// Class is, for instance, "exclusion, stateless, hard".
	Class string
	// Steps is the plan in words, a sentence each.
	Steps []string
	// Warnings tell of cross products and of history that grows without limit.
	Warnings []string
}
