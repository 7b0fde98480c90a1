package runtime

import (
	"cmp"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// staleFactor bounds the cost of keeping ranks. They are begun afresh once they
// outnumber a batch's strings this many times, so that adding to them never costs
// much more than the batch, however many tags have come and gone.
const staleFactor = 2

// ranks gives the strings of recent batches their places, from 1, in text order.
type ranks struct {
	dict   *tuple.Dictionary
	sorted []ranked
	spare  []ranked
	of     []int32 // by string, or 0
}

// A ranked is a string beside its first eight bytes, which settle most comparisons.
type ranked struct {
	prefix uint64
	v      tuple.Value
}

// cover gives a rank to every string of the batch.
func (r *ranks) cover(b *tuple.Batch) {
	if r.dict != b.Dict {
		*r = ranks{dict: b.Dict}
	}
	r.of = append(r.of, make([]int32, b.Dict.Len()-len(r.of))...)
	added, cells := r.unranked(b)
	if len(added) == 0 {
		return
	}
	if len(r.sorted) > staleFactor*cells {
		for _, s := range slices.Concat(r.sorted, added) {
			r.of[s.v] = 0
		}
		r.sorted = r.sorted[:0]
		added, _ = r.unranked(b)
	}
	r.merge(added)
}

// unranked returns the batch's strings that have no rank, and its number of string cells.
func (r *ranks) unranked(b *tuple.Batch) (found []ranked, cells int) {
	const pending = -1
	for c, column := range b.Schema {
		if column.Type != tuple.String {
			continue
		}
		cells += b.Len
		for _, v := range b.Cols[c] {
			if v == tuple.Null || r.of[v] != 0 {
				continue
			}
			text := r.dict.Text(v)
			prefix := uint64(0)
			for i := range min(8, len(text)) {
				prefix |= uint64(text[i]) << (56 - 8*i)
			}
			r.of[v] = pending
			found = append(found, ranked{prefix, v})
		}
	}
	return found, cells
}

func (r *ranks) compare(x, y ranked) int {
	if x.prefix != y.prefix {
		return cmp.Compare(x.prefix, y.prefix)
	}
	return cmp.Compare(r.dict.Text(x.v), r.dict.Text(y.v))
}

func (r *ranks) merge(added []ranked) {
	slices.SortFunc(added, r.compare)
	merged := r.spare[:0]
	old := r.sorted
	for _, s := range added {
		before, _ := slices.BinarySearchFunc(old, s, r.compare)
		merged = append(append(merged, old[:before]...), s)
		old = old[before:]
	}
	merged = append(merged, old...)
	r.spare = r.sorted
	r.sorted = merged
	for rank, s := range r.sorted {
		r.of[s.v] = int32(rank + 1)
	}
}
