package store

import (
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/provenance/store/block"
	"github.com/surmise-spe/surmise/runtime"
)

func encodeState(state runtime.State) []byte {
	e := snapshot.NewEncoder(nil)
	e.Bytes(state.Clean)
	e.Bytes(state.Query)
	return block.Compress(e.Data())
}

func (r *Reader) loadState(next int64) (state runtime.State, err error) {
	frame, err := r.loadFrame(`SELECT data FROM snapshots WHERE next = ?`, next)
	if err != nil {
		return state, err
	}
	err = block.Read(frame, nil, func(d *snapshot.Decoder) {
		// A stage that has not started has no state, which is not an empty one.
		state = runtime.State{Clean: append([]byte(nil), d.Bytes()...), Query: append([]byte(nil), d.Bytes()...)}
	})
	state.Positional = r.version == 1
	return state, err
}
