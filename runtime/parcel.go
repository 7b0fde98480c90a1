package runtime

import "time"

// A Parcel is the message of a pipeline: one or more periods in order, with the
// progress and the errors for which go-streams has no path of its own.
type Parcel struct {
	Periods []*Period
	// Progress is where the run stands once these periods are done.
	Progress Progress
	// Positions says, by stream name, how far each source had been consumed.
	// Only the source can read its own.
	Positions map[string][]byte
	// State, if set by the source, asks each stage to fill in its snapshot after
	// the last period.
	State *State
	// Closed is when the source began to close the periods. It is for metrics only.
	Closed time.Time
	// Err ends the run after these periods. The other fields are then not to be trusted.
	Err error
}

// Progress is all that is needed to carry on numbering periods after a restart.
type Progress struct {
	// Started is false until the first period.
	Started bool `json:"started"`
	// Next is the number after that of the last period.
	Next int64 `json:"next"`
	// LastTuple is the last period that had a reading, and LastRunning the last
	// that was not draining.
	LastTuple   int64 `json:"last_tuple"`
	LastRunning int64 `json:"last_running"`
	// Ended means that the input has ended and every window has closed.
	Ended bool `json:"ended"`
}
