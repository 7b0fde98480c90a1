// Package prior is the contract between the clean stage and the models that
// turn a stream's readings into its priors, such as the tracker.
package prior

import (
	"iter"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Model follows the things of one stream. Each period that runs, history
// included, takes one call of Step and then one of Settle.
type Model interface {
	Step(step *runtime.Step, in Inputs) (Result, error)
	// Settle takes the solved probability of each tuple of the last Result, and
	// its row in the cleaned batch, or -1 if it was dropped. Rows is nil if each
	// kept its row. Under step.Trace it adds the links that explain the tuples.
	Settle(step *runtime.Step, solved []float64, rows []int32)
	// Rename follows a partition's tuples to their rows among all partitions'.
	Rename(rename func(runtime.Ref) runtime.Ref)
	// Due is as in [runtime.Operator], for a period that is running.
	Due(from int64) int64
	Snapshot(*snapshot.Encoder)
	Restore(*snapshot.Decoder)
}

// Inputs holds all that the clean stage reads in one period.
type Inputs struct {
	Relations []runtime.ID
	Batches   []*tuple.Batch
}

// Of returns a table, or the period's tuples of a stream as read. A table is the
// same pointer until it changes.
func (in Inputs) Of(relation runtime.ID) *tuple.Batch {
	return in.Batches[slices.Index(in.Relations, relation)]
}

// Ahead yields the later periods, within the hindsight, in which a stream has tuples.
func (in Inputs) Ahead(step *runtime.Step, stream runtime.ID) iter.Seq2[int64, *tuple.Batch] {
	input := slices.Index(in.Relations, stream)
	return func(yield func(int64, *tuple.Batch) bool) {
		for _, preview := range step.Ahead {
			batch := preview.Batches[input]
			if batch.Len > 0 && !yield(preview.Period, batch) {
				return
			}
		}
	}
}

// A Result is one period of a stream as a model sees it, before any constraint.
type Result struct {
	// Batch has a tuple for each plausible value of each thing, and no events. The
	// caller may keep it, and so Priors, but may change neither.
	Batch  *tuple.Batch
	Priors []float64
	// Groups numbers each tuple's thing, from 0 and rising. The tuples of a thing
	// are adjacent alternatives, whose priors sum to at most 1. Groups and Sources
	// are valid until the next step.
	Groups []int32
	// Sources holds the row of the raw batch in which each tuple was read, or -1
	// if it was not.
	Sources []int32
	// Health has a row for each antenna or sensor.
	Health *tuple.Batch
	// Links is one period of the relation that [runtime.Chain] describes. It is nil
	// unless the diagram needs it.
	Links *tuple.Batch
}
