package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/snapshot"
	"github.com/surmise-spe/surmise/internal/tuple"
)

// A grouper sorts a batch's rows by some of its columns, in order of first
// appearance. It reuses its memory from batch to batch.
type grouper struct {
	tuple.Groups
	by      []int
	keys    *tuple.Keys
	numbers []int32
	all     sequence
}

func newGrouper(by []int) *grouper { return &grouper{by: by, keys: tuple.NewKeys(len(by))} }

// group takes null as a value like any other.
func (g *grouper) group(b *tuple.Batch) {
	if len(g.by) == 0 {
		g.Rows, g.Starts = g.all.upTo(b.Len), append(g.Starts[:0], 0)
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

// A registry holds an item for each key from one period to the next, in order of
// first appearance.
type registry[T any] struct {
	items   []T
	schema  tuple.Schema
	keys    *tuple.Keys
	numbers []int32
	newItem func() T
}

func newRegistry[T any](schema tuple.Schema, newItem func() T) *registry[T] {
	return &registry[T]{schema: schema, keys: tuple.NewKeys(len(schema)), newItem: newItem}
}

// register returns the item numbers of n keys, making the items that are new.
func (r *registry[T]) register(cols [][]tuple.Value, n int) []int32 {
	r.numbers = r.keys.Add(r.numbers, cols, n)
	for len(r.items) < r.keys.Len() {
		r.items = append(r.items, r.newItem())
	}
	return r.numbers
}

// prune forgets the items that are finished with, and renumbers the rest.
func (r *registry[T]) prune(finished func(T) bool) {
	if !slices.ContainsFunc(r.items, finished) {
		return
	}
	var kept []int32
	for i, item := range r.items {
		if !finished(item) {
			kept = append(kept, int32(i))
		}
	}
	cols := slices.Clone(r.keys.Columns())
	for c := range cols {
		cols[c] = tuple.Gather(cols[c], kept)
	}
	r.items = tuple.Gather(r.items, kept)
	r.keys.Reset()
	r.register(cols, len(kept))
}

func (r *registry[T]) snapshot(e *snapshot.Encoder, encode func(T)) {
	keys := &tuple.Batch{Schema: r.schema, Len: len(r.items), Cols: r.keys.Columns()}
	e.Batch(keys)
	for _, item := range r.items {
		encode(item)
	}
}

func (r *registry[T]) restore(d *snapshot.Decoder, decode func(T)) {
	keys := d.Batch(r.schema)
	r.register(keys.Cols, keys.Len)
	for _, item := range r.items {
		decode(item)
	}
}

// appendKey appends one row of some key columns.
func appendKey(dst []tuple.Value, cols [][]tuple.Value, row int) []tuple.Value {
	for _, column := range cols {
		dst = append(dst, column[row])
	}
	return dst
}
