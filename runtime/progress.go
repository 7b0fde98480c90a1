package runtime

import "math"

// Progress is all that is needed to carry on numbering periods after a restart.
// Its JSON is part of the store's format.
type Progress struct {
	// Started is false until the first period.
	Started bool `json:"started"`
	// Begin is the first period that is not history.
	Begin int64 `json:"begin"`
	// Next is the first period that has been neither run nor passed over.
	Next int64 `json:"next"`
	// PassedOver means that the period before Next was.
	PassedOver bool `json:"passed_over,omitempty"`
	// Closed is the first period that can still take readings. Under hindsight it
	// is ahead of Next.
	Closed int64 `json:"closed"`
	// LastTuple is the last period whose readings the engine has been given.
	LastTuple int64 `json:"last_tuple"`
	// Periods counts those run or passed over, without history and draining.
	Periods int64 `json:"periods"`
	// SilentRows counts the rows that the present silence has made since it settled.
	SilentRows int64 `json:"silent_rows,omitempty"`
	// SkipTo is the end of the last gap that was too long to run.
	SkipTo int64 `json:"skip_to"`
	// Ended means that the input has ended and every window has closed.
	Ended bool `json:"ended"`
}

// NoProgress returns the progress of a run that has not started.
func NoProgress() Progress {
	const dawn = math.MinInt64
	return Progress{Begin: dawn, Next: dawn, Closed: dawn, LastTuple: dawn, SkipTo: dawn}
}
