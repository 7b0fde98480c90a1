package runtime

// Arranging puts a period's readings in one canonical order, whatever order they
// came in. That is why a shuffled file gives the same bytes, down to the rounding
// of sums, and it brings together the readings that merge.
//
// Each row becomes one word: the leading sort columns, reduced to as few bits as
// their range needs, and then the row's number. A radix sort orders the words,
// and rows that tie on the packed columns are settled by comparison.

import (
	"math"
	"math/bits"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	// minRadixRows is where a radix sort starts to beat comparison.
	minRadixRows = 128
	maxDigitBits = 11
)

// An Arranger sorts readings by key, then time, then their other columns.
// The zero value is ready. It is quickest when it serves one stream.
type Arranger struct {
	ranks        ranks
	words, spare []uint64
	rows         []int32
}

// Arrange returns the readings in canonical order, in new columns.
func (a *Arranger) Arrange(readings *tuple.Batch, key []int) *tuple.Batch {
	order := slices.Clone(key)
	for c := range readings.Schema {
		if !slices.Contains(key, c) {
			order = append(order, c)
		}
	}
	a.rows = slices.Grow(a.rows[:0], readings.Len)[:readings.Len]
	if readings.Len >= minRadixRows {
		a.ranks.cover(readings)
		a.radixSort(readings, order)
	} else {
		for row := range a.rows {
			a.rows[row] = int32(row)
		}
		slices.SortFunc(a.rows, byColumns(readings, order))
	}
	return readings.Gather(a.rows)
}

func byColumns(b *tuple.Batch, order []int) func(x, y int32) int {
	return func(x, y int32) int {
		for _, c := range order {
			if v, w := b.Cols[c][x], b.Cols[c][y]; v != w {
				return tuple.Compare(b.Schema[c].Type, b.Dict, v, w)
			}
		}
		return 0
	}
}

func (a *Arranger) radixSort(b *tuple.Batch, order []int) {
	a.words = slices.Grow(a.words[:0], b.Len)[:b.Len]
	a.spare = slices.Grow(a.spare[:0], b.Len)[:b.Len]
	rowBits := bits.Len(uint(b.Len - 1))
	keyBits, packed := a.pack(b, order, 64-rowBits)
	for row := range a.words {
		a.words[row] = a.words[row]<<rowBits | uint64(row)
	}
	if !slices.IsSorted(a.words) {
		a.sortWords(rowBits, keyBits)
	}
	for i, word := range a.words {
		a.rows[i] = int32(word & (1<<rowBits - 1))
	}
	if packed == len(order) {
		return
	}
	rest := byColumns(b, order[packed:])
	for first, end := 0, 1; first < b.Len; first, end = end, end+1 {
		for end < b.Len && a.words[end]>>rowBits == a.words[first]>>rowBits {
			end++
		}
		if end-first > 1 {
			slices.SortFunc(a.rows[first:end], rest)
		}
	}
}

// pack fills words with as many columns as fit in room bits. It returns the bits
// used and the number of columns that fitted whole.
func (a *Arranger) pack(b *tuple.Batch, order []int, room int) (used, packed int) {
	clear(a.words)
	for _, c := range order {
		if isConstant(b.Cols[c]) {
			packed++
			continue
		}
		low, high := a.sortKeys(b.Schema[c].Type, b.Cols[c], a.spare)
		need := bits.Len64(high - low)
		take := min(need, room-used)
		if take > 0 {
			shiftIn(a.words, a.spare, low, take, need-take)
		}
		used += take
		if take < need {
			break
		}
		packed++
	}
	return used, packed
}

// shiftIn appends to each word some bits of its key's distance from low: all but the last dropped.
func shiftIn(words, keys []uint64, low uint64, bits, dropped int) {
	words = words[:len(keys)]
	for row, key := range keys {
		words[row] = words[row]<<(bits&63) | (key-low)>>(dropped&63)
	}
}

// sortKeys fills keys with unsigned numbers in the order of the column's values,
// and returns their range.
func (a *Arranger) sortKeys(t tuple.Type, column []tuple.Value, keys []uint64) (low, high uint64) {
	const sign = 1 << 63
	keys = keys[:len(column)]
	rank := a.ranks.of
	low = math.MaxUint64
	for row, v := range column {
		key := uint64(v) ^ sign
		switch {
		case v == tuple.Null:
		case t == tuple.String:
			key = uint64(rank[v])
		case t == tuple.Float && v < 0:
			key = ^uint64(v)
		}
		keys[row] = key
		low = min(low, key)
		high = max(high, key)
	}
	return low, high
}

func isConstant(column []tuple.Value) bool {
	return len(column) == 0 || slices.Equal(column[1:], column[:len(column)-1])
}

func (a *Arranger) sortWords(shift, keyBits int) {
	passes := (keyBits + maxDigitBits - 1) / maxDigitBits
	digitBits := (keyBits + passes - 1) / passes
	mask := uint64(1)<<digitBits - 1
	for range passes {
		var next [1 << maxDigitBits]int32
		for _, word := range a.words {
			next[word>>(shift&63)&mask]++
		}
		var start int32
		for digit, count := range next[:mask+1] {
			next[digit] = start
			start += count
		}
		sorted := a.spare
		for _, word := range a.words {
			digit := word >> (shift & 63) & mask
			sorted[next[digit]] = word
			next[digit]++
		}
		a.spare = a.words
		a.words = sorted
		shift += digitBits
	}
}
