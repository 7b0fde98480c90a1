package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// A clusterHistory is for a window of rows that depend on each other only in clusters,
// as a period's alternatives do. A cluster's rows need not be neighbours, so clusters
// do not leave in the order that they came. Their summaries are therefore the leaves of
// a tree, and a row that comes or goes costs one leaf and the path above it.
type clusterHistory struct {
	*tupleHistory[partials]
	aggregator *aggregator
	// names has the cluster of each row in the window, and oldest is the number of the first.
	names  []int64
	oldest int64

	leaves []cluster
	leafOf map[int64]int
	// sums is the tree, with node i above 2i and 2i+1, and the leaves in its second half.
	// An entry is nil until it is needed again.
	sums    []partials
	scratch []int32
}

// A cluster is some rows that no other depends on, by their numbers.
type cluster struct {
	name int64
	rows []int64
}

func newClusterHistory(a *aggregator, dict *tuple.Dictionary) *clusterHistory {
	return &clusterHistory{tupleHistory: newTupleHistory(mergeable{a}, a.operands, dict), aggregator: a, leafOf: map[int64]int{}}
}

// findClusters names the cluster of each of a period's rows.
func findClusters(dst []int64, f *firing, formulas bool) []int64 {
	const rowBits = 25 // enough for twice the most tuples in a period
	in := f.inputs[0]
	dst = reuse.Filled(dst, in.Len, f.Period<<rowBits)
	if formulas {
		return dst
	}
	alternatives := in.Events.Alternatives()
	for row := range dst {
		if alternatives != nil && alternatives[row] >= 0 {
			dst[row] += int64(in.Len) + int64(alternatives[row])
		} else {
			dst[row] += int64(row)
		}
	}
	return dst
}

func (h *clusterHistory) Add(s *probops.Solver, pane int64, b *tuple.Batch, rows []int32) {
	h.tupleHistory.Add(s, pane, b, rows)
	for _, row := range rows {
		h.enter(h.aggregator.clusters[row])
	}
}

// enter puts the next row in a cluster.
func (h *clusterHistory) enter(name int64) {
	leaf := h.leaf(name)
	h.leaves[leaf].rows = append(h.leaves[leaf].rows, h.oldest+int64(len(h.names)))
	h.names = append(h.names, name)
	h.outdate(leaf)
}

// leaf returns the place of a cluster, which may be new.
func (h *clusterHistory) leaf(name int64) int {
	leaf, ok := h.leafOf[name]
	if ok {
		return leaf
	}
	leaf = len(h.leaves)
	h.leaves = append(h.leaves, cluster{name: name})
	h.leafOf[name] = leaf
	if leaf == h.width() {
		wider := make([]partials, max(2, 2*len(h.sums)))
		copy(wider[len(wider)/2:], h.sums[h.width():])
		h.sums = wider
	}
	return leaf
}

// width is the number of leaves that the tree has room for.
func (h *clusterHistory) width() int { return len(h.sums) / 2 }

func (h *clusterHistory) outdate(leaf int) {
	for node := h.width() + leaf; node > 0; node /= 2 {
		h.sums[node] = nil
	}
}

func (h *clusterHistory) Expire(before int64) {
	h.tupleHistory.Expire(before)
	for len(h.names) > len(h.panes) {
		leaf := h.leafOf[h.names[0]]
		h.names = h.names[1:]
		h.oldest++
		h.leaves[leaf].rows = h.leaves[leaf].rows[1:]
		h.outdate(leaf)
		if len(h.leaves[leaf].rows) == 0 {
			h.remove(leaf)
		}
	}
}

// remove gives an empty leaf's place to the last.
func (h *clusterHistory) remove(leaf int) {
	last := len(h.leaves) - 1
	name := h.leaves[leaf].name
	h.leaves[leaf] = h.leaves[last]
	h.leafOf[h.leaves[leaf].name] = leaf
	h.sums[h.width()+leaf] = h.sums[h.width()+last]
	h.outdate(last)
	h.leaves = slices.Delete(h.leaves, last, last+1)
	delete(h.leafOf, name)
}

func (h *clusterHistory) Total(s *probops.Solver) partials { return h.sum(s, 1, 0, h.width()) }

// sum returns the summary at a node, which is above so many leaves from the first.
// Spare room changes no merge, so a restored tree rounds as this one does.
func (h *clusterHistory) sum(s *probops.Solver, node, first, leaves int) partials {
	half := leaves / 2
	switch {
	case h.sums[node] != nil:
	case leaves == 1:
		h.sums[node] = h.summarise(s, h.leaves[first])
	case first+half >= len(h.leaves):
		h.sums[node] = h.sum(s, 2*node, first, half)
	default:
		h.sums[node] = h.aggregator.Merge(h.sum(s, 2*node, first, half), h.sum(s, 2*node+1, first+half, half))
	}
	return h.sums[node]
}

func (h *clusterHistory) summarise(s *probops.Solver, c cluster) partials {
	live := h.live()
	h.scratch = h.scratch[:0]
	for _, number := range c.rows {
		h.scratch = append(h.scratch, live[number-h.oldest])
	}
	return h.Summarise(s, h.tuples.Batch, h.scratch)
}

// Snapshot keeps the leaves' summaries, since a sampled one would not come out the same again.
func (h *clusterHistory) Snapshot(e *snapshot.Encoder) {
	h.tupleHistory.Snapshot(e)
	e.Len(len(h.leaves))
	for _, c := range h.leaves {
		e.Int(c.name)
	}
	for _, name := range h.names {
		e.Int(name)
	}
	for _, summary := range h.sums[h.width():][:len(h.leaves)] {
		e.Bool(summary != nil)
		if summary != nil {
			h.aggregator.Encode(e, summary)
		}
	}
}

func (h *clusterHistory) Restore(d *snapshot.Decoder) {
	h.tupleHistory.Restore(d)
	for range d.Len() {
		h.leaf(d.Int())
	}
	for range h.panes {
		h.enter(d.Int())
	}
	for leaf := range h.leaves {
		if d.Bool() {
			h.sums[h.width()+leaf] = h.aggregator.Decode(d)
		}
	}
}
