package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/snapshot"
	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// A history holds one group's panes, and gives the summary S of them all.
type history[S any] interface {
	// add takes in tuples. Panes never fall.
	add(s *probops.Solver, pane int64, b *tuple.Batch, rows []int32)
	expire(before int64)
	// total is asked only while there is a tuple.
	total(*probops.Solver) S
	snapshot(*snapshot.Encoder)
	restore(*snapshot.Decoder)
}

// A tupleHistory is for panes that may share events, whose summaries would not
// combine. It keeps the tuples, and summarises the whole window each time.
type tupleHistory[S any] struct {
	reducer[S]
	tuples *builder
	// panes has an entry for each of the last tuples. Those before have expired.
	panes []int64
	all   sequence
}

func (h *tupleHistory[S]) add(_ *probops.Solver, pane int64, b *tuple.Batch, rows []int32) {
	h.tuples.addRows(b, rows)
	for range rows {
		h.panes = append(h.panes, pane)
	}
}

func (h *tupleHistory[S]) live() []int32 { return h.all.upTo(h.tuples.Len)[h.tuples.Len-len(h.panes):] }

func (h *tupleHistory[S]) expire(before int64) {
	n, _ := slices.BinarySearch(h.panes, before)
	if h.panes = h.panes[n:]; 2*len(h.panes) < h.tuples.Len {
		compact := newBuilder(h.tuples.Schema, h.tuples.Dict)
		compact.addRows(h.tuples.Batch, h.live())
		h.tuples = compact
	}
}

func (h *tupleHistory[S]) total(s *probops.Solver) S { return h.summarise(s, h.tuples.Batch, h.live()) }

func (h *tupleHistory[S]) snapshot(e *snapshot.Encoder) {
	e.Batch(h.tuples.Gather(h.live()))
	for _, pane := range h.panes {
		e.Int(pane)
	}
}

func (h *tupleHistory[S]) restore(d *snapshot.Decoder) {
	b := d.Batch(h.tuples.Schema)
	for range b.Len {
		h.panes = append(h.panes, d.Int())
	}
	if d.Err() == nil {
		h.tuples.addRows(b, h.all.upTo(b.Len))
	}
}

// A summaryHistory is for independent panes, and keeps only their summaries.
type summaryHistory[S summary[S]] struct {
	reducer[S]
	stacks[S]
}

func (h *summaryHistory[S]) add(s *probops.Solver, pane int64, b *tuple.Batch, rows []int32) {
	h.push(pane, h.summarise(s, b, rows))
}

func (h *summaryHistory[S]) total(*probops.Solver) S { return h.sum() }
