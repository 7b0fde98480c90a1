// Package database reads tables from SQLite and PostgreSQL, and writes results to them.
package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A dialect is what differs between the two databases.
type dialect interface {
	// open prepares connections, but makes none.
	open(write bool) (*sql.DB, error)
	quoteTable(name string) string
	// rawQuery returns a query with the same result, but whose cells the driver leaves
	// as they are stored.
	rawQuery(query string, columns []*sql.ColumnType) string
	typeName(tuple.Type) string
	// placeholder returns the mark of a statement's nth value, counted from 1.
	placeholder(n int) string
	// prepare runs the statement that creates a table, unless that exists, and reports
	// whether we may replace its rows.
	prepare(ctx context.Context, db *sql.DB, table, create string) (mayReplace bool, err error)
	// classify marks an error as a refusal, or as one that some row is to blame for.
	classify(error) error
}

// A location is a database and the table in it that is meant.
type location struct {
	dialect
	// table is quoted.
	table string
}

// errNotURL stands in for the parser's error, which could repeat the password.
var errNotURL = errors.New("it is not a database's URL; " +
	"percent-encode any special characters in a password, or give it as the option password")

// locate reads an address. The table is the URL's parameter, or else the option, or
// else the name in the diagram.
func locate(address *endpoint.Address) (location, error) {
	database, query, _ := strings.Cut(address.Expanded, "?")
	table := cmp.Or(address.Setting("table"), address.Name)
	// A URL of PostgreSQL's is no web form: a + is itself, and a space must be %20.
	var others []string
	for parameter := range strings.SplitSeq(query, "&") {
		name, escaped, _ := strings.Cut(parameter, "=")
		value, err := url.PathUnescape(escaped)
		switch {
		case err != nil:
			return location{}, errNotURL
		case name == "table":
			value, _ = url.QueryUnescape(escaped) // it has just been read
			table = cmp.Or(value, table)
		case name != "":
			others = append(others, name+"="+strings.ReplaceAll(url.QueryEscape(value), "+", "%20"))
		}
	}
	var d dialect = postgres{url: database + "?" + strings.Join(others, "&"), options: address.Options}
	if address.Connector == endpoint.SQLite {
		d = newSQLite(address.Base, database[len("sqlite://"):])
	}
	return location{dialect: d, table: d.quoteTable(table)}, nil
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }
