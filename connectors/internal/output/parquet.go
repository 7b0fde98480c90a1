package output

import (
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	rowsAtOnce = 1024
	// groupRows bounds the memory that a row group takes until it is written.
	groupRows = 1 << 18
)

type parquetEncoder struct {
	writer   *parquet.GenericWriter[any] // it is given rows, and no Go values
	rows     []parquet.Row
	values   []parquet.Value
	text     []byte // behind the strings in values
	timeUnit int64  // in nanoseconds
}

// An orderedGroup is a parquet.Group whose fields are not sorted by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func newParquet(out io.Writer, name string, columns []column, options endpoint.Options) *parquetEncoder {
	units := map[string]parquet.TimeUnit{"ns": parquet.Nanosecond, "us": parquet.Microsecond, "ms": parquet.Millisecond}
	unit := units[strings.ToLower(options.Text("time_unit", "ns"))]
	group := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		group.Group[c.Name] = parquet.Optional(parquetNode(c.Type, unit))
		group.fields = slices.Concat(group.fields, parquet.Group{c.Name: group.Group[c.Name]}.Fields())
	}
	writer := parquet.NewGenericWriter[any](out, parquet.NewSchema(name, group),
		parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(groupRows))
	return &parquetEncoder{writer: writer, timeUnit: int64(unit.Duration())}
}

func parquetNode(t tuple.Type, unit parquet.TimeUnit) parquet.Node {
	switch t {
	case tuple.Bool:
		return parquet.Leaf(parquet.BooleanType)
	case tuple.Int, tuple.Duration:
		return parquet.Int(64)
	case tuple.Float, tuple.Tick:
		return parquet.Leaf(parquet.DoubleType)
	case tuple.Timestamp:
		return parquet.Timestamp(unit)
	default:
		return parquet.String()
	}
}

func (e *parquetEncoder) encode(r *row) error {
	first := len(e.values)
	for c := range r.columns {
		if r.value(c) == tuple.Null {
			e.values = append(e.values, parquet.NullValue().Level(0, 0, c))
		} else {
			e.values = append(e.values, e.value(r, c).Level(0, 1, c))
		}
	}
	e.rows = append(e.rows, e.values[first:])
	if len(e.rows) < rowsAtOnce {
		return nil
	}
	return e.flush(false)
}

func (e *parquetEncoder) value(r *row, c int) parquet.Value {
	t := r.columns[c].Type
	v := r.value(c)
	switch t {
	case tuple.Bool:
		return parquet.BooleanValue(v == tuple.True)
	case tuple.Timestamp:
		return parquet.Int64Value(runtime.FloorDiv(int64(v), e.timeUnit))
	case tuple.Int, tuple.Duration:
		return parquet.Int64Value(int64(v))
	case tuple.Float, tuple.Tick:
		return parquet.DoubleValue(v.Number(t))
	default:
		start := len(e.text)
		e.text = r.appendText(e.text, c)
		return parquet.ByteArrayValue(e.text[start:])
	}
}

func (e *parquetEncoder) flush(last bool) error {
	_, err := e.writer.WriteRows(e.rows)
	e.rows = e.rows[:0]
	e.values = e.values[:0]
	e.text = e.text[:0]
	if err != nil || !last {
		return err
	}
	return e.writer.Close()
}
