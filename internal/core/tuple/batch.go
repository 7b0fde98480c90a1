package tuple

import (
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/probops"
)

// A Column is a name and a type.
type Column struct {
	Name string
	Type Type
}

// A Schema lists columns. In everything but a table, column 0 is the time.
type Schema []Column

// Index returns the position of the named column, ignoring case, or -1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// Equal reports whether two schemas have the same columns, ignoring case.
func (s Schema) Equal(other Schema) bool {
	return slices.EqualFunc(s, other, func(a, b Column) bool { return a.Type == b.Type && strings.EqualFold(a.Name, b.Name) })
}

// A Batch holds tuples column by column: a table, or one period of a stream.
//
// Nobody changes a batch once it has been handed on, so batches may share
// columns and cross goroutines.
type Batch struct {
	Schema Schema
	Dict   *Dictionary
	Len    int
	Cols   [][]Value
	Events probops.Events
	// Margins holds, for a batch with sampled figures in it, a bound on each
	// tuple's error, which is 0 for an exact tuple. It is nil if all are exact.
	Margins []float64
	// FixUps marks the tuples that cleaning added. It is nil if there are none,
	// and is set only on the clean stage's own output.
	FixUps []bool
	// Origin is set only on a stream as read, and on what is made of one before cleaning.
	Origin *Origin
}

// An Origin ties the tuples of a stream to the readings that they merged.
type Origin struct {
	// Readings has the stream's columns with exact times, then its prob column
	// if it has one. The readings of one tuple are adjacent and in time order.
	Readings *Batch
	// Starts holds each tuple's first reading and then Readings.Len. It is nil
	// when tuple i is reading i.
	Starts []int32
}

// Span returns the range of readings behind a tuple.
func (o *Origin) Span(row int) (first, end int) {
	if o.Starts == nil {
		return row, row + 1
	}
	return int(o.Starts[row]), int(o.Starts[row+1])
}

// Gather returns the origin of the tuples at the given rows.
func (o *Origin) Gather(rows []int32) *Origin {
	if o.Starts == nil {
		return &Origin{Readings: o.Readings.Gather(rows)}
	}
	readings := make([]int32, 0, len(rows))
	starts := make([]int32, 1, len(rows)+1)
	for _, row := range rows {
		for reading := o.Starts[row]; reading < o.Starts[row+1]; reading++ {
			readings = append(readings, reading)
		}
		starts = append(starts, int32(len(readings)))
	}
	return &Origin{Readings: o.Readings.Gather(readings), Starts: starts}
}

// GatherWithOrigin is [Batch.Gather] that keeps the readings behind each tuple.
func (b *Batch) GatherWithOrigin(rows []int32) *Batch {
	out := b.Gather(rows)
	if b.Origin != nil {
		out.Origin = b.Origin.Gather(rows)
	}
	return out
}

// NewBatch returns a batch with no tuples.
func NewBatch(schema Schema, dict *Dictionary) *Batch {
	return &Batch{Schema: schema, Dict: dict, Cols: make([][]Value, len(schema))}
}

// AppendRow adds a tuple's values to a batch that is still being built.
func (b *Batch) AppendRow(values ...Value) {
	for c, v := range values {
		b.Cols[c] = append(b.Cols[c], v)
	}
	b.Len++
}

// Append adds the values of another batch, with the same columns and dictionary, to
// one that is still being built.
func (b *Batch) Append(rows *Batch) {
	for c, column := range rows.Cols {
		b.Cols[c] = append(b.Cols[c], column[:rows.Len]...)
	}
	b.Len += rows.Len
}

// SameValues reports whether two batches with one dictionary have the same values.
func (b *Batch) SameValues(other *Batch) bool {
	return slices.EqualFunc(b.Cols, other.Cols, slices.Equal)
}

// Reset empties a batch that was never handed on, to fill its memory again.
func (b *Batch) Reset(dict *Dictionary) {
	b.Dict = dict
	b.Truncate(0)
}

// Truncate keeps the first n tuples of a batch that is still being built.
func (b *Batch) Truncate(n int) {
	b.Len = n
	for c := range b.Cols {
		b.Cols[c] = b.Cols[c][:n]
	}
}

// Gather returns the tuples at the given rows, with their events and margins.
func (b *Batch) Gather(rows []int32) *Batch {
	out := NewBatch(b.Schema, b.Dict)
	out.Len = len(rows)
	out.Events = b.Events.Gather(rows)
	for c, column := range b.Cols {
		out.Cols[c] = Gather(column, rows)
	}
	if b.Margins != nil {
		out.Margins = Gather(b.Margins, rows)
	}
	return out
}

// Gather returns the elements of a column at the given rows.
func Gather[T any](column []T, rows []int32) []T {
	out := make([]T, len(rows))
	for i, row := range rows {
		out[i] = column[row]
	}
	return out
}

// Select returns the columns at the given positions.
func (b *Batch) Select(cols []int) [][]Value {
	out := make([][]Value, len(cols))
	for i, c := range cols {
		out[i] = b.Cols[c]
	}
	return out
}

// In returns the batch's tuples with their strings in dict.
func (b *Batch) In(dict *Dictionary) *Batch {
	if b.Dict == dict {
		return b
	}
	out := *b
	out.Dict = dict
	out.Cols = slices.Clone(b.Cols)
	out.Origin = nil
	for c, column := range b.Schema {
		if column.Type != String {
			continue
		}
		out.Cols[c] = slices.Clone(b.Cols[c])
		for i, v := range out.Cols[c] {
			if v != Null {
				out.Cols[c][i] = dict.Intern(b.Dict.Text(v))
			}
		}
	}
	return &out
}

// Repeat returns a column of n copies of v.
func Repeat(v Value, n int) []Value { return slices.Repeat([]Value{v}, n) }
