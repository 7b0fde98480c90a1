package runtime

import (
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Bundle is periods that have been run, in order, and that are committed and
// written together. It may have none, and then only tells of progress.
type Bundle struct {
	Periods []*Period
	// Progress is where the run stands after them.
	Progress Progress
	// Positions says, by the name of an input, how far it had been consumed.
	Positions map[string][]byte
	// State, unless nil, is the engine's after them.
	State *State
	// Closed is when the driver began to close them. It is for metrics only.
	Closed time.Time
}

// A Sink takes a run's results.
type Sink interface {
	// Write takes each bundle, once the store has it.
	Write(*Bundle) error
	// Checkpoint makes all that has been written durable, and describes it for the
	// sink of a run that resumes.
	Checkpoint() ([]byte, error)
}

// A QueueingSink passes results on in its own time, and relies on the store meanwhile.
type QueueingSink interface {
	Sink
	// Queued returns the first period that was still queued at the last Checkpoint, or nil.
	Queued() *int64
}

// A Checkpoint says what a stored run's sink has been given.
type Checkpoint struct {
	// Unwritten is the first period that the sink may still lack. Retention
	// spares it and all that follow.
	Unwritten int64 `json:"unwritten"`
	// Queued, unless nil, is an earlier period that a [QueueingSink] still needs.
	Queued *int64 `json:"queued,omitempty"`
	// Data means something only to the sink.
	Data []byte `json:"data,omitempty"`
}

// Needed returns the first period that retention must spare.
func (c Checkpoint) Needed() int64 {
	if c.Queued != nil {
		return min(*c.Queued, c.Unwritten)
	}
	return c.Unwritten
}

// A Store keeps a run. Each method makes all that it is given durable, or none.
// They may be called at the same time.
type Store interface {
	// Receive keeps live input until its periods are committed, so that its source
	// may be acknowledged.
	Receive(arrivals ...Arrival) error
	Commit(*Bundle, Checkpoint) error
}

// An Arrival is live input whose periods are still open.
type Arrival struct {
	// Stream is a Readings relation.
	Stream   ID
	Readings *tuple.Batch
	// Last is the greatest period of any of the readings. The store drops the
	// arrival once that has closed.
	Last int64
	// Position, unless nil, is how far the source has been consumed.
	Position []byte
}

// A Resumption is where an earlier run left off.
type Resumption struct {
	Progress Progress
	State    State
	// Pending holds the arrivals that no commit has used up, oldest first. They may
	// also have readings of periods that have closed.
	Pending []Arrival
	// Positions are those of the last bundle, and Received those of each stream's last arrival.
	Positions  map[string][]byte
	Received   map[ID][]byte
	Checkpoint Checkpoint
	// Expired means that retention has removed the first periods.
	Expired bool
}
