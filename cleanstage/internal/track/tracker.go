// Package track follows tags from place to place, and so gives the clean stage
// its priors.
package track

import (
	"errors"

	"github.com/surmise-spe/surmise/internal/snapshot"
	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Tracker is the state of one track statement. Each period, history included,
// takes one call of Step and then one of Settle.
type Tracker struct {
	config Config
	env    Env
}

// New returns a tracker that knows no tags.
func New(config Config, env Env) *Tracker { return &Tracker{config: config, env: env} }

// Step weighs one period's raw batch.
func (t *Tracker) Step(_ *runtime.Step, _ *tuple.Batch, _ Tables) (Result, error) {
	return Result{}, errors.New("tracking is not built yet")
}

// Settle takes the solved probability of each tuple of the last [Result], and
// its row in the cleaned batch, or -1 if it was dropped. Rows is nil if each
// kept its row, as in a history period. Under step.Trace, Settle adds the links
// that explain the tuples and the health batch.
func (t *Tracker) Settle(_ *runtime.Step, _ []float64, _ []int32) {}

// Snapshot writes the tracker's state, between periods.
func (t *Tracker) Snapshot(*snapshot.Encoder) {}

// Restore reads a snapshot into a new tracker.
func (t *Tracker) Restore(*snapshot.Decoder) {}
