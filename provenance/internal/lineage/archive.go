// Package lineage finds the tuples behind a stored result, and the results that
// a tuple touched, although the store holds no edges.
//
// The specs say which periods to replay. The step is deterministic, so a replay
// gives every tuple its old place again, and this time the operators are asked
// for their links. Each replayed period is checked against the store.
package lineage

import (
	"context"
	"sync"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// An Archive is a stored run that keeps its latest replays. It is safe for
// concurrent use, and a run may be adding to the store.
type Archive struct {
	*replay.Archive
	bridge *bridge
	// maxTuples is the size at which a graph stops growing.
	maxTuples int

	mu      sync.Mutex
	replays *replayer
}

// Open opens the store in dir, whose diagrams may use the given extensions.
func Open(dir string, extensions diagrams.Extensions) (*Archive, error) {
	stored, err := replay.Open(dir, extensions)
	if err != nil {
		return nil, err
	}
	a := &Archive{Archive: stored, maxTuples: 4_000_000} // about a gigabyte
	a.replays = newReplayer(stored)
	a.bridge = newBridge(a)
	return a, nil
}

// Maker returns the node that made a tuple, or nil for a table's or a reading.
func (a *Archive) Maker(ref runtime.Ref) *runtime.Node { return a.At(ref.Period).Maker(ref.Relation) }

// Kind returns what kind a tuple's relation was in its period.
func (a *Archive) Kind(ref runtime.Ref) runtime.Kind {
	return a.ViewAt(ref.Period).Relations[ref.Relation].Kind
}

// Batch returns one period of any relation, under the columns that it has last had:
// as stored if it was, and otherwise by a replay.
func (a *Archive) Batch(ctx context.Context, id runtime.ID, period int64) (*tuple.Batch, error) {
	batch, err := a.batch(ctx, id, period)
	if err != nil {
		return nil, err
	}
	return replay.Conform(batch, a.Graph.Relations[id].Schema, a.Graph.Clock), nil
}

// batch is Batch under the columns of the period's own epoch.
func (a *Archive) batch(ctx context.Context, id runtime.ID, period int64) (*tuple.Batch, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	batch, err := a.replays.cursor.Stored(period, id)
	if batch != nil || err != nil {
		return batch, err
	}
	r, err := a.replays.plain(ctx, period)
	if err != nil {
		return nil, err
	}
	return r.Batches[id], nil
}

// Check returns how the replay of a period departs from the store, and whether the
// store has digests to check it against.
func (a *Archive) Check(ctx context.Context, period int64) (differences []replay.Difference, digested bool, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.replays.check(ctx, period)
}

// checkInto notes what Check finds.
func (a *Archive) checkInto(ctx context.Context, period int64, found *replay.Findings) error {
	differences, digested, err := a.Check(ctx, period)
	if err != nil {
		return err
	}
	found.Undigested = found.Undigested || !digested
	for _, d := range differences {
		found.Report(d)
	}
	return nil
}

// CheckedBatch is Batch under the columns of the period's own epoch, which notes
// how its replay departs from the store.
func (a *Archive) CheckedBatch(ctx context.Context, id runtime.ID, period int64, found *replay.Findings) (*tuple.Batch, error) {
	batch, err := a.batch(ctx, id, period)
	if err != nil || a.IsStored(id, period) {
		return batch, err
	}
	return batch, a.checkInto(ctx, period, found)
}

// IsStored reports whether a period of a relation can be read without a replay.
func (a *Archive) IsStored(id runtime.ID, period int64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	batch, _ := a.replays.cursor.Stored(period, id)
	return batch != nil
}

// Summary returns the summary of one period.
func (a *Archive) Summary(period int64) (store.Summary, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.replays.cursor.Summary(period)
}

func (a *Archive) tableSince(id runtime.ID, period int64) (int64, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.replays.cursor.TableSince(period, id)
}

func (a *Archive) replay(ctx context.Context, period int64) (*replayed, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.replays.plain(ctx, period)
}

// trace returns a period's replay, with links for windows that begin at since
// or later.
func (a *Archive) trace(ctx context.Context, period, since int64) (*replayed, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.replays.traced(ctx, period, since)
}
