package operators

import (
	"cmp"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// rowNumbers holds the row numbers from 0, for reuse.
type rowNumbers []int32

func (s *rowNumbers) upTo(n int) []int32 {
	*s = slices.Grow(*s, max(0, n-len(*s)))
	for len(*s) < n {
		*s = append(*s, int32(len(*s)))
	}
	return (*s)[:n]
}

// timeOrder returns the rows in order of their times, or nil if they are so already.
func timeOrder(times []tuple.Value) []int32 {
	if slices.IsSorted(times) {
		return nil
	}
	order := new(rowNumbers).upTo(len(times))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(times[a], times[b]) })
	return order
}

// widestMargin returns the largest margin among the rows.
func widestMargin(b *tuple.Batch, rows ...int32) (widest float64) {
	if b.Margins != nil {
		for _, row := range rows {
			widest = max(widest, b.Margins[row])
		}
	}
	return widest
}

// A builder makes a batch that grows.
type builder struct {
	*tuple.Batch
	events probops.Builder
}

func newBuilder(schema tuple.Schema, dict *tuple.Dictionary) *builder {
	return &builder{Batch: tuple.NewBatch(schema, dict)}
}

// addEvent completes a tuple. Its values are the caller's to add.
func (b *builder) addEvent(e probops.Event, margin float64) {
	if margin > 0 && b.Margins == nil {
		b.Margins = make([]float64, b.Len, b.Len+1)
	}
	if b.Margins != nil {
		b.Margins = append(b.Margins, margin)
	}
	b.events.Append(e)
	b.Events = b.events.Events()
	b.Len++
}

func (b *builder) add(values []tuple.Value, e probops.Event, margin float64) {
	for c, v := range values {
		b.Cols[c] = append(b.Cols[c], v)
	}
	b.addEvent(e, margin)
}

// addRows copies tuples from a batch with the same columns.
func (b *builder) addRows(from *tuple.Batch, rows []int32) {
	for c, column := range from.Cols {
		b.Cols[c] = slices.Grow(b.Cols[c], len(rows))
		for _, row := range rows {
			b.Cols[c] = append(b.Cols[c], column[row])
		}
	}
	for _, row := range rows {
		b.addEvent(from.Events.At(int(row)), widestMargin(from, row))
	}
}

func encodeRef(e *snapshot.Encoder, ref runtime.Ref) {
	e.Int(ref.Period)
	e.Uint(uint64(ref.Row))
}

func decodeRef(d *snapshot.Decoder, relation runtime.ID) runtime.Ref {
	return runtime.Ref{Relation: relation, Period: d.Int(), Row: int32(d.Uint())}
}

// without returns the rows that are not among some others, which are in order.
func without(rows []int32, others ...int32) []int32 {
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool {
		_, found := slices.BinarySearch(others, row)
		return found
	})
}

// withColumns returns a batch's tuples with other columns.
func withColumns(b *tuple.Batch, schema tuple.Schema, cols [][]tuple.Value) *tuple.Batch {
	return &tuple.Batch{Schema: schema, Dict: b.Dict, Len: b.Len, Cols: cols, Events: b.Events, Margins: b.Margins}
}

func encodeValues(e *snapshot.Encoder, schema tuple.Schema, values []tuple.Value) {
	for c, column := range schema {
		e.Value(column.Type, values[c])
	}
}

func decodeValues(d *snapshot.Decoder, schema tuple.Schema) []tuple.Value {
	values := make([]tuple.Value, len(schema))
	for c, column := range schema {
		values[c] = d.Value(column.Type)
	}
	return values
}
