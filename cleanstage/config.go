// Package cleanstage repairs streams with integrity constraints, after
// StreamClean (Khoussainova, Balazinska and Suciu, 2006).
//
// Each period has four steps:
//
//  1. Each stream gets its priors, from its readings or from a model (internal/prior).
//  2. Each constraint finds its bindings, and the tuples that they count (internal/match).
//  3. Its bounds add missing tuples as fix-ups, and become linear equations over the
//     period's probabilities (inclusion.go and exclusion.go).
//  4. The solver finds the probabilities nearest to the priors (internal/solver).
//
// The package knows no syntax, and may change in any release: programs use
// package surmise.
package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/match"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/runtime"
)

// A Config is a clean block with its names resolved. Columns are positions in a
// schema.
type Config struct {
	Clock      runtime.Clock
	Arithmetic runtime.Arithmetic
	// Hindsight is as in [runtime.Graph].
	Hindsight int64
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
	// Smooth is nil unless it is smoothed. No stream is both.
	Smooth *Smooth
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
//	FORALL ForAll CHECK COUNT(Check) Op K CONFIDENCE Confidence [ELSE INSERT]
//
// or the same with SUM(Amount over Check).
type Constraint struct {
	match.Pattern
	// Op is Lt, Le, Gt, Ge or Eq.
	Op scalar.Op
	// Confidence is above 0, and 1 for a hard constraint.
	Confidence float64
	ElseInsert bool
}

// A Select is the aliases of a FROM or FORALL, and its condition.
type Select = match.Select

func (c *Constraint) isSum() bool { return c.Amount != nil }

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
	match.Outline
}

// isFirstArithmetic reports whether constraints must give what the first release gave.
func (config *Config) isFirstArithmetic() bool { return config.Arithmetic.Constraints == 1 }

// relation returns a table or a stream, cleaned or as read.
func (config *Config) relation(id runtime.ID) runtime.Relation {
	for _, s := range config.Streams {
		switch id {
		case s.Raw.ID:
			return s.Raw
		case s.Cleaned.ID:
			return s.Cleaned
		}
	}
	return config.Tables[slices.IndexFunc(config.Tables, func(t runtime.Relation) bool { return t.ID == id })]
}

// inputs lists what the stage reads: the streams, and then the tables.
func (config *Config) inputs() (ids []runtime.ID) {
	for _, s := range config.Streams {
		ids = append(ids, s.Raw.ID)
	}
	for _, table := range config.Tables {
		ids = append(ids, table.ID)
	}
	return ids
}
