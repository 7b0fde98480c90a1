package store

import (
	"database/sql"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/provenance/internal/store/block"
	"github.com/surmise-spe/surmise/runtime"
)

func encodeState(state runtime.State) []byte {
	e := snapshot.NewEncoder(nil)
	e.Bytes(state.Clean)
	e.Bytes(state.Query)
	return block.Compress(e.Data())
}

// NearestSnapshot returns the last period of an epoch, up to target, before which
// the store has the engine's state. That is the epoch's First, if no other.
func (r *Reader) NearestSnapshot(e *Epoch, target int64) (int64, error) {
	var nearest sql.NullInt64
	err := r.db.QueryRow(`SELECT max(next) FROM snapshots WHERE next > ? AND next <= ?`, e.First, target).Scan(&nearest)
	if err != nil || nearest.Valid {
		return nearest.Int64, r.Explain(err)
	}
	status, err := r.Status()
	if err == nil && status.Expired && e.First < status.First {
		err = r.Missing(min(target, status.First-1))
	}
	return e.First, err
}

// Snapshot returns the state at a period that NearestSnapshot gave.
func (r *Reader) Snapshot(e *Epoch, next int64) (state runtime.State, err error) {
	var frame []byte
	switch next {
	case Dawn:
		return state, nil
	case e.First:
		frame, err = r.loadFrame(`SELECT state FROM epochs WHERE number = ?`, int64(e.Number))
	default:
		frame, err = r.loadFrame(`SELECT data FROM snapshots WHERE next = ?`, next)
	}
	if err != nil {
		return state, r.Explain(err)
	}
	state.Positional = e.Format == 1
	err = block.Read(frame, nil, func(d *snapshot.Decoder) {
		// A stage that has not started has no state, which is not an empty one.
		state.Clean = append([]byte(nil), d.Bytes()...)
		state.Query = append([]byte(nil), d.Bytes()...)
	})
	return state, r.Explain(err)
}
