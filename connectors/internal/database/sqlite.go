package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	engine "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// How long to wait for another program's lock. The wait cannot be interrupted, so a
// writer, which is tried again anyway, keeps it short.
const (
	readerPatience = 30 * time.Second
	writerPatience = time.Second
)

type sqlite struct{ path string }

func newSQLite(base, path string) sqlite {
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	return sqlite{path}
}

func (s sqlite) open(write bool) (*sql.DB, error) {
	escaped := (&url.URL{Path: filepath.ToSlash(s.path)}).EscapedPath()
	const source = "file:%s?mode=%s&_pragma=busy_timeout(%d)"
	if write {
		return sql.Open("sqlite", fmt.Sprintf(source, escaped, "rwc", writerPatience.Milliseconds()))
	}
	return sql.Open("sqlite", fmt.Sprintf(source, escaped, "ro", readerPatience.Milliseconds()))
}

func (sqlite) quoteTable(name string) string { return quote(name) }

// rawQuery hides the columns' declared types behind a unary plus. The driver would
// parse the text in a column of dates, and take a time with no zone as UTC.
func (sqlite) rawQuery(query string, columns []*sql.ColumnType) string {
	if !slices.ContainsFunc(columns, holdsTimes) {
		return query
	}
	var names []string
	for i := range columns {
		names = append(names, key(i))
	}
	query = strings.TrimRight(query, "; \t\r\n")
	const wrapper = "WITH _rows(%s) AS (%s\n) SELECT +%s FROM _rows"
	return fmt.Sprintf(wrapper, strings.Join(names, ", "), query, strings.Join(names, ", +"))
}

func (sqlite) typeName(t tuple.Type) string { return standardTypeName(t) }

func (sqlite) placeholder(int) string { return "?" }

// prepare gives a new file a write-ahead log, so that its readers and we never wait
// for each other. An existing file keeps the mode that its owner chose.
func (sqlite) prepare(ctx context.Context, db *sql.DB, _, create string) (mayReplace bool, _ error) {
	var pages int
	if err := db.QueryRowContext(ctx, "PRAGMA page_count").Scan(&pages); err != nil {
		return false, err
	}
	if pages == 0 {
		create = "PRAGMA journal_mode = WAL; " + create
	}
	_, err := db.ExecContext(ctx, create)
	return true, err
}

func (sqlite) classify(err error) error {
	fault, ok := errors.AsType[*engine.Error](err)
	if !ok {
		return err
	}
	const primaryCode = 0xff
	switch fault.Code() & primaryCode {
	case codes.SQLITE_BUSY, codes.SQLITE_LOCKED:
		return err
	case codes.SQLITE_CONSTRAINT, codes.SQLITE_MISMATCH, codes.SQLITE_TOOBIG:
		return live.Unfit(err)
	}
	if strings.Contains(err.Error(), "ON CONFLICT") {
		err = fmt.Errorf("%w: %w", errNoKey, err)
	}
	return live.Refuse(err)
}
