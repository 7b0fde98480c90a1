package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A Reader reads a store, which a run may be adding to. It sees the epochs that
// there were when it was opened. It is safe for concurrent use.
type Reader struct {
	database
	Epochs []*Epoch
	// file is the database as it was found. A writer's is nil.
	file fs.FileInfo
}

var errNoStore = errors.New("there is no store here; `surmise run --store` makes one")

// Open opens the store in dir for reading.
func Open(dir string, compile Compiler) (*Reader, error) {
	if err := mustExist(dir); err != nil {
		return nil, explain(dir, err)
	}
	d, err := openDatabase(dir, "mode=ro")
	if err != nil {
		return nil, explain(dir, err)
	}
	r := &Reader{database: d}
	r.file, _ = os.Stat(filepath.Join(dir, databaseName)) // if it has just gone, reading fails
	blank, err := r.isBlank()
	if blank {
		err = errNoStore
	}
	if err == nil {
		err = r.loadEpochs(compile)
	}
	if err != nil {
		return nil, explain(dir, errors.Join(err, d.db.Close()))
	}
	return r, nil
}

func mustExist(dir string) error {
	_, err := os.Stat(filepath.Join(dir, databaseName))
	if errors.Is(err, fs.ErrNotExist) {
		return errNoStore
	}
	return err
}

// IsReplaced reports whether another store has been made in the place of the one that was opened.
func (r *Reader) IsReplaced() bool {
	now, err := os.Stat(filepath.Join(r.dir, databaseName))
	return err == nil && r.file != nil && !os.SameFile(r.file, now)
}

// Close releases the store.
func (r *Reader) Close() error { return r.Explain(r.db.Close()) }

// Explain names the store in an error, which may be nil, and puts its cause in a user's terms.
func (r *Reader) Explain(err error) error { return explain(r.dir, err) }

// Missing returns the error for a period that is not in the store.
func (r *Reader) Missing(number int64) error {
	status, err := r.Status()
	if err != nil {
		return err
	}
	clock := r.Latest().Graph.Clock
	reason := ErrNoPeriod
	var detail string
	switch {
	case status.First == status.Next:
		detail = "the store has no periods yet"
	case number >= status.First && number < max(status.Next, status.Progress.Next):
		reason = ErrPassedOver
		detail = "it has no readings and no results"
	default:
		detail = fmt.Sprintf("the store goes from %s to %s", clock.Text(status.First), clock.Text(status.Next-1))
	}
	if status.Expired && number < status.First {
		reason = ErrExpired
	}
	return r.Explain(fmt.Errorf("no period at %s: %w; %s", clock.Text(number), reason, detail))
}
