package runtime

import (
	"cmp"
	"slices"

	"github.com/surmise-spe/surmise/internal/tuple"
)

// ranks gives each string of a dictionary its place, from 1, in text order.
type ranks struct {
	dict   *tuple.Dictionary
	sorted []tuple.Value
	of     []int32
	// waiting counts the rows that were sorted by comparison since the last update.
	waiting int
}

// stringsPerRow bounds the cost of keeping ranks. An update touches the whole
// dictionary, so it waits until there are enough rows to pay for it.
const stringsPerRow = 32

// cover reports whether every string of the batch has a rank, updating the ranks
// if that is worth it.
func (r *ranks) cover(b *tuple.Batch) bool {
	if r.dict != b.Dict {
		*r = ranks{dict: b.Dict}
	}
	size := b.Dict.Len()
	if size == len(r.of) || !r.lacks(b) {
		return true
	}
	if r.waiting += b.Len; r.waiting*stringsPerRow < size {
		return false
	}
	r.update(size)
	return true
}

func (r *ranks) lacks(b *tuple.Batch) bool {
	for c, column := range b.Schema {
		if column.Type == tuple.String && slices.Max(b.Cols[c]) >= tuple.Value(len(r.of)) {
			return true
		}
	}
	return false
}

func (r *ranks) update(size int) {
	// Most comparisons are settled by the first eight bytes, held beside the number.
	type entry struct {
		prefix uint64
		v      tuple.Value
	}
	added := make([]entry, 0, size-len(r.of))
	for v := tuple.Value(len(r.of)); v < tuple.Value(size); v++ {
		text, prefix := r.dict.Text(v), uint64(0)
		for i := range min(8, len(text)) {
			prefix |= uint64(text[i]) << (56 - 8*i)
		}
		added = append(added, entry{prefix, v})
	}
	slices.SortFunc(added, func(x, y entry) int {
		if x.prefix != y.prefix {
			return cmp.Compare(x.prefix, y.prefix)
		}
		return cmp.Compare(r.dict.Text(x.v), r.dict.Text(y.v))
	})
	merged, old := make([]tuple.Value, 0, size), r.sorted
	for _, e := range added {
		for len(old) > 0 && r.dict.Text(old[0]) < r.dict.Text(e.v) {
			merged, old = append(merged, old[0]), old[1:]
		}
		merged = append(merged, e.v)
	}
	merged = append(merged, old...)
	r.sorted, r.of, r.waiting = merged, make([]int32, size), 0
	for rank, v := range merged {
		r.of[v] = int32(rank + 1)
	}
}
