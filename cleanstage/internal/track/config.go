package track

import (
	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Options are the columns and numbers of a track statement. Columns are positions
// in the stream's schema.
type Options struct {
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

// Timeout returns the most periods for which a silent tag can be kept. Antennas
// may turn out to be portals even if the statement does not say so.
func (o Options) Timeout() int64 { return o.forget(true) }

// forget returns the silent periods after which a tag has departed.
func (o Options) forget(portal bool) int64 {
	switch {
	case o.Forget > 0:
		return o.Forget
	case portal:
		return defaultPortalForget
	}
	return defaultForget
}

// Labels describe the stream or table of a known clause.
type Labels struct {
	runtime.Relation
	// Tag has the column for each of the By columns. A table that all partitions
	// share has none for the last.
	Tag   []int
	Place int
}

// A Config is a checked track statement, and where it stands in its graph.
type Config struct {
	Options
	Clock runtime.Clock
	Dict  *tuple.Dictionary
	// Raw is the stream as read, and Cleaned the clean stage's output for it.
	Raw, Cleaned runtime.Relation
	// Known is nil if the statement has no such clause.
	Known *Labels
	// Tables finds the site's tables among the stage's inputs.
	Tables func(prior.Inputs) Tables
	// Antennas is the relation that holds the antennas' health. Watched means that
	// the diagram reads it.
	Antennas runtime.ID
	Watched  bool
	// Constrained means that constraints may rule out some of the stream's tuples.
	Constrained bool
}

// Tables holds what the diagram says about the site. Each may be nil. As with
// an operator's inputs, a batch is the same pointer until its table changes.
type Tables struct {
	// Domain lists places in its column DomainColumn.
	Domain       *tuple.Batch
	DomainColumn int
	// Paths joins the places in its first two columns, both ways.
	Paths *tuple.Batch
	// Covers has an antenna in its first column and a place in the second.
	Covers *tuple.Batch
}
