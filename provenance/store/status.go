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
	// Expired means that retention has removed the periods before First.
	Expired bool `json:"expired,omitempty"`
	// Positions holds each source's position as of the last parcel that gave one,
	// and Received as of its last [Arrival].
	Positions  map[string][]byte     `json:"positions"`
	Received   map[runtime.ID][]byte `json:"received"`
	Checkpoint runtime.Checkpoint    `json:"checkpoint"`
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
	return status, explain(r.dir, err)
}

// A Usage counts the bytes of a store's content, without SQLite's own.
type Usage struct {
	// Tuples is for the values of readings, outputs and tables.
	Tuples int64
	// Periods is for row counts, transaction times and notes.
	Periods int64
	// Snapshots is for the engine's state, and Diagram for its text and specs.
	Snapshots, Diagram int64
}

// Usage measures the store.
func (r *Reader) Usage() (Usage, error) {
	var u Usage
	err := r.db.QueryRow(`SELECT
		CAST((SELECT total(length(data)) FROM blocks) + (SELECT total(length(data)) FROM strings) + (SELECT total(length(data)) FROM versions) AS INTEGER),
		(SELECT coalesce(sum(length(periods) + 3*8), 0) FROM parcels),
		(SELECT coalesce(sum(length(data)), 0) FROM snapshots),
		(SELECT length(text) + length(layout) + length(specs) FROM diagram)`).Scan(&u.Tuples, &u.Periods, &u.Snapshots, &u.Diagram)
	return u, explain(r.dir, err)
}
