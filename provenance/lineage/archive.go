// Package lineage finds the tuples behind a stored result, and the results that
// a tuple touched, although the store holds no edges.
//
// The specs say which periods to replay. The step is deterministic, so a replay
// gives every tuple its old place again, and this time the operators are asked
// for their links. Each replayed period is checked against the store.
package lineage

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/store"
	"github.com/surmise-spe/surmise/runtime"
)

// An Archive is a store with its diagram compiled. Its Status, Summaries and
// Periods list what is there. It is safe for concurrent use, and a run may be
// adding to the store.
type Archive struct {
	*store.Reader
	Diagram *diagrams.Diagram

	makers []*runtime.Node // by relation
	bridge *bridge
	// maxTuples is the size at which a graph stops growing.
	maxTuples int

	mu      sync.Mutex
	replays replayer
}

// Open opens the store in dir.
func Open(dir string) (*Archive, error) {
	a := &Archive{maxTuples: 4_000_000} // about a gigabyte
	var err error
	a.Reader, err = store.Open(dir, func(stored store.Diagram) (*runtime.Graph, error) {
		diagram, err := diagrams.Recompile(stored.Filename, []byte(stored.Text), diagrams.Extensions{}, stored.Arithmetic)
		if err != nil {
			return nil, fmt.Errorf("its diagram does not compile:\n%w", err)
		}
		a.Diagram = diagram
		return diagram.Graph, nil
	})
	if err != nil {
		return nil, err
	}
	a.makers = make([]*runtime.Node, len(a.Graph.Relations))
	for _, node := range slices.Concat(a.Graph.Clean, a.Graph.Query) {
		for _, id := range node.Outputs {
			a.makers[id] = &node
		}
	}
	a.replays = replayer{graph: a.Graph, cursor: a.NewCursor(), cache: make(map[int64]*replay)}
	a.bridge = newBridge(a)
	return a, nil
}

// Maker returns the node that makes a relation, or nil for a table or readings.
func (a *Archive) Maker(id runtime.ID) *runtime.Node { return a.makers[id] }

// Batch returns one period of any relation: as stored if it was, and otherwise by
// a replay, of which the last few are kept.
func (a *Archive) Batch(ctx context.Context, id runtime.ID, period int64) (*tuple.Batch, error) {
	a.mu.Lock()
	batch, err := a.replays.cursor.Stored(period, id)
	a.mu.Unlock()
	if batch != nil || err != nil {
		return batch, err
	}
	r, err := a.replay(ctx, period)
	if err != nil {
		return nil, err
	}
	return r.Batches[id], nil
}

// Summary returns the summary of one period.
func (a *Archive) Summary(period int64) (store.Summary, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.replays.cursor.Summary(period)
}

func (a *Archive) table(id runtime.ID, period int64) (store.Table, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.replays.cursor.Table(period, id)
}

func (a *Archive) replay(ctx context.Context, period int64) (*replay, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.replays.plain(ctx, period)
}

// trace returns a period's replay, with links for windows that begin at since
// or later.
func (a *Archive) trace(ctx context.Context, period, since int64) (*replay, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.replays.traced(ctx, period, since)
}
