package tuple

import (
	"math/bits"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
)

// Keys numbers the distinct keys that it is shown from 0, in order of first
// appearance. It is the hash table under every grouping, join and index. Null
// is a value like any other here; callers apply SQL's rule where it holds.
type Keys struct {
	cols  [][]Value // the keys, by number
	n     int
	slots []int32 // a key's number plus 1, or 0 for a free slot
	// direct means that a key is one small number, such as an interned string,
	// and that its slot is that number: no hashing, and no comparing.
	direct bool
}

// Direct addressing is kept while the slots number at most directFloor, or
// directSpread for each key that could be stored.
const (
	directFloor  = 1 << 8
	directSpread = 32
	minSlots     = 16
)

// NewKeys returns an empty set of keys of the given number of columns.
func NewKeys(width int) *Keys {
	k := &Keys{cols: make([][]Value, width)}
	k.Reset()
	return k
}

// Len returns the number of distinct keys.
func (k *Keys) Len() int { return k.n }

// Columns returns the keys by number. They are valid until the next Reset.
func (k *Keys) Columns() [][]Value { return k.cols }

// Reset forgets every key, in time proportional to their number, and keeps the
// memory.
func (k *Keys) Reset() {
	switch {
	case k.direct && k.n*8 < len(k.slots):
		for _, v := range k.cols[0] {
			k.slots[v] = 0
		}
	case k.n*directSpread < len(k.slots):
		k.slots = nil
	default:
		clear(k.slots)
	}
	for c := range k.cols {
		k.cols[c] = k.cols[c][:0]
	}
	k.n = 0
	k.direct = len(k.cols) == 1
}

// Add numbers the n keys in cols, storing those that are new. It returns the
// numbers in dst's memory if that is large enough.
func (k *Keys) Add(dst []int32, cols [][]Value, n int) []int32 {
	dst = slices.Grow(dst[:0], n)[:n]
	if k.direct && k.fitDirect(cols[0][:n]) {
		slots := k.slots
		keys := slices.Grow(k.cols[0], min(n, len(slots)-k.n))
		for i, v := range cols[0][:n] {
			if slots[v] == 0 {
				keys = append(keys, v)
				slots[v] = int32(len(keys))
			}
			dst[i] = slots[v] - 1
		}
		k.cols[0] = keys
		k.n = len(keys)
		return dst
	}
	for row := range dst {
		isHalfFull := 2*k.n >= len(k.slots)
		isPowerOfTwo := len(k.slots)&(len(k.slots)-1) == 0 // direct slots may be any number
		if k.direct || isHalfFull || !isPowerOfTwo {
			k.rehash()
		}
		slot := k.probe(cols, row)
		if k.slots[slot] == 0 {
			for c, column := range cols {
				k.cols[c] = append(k.cols[c], column[row])
			}
			k.n++
			k.slots[slot] = int32(k.n)
		}
		dst[row] = k.slots[slot] - 1
	}
	return dst
}

// Find is Add without the storing: a key that is not there gets -1.
func (k *Keys) Find(dst []int32, cols [][]Value, n int) []int32 {
	if k.n == 0 {
		return reuse.Filled(dst, n, -1)
	}
	dst = reuse.Resized(dst, n)
	slots := k.slots
	if !k.direct {
		for row := range dst {
			dst[row] = slots[k.probe(cols, row)] - 1
		}
		return dst
	}
	for row, v := range cols[0][:n] {
		dst[row] = -1
		if uint64(v) < uint64(len(slots)) {
			dst[row] = slots[v] - 1
		}
	}
	return dst
}

// fitDirect makes room to address the column directly, if that is affordable.
func (k *Keys) fitDirect(column []Value) bool {
	var largest uint64
	for _, v := range column {
		largest = max(largest, uint64(v))
	}
	if largest < uint64(len(k.slots)) {
		return true
	}
	if largest >= uint64(max(directFloor, directSpread*(k.n+len(column)))) {
		return false
	}
	k.slots = append(k.slots, make([]int32, int(largest)+1-len(k.slots))...)
	return true
}

func (k *Keys) rehash() {
	k.direct = false
	k.slots = make([]int32, max(minSlots, 1<<bits.Len(uint(3*k.n))))
	for number := range k.n {
		k.slots[k.probe(k.cols, number)] = int32(number + 1)
	}
}

// probe returns the slot that holds the key, or the free one where it belongs. It
// uses Fibonacci hashing, whose top bits pick the slot, and then linear probing.
func (k *Keys) probe(cols [][]Value, row int) int {
	const multiplier = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	var hash uint64
	for _, column := range cols {
		high, low := bits.Mul64(hash^uint64(column[row])+1, multiplier)
		hash = high ^ low
	}
	mask := len(k.slots) - 1
	slot := int((hash * multiplier) >> bits.LeadingZeros64(uint64(mask)))
	for k.slots[slot] != 0 && !k.holds(int(k.slots[slot]-1), cols, row) {
		slot = (slot + 1) & mask
	}
	return slot
}

func (k *Keys) holds(number int, cols [][]Value, row int) bool {
	for c, column := range cols {
		if k.cols[c][number] != column[row] {
			return false
		}
	}
	return true
}

// Groups lists the rows of each group, in their original order.
type Groups struct {
	Starts []int32 // group g is Rows[Starts[g]:Starts[g+1]]
	Rows   []int32
}

// Of returns the rows of one group.
func (g *Groups) Of(group int32) []int32 { return g.Rows[g.Starts[group]:g.Starts[group+1]] }

// Len returns the number of groups.
func (g *Groups) Len() int { return max(0, len(g.Starts)-1) }

// Fill sorts rows into n groups by the numbers that [Keys] gave them, reusing
// g's memory. A row with a negative number joins no group.
//
// It is a counting sort. Group g is counted at starts[g+2], so that after the prefix
// sums starts[g+1] is where g begins. Placing g's rows moves that on to where g+1 does.
func (g *Groups) Fill(numbers []int32, n int) {
	starts := slices.Grow(g.Starts[:0], n+2)[:n+2]
	clear(starts)
	for _, group := range numbers {
		if group >= 0 {
			starts[group+2]++
		}
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	rows := slices.Grow(g.Rows[:0], len(numbers))[:starts[n+1]]
	for row, group := range numbers {
		if group >= 0 {
			rows[starts[group+1]] = int32(row)
			starts[group+1]++
		}
	}
	g.Starts = starts[:n+1]
	g.Rows = rows
}
