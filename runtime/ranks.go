package runtime

import (
	"cmp"
	"encoding/binary"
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

// takeOver takes another's ranks, if they would be a better start for a batch.
func (r *ranks) takeOver(other *ranks, b *tuple.Batch) {
	if other.dict == b.Dict && len(other.sorted) > len(r.sorted) && len(other.sorted) <= staleFactor*b.Len {
		*r = *other
		*other = ranks{}
	}
}

// cover gives a rank to every string of the batch.
func (r *ranks) cover(b *tuple.Batch) {
	if r.dict != b.Dict {
		*r = ranks{dict: b.Dict}
	}
	size := b.Dict.Len()
	r.of = append(r.of, make([]int32, size-len(r.of))...)
	if len(r.sorted) == size {
		return
	}
	columns, cells := stringColumns(b)
	added := r.unranked(columns, cells)
	if len(added) == 0 {
		return
	}
	switch {
	case size <= staleFactor*cells:
		// Ranking the whole dictionary costs little more, and spares later batches the search.
		for v := range tuple.Value(size) {
			added = r.appendUnranked(added, v)
		}
	case len(r.sorted) > staleFactor*cells:
		for _, s := range slices.Concat(r.sorted, added) {
			r.of[s.v] = 0
		}
		r.sorted = r.sorted[:0]
		added = r.unranked(columns, cells)
	}
	r.merge(added)
}

func stringColumns(b *tuple.Batch) (columns [][]tuple.Value, cells int) {
	for c, column := range b.Schema {
		if column.Type == tuple.String {
			columns = append(columns, b.Cols[c])
			cells += b.Len
		}
	}
	return columns, cells
}

func (r *ranks) unranked(columns [][]tuple.Value, cells int) []ranked {
	found := make([]ranked, 0, min(len(r.of)-len(r.sorted), cells))
	for _, column := range columns {
		for _, v := range column {
			if v != tuple.Null && r.of[v] == 0 {
				found = r.appendUnranked(found, v)
			}
		}
	}
	return found
}

func (r *ranks) appendUnranked(found []ranked, v tuple.Value) []ranked {
	const pending = -1
	if r.of[v] != 0 {
		return found
	}
	r.of[v] = pending
	var prefix [8]byte
	copy(prefix[:], r.dict.Text(v))
	return append(found, ranked{binary.BigEndian.Uint64(prefix[:]), v})
}

func (r *ranks) compare(x, y ranked) int {
	if x.prefix != y.prefix {
		return cmp.Compare(x.prefix, y.prefix)
	}
	return cmp.Compare(r.dict.Text(x.v), r.dict.Text(y.v))
}

func (r *ranks) merge(added []ranked) {
	slices.SortFunc(added, r.compare)
	merged := slices.Grow(r.spare[:0], len(r.sorted)+len(added))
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
