package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/store/block"
	"github.com/surmise-spe/surmise/runtime"
)

// A Writer adds to a store's last epoch, and reads the store too. It is a
// [runtime.Store], and is safe for concurrent use once its epoch has begun.
type Writer struct {
	*Reader
	lock      *flock.Flock
	kept      []runtime.ID
	retention Retention

	mu       sync.Mutex
	status   Status
	tables   map[runtime.ID]version
	refusals []Refusal
	digester Digester
	// blocks holds the lexicon that began with bundle lexicon, and has served
	// sharers bundles.
	blocks  *block.Encoder
	lexicon int64
	sharers int
	// lexiconCredit is how many more bytes of blocks may share the lexicon.
	lexiconCredit int
	// failure is the first failed write. After it the fields above are ahead of
	// the file, so nothing more may be written.
	failure error
}

// A version is the latest content of a table.
type version struct {
	since int64
	batch *tuple.Batch
	frame []byte
}

// Create opens the store in dir for writing. If there is none, it makes one with
// the given first epoch, unless that is nil. It fails with [ErrBusy] if the store has a writer.
func Create(dir string, first *Epoch, compile Compiler) (*Writer, error) {
	w := &Writer{Reader: &Reader{}, lock: flock.New(filepath.Join(dir, lockName)), tables: make(map[runtime.ID]version)}
	if err := w.open(dir, first, compile); err != nil {
		if w.db != nil {
			_ = w.db.Close() // the first fault is the one to report
		}
		return nil, explain(dir, errors.Join(err, w.lock.Unlock()))
	}
	return w, nil
}

func (w *Writer) open(dir string, first *Epoch, compile Compiler) error {
	if err := mustExist(dir); err != nil && first == nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// The system releases this lock when its holder dies.
	locked, err := w.lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		return ErrBusy
	}
	w.database, err = openDatabase(dir, "_pragma=synchronous(FULL)&_txlock=immediate")
	if err != nil {
		return err
	}
	w.db.SetMaxOpenConns(1)
	blank, err := w.isBlank()
	switch {
	case err == nil && !blank:
		err = w.reopen(compile)
	case err == nil && first == nil:
		err = errNoStore
	}
	if err != nil {
		return err
	}
	// With a write-ahead log, readers and the writer never wait for each other.
	// Small pages waste less around the blocks of a slow stream.
	if _, err := w.db.Exec(`PRAGMA page_size = 1024; PRAGMA journal_mode = WAL`); err != nil || !blank {
		return err
	}
	return w.format(first)
}

func (w *Writer) format(first *Epoch) error {
	first.First = Dawn
	first.Format = Version
	w.version = Version
	w.Epochs = []*Epoch{first}
	w.status = Status{Progress: runtime.NoProgress(), Positions: map[string][]byte{}, Received: map[runtime.ID][]byte{}}
	return w.transact(func(t *transaction) {
		t.exec(
			fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d; %s %s`, applicationID, Version, schema, schemaSinceVersion1),
		)
		first.save(t, runtime.State{})
		w.status.save(t)
	})
}

func (w *Writer) reopen(compile Compiler) (err error) {
	if err := w.loadEpochs(compile); err != nil {
		return err
	}
	w.status, err = w.Status()
	latest := w.Latest()
	if err != nil || max(w.status.First, latest.First) == w.status.Next {
		return err
	}
	for _, table := range latest.Graph.OfKind(runtime.Table) {
		var v version
		err := w.db.QueryRow(
			`SELECT since, data FROM versions WHERE relation = ? ORDER BY since DESC LIMIT 1`, table.ID,
		).Scan(
			&v.since, &v.frame,
		)
		if err != nil {
			return err
		}
		v.frame = unseal(v.frame, int64(table.ID), v.since)
		w.tables[table.ID] = v
	}
	return nil
}

// Keep says which relations of the last epoch to store beside the readings, and for how long.
func (w *Writer) Keep(outputs []runtime.ID, retention Retention) {
	g := w.Latest().Graph
	w.retention = retention
	w.kept = nil
	for _, r := range g.Relations {
		if r.Kind != runtime.Table && (g.IsInput(r.ID) || slices.Contains(outputs, r.ID)) {
			w.kept = append(w.kept, r.ID)
		}
	}
}

// write makes changes and saves the status, in one transaction.
func (w *Writer) write(change func(*transaction)) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure == nil {
		w.failure = w.Explain(w.transact(func(t *transaction) {
			change(t)
			w.saveRefusals(t)
			w.status.save(t)
		}))
	}
	return w.failure
}

// Close releases the store.
func (w *Writer) Close() error {
	// Folding the log in leaves one file, which can be read from a read-only disk.
	// It fails while a reader is attached, and the log is then just as good.
	_, _ = w.db.Exec(`PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE`)
	return w.Explain(errors.Join(w.db.Close(), w.lock.Unlock()))
}
