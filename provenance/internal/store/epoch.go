package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/provenance/internal/specs"
	"github.com/surmise-spe/surmise/runtime"
)

// An Epoch is a stretch of a run under one diagram and one arithmetic. Its JSON is
// part of the format.
type Epoch struct {
	// Number counts from 0.
	Number int `json:"number"`
	// First is where its periods begin, and they end where the next epoch's do.
	First int64 `json:"first"`
	// Format is the version in which they are written.
	Format int `json:"format"`
	// Filename and Text are the diagram's, with passwords hidden.
	Filename   string             `json:"filename"`
	Text       string             `json:"text"`
	Arithmetic runtime.Arithmetic `json:"arithmetic"`
	// Layout gives the name and columns of each relation that is stored under a number.
	Layout string `json:"layout"`
	WarmUp WarmUp `json:"warm_up"`

	// Graph is what the diagram compiles to. It is nil if it no longer does, and
	// Fault then says why.
	Graph *runtime.Graph `json:"-"`
	Fault error          `json:"-"`
}

// A WarmUp is all that is needed to compute again how an epoch took over from the one before.
type WarmUp struct {
	// From is the period from which its diagram was run in silence.
	From int64 `json:"from"`
	// Progress is where the run then stood.
	Progress runtime.Progress `json:"progress"`
	// Tables holds, by name, those that it needed and the earlier epochs lacked.
	Tables map[string][]byte `json:"tables,omitempty"`
}

// Dawn is the First of an epoch that no period came before.
const Dawn = math.MinInt64

// A Compiler makes the graph of a stored diagram.
type Compiler func(*Epoch) (*runtime.Graph, error)

func layout(g *runtime.Graph) string {
	var text strings.Builder
	for _, r := range g.Relations {
		fmt.Fprint(&text, r.ID, " ", r.Name, ":")
		for _, column := range r.Schema {
			fmt.Fprint(&text, " ", column.Name, " ", column.Type)
		}
		fmt.Fprintln(&text)
	}
	for _, node := range slices.Concat(g.Clean, g.Query) {
		fmt.Fprintln(&text, node.Inputs, "->", node.Outputs)
	}
	return text.String()
}

// Fits reports whether a graph numbers its relations as the epoch's did.
func (e *Epoch) Fits(g *runtime.Graph) bool { return strings.EqualFold(layout(g), e.Layout) }

// save adds an epoch, with the engine's state at its beginning.
func (e *Epoch) save(t *transaction, state runtime.State) {
	e.Layout = layout(e.Graph)
	record, recordErr := json.Marshal(e)
	list, listErr := json.Marshal(specs.List(e.Graph))
	t.err = errors.Join(t.err, recordErr, listErr)
	t.exec(`INSERT INTO epochs VALUES(?, ?, ?, ?, ?, ?)`,
		e.Number, e.First, string(record), checksum(string(record)), string(list), seal(encodeState(state), int64(e.Number)))
}

// loadEpochs compiles each epoch's diagram. Only the last has to compile.
func (r *Reader) loadEpochs(compile Compiler) (err error) {
	if r.version == 1 {
		err = r.loadOnlyEpoch()
	} else {
		err = r.each(r.scanEpoch, `SELECT record, checksum FROM epochs ORDER BY number`)
	}
	if err == nil && len(r.Epochs) == 0 {
		err = sql.ErrNoRows
	}
	if err != nil {
		return err
	}
	for _, e := range r.Epochs {
		g, err := compile(e)
		if err == nil && !e.Fits(g) {
			err = errors.New("its diagram now compiles to other relations than it did; use the version of Surmise that wrote it")
		}
		e.Fault = err
		if err == nil {
			e.Graph = g
		}
	}
	return r.Latest().Fault
}

func (r *Reader) scanEpoch(rows *sql.Rows) error {
	var record string
	var sum uint32
	if err := rows.Scan(&record, &sum); err != nil {
		return err
	}
	if err := verify("diagram", record, sum); err != nil {
		return err
	}
	e := new(Epoch)
	if err := json.Unmarshal([]byte(record), e); err != nil {
		return err
	}
	if e.Number != len(r.Epochs) {
		return sql.ErrNoRows
	}
	r.Epochs = append(r.Epochs, e)
	return nil
}

// loadOnlyEpoch reads a store of format 1 as one epoch.
func (r *Reader) loadOnlyEpoch() error {
	e := &Epoch{First: Dawn, Format: 1, Arithmetic: runtime.FirstArithmetic()}
	var sum uint32
	err := r.db.QueryRow(`SELECT filename, text, layout, checksum FROM diagram`).Scan(&e.Filename, &e.Text, &e.Layout, &sum)
	if err != nil {
		return err
	}
	r.Epochs = []*Epoch{e}
	return verify("diagram", e.Text, sum)
}

// Latest returns the last epoch.
func (r *Reader) Latest() *Epoch { return r.Epochs[len(r.Epochs)-1] }

// EpochAt returns the epoch that a period belongs to.
func (r *Reader) EpochAt(period int64) *Epoch {
	for _, e := range slices.Backward(r.Epochs[1:]) {
		if e.First <= period {
			return e
		}
	}
	return r.Epochs[0]
}

// A Succession is how a new epoch takes over.
type Succession struct {
	Epoch    *Epoch
	State    runtime.State
	Progress runtime.Progress
	// Pending and Received replace the store's, in the numbers of the new epoch.
	Pending  []runtime.Arrival
	Received map[runtime.ID][]byte
}

// NextEpoch returns the epoch that would follow the last.
func (w *Writer) NextEpoch(filename, text string, g *runtime.Graph) *Epoch {
	e := &Epoch{
		Number:     len(w.Epochs),
		First:      w.status.Next,
		Format:     Version,
		Filename:   filename,
		Text:       text,
		Arithmetic: g.Arithmetic,
		Graph:      g,
	}
	if w.status.First == w.status.Next {
		e.First = Dawn
	}
	return e
}

// Begin starts an epoch, and brings an older store to this format, in one transaction.
func (w *Writer) Begin(s Succession) error {
	err := w.write(func(t *transaction) {
		if w.version == 1 {
			t.exec(fmt.Sprintf(`DROP TABLE diagram; %s PRAGMA user_version = %d`, schemaSinceVersion1, Version))
			w.Epochs[0].save(t, runtime.State{})
		}
		s.Epoch.save(t, s.State)
		t.exec(`DELETE FROM inbox`)
		saveArrivals(t, s.Pending)
		w.status.Progress = s.Progress
		w.status.Received = s.Received
		w.status.Epoch = s.Epoch.Number
	})
	if err != nil {
		return err
	}
	w.version = Version
	w.Epochs = append(w.Epochs, s.Epoch)
	w.blocks = nil
	clear(w.tables)
	return nil
}
