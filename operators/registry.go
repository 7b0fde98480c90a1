package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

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

// item returns the item whose key some values begin with, which it makes if it is new.
func (r *registry[T]) item(values []tuple.Value) T {
	cols := make([][]tuple.Value, len(r.schema))
	for c := range cols {
		cols[c] = values[c : c+1]
	}
	number := r.register(cols, 1)[0]
	return r.items[number]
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
