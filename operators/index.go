package operators

import "github.com/surmise-spe/surmise/internal/core/tuple"

// A grouper sorts a batch's rows by some of its columns, in order of first
// appearance. It reuses its memory from batch to batch.
type grouper struct {
	tuple.Groups
	by      []int
	keys    *tuple.Keys
	numbers []int32
	all     rowNumbers
}

func newGrouper(by []int) *grouper { return &grouper{by: by, keys: tuple.NewKeys(len(by))} }

// group takes null as a value like any other.
func (g *grouper) group(b *tuple.Batch) {
	if len(g.by) == 0 {
		g.Rows = g.all.upTo(b.Len)
		g.Starts = append(g.Starts[:0], 0)
		if b.Len > 0 {
			g.Starts = append(g.Starts, int32(b.Len))
		}
		return
	}
	g.keys.Reset()
	g.numbers = g.keys.Add(g.numbers, b.Select(g.by), b.Len)
	g.Fill(g.numbers, g.keys.Len())
}

func (g *grouper) groupOf(row int) int32 {
	if len(g.by) == 0 {
		return 0
	}
	return g.numbers[row]
}

// An index finds the rows of a batch that match a key, as SQL does: a key with a
// null in it matches nothing.
type index struct {
	tuple.Groups
	on      []int
	indexed *tuple.Batch
	keys    *tuple.Keys
	numbers []int32
}

func newIndex(on []int) *index { return &index{on: on, keys: tuple.NewKeys(len(on))} }

// update indexes b, and reports whether that is not the batch that it had.
func (x *index) update(b *tuple.Batch) bool {
	if b == x.indexed {
		return false
	}
	x.indexed = b
	x.keys.Reset()
	x.numbers = addMatchable(x.keys, x.numbers, b.Select(x.on), b.Len)
	x.Fill(x.numbers, x.keys.Len())
	return true
}

// find returns the group for each of b's tuples, or -1. It is valid until the
// next call.
func (x *index) find(b *tuple.Batch, on []int) []int32 {
	x.numbers = x.keys.Find(x.numbers, b.Select(on), b.Len)
	return x.numbers
}

// rows returns the rows of a group that find gave.
func (x *index) rows(group int32) []int32 {
	if group < 0 {
		return nil
	}
	return x.Of(group)
}

// addMatchable is keys.Add, except that a key with a null in it gets -1.
func addMatchable(keys *tuple.Keys, dst []int32, cols [][]tuple.Value, n int) []int32 {
	dst = keys.Add(dst, cols, n)
	for _, column := range cols {
		for row, v := range column[:n] {
			if v == tuple.Null {
				dst[row] = -1
			}
		}
	}
	return dst
}
