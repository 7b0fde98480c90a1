package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/surmise-spe/surmise/internal/store/block"
	"github.com/surmise-spe/surmise/internal/tuple"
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
	pace      pace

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
		if r.Kind == runtime.Readings || r.Kind != runtime.Table && slices.Contains(config.Outputs, r.ID) {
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
	if _, err := w.db.Exec(`PRAGMA journal_mode = WAL`); err != nil || !blank {
		return err
	}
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
		if err := w.db.QueryRow(`SELECT data FROM versions WHERE relation = ? ORDER BY since DESC LIMIT 1`, table.ID).Scan(&latest.frame); err != nil {
			return err
		}
		w.tables[table.ID] = latest
	}
	return nil
}

// Resume returns where the run stands, and the engine's state after its last
// period. For a new store the progress and the state are zero.
func (w *Writer) Resume(ctx context.Context) (Status, runtime.State, error) {
	status, err := w.Status()
	if err != nil || status.First == status.Next {
		return status, runtime.State{}, err
	}
	cursor := w.NewCursor()
	if err := cursor.Seek(ctx, status.Next); err != nil {
		return status, runtime.State{}, err
	}
	return status, cursor.engine.Snapshot(), nil
}

// Commit stores a parcel whose periods have been stepped, together with a
// checkpoint, and drops the arrivals that it has used up. When it returns, all of
// that is durable, or none. A parcel may have no periods.
func (w *Writer) Commit(p *runtime.Parcel, checkpoint Checkpoint) error {
	return w.write(func(t *transaction) {
		if len(p.Periods) > 0 {
			w.savePeriods(t, p.Periods)
		}
		if p.State != nil && w.status.First < w.status.Next {
			frame := encodeState(*p.State)
			w.pace.measured(len(frame))
			t.exec(`INSERT OR REPLACE INTO snapshots VALUES(?, ?)`, w.status.Next, frame)
		}
		if p.Progress.Started {
			t.exec(`DELETE FROM inbox WHERE last < ?`, p.Progress.Next)
		}
		w.status.Progress, w.status.Checkpoint = p.Progress, checkpoint
		maps.Copy(w.status.Positions, p.Positions)
		w.retention.apply(t, &w.status)
	})
}

// write makes changes and saves the status, in one transaction.
func (w *Writer) write(change func(*transaction)) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure == nil {
		w.failure = explain(w.dir, w.transact(func(t *transaction) {
			change(t)
			w.status.save(t)
		}))
	}
	return w.failure
}

// To read a block takes its whole lexicon. So a new one begins after maxSharers
// parcels, or once it has lexiconSlack entries more than lexiconSpread for each
// tuple of a parcel.
const (
	maxSharers    = 1 << 10
	lexiconSlack  = 1 << 17
	lexiconSpread = 4
)

func (w *Writer) savePeriods(t *transaction, periods []*runtime.Period) {
	first := periods[0].Number
	if w.status.First == w.status.Next {
		w.status.First = first
	} else if first < w.status.Next {
		t.err = fmt.Errorf("the period at %s is already stored", w.Graph.Clock.Text(first))
	}
	w.status.Next = periods[len(periods)-1].Number + 1
	if w.blocks == nil {
		w.blocks, w.lexicon, w.sharers = new(block.Encoder), first, 0
	}
	t.exec(`INSERT INTO parcels VALUES(?, ?, ?, ?)`, first, w.lexicon, time.Now().UnixMicro(), encodePeriods(periods, w.kept))
	tuples := 0
	for _, id := range w.kept {
		if batches, rows := batchesOf(periods, id); rows > 0 {
			t.exec(`INSERT INTO blocks VALUES(?, ?, ?)`, first, id, w.blocks.Encode(w.Graph.Relations[id].Schema, batches))
			tuples += rows
		}
	}
	if frame := w.blocks.NewStrings(); frame != nil {
		t.exec(`INSERT INTO strings VALUES(?, ?)`, first, frame)
	}
	if w.sharers++; w.sharers == maxSharers || w.blocks.LexiconLen() > lexiconSlack+lexiconSpread*tuples {
		w.blocks = nil
	}
	for _, table := range w.Graph.OfKind(runtime.Table) {
		for _, p := range periods {
			w.saveTable(t, table.ID, p)
		}
	}
}

// saveTable stores a table if its content has changed.
func (w *Writer) saveTable(t *transaction, id runtime.ID, p *runtime.Period) {
	latest, batch := w.tables[id], p.Batches[id]
	if batch == latest.batch {
		return
	}
	frame := block.Pack(batch)
	if !bytes.Equal(frame, latest.frame) {
		t.exec(`INSERT INTO versions VALUES(?, ?, ?)`, id, p.Number, frame)
	}
	w.tables[id] = version{batch: batch, frame: frame}
}

// Close releases the store.
func (w *Writer) Close() error {
	// Folding the log in leaves one file, which can be read from a read-only disk.
	// It fails while a reader is attached, and the log is then just as good.
	_, _ = w.db.Exec(`PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE`)
	return explain(w.dir, errors.Join(w.db.Close(), w.lock.Unlock()))
}
