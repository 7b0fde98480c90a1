package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/store/block"
	"github.com/surmise-spe/surmise/runtime"
)

// A Config describes the run that a [Writer] stores.
type Config struct {
	Diagram Diagram
	Graph   *runtime.Graph
	// Outputs are the relations to keep beside the readings.
	Outputs []runtime.ID
	// Retain is how long to keep periods, such as "30d". Empty means for ever.
	Retain string
}

// A Writer adds to a store, and reads it too. It is safe for concurrent use.
type Writer struct {
	*Reader
	lock      *flock.Flock
	kept      []runtime.ID
	retention retention

	mu     sync.Mutex
	status Status
	tables map[runtime.ID]version
	// blocks holds the lexicon that began with parcel lexicon, and has served
	// sharers parcels.
	blocks  *block.Encoder
	lexicon int64
	sharers int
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

// Create opens the store in dir for writing, making it if need be. It fails with
// [ErrBusy] if the store has a writer, and with a [ChangedError] if it holds the
// run of another diagram.
func Create(dir string, config Config) (*Writer, error) {
	w := &Writer{Reader: &Reader{Graph: config.Graph}, lock: flock.New(filepath.Join(dir, lockName)), tables: make(map[runtime.ID]version)}
	var err error
	if w.retention, err = newRetention(config.Retain, config.Graph); err != nil {
		return nil, err
	}
	for _, r := range config.Graph.Relations {
		if r.Kind != runtime.Table && (config.Graph.IsInput(r.ID) || slices.Contains(config.Outputs, r.ID)) {
			w.kept = append(w.kept, r.ID)
		}
	}
	if err := w.open(dir, config.Diagram); err != nil {
		if w.db != nil {
			_ = w.db.Close() // the first fault is the one to report
		}
		return nil, explain(dir, errors.Join(err, w.lock.Unlock()))
	}
	return w, nil
}

func (w *Writer) open(dir string, diagram Diagram) error {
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
	if w.database, err = openDatabase(dir, "_pragma=synchronous(FULL)&_txlock=immediate"); err != nil {
		return err
	}
	w.db.SetMaxOpenConns(1)
	blank, err := w.isBlank()
	if err != nil {
		return err
	}
	if !blank {
		if err := w.reopen(diagram); err != nil {
			return err
		}
	}
	// With a write-ahead log, readers and the writer never wait for each other.
	// Small pages waste less around the blocks of a slow stream.
	if _, err := w.db.Exec(`PRAGMA page_size = 1024; PRAGMA journal_mode = WAL`); err != nil || !blank {
		return err
	}
	w.version = Version
	w.status = Status{Positions: map[string][]byte{}, Received: map[runtime.ID][]byte{}}
	return w.transact(func(t *transaction) {
		t.exec(fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d; %s`, applicationID, Version, schema))
		saveDiagram(t, diagram, w.Graph)
		w.status.save(t)
	})
}

func (w *Writer) reopen(diagram Diagram) error {
	_, err := w.loadGraph(func(stored Diagram) (*runtime.Graph, error) {
		return w.Graph, compareDiagrams(stored.Text, diagram.Text)
	})
	if err != nil {
		return err
	}
	if w.status, err = w.Status(); err != nil || w.status.First == w.status.Next {
		return err
	}
	for _, table := range w.Graph.OfKind(runtime.Table) {
		var latest version
		if err := w.db.QueryRow(`SELECT since, data FROM versions WHERE relation = ? ORDER BY since DESC LIMIT 1`, table.ID).Scan(&latest.since, &latest.frame); err != nil {
			return err
		}
		latest.frame = unseal(latest.frame, int64(table.ID), latest.since)
		w.tables[table.ID] = latest
	}
	return nil
}

// Resume returns where the run stands.
func (w *Writer) Resume(ctx context.Context) (*runtime.Resumption, error) {
	status, err := w.Status()
	if err != nil {
		return nil, err
	}
	resume := &runtime.Resumption{Progress: status.Progress, Positions: status.Positions, Received: status.Received, Checkpoint: status.Checkpoint}
	resume.Pending, err = w.Pending(tuple.NewDictionary())
	if err != nil || status.First == status.Next {
		return resume, err
	}
	cursor := w.NewCursor()
	if err := cursor.Seek(ctx, status.Next); err != nil {
		return nil, err
	}
	resume.State = cursor.engine.Snapshot()
	return resume, nil
}

// Close releases the store.
func (w *Writer) Close() error {
	// Folding the log in leaves one file, which can be read from a read-only disk.
	// It fails while a reader is attached, and the log is then just as good.
	_, _ = w.db.Exec(`PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE`)
	return explain(w.dir, errors.Join(w.db.Close(), w.lock.Unlock()))
}
