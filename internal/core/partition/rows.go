// Package partition takes a period's tuples apart by the value of one column,
// runs an operator for each value, and puts the results together again.
package partition

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Max is the most partitions that a run may have. None ever ends, and each has
// its own indexes of the shared tables.
const Max = 10_000

// A Splitter groups rows by the value of a column. The zero value is ready.
type Splitter struct {
	tuple.Groups
	keys    *tuple.Keys
	numbers []int32
}

// Split returns a column's values in order of first appearance, which is the
// order of the groups. Both are valid until the next call.
func (s *Splitter) Split(b *tuple.Batch, col int) []tuple.Value {
	if s.keys == nil {
		s.keys = tuple.NewKeys(1)
	}
	s.keys.Reset()
	s.numbers = s.keys.Add(s.numbers, b.Cols[col:col+1], b.Len)
	s.Fill(s.numbers, s.keys.Len())
	return s.keys.Columns()[0]
}

// gather is [tuple.Batch.Gather] that keeps the readings behind each tuple.
func gather(b *tuple.Batch, rows []int32) *tuple.Batch {
	if len(rows) == b.Len {
		return b
	}
	return b.GatherWithOrigin(rows)
}

// Concat returns the values, margins and fix-up marks of one or more batches, in
// turn. The events are left to the caller.
func Concat(parts []*tuple.Batch) *tuple.Batch {
	out := tuple.NewBatch(parts[0].Schema, parts[0].Dict)
	for _, part := range parts {
		out.Len += part.Len
	}
	for c := range out.Cols {
		out.Cols[c] = concat(parts, out.Len, func(b *tuple.Batch) []tuple.Value { return b.Cols[c] })
	}
	out.Margins = concat(parts, out.Len, func(b *tuple.Batch) []float64 { return b.Margins })
	out.FixUps = concat(parts, out.Len, func(b *tuple.Batch) []bool { return b.FixUps })
	return out
}

// concat joins a column that some parts may lack. It is nil if all do.
func concat[T any](parts []*tuple.Batch, n int, column func(*tuple.Batch) []T) []T {
	if !slices.ContainsFunc(parts, func(b *tuple.Batch) bool { return column(b) != nil }) {
		return nil
	}
	out := make([]T, n)
	at := 0
	for _, part := range parts {
		copy(out[at:at+part.Len], column(part))
		at += part.Len
	}
	return out
}

// inTimeOrder puts the readings in order of time and the fix-ups after them, as
// each part had them. It returns each tuple's new row, or nil if none moved.
func inTimeOrder(b *tuple.Batch) (*tuple.Batch, []int32) {
	compare := func(x, y int32) int {
		if b.FixUps != nil && b.FixUps[x] != b.FixUps[y] {
			return cmp.Compare(tuple.BoolValue(b.FixUps[x]), tuple.BoolValue(b.FixUps[y]))
		}
		return cmp.Compare(b.Cols[0][x], b.Cols[0][y])
	}
	if b.FixUps == nil && slices.IsSorted(b.Cols[0]) {
		return b, nil
	}
	order := make([]int32, b.Len)
	moved := make([]int32, b.Len)
	for row := range order {
		order[row] = int32(row)
	}
	slices.SortFunc(order, func(x, y int32) int { return cmp.Or(compare(x, y), cmp.Compare(x, y)) })
	for row, from := range order {
		moved[from] = int32(row)
	}
	out := b.Gather(order)
	if b.FixUps != nil {
		out.FixUps = tuple.Gather(b.FixUps, order)
	}
	return out, moved
}

// Label names a partition in a message, as in site="north".
func Label(column tuple.Column, v tuple.Value, dict *tuple.Dictionary, clock runtime.Clock) string {
	if v == tuple.Null {
		return column.Name + "=null"
	}
	return column.Name + "=" + strconv.Quote(string(tuple.AppendText(nil, column.Type, v, dict, clock.Zone)))
}
