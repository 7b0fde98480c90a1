package embedded

import (
	"context"
	"iter"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/runtime"
)

// A Recorder is a store that a diagram is about to be run into, or is being.
type Recorder interface {
	runtime.Store
	// Resumption says where the run stands. It has no State.
	Resumption() *runtime.Resumption
	// BeginsEpoch reports whether the diagram or its arithmetic is new to the store.
	BeginsEpoch() bool
	// Begin brings a driver, which has its tables, to where the run stands. It tells
	// say what has been done, and warn what may be wrong.
	Begin(ctx context.Context, driver *runtime.Driver, say, warn func(string)) error
	// Results gives what the store has of a relation, from a period on, or else from
	// the first that it has.
	Results(ctx context.Context, r runtime.Relation, from *int64, warn func(string)) iter.Seq2[runtime.Slice, error]
	// Refuse keeps some rows that were left out.
	Refuse(input string, kind runtime.NoteKind, rows []endpoint.Rejection)
	Close() error
}

// A Selection is some tuples of a stored relation, which are yet to be read.
type Selection struct {
	Relation runtime.Relation
	Clock    runtime.Clock
	// Slices gives each period that has any, with the rows that were chosen of it.
	Slices iter.Seq2[Chosen, error]
	// Owns reports whether a file is part of the store.
	Owns func(path string) bool
}

// Chosen is some rows of a slice.
type Chosen struct {
	runtime.Slice
	Rows []int32
}
