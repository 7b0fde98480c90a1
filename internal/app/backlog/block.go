package backlog

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A block is some readings, sorted by period and packed.
type block struct {
	periods []int64
	starts  []int32 // period i is rows starts[i] to starts[i+1]
	cols    []packed
	words   *lexicon
}

// A lexicon is the dictionary of some blocks, and the way from it to another.
type lexicon struct {
	dict, target *tuple.Dictionary
	translator   *tuple.Translator
}

func (l *lexicon) translate(column []tuple.Value, target *tuple.Dictionary) {
	if l.target != target {
		l.target = target
		l.translator = tuple.NewTranslator(l.dict, target)
	}
	l.translator.Translate(column)
}

func packBlock(rows *tuple.Batch, clock runtime.Clock, words *lexicon) *block {
	b := &block{words: words}
	if !b.index(rows.Cols[0], clock) {
		rows = rows.Gather(orderByPeriod(rows.Cols[0], clock))
		b.index(rows.Cols[0], clock)
	}
	for _, column := range rows.Cols {
		b.cols = append(b.cols, pack(column))
	}
	return b
}

// index finds where each period starts. It reports false if they are out of order.
func (b *block) index(times []tuple.Value, clock runtime.Clock) bool {
	b.periods = nil
	b.starts = nil
	for row, t := range times {
		if row > 0 && t == times[row-1] {
			continue
		}
		period := clock.Period(t)
		if row > 0 && period < b.periods[len(b.periods)-1] {
			return false
		}
		if row == 0 || period > b.periods[len(b.periods)-1] {
			b.periods = append(b.periods, period)
			b.starts = append(b.starts, int32(row))
		}
	}
	b.starts = append(b.starts, int32(len(times)))
	return true
}

// orderByPeriod is a counting sort, since periods are usually far fewer than rows.
func orderByPeriod(times []tuple.Value, clock runtime.Clock) []int32 {
	periods := make([]tuple.Value, len(times))
	for row, t := range times {
		periods[row] = tuple.Value(clock.Period(t))
	}
	keys := tuple.NewKeys(1)
	numbers := keys.Add(nil, [][]tuple.Value{periods}, len(periods))
	var groups tuple.Groups
	groups.Fill(numbers, keys.Len())
	sorted := make([]int32, keys.Len())
	for g := range sorted {
		sorted[g] = int32(g)
	}
	distinct := keys.Columns()[0]
	slices.SortFunc(sorted, func(g, h int32) int { return cmp.Compare(distinct[g], distinct[h]) })
	order := numbers[:0]
	for _, g := range sorted {
		order = append(order, groups.Of(g)...)
	}
	return order
}

func (b *block) size() int {
	size := 8*cap(b.periods) + 4*cap(b.starts)
	for _, column := range b.cols {
		size += len(column.data)
	}
	return size
}

// takeFirst moves the rows of the block's first period to a batch.
func (b *block) takeFirst(into *tuple.Batch) {
	first := int(b.starts[0])
	n := int(b.starts[1] - b.starts[0])
	for c, column := range b.cols {
		into.Cols[c] = slices.Grow(into.Cols[c], n)[:into.Len+n]
		added := into.Cols[c][into.Len:]
		column.unpack(added, first)
		if into.Schema[c].Type == tuple.String {
			b.words.translate(added, into.Dict)
		}
	}
	into.Len += n
	b.periods = b.periods[1:]
	b.starts = b.starts[1:]
}

// A packed column holds each value as its distance from the least, in 0, 2, 4 or 8 bytes.
type packed struct {
	least tuple.Value
	width int
	data  []byte
}

func pack(column []tuple.Value) packed {
	least := column[0]
	most := column[0]
	for _, v := range column {
		least = min(least, v)
		most = max(most, v)
	}
	p := packed{least: least}
	switch spread := uint64(most - least); {
	case spread > math.MaxUint32:
		p.width = 8
		p.data = make([]byte, 8*len(column))
		for i, v := range column {
			binary.LittleEndian.PutUint64(p.data[8*i:], uint64(v-least))
		}
	case spread > math.MaxUint16:
		p.width = 4
		p.data = make([]byte, 4*len(column))
		for i, v := range column {
			binary.LittleEndian.PutUint32(p.data[4*i:], uint32(v-least))
		}
	case spread > 0:
		p.width = 2
		p.data = make([]byte, 2*len(column))
		for i, v := range column {
			binary.LittleEndian.PutUint16(p.data[2*i:], uint16(v-least))
		}
	}
	return p
}

func (p packed) unpack(dst []tuple.Value, first int) {
	data := p.data[first*p.width:]
	switch p.width {
	case 8:
		for i := range dst {
			dst[i] = p.least + tuple.Value(binary.LittleEndian.Uint64(data[8*i:]))
		}
	case 4:
		for i := range dst {
			dst[i] = p.least + tuple.Value(binary.LittleEndian.Uint32(data[4*i:]))
		}
	case 2:
		for i := range dst {
			dst[i] = p.least + tuple.Value(binary.LittleEndian.Uint16(data[2*i:]))
		}
	default:
		for i := range dst {
			dst[i] = p.least
		}
	}
}
