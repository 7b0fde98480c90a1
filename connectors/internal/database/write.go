package database

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/connectors/internal/output"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// maxParameters is the most values in one statement. Both databases allow more,
// but SQLite's driver binds long lists slowly.
const maxParameters = 600

// A Writer writes a relation to a table whose primary key is _id. A tuple that is
// written again replaces itself, which is how a resumed run adds nothing twice.
type Writer struct {
	*connection
	ctx      context.Context
	relation runtime.Relation
	zone     *time.Location
	// columns are quoted, and _id is the last.
	columns []string
	pending []any
}

// Dial connects, and creates the table if there is none.
func Dial(ctx context.Context, sink *endpoint.Address, relation runtime.Relation, zone *time.Location) (live.Writer, error) {
	c, err := open(sink.Location, sink.Base, sink.Options, relation.Name, true)
	if err != nil {
		return nil, err
	}
	w := &Writer{connection: c, ctx: ctx, relation: relation, zone: zone}
	var definitions []string
	for _, column := range output.Schema(relation, true) {
		w.columns = append(w.columns, quote(column.Name))
		definitions = append(definitions, quote(column.Name)+" "+w.typeName(column.Type))
	}
	_, err = c.ExecContext(ctx, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s PRIMARY KEY)", c.table, strings.Join(definitions, ", ")))
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return w, nil
}

func (w *Writer) typeName(t tuple.Type) string {
	switch {
	case t == tuple.Bool:
		return "BOOLEAN"
	case t == tuple.Int:
		return "BIGINT"
	case t == tuple.Float:
		return "DOUBLE PRECISION"
	case t == tuple.Tick:
		return "NUMERIC"
	case t == tuple.Timestamp && w.isPostgres:
		return "TIMESTAMPTZ"
	}
	return "TEXT"
}

// Write buffers a batch's tuples.
func (w *Writer) Write(batch *tuple.Batch, idPrefix string) error {
	for row := range batch.Len {
		for c := range batch.Cols {
			w.pending = append(w.pending, w.cell(batch, row, c))
		}
		w.pending = append(w.pending, batch.Events.P(row))
		if w.relation.MayEstimate && batch.Margins != nil {
			w.pending = append(w.pending, batch.Margins[row])
		} else if w.relation.MayEstimate {
			w.pending = append(w.pending, 0.0)
		}
		w.pending = append(w.pending, idPrefix+strconv.Itoa(row))
	}
	if len(w.pending) < 100*maxParameters {
		return nil
	}
	return w.Flush()
}

// cell returns a value as database/sql takes it.
func (w *Writer) cell(batch *tuple.Batch, row, c int) any {
	switch t, v := batch.Schema[c].Type, batch.Cols[c][row]; {
	case v == tuple.Null:
		return nil
	case t == tuple.Bool:
		return v == tuple.True
	case t == tuple.Int:
		return int64(v)
	case t == tuple.Float:
		return v.Float()
	}
	// PostgreSQL's text cannot hold a NUL.
	return strings.ReplaceAll(batch.Text(row, c, w.zone), "\x00", "\ufffd")
}

// Flush commits the tuples so far.
func (w *Writer) Flush() error {
	pending := w.pending
	if w.pending = nil; len(pending) == 0 {
		return nil
	}
	writing, err := w.BeginTx(w.ctx, nil)
	if err != nil {
		return err
	}
	for len(pending) > 0 {
		rows := min(max(1, maxParameters/len(w.columns)), len(pending)/len(w.columns))
		if _, err := writing.ExecContext(w.ctx, w.upsert(rows), pending[:rows*len(w.columns)]...); err != nil {
			_ = writing.Rollback() // err says what went wrong
			return err
		}
		pending = pending[rows*len(w.columns):]
	}
	return writing.Commit()
}

func (w *Writer) upsert(rows int) string {
	width := len(w.columns)
	marks, values, updates := make([]string, width), make([]string, rows), make([]string, width-1)
	for row := range values {
		for c := range marks {
			if marks[c] = "?"; w.isPostgres {
				marks[c] = "$" + strconv.Itoa(row*width+c+1)
			}
		}
		values[row] = "(" + strings.Join(marks, ",") + ")"
	}
	for c := range updates {
		updates[c] = w.columns[c] + " = excluded." + w.columns[c]
	}
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES %s ON CONFLICT (%s) DO UPDATE SET %s",
		w.table, strings.Join(w.columns, ", "), strings.Join(values, ","), w.columns[width-1], strings.Join(updates, ", "))
}

// Close flushes and disconnects.
func (w *Writer) Close() error { return errors.Join(w.Flush(), w.DB.Close()) }
