// Package store keeps a run in a directory, so that it can be resumed after a
// crash and explained long afterwards.
//
// A store holds what cannot be recomputed: each epoch's diagram, its tables as
// they changed, and its readings. It adds the outputs and digests of the rest, to check
// replays against, and occasional snapshots, to keep them short. It runs nothing itself.
// docs/store.md describes the format.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/provenance/internal/store/block"
)

// Version is the version of the format that this package writes.
const Version = 2

const (
	databaseName = "surmise.db"
	lockName     = "writer.lock"
	// applicationID marks a SQLite file as ours. It spells "Surm".
	applicationID = 0x5375726d
)

// A bundle has a row in parcels. It, and whatever belongs to it, goes by the period
// where its span begins.
const schema = `
CREATE TABLE run(status TEXT NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE parcels(first INTEGER PRIMARY KEY, lexicon INTEGER NOT NULL, stored_at INTEGER NOT NULL, periods BLOB NOT NULL);
CREATE TABLE blocks(parcel INTEGER, relation INTEGER, data BLOB NOT NULL, PRIMARY KEY(parcel, relation));
CREATE TABLE strings(parcel INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE snapshots(next INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE versions(relation INTEGER, since INTEGER, data BLOB NOT NULL, PRIMARY KEY(relation, since));
CREATE TABLE inbox(id INTEGER PRIMARY KEY, relation INTEGER NOT NULL, last INTEGER NOT NULL, data BLOB NOT NULL);
`

const schemaSinceVersion1 = `
CREATE TABLE epochs(number INTEGER PRIMARY KEY, first INTEGER, record TEXT, checksum INTEGER, specs TEXT, state BLOB);
CREATE TABLE refusals(id INTEGER PRIMARY KEY, input, kind, at, source, line, field, value, reason, text);
CREATE TABLE moves(bucket INTEGER NOT NULL, last INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX moves_by_bucket ON moves(bucket, last);
`

// The faults that callers may want to tell apart.
var (
	ErrBusy    = errors.New("another run is writing to it")
	ErrNewer   = errors.New("a newer version of Surmise wrote it")
	ErrDamaged = errors.New("it is damaged")
	ErrFull    = errors.New("the disk is full")
	// ErrExpired is for a period that retention has removed.
	ErrExpired = errors.New("retention has removed it")
	// ErrNoPeriod is for a period that the run did not cover.
	ErrNoPeriod = errors.New("the run did not cover it")
	// ErrPassedOver is an ErrNoPeriod for one in which nothing happened.
	ErrPassedOver error = passedOver{}
)

type passedOver struct{}

func (passedOver) Error() string { return "the run passed over it" }
func (passedOver) Unwrap() error { return ErrNoPeriod }

// Owns reports whether a file is one of the store's.
func (d database) Owns(path string) bool {
	target, err := os.Stat(path)
	return err == nil &&
		slices.ContainsFunc([]string{databaseName, databaseName + "-wal", databaseName + "-shm", lockName}, func(name string) bool {
			own, err := os.Stat(filepath.Join(d.dir, name))
			return err == nil && os.SameFile(own, target)
		})
}

// A database is the SQLite file of a store.
type database struct {
	dir string
	db  *sql.DB
	// version is that of its format.
	version int
}

// openDatabase opens a store's file, with the driver's parameters.
func openDatabase(dir, parameters string) (database, error) {
	path, err := filepath.Abs(filepath.Join(dir, databaseName))
	if err != nil {
		return database{}, err
	}
	address := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_pragma=busy_timeout(10000)&" + parameters,
	}
	db, err := sql.Open("sqlite", address.String())
	return database{dir: dir, db: db}, err
}

// isBlank reports whether the file has no tables yet, and refuses one that this
// package cannot read.
func (d *database) isBlank() (bool, error) {
	var application, tables int
	err := d.db.QueryRow(
		`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version`,
	).Scan(
		&application, &d.version, &tables,
	)
	switch {
	case err != nil:
		return false, err
	case tables == 0:
		return true, nil
	case application != applicationID:
		return false, fmt.Errorf("%s is another program's database", databaseName)
	case d.version > Version:
		return false, fmt.Errorf("%w: its format is version %d, and this program reads up to version %d", ErrNewer, d.version, Version)
	}
	return false, nil
}

// A transaction remembers its first fault, and does nothing after one.
type transaction struct {
	tx  *sql.Tx
	err error
}

func (t *transaction) exec(query string, args ...any) {
	if t.err == nil {
		_, t.err = t.tx.Exec(query, args...)
	}
}

// transact makes all of write's changes or none.
func (d database) transact(write func(*transaction)) error {
	tx, err := d.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit, nor after some faults
	t := transaction{tx: tx}
	write(&t)
	if t.err != nil {
		return t.err
	}
	return tx.Commit()
}

// each calls scan for every row of a query.
func (d database) each(scan func(*sql.Rows) error, query string, args ...any) error {
	return eachRow(d.db, scan, query, args...)
}

// A querier is a database or a transaction.
type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

func eachRow(in querier, scan func(*sql.Rows) error, query string, args ...any) (err error) {
	rows, err := in.Query(query, args...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// An Error is a fault in a store.
type Error struct {
	Dir string
	Err error
}

func (e *Error) Error() string { return fmt.Sprintf("store %s: %v", e.Dir, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// explain names the store in an error, and puts its cause in a user's terms.
func explain(dir string, err error) error {
	if _, explained := errors.AsType[*Error](err); err == nil || explained {
		return err
	}
	code := 0
	if fault, ok := errors.AsType[*sqlite.Error](err); ok {
		code = fault.Code() & 0xff // the rest refines the code
	}
	switch {
	case code == codes.SQLITE_FULL:
		err = fmt.Errorf("%w; what was stored is safe, and the same command resumes once there is room", ErrFull)
	case code == codes.SQLITE_IOERR:
		err = fmt.Errorf("the disk failed or is full: %w", err)
	case code == codes.SQLITE_CORRUPT, code == codes.SQLITE_NOTADB,
		errors.Is(err, block.ErrDamaged), errors.Is(err, snapshot.ErrDamaged), errors.Is(err, sql.ErrNoRows):
		err = fmt.Errorf("%w (%w); restore it from a backup, or start a new one", ErrDamaged, err)
	}
	return &Error{Dir: dir, Err: err}
}
