package model1

import (
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Config is a checked track statement. Columns are positions in the stream's
// schema.
type Config struct {
	// By names a tag, and At the antenna that read it.
	By []int
	At int
	// Signal is a number column that is larger for a stronger read, or 0 for none.
	Signal int
	// Move is the chance that a tag moves in one period, or 0 to learn it.
	Move float64
	// Forget is the number of silent periods after which a tag has departed, or 0
	// for the default.
	Forget int64
	// Portal says that antennas read a tag only as it passes.
	Portal bool
}

// An Env says where a tracker stands in its graph.
type Env struct {
	Clock runtime.Clock
	Dict  *tuple.Dictionary
	// Raw is the stream as read, and Cleaned the clean stage's output for it.
	Raw, Cleaned runtime.Relation
	// Antennas is the relation that holds the antennas' health.
	Antennas runtime.ID
}

// Tables holds what the diagram says about the site. Each may be nil. As with
// an operator's inputs, a batch is the same pointer until its table changes.
type Tables struct {
	// Domain lists places in its column DomainColumn.
	Domain       *tuple.Batch
	DomainColumn int
	// Paths joins the places in its first two columns, both ways.
	Paths *tuple.Batch
	// Covers has an antenna in its first column and its place in the second.
	Covers *tuple.Batch
}

// HealthSchema returns the schema of a tracked stream's Antennas relation.
func HealthSchema(stream tuple.Schema, at int) tuple.Schema {
	return tuple.Schema{
		stream[0],
		{Name: "antenna", Type: stream[at].Type},
		{Name: "place", Type: stream[at].Type},
		{Name: "reads", Type: tuple.Int},       // tags that it read in this period
		{Name: "tags", Type: tuple.Float},      // tags believed to be at its place
		{Name: "read_rate", Type: tuple.Float}, // its chance, when working, of reading one of them
		{Name: "dark", Type: tuple.Bool},       // it has probably stopped working
	}
}
