package store

import (
	"sync"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/provenance/store/block"
	"github.com/surmise-spe/surmise/runtime"
)

// A snapshot is due once the work since the last one has earned its bytes. A
// reading earns one byte and a period periodWork, and cheapState bytes are free.
// Snapshots thus add about a byte a reading at most, and a replay costs a fixed
// multiple of loading the state, however long the run.
const (
	periodWork = 4
	cheapState = 256
)

// A pace decides when snapshots are due.
type pace struct {
	mu   sync.Mutex
	work int
	// size is that of the last snapshot stored. Until one has been, asked stops a
	// source that runs ahead from ordering many.
	size  int
	asked bool
}

func (p *pace) due(work int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.work += work
	if p.asked && p.size == 0 || p.work+cheapState < p.size {
		return false
	}
	p.work, p.asked = 0, true
	return true
}

func (p *pace) measured(size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.size = size
}

// SnapshotDue reports whether a parcel that the source has just filled with
// readings should carry a State. The source calls it once for every parcel.
func (w *Writer) SnapshotDue(p *runtime.Parcel) bool {
	work := 0
	for _, period := range p.Periods {
		work += periodWork
		for id, batch := range period.Batches {
			if batch != nil && w.Graph.Relations[id].Kind == runtime.Readings {
				work += batch.Len
			}
		}
	}
	return work > 0 && w.pace.due(work)
}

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
	return state, err
}
