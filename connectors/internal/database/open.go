// Package database reads tables from SQLite and PostgreSQL, and writes results to them.
package database

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // the driver

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// A connection is a database and the table in it that is meant.
type connection struct {
	*sql.DB
	isPostgres bool
	// table is quoted.
	table string
}

// open prepares a connection. The table is the URL's parameter, or else the
// option, or else the given name.
func open(location, base string, options endpoint.Options, name string, write bool) (*connection, error) {
	expanded, err := endpoint.Expand(location)
	if err != nil {
		return nil, err
	}
	address, query, _ := strings.Cut(expanded, "?")
	parameters, err := url.ParseQuery(query)
	if err != nil {
		return nil, errNotURL
	}
	table := cmp.Or(parameters.Get("table"), options.Text("table", name))
	parameters.Del("table")
	c := &connection{isPostgres: endpoint.Scheme(expanded) != "sqlite", table: quote(table)}
	if c.isPostgres {
		c.table = pgx.Identifier(strings.SplitN(table, ".", 2)).Sanitize()
		c.DB, err = openPostgres(address+"?"+parameters.Encode(), options)
	} else {
		c.DB, err = openSQLite(base, address[len("sqlite://"):], write)
	}
	return c, err
}

// errNotURL stands in for the parser's error, which could repeat the password.
var errNotURL = errors.New("it is not a database's URL; percent-encode any special characters in a password, or give it as the option password")

func openPostgres(address string, options endpoint.Options) (*sql.DB, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, errNotURL
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, live.FirstContact)
	for name, setting := range map[string]*string{"username": &config.User, "password": &config.Password} {
		if options.Has(name) {
			if *setting, err = endpoint.Expand(options.Text(name, "")); err != nil {
				return nil, err
			}
		}
	}
	return stdlib.OpenDB(*config), nil
}

const busyTimeout = 30 * time.Second

func openSQLite(base, path string, write bool) (*sql.DB, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	mode := "ro"
	if write {
		mode = "rwc"
	}
	escaped := (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
	return sql.Open("sqlite", fmt.Sprintf("file:%s?mode=%s&_pragma=busy_timeout(%d)", escaped, mode, busyTimeout.Milliseconds()))
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }
