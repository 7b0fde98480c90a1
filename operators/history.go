package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// A history holds one group's panes, and gives the summary S of them all.
type history[S any] interface {
	// Add takes in tuples. Panes never fall.
	Add(s *probops.Solver, pane int64, b *tuple.Batch, rows []int32)
	Expire(before int64)
	// Total is asked only while there is a tuple.
	Total(*probops.Solver) S
	Snapshot(*snapshot.Encoder)
	Restore(*snapshot.Decoder)
}

// A tupleHistory is for panes that may share events, whose summaries would not
// combine. It keeps the tuples, and summarises the whole window each time.
type tupleHistory[S any] struct {
	summariser[S]
	tuples *builder
	// panes has an entry for each of the last tuples. Those before have expired.
	panes []int64
	all   rowNumbers
}

func newTupleHistory[S any](r summariser[S], operands tuple.Schema, dict *tuple.Dictionary) *tupleHistory[S] {
	return &tupleHistory[S]{summariser: r, tuples: newBuilder(operands, dict)}
}

func (h *tupleHistory[S]) Add(_ *probops.Solver, pane int64, b *tuple.Batch, rows []int32) {
	h.tuples.addRows(b, rows)
	for range rows {
		h.panes = append(h.panes, pane)
	}
}

func (h *tupleHistory[S]) live() []int32 { return h.all.upTo(h.tuples.Len)[h.tuples.Len-len(h.panes):] }

func (h *tupleHistory[S]) Expire(before int64) {
	n, _ := slices.BinarySearch(h.panes, before)
	h.panes = h.panes[n:]
	if 2*len(h.panes) < h.tuples.Len {
		compact := newBuilder(h.tuples.Schema, h.tuples.Dict)
		compact.addRows(h.tuples.Batch, h.live())
		h.tuples = compact
	}
}

func (h *tupleHistory[S]) Total(s *probops.Solver) S { return h.Summarise(s, h.tuples.Batch, h.live()) }

func (h *tupleHistory[S]) Snapshot(e *snapshot.Encoder) {
	e.Batch(h.tuples.Gather(h.live()))
	for _, pane := range h.panes {
		e.Int(pane)
	}
}

func (h *tupleHistory[S]) Restore(d *snapshot.Decoder) {
	b := d.Batch(h.tuples.Schema)
	for range b.Len {
		h.panes = append(h.panes, d.Int())
	}
	if d.Err() == nil {
		h.tuples.addRows(b, h.all.upTo(b.Len))
	}
}

// A merger is a reducer whose summaries of independent tuples combine.
type merger[S any] interface {
	summariser[S]
	monoid[S]
}

// A summaryHistory is for independent panes, and keeps only their summaries.
type summaryHistory[S any] struct {
	merger merger[S]
	panes  stacks[S]
}

func (h *summaryHistory[S]) Add(s *probops.Solver, pane int64, b *tuple.Batch, rows []int32) {
	h.panes.push(h.merger, pane, h.merger.Summarise(s, b, rows))
}

func (h *summaryHistory[S]) Expire(before int64) { h.panes.expire(h.merger, before) }

func (h *summaryHistory[S]) Total(*probops.Solver) S { return h.panes.sum(h.merger) }

func (h *summaryHistory[S]) Snapshot(e *snapshot.Encoder) { h.panes.snapshot(h.merger, e) }

func (h *summaryHistory[S]) Restore(d *snapshot.Decoder) { h.panes.restore(h.merger, d) }
