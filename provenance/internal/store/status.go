package store

import (
	"encoding/json"
	"errors"

	"github.com/surmise-spe/surmise/runtime"
)

// A Status says where a stored run stands.
type Status struct {
	Progress runtime.Progress `json:"progress"`
	// First and Next bound the stored periods. They are equal if there are none.
	First int64 `json:"first"`
	Next  int64 `json:"next"`
	// Epoch is the number of the last. Stale means that the reader was opened before
	// that began, and Next is then where the epochs that it knows end.
	Epoch int  `json:"epoch"`
	Stale bool `json:"-"`
	// Rewinds counts the times that periods have been taken back.
	Rewinds int `json:"rewinds,omitempty"`
	// Expired means that retention has removed the periods before First.
	Expired bool `json:"expired,omitempty"`
	// Positions holds each source's position as of the last bundle that gave one,
	// and Received as of its last arrival.
	Positions  map[string][]byte     `json:"positions"`
	Received   map[runtime.ID][]byte `json:"received"`
	Checkpoint runtime.Checkpoint    `json:"checkpoint"`
	Refused    []RefusalCount        `json:"refused,omitempty"`
	Fresh      freshCounts           `json:"fresh,omitzero"`
}

func (s *Status) save(t *transaction) {
	text, err := json.Marshal(s)
	t.err = errors.Join(t.err, err)
	t.exec(`INSERT OR REPLACE INTO run(rowid, status, checksum) VALUES(1, ?, ?)`, string(text), checksum(string(text)))
}

// Status returns the status as of the last commit.
func (r *Reader) Status() (Status, error) {
	var text string
	var sum uint32
	var status Status
	err := r.db.QueryRow(`SELECT status, checksum FROM run`).Scan(&text, &sum)
	if err == nil {
		err = verify("status", text, sum)
	}
	if err == nil {
		err = json.Unmarshal([]byte(text), &status)
	}
	if err != nil {
		return status, r.Explain(err)
	}
	if status.Epoch == 0 && r.Epochs[0].Format == 1 {
		status.upgradeProgress(r.Epochs[0].Graph)
	}
	status.Stale = status.Epoch >= len(r.Epochs)
	if status.Stale {
		err = r.db.QueryRow(`SELECT max(first, ?) FROM epochs WHERE number = ?`, status.First, len(r.Epochs)).Scan(&status.Next)
	}
	return status, r.Explain(err)
}

// upgradeProgress fills in what format 1 did not record.
func (s *Status) upgradeProgress(g *runtime.Graph) {
	old := s.Progress
	s.Progress = runtime.NoProgress()
	if !old.Started {
		return
	}
	s.Progress.Started = true
	s.Progress.Begin = max(g.Start, s.First)
	s.Progress.Next = old.Next
	s.Progress.Closed = old.Next
	s.Progress.LastTuple = old.LastTuple
	s.Progress.Ended = old.Ended
}

// A Usage counts the bytes of a store's content, without SQLite's own.
type Usage struct {
	// Tuples is for the values of readings, outputs and tables.
	Tuples int64
	// Periods is for row counts, transaction times and notes.
	Periods int64
	// Snapshots is for the engine's state, and Diagram for its text and specs.
	Snapshots, Diagram int64
	// Moves is for their index.
	Moves int64
}

// Usage measures the store.
func (r *Reader) Usage() (Usage, error) {
	diagrams := `SELECT sum(length(record) + length(specs)) FROM epochs`
	moves := `SELECT coalesce(sum(length(data)), 0) FROM moves`
	if r.version == 1 {
		moves = `0`
		diagrams = `SELECT length(text) + length(layout) + length(specs) FROM diagram`
	}
	var u Usage
	err := r.db.QueryRow(`SELECT
		CAST((SELECT total(length(data)) FROM blocks) + (SELECT total(length(data)) FROM strings) + (SELECT total(length(data)) FROM versions) AS INTEGER),
		(SELECT coalesce(sum(length(periods) + 3*8), 0) FROM parcels),
		(SELECT coalesce(sum(length(data)), 0) FROM snapshots),
		(`+diagrams+`), (`+moves+`)`).Scan(&u.Tuples, &u.Periods, &u.Snapshots, &u.Diagram, &u.Moves)
	return u, explain(r.dir, err)
}
