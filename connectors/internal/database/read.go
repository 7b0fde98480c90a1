package database

// A row's cells are spelled as text, and handed to the decoder as a JSON object. So
// they go through the same conversions as a file's, with the same options and errors.

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/input"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// ReadTable reads a table, or the rows of its query option.
func ReadTable(
	ctx context.Context, address *endpoint.Address, source endpoint.Source, options input.Options,
) (*tuple.Batch, error) {
	at, err := locate(address)
	if err != nil {
		return nil, err
	}
	db, err := at.open(false)
	if err != nil {
		return nil, err
	}
	r := &reader{Options: options, table: tuple.NewBatch(source.Schema(), tuple.NewDictionary())}
	err = r.read(ctx, db, at, source)
	return r.table, errors.Join(err, db.Close())
}

type reader struct {
	input.Options
	table   *tuple.Batch
	decoder *input.Decoder
	columns []*sql.ColumnType
	// used lists the columns that the source asks for.
	used []int
}

func (r *reader) read(ctx context.Context, db *sql.DB, at location, source endpoint.Source) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it changed nothing
	query := source.Options.Text("query", "SELECT * FROM "+at.table)
	rows, err := tx.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	err = r.start(rows, source)
	raw := at.rawQuery(query, r.columns)
	if err == nil && raw != query {
		_ = rows.Close() // none was read
		rows, err = tx.QueryContext(ctx, raw)
		if err != nil {
			return err
		}
	}
	if err == nil {
		err = r.scan(rows)
	}
	return cmp.Or(err, rows.Err(), rows.Close())
}

func key(column int) string { return "c" + strconv.Itoa(column) }

// start makes a decoder of JSON objects whose keys stand for the database's columns.
func (r *reader) start(rows *sql.Rows, source endpoint.Source) (err error) {
	r.columns, err = rows.ColumnTypes()
	if err != nil {
		return err
	}
	source.Fields = slices.Clone(source.Fields)
	for i, field := range source.Fields {
		var keys []endpoint.Selector
		for _, selector := range field.Selectors() {
			column, err := r.find(selector)
			if err != nil {
				return err
			}
			keys = append(keys, endpoint.Selector{Name: key(column)})
			r.used = append(r.used, column)
		}
		source.Fields[i].From = keys
	}
	options := endpoint.Options{}
	maps.Copy(options, source.Options)
	options["format"] = endpoint.Literal{Text: string(endpoint.JSON)}
	source.Options = options
	r.decoder, err = input.NewDecoder(source, r.Zone)
	return err
}

func (r *reader) find(selector endpoint.Selector) (int, error) {
	var names []string
	for i, column := range r.columns {
		if selector.Position == i+1 || selector.ByName() && strings.EqualFold(column.Name(), strings.TrimSpace(selector.Name)) {
			return i, nil
		}
		names = append(names, column.Name())
	}
	return 0, fmt.Errorf("there is no column %s; there are %s", selector, strings.Join(names, ", "))
}

func (r *reader) scan(rows *sql.Rows) error {
	cells := make([]any, len(r.columns))
	pointers := make([]any, len(cells))
	for i := range cells {
		pointers[i] = &cells[i]
	}
	var object []byte
	for rows.Next() {
		if err := rows.Scan(pointers...); err != nil {
			return err
		}
		object = r.appendObject(object[:0], cells)
		if err := r.convert(object); err != nil {
			return err
		}
	}
	for _, warning := range r.decoder.Warnings() {
		if r.Warn != nil {
			r.Warn(warning)
		}
	}
	return nil
}

func (r *reader) appendObject(object []byte, cells []any) []byte {
	separator := '{'
	for _, column := range r.used {
		object = fmt.Appendf(object, "%c%q:", separator, key(column))
		object = appendQuoted(object, spell(cells[column], r.columns[column]))
		separator = ','
	}
	return append(object, '}')
}

// appendQuoted differs from encoding/json in that it keeps bytes that are not UTF-8,
// so that two different values cannot become one.
func appendQuoted(object []byte, text string) []byte {
	object = append(object, '"')
	for _, b := range []byte(text) {
		if b < ' ' || b == '"' || b == '\\' {
			object = fmt.Appendf(object, `\u%04x`, b)
		} else {
			object = append(object, b)
		}
	}
	return append(object, '"')
}

func (r *reader) convert(object []byte) error {
	rejected, err := r.decoder.Decode(object, r.table)
	switch {
	case err != nil || len(rejected) == 0:
		return err
	case r.Reject == nil:
		return rejected[0]
	}
	return r.Reject(rejected[0])
}

// goZoneName matches what follows the offset in a time that Go's driver has stored in SQLite.
var goZoneName = regexp.MustCompile(`( [+-]\d{4}) \S+( m=\S+)?$`)

// spell returns a cell as a file would have it. Null is empty.
func spell(cell any, column *sql.ColumnType) string {
	typeName := column.DatabaseTypeName()
	switch cell := cell.(type) {
	case nil:
		return ""
	case []byte:
		if slices.Contains([]string{"JSON", "JSONB", "XML"}, typeName) {
			return string(cell)
		}
		return fmt.Sprintf("%X", cell)
	case float64:
		if typeName == "FLOAT4" {
			return strconv.FormatFloat(cell, 'g', -1, 32)
		}
	case time.Time:
		if typeName == "TIMESTAMPTZ" {
			return cell.Format(time.RFC3339Nano)
		}
		return cell.Format("2006-01-02T15:04:05.999999999") // it has no zone, whatever the driver says
	case string:
		if typeName == "BPCHAR" {
			return strings.TrimRight(cell, " ")
		}
		if holdsTimes(column) {
			return goZoneName.ReplaceAllString(cell, "$1")
		}
	}
	return fmt.Sprint(cell)
}

func holdsTimes(column *sql.ColumnType) bool {
	return slices.Contains([]string{"DATE", "DATETIME", "TIMESTAMP"}, column.DatabaseTypeName())
}
