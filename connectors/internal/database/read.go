package database

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/surmise-spe/surmise/connectors/internal/input"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// ReadTable reads a table.
func ReadTable(ctx context.Context, _ *endpoint.Address, source endpoint.Source, options input.Options) (*tuple.Batch, error) {
	table := tuple.NewBatch(source.Schema(), tuple.NewDictionary())
	return table, read(ctx, source, options, table)
}

// read reads a table, or the rows of its query option. The cells go through
// the same conversions as a file's, so that options and errors are the same.
func read(ctx context.Context, source endpoint.Source, options input.Options, into *tuple.Batch) (err error) {
	c, err := open(source.Location, source.Base, source.Options, source.Name, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	reading, err := c.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = reading.Rollback() }() // it changed nothing
	rows, err := reading.QueryContext(ctx, source.Options.Text("query", "SELECT * FROM "+c.table))
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, rows.Err(), rows.Close()) }()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	source, used, err := byColumnNumber(source, names)
	if err != nil {
		return err
	}
	decoder, err := input.NewDecoder(source, options.Zone)
	cells, pointers := make([]*string, len(names)), make([]any, len(names))
	for i := range cells {
		pointers[i] = &cells[i]
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(pointers...); err == nil {
			err = convert(decoder, cells, used, options, into)
		}
	}
	return err
}

func key(column int) string { return "c" + strconv.Itoa(column) }

// byColumnNumber returns the source as a reader of JSON objects whose keys stand
// for the database's columns, and the columns that it uses.
func byColumnNumber(source endpoint.Source, names []string) (_ endpoint.Source, used []int, _ error) {
	source.Fields = slices.Clone(source.Fields)
	for i, field := range source.Fields {
		source.Fields[i].From = nil
		for _, selector := range field.Selectors() {
			column := selector.Position - 1
			if column < 0 {
				column = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, strings.TrimSpace(selector.Name)) })
			}
			if column < 0 || column >= len(names) {
				return source, nil, fmt.Errorf("there is no column %s; there are %s", selector, strings.Join(names, ", "))
			}
			source.Fields[i].From, used = append(source.Fields[i].From, endpoint.Selector{Name: key(column)}), append(used, column)
		}
	}
	options := endpoint.Options{}
	maps.Copy(options, source.Options)
	options["format"], source.Options = endpoint.Literal{Text: string(endpoint.JSON)}, options
	return source, used, nil
}

func convert(decoder *input.Decoder, cells []*string, used []int, options input.Options, into *tuple.Batch) error {
	object := make(map[string]*string, len(used))
	for _, column := range used {
		object[key(column)] = cells[column]
	}
	text, err := json.Marshal(object)
	if err != nil {
		return err
	}
	rejected, err := decoder.Decode(text, into)
	if err != nil || len(rejected) == 0 {
		return err
	}
	if options.Reject == nil {
		return rejected[0]
	}
	return options.Reject(rejected[0])
}
