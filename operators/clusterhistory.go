package operators

import (
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// A clusterHistory is for a window of rows that depend on each other only in short
// runs, as a period's alternatives do. The runs that are wholly in the window are
// summarised once. Only the two at its ends are gone over at each closing.
type clusterHistory struct {
	*tupleHistory[partials]
	aggregator *aggregator
	// Rows are numbered from the group's first. added is how many there have been, and
	// open is the first of the last run, whose name is cluster.
	added, open, cluster int64
	// closed has a pane for each earlier run, numbered by its first row.
	closed stacks[partials]
}

// findClusters names, for each of a period's rows, a run of rows that no other
// depends on.
func findClusters(dst []int64, f *firing, formulas bool) []int64 {
	const rowBits = 24 // enough for the most tuples in a period
	in := f.inputs[0]
	dst = reuse.Filled(dst, in.Len, f.Period<<rowBits)
	if formulas {
		return dst
	}
	alternatives := in.Events.Alternatives()
	lastRows := make([]int, len(alternatives))
	for row, set := range alternatives {
		if set >= 0 {
			lastRows[set] = row
		}
	}
	start := 0
	end := -1
	for row := range dst {
		if row > end {
			start = row
		}
		if alternatives != nil && alternatives[row] >= 0 {
			end = max(end, lastRows[alternatives[row]])
		}
		dst[row] += int64(start)
	}
	return dst
}

// oldest returns the first row in the window.
func (h *clusterHistory) oldest() int64 { return h.added - int64(len(h.panes)) }

func (h *clusterHistory) summarise(s *probops.Solver, from, to int64) partials {
	return h.Summarise(s, h.tuples.Batch, h.live()[from-h.oldest():to-h.oldest()])
}

func (h *clusterHistory) Add(s *probops.Solver, pane int64, b *tuple.Batch, rows []int32) {
	for i, row := range rows {
		cluster := h.aggregator.clusters[row]
		if cluster != h.cluster {
			h.closeRun(s)
			h.cluster = cluster
		}
		h.tupleHistory.Add(s, pane, b, rows[i:i+1])
		h.added++
	}
}

func (h *clusterHistory) closeRun(s *probops.Solver) {
	first := max(h.open, h.oldest())
	if first < h.added {
		h.closed.push(h.aggregator, first, h.summarise(s, first, h.added))
	}
	h.open = h.added
}

func (h *clusterHistory) Expire(before int64) {
	h.tupleHistory.Expire(before)
	h.closed.expire(h.aggregator, h.oldest())
}

func (h *clusterHistory) Total(s *probops.Solver) partials {
	if h.closed.empty() {
		return h.tupleHistory.Total(s)
	}
	total := h.aggregator.Merge(h.summarise(s, h.oldest(), h.closed.oldest()), h.closed.sum(h.aggregator))
	return h.aggregator.Merge(total, h.summarise(s, h.open, h.added))
}

func (h *clusterHistory) Snapshot(e *snapshot.Encoder) {
	h.tupleHistory.Snapshot(e)
	e.Int(h.added)
	e.Int(h.open)
	e.Int(h.cluster)
	h.closed.snapshot(h.aggregator, e)
}

func (h *clusterHistory) Restore(d *snapshot.Decoder) {
	h.tupleHistory.Restore(d)
	h.added = d.Int()
	h.open = d.Int()
	h.cluster = d.Int()
	h.closed.restore(h.aggregator, d)
}
