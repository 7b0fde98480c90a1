package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/connectors/internal/output"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	// maxParameters is the most values in one statement. Both databases allow more,
	// but SQLite's driver binds long lists slowly.
	maxParameters = 600
	// transactionTimeout ends the wait for a server that has vanished, or for a lock.
	transactionTimeout = time.Minute
)

var errNoKey = errors.New("the table needs _id as its primary key")

// A sink writes a relation to a table whose primary key is _id. A tuple that is
// written again replaces itself, which is how a resumed run adds nothing twice.
type sink struct {
	location
	relation runtime.Relation
	zone     *time.Location
	// columns are quoted, and _id is the last.
	columns []string
	create  string

	db         *sql.DB
	mayReplace bool
}

// Dial returns the target of an output.
func Dial(address *endpoint.Address, relation runtime.Relation, zone *time.Location) (live.Target, error) {
	at, err := locate(address)
	if err != nil {
		return nil, err
	}
	s := &sink{location: at, relation: relation, zone: zone}
	var definitions []string
	for _, column := range output.Schema(relation, true) {
		s.columns = append(s.columns, quote(column.Name))
		definitions = append(definitions, quote(column.Name)+" "+at.typeName(column.Type))
	}
	s.create = fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s PRIMARY KEY)", at.table, strings.Join(definitions, ", "))
	return s, nil
}

func standardTypeName(t tuple.Type) string {
	switch t {
	case tuple.Bool:
		return "BOOLEAN"
	case tuple.Int:
		return "BIGINT"
	case tuple.Float:
		return "DOUBLE PRECISION"
	case tuple.Tick:
		return "NUMERIC"
	}
	return "TEXT"
}

func (s *sink) Encode(batch *tuple.Batch, idPrefix string) ([]live.Message, error) {
	messages := make([]live.Message, batch.Len)
	for row := range messages {
		cells := make([]driver.Value, 0, len(s.columns))
		for c := range batch.Cols {
			cells = append(cells, s.cell(batch, row, c))
		}
		cells = append(cells, batch.Events.P(row))
		if s.relation.MayEstimate && batch.Margins != nil {
			cells = append(cells, batch.Margins[row])
		} else if s.relation.MayEstimate {
			cells = append(cells, 0.0)
		}
		id := idPrefix + strconv.Itoa(row)
		messages[row] = live.Message{ID: id, Cells: append(cells, id)}
	}
	return messages, nil
}

func (s *sink) cell(batch *tuple.Batch, row, c int) driver.Value {
	value := batch.Cols[c][row]
	if value == tuple.Null {
		return nil
	}
	switch batch.Schema[c].Type {
	case tuple.Bool:
		return value == tuple.True
	case tuple.Int:
		return int64(value)
	case tuple.Float:
		return value.Float()
	}
	// PostgreSQL's text cannot hold a NUL.
	return strings.ReplaceAll(batch.Text(row, c, s.zone), "\x00", "\ufffd")
}

// Connect also creates the table if there is none, and tries it.
func (s *sink) Connect(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	if s.db != nil {
		return s.classify(s.db.PingContext(ctx))
	}
	s.db, err = s.open(true)
	if err != nil {
		return live.Refuse(err)
	}
	s.mayReplace, err = s.prepare(ctx, s.db, s.table, s.create)
	if err != nil {
		return s.classify(err)
	}
	noRows := "SELECT " + strings.Repeat("NULL, ", len(s.columns)-1) + "NULL WHERE false"
	return s.classify(inTransaction(ctx, s.db, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, s.insert(noRows))
		return err
	}))
}

// Send writes all the messages or none.
func (s *sink) Send(ctx context.Context, messages []live.Message) ([]error, error) {
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	err := inTransaction(ctx, s.db, func(tx *sql.Tx) error {
		for rows := range slices.Chunk(messages, max(1, maxParameters/len(s.columns))) {
			var values []any
			for _, row := range rows {
				for _, cell := range row.Cells {
					values = append(values, cell)
				}
			}
			if _, err := tx.ExecContext(ctx, s.insert(s.placeholders(len(rows))), values...); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, s.classify(err)
	}
	return make([]error, len(messages)), nil
}

func inTransaction(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // err says what went wrong
		return err
	}
	return tx.Commit()
}

// placeholders returns a VALUES list for so many rows.
func (s *sink) placeholders(rows int) string {
	marks := make([]string, len(s.columns))
	lists := make([]string, rows)
	for row := range lists {
		for c := range marks {
			marks[c] = s.placeholder(row*len(marks) + c + 1)
		}
		lists[row] = "(" + strings.Join(marks, ",") + ")"
	}
	return "VALUES " + strings.Join(lists, ",")
}

// insert returns the statement that writes the given rows. An account that may only
// insert leaves a row that is there already as it is.
func (s *sink) insert(rows string) string {
	statement := fmt.Sprintf("INSERT INTO %s (%s) %s ON CONFLICT", s.table, strings.Join(s.columns, ", "), rows)
	if !s.mayReplace {
		return statement + " DO NOTHING"
	}
	id := len(s.columns) - 1
	var updates []string
	for _, column := range s.columns[:id] {
		updates = append(updates, column+" = excluded."+column)
	}
	return fmt.Sprintf("%s (%s) DO UPDATE SET %s", statement, s.columns[id], strings.Join(updates, ", "))
}

func (s *sink) Close() {
	if s.db != nil {
		_ = s.db.Close() // what was committed is safe
		s.db = nil
	}
}
