// Package output writes a relation's tuples as a table, CSV, JSON Lines, Parquet or EPCIS.
package output

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Options mirrors connectors.WriteOptions, which explains it.
type Options struct {
	Format  endpoint.Format
	Options endpoint.Options
	Zone    *time.Location
	IDs     bool
	Append  bool
}

// A role says where a column of the output comes from.
type role uint8

const (
	declared role = iota
	probability
	margin
	identity
)

type column struct {
	tuple.Column
	role role
}

// A row is one tuple, seen as the columns of the output. The relation's own
// come first, so they keep their positions.
type row struct {
	columns  []column
	zone     *time.Location
	batch    *tuple.Batch
	idPrefix string
	index    int

	// Neighbouring rows mostly share their time, which is slow to spell.
	lastTime tuple.Value
	timeText []byte
	scratch  []byte
}

// value returns a cell. That of an identity only shows that it is not null.
func (r *row) value(c int) tuple.Value {
	role := r.columns[c].role
	switch {
	case role == declared:
		return r.batch.Cols[c][r.index]
	case role == probability:
		return tuple.FloatValue(r.batch.Events.P(r.index))
	case role == margin && r.batch.Margins != nil:
		return tuple.FloatValue(r.batch.Margins[r.index])
	}
	return 0
}

func (r *row) appendText(dst []byte, c int) []byte {
	column := r.columns[c]
	v := r.value(c)
	switch {
	case column.role == identity:
		return strconv.AppendInt(append(dst, r.idPrefix...), int64(r.index), 10)
	case column.Type == tuple.Timestamp:
		if v != r.lastTime {
			r.lastTime = v
			r.timeText = tuple.AppendText(r.timeText[:0], column.Type, v, nil, r.zone)
		}
		return append(dst, r.timeText...)
	default:
		return tuple.AppendText(dst, column.Type, v, r.batch.Dict, r.zone)
	}
}

// An encoder writes rows in one format.
type encoder interface {
	encode(r *row) error
	// flush writes what it has held back. After the last, no rows will follow.
	flush(last bool) error
}

// A Writer writes one relation.
type Writer struct {
	out     *bufio.Writer
	encoder encoder
	row     row
}

const bufferSize = 64 << 10

// NewWriter returns a writer of a relation's tuples to w.
func NewWriter(w io.Writer, relation runtime.Relation, options Options) (*Writer, error) {
	out := bufio.NewWriterSize(w, bufferSize)
	columns := columnsOf(relation, options.IDs)
	encoder, err := newEncoder(out, columns, relation, options)
	if err != nil {
		return nil, err
	}
	current := row{columns: columns, zone: cmp.Or(options.Zone, time.UTC), lastTime: tuple.Null}
	return &Writer{out: out, encoder: encoder, row: current}, nil
}

func newEncoder(out *bufio.Writer, columns []column, relation runtime.Relation, options Options) (encoder, error) {
	if options.Append && options.Format.IsDocument() {
		return nil, fmt.Errorf("a file of %s cannot be appended to; write CSV or JSON Lines instead", options.Format)
	}
	header := options.Options.Bool("header", true) && !options.Append
	switch options.Format {
	case endpoint.Table:
		return newTable(out, columns, header), nil
	case endpoint.CSV:
		return newCSV(out, columns, header, options.Options), nil
	case endpoint.JSON:
		return newJSON(out, columns), nil
	case endpoint.Parquet:
		return newParquet(out, relation.Name, columns, options.Options), nil
	case endpoint.EPCIS:
		return newEPCIS(out, columns, relation.Schema)
	}
	return nil, fmt.Errorf("unknown format %q; use table, csv, jsonl, parquet or epcis", options.Format)
}

func columnsOf(relation runtime.Relation, ids bool) []column {
	var columns []column
	for _, c := range relation.Schema {
		columns = append(columns, column{c, declared})
	}
	add := func(name string, t tuple.Type, r role) {
		for relation.Schema.Index(name) >= 0 { // the relation's own column keeps the name
			name = "_" + name
		}
		columns = append(columns, column{tuple.Column{Name: name, Type: t}, r})
	}
	add("p", tuple.Float, probability)
	if relation.MayEstimate {
		add("margin", tuple.Float, margin)
	}
	if ids {
		add("_id", tuple.String, identity)
	}
	return columns
}

// Write buffers a batch's tuples.
func (w *Writer) Write(batch *tuple.Batch, idPrefix string) error {
	return w.WriteRows(batch, idPrefix, 0, batch.Len)
}

// WriteRows is Write for the rows from first up to end.
func (w *Writer) WriteRows(batch *tuple.Batch, idPrefix string, first, end int) error {
	w.row.batch = batch
	w.row.idPrefix = idPrefix
	for w.row.index = first; w.row.index < end; w.row.index++ {
		if err := w.encoder.encode(&w.row); err != nil {
			return err
		}
	}
	return nil
}

// Flush passes on all rows so far.
func (w *Writer) Flush() error { return w.flush(false) }

// Close ends the output.
func (w *Writer) Close() error { return w.flush(true) }

func (w *Writer) flush(last bool) error {
	if err := w.encoder.flush(last); err != nil {
		return err
	}
	return w.out.Flush()
}
