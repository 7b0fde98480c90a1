package replay

// How an epoch takes over. The new diagram branches off from the stored run some
// periods before the end, far enough back for its new windows to fill. It takes the
// state of every part that is unchanged, and follows the stored readings to the end in
// silence. Those parts thus arrive where they really were, and the new ones where
// they would have been. If nothing needs warming up, it branches off at the end.

import (
	"context"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/provenance/internal/store/block"
	"github.com/surmise-spe/surmise/runtime"
)

type handover struct {
	archive *Archive
	// epoch follows one of the archive's, and need not be among them yet.
	epoch *store.Epoch
	// traced makes windows name their tuples from period since on.
	traced bool
	since  int64
	// These may be nil. Observe sees each period of the warm-up, and tables gives
	// those that the epoch does not have in its record.
	report  func(Difference)
	observe func(*runtime.Period) error
	tables  func(runtime.Relation) *tuple.Batch

	// The outcome: the engine, and the readings that waited in the old one.
	engine   *runtime.Engine
	progress runtime.Progress
	waiting  []runtime.Arrival
}

func (h *handover) run(ctx context.Context) error {
	previous := h.archive.Epochs[h.epoch.Number-1]
	warmUp := h.epoch.WarmUp
	h.progress = warmUp.Progress
	stored := h.archive.NewCursor(h.report)
	if err := h.reachBranch(ctx, stored, previous); err != nil {
		return err
	}
	inheritances := []runtime.Inheritance{{Takes: sameIn(previous.Graph, h.epoch.Graph)}}
	if warmUp.From < warmUp.Progress.Next {
		faithful := h.faithfulParts(stored.epoch)
		warmed, err := h.warm(ctx, stored, previous)
		if err != nil {
			return err
		}
		kept := inheritances[0].Takes
		inheritances[0].Takes = func(part string) bool { return kept(part) && !faithful(part) }
		inheritances = append(
			inheritances,
			runtime.Inheritance{From: warmed, Takes: func(part string) bool { return !kept(part) || faithful(part) }},
		)
	}
	inheritances[0].From = stored.engine
	var err error
	h.engine, err = runtime.Inherit(h.epoch.Graph, tuple.NewDictionary(), inheritances...)
	if err != nil {
		return err
	}
	h.waiting, err = stored.engine.Waiting()
	return err
}

// reachBranch brings a cursor to the period at which the warm-up begins.
func (h *handover) reachBranch(ctx context.Context, stored *Cursor, previous *Epoch) error {
	from := min(h.epoch.WarmUp.From, h.epoch.First)
	start := from
	if h.traced {
		start = min(h.since, from)
	}
	if err := stored.seekIn(ctx, h.epochAt(start, previous), start); err != nil {
		return err
	}
	for _, err := range stored.stepsBefore(ctx, from, h.traced) {
		if err != nil {
			return err
		}
	}
	return stored.cross(ctx, h.epochAt(from, previous))
}

func (h *handover) epochAt(period int64, last *Epoch) *Epoch {
	return h.archive.Epochs[min(h.archive.At(period).Number, last.Number)]
}

// faithfulParts returns the test of whether a warm-up from an epoch brings a part
// to where it really was. It does not if the part has changed on the way, or its arithmetic has.
func (h *handover) faithfulParts(from *Epoch) func(part string) bool {
	var tests []func(string) bool
	for _, e := range h.archive.Epochs[from.Number:h.epoch.Number] {
		if e.Fault != nil || e.Arithmetic != h.epoch.Arithmetic {
			return func(string) bool { return false }
		}
		tests = append(tests, sameIn(e.Graph, h.epoch.Graph))
	}
	return func(part string) bool {
		for _, same := range tests {
			if !same(part) {
				return false
			}
		}
		return true
	}
}

// warm runs the new diagram from where a cursor stands to the end of the previous epoch.
func (h *handover) warm(ctx context.Context, stored *Cursor, previous *Epoch) (*runtime.Engine, error) {
	warmUp := h.epoch.WarmUp
	f := newFollower(h.epoch.Graph, h.traced)
	f.observe = h.observe
	f.missingTable = h.table
	if warmUp.From != store.Dawn {
		if err := f.branch(stored, warmUp.From, warmUp.Progress.Begin); err != nil {
			return nil, err
		}
	}
	f.driver.Engine().Branch()
	for p, err := range stored.stepsBefore(ctx, h.epoch.First, h.traced) {
		if err == nil {
			err = f.follow(ctx, stored.epoch.Graph, p)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := stored.cross(ctx, previous); err != nil {
		return nil, err
	}
	if err := f.finish(ctx, stored, warmUp.Progress); err != nil {
		return nil, err
	}
	h.progress.PassedOver = f.driver.Progress().PassedOver
	return f.driver.Engine(), nil
}

// table returns the rows of a table that the warm-up needs and the store lacks. The
// first time, they go into the epoch's record.
func (h *handover) table(r runtime.Relation) (*tuple.Batch, error) {
	record := &h.epoch.WarmUp
	if h.tables == nil {
		return block.Unpack(record.Tables[r.Name], r.Schema, tuple.NewDictionary())
	}
	rows := h.tables(r)
	if rows == nil {
		return nil, errNoRows
	}
	if record.Tables == nil {
		record.Tables = map[string][]byte{}
	}
	record.Tables[r.Name] = block.Pack(rows)
	return rows, nil
}
