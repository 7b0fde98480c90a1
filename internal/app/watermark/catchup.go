package watermark

// While we were not listening, every sender built up a backlog. The first to send
// its own would bring the stream to the present, and make all the others late. So
// after an outage the stream's time is held back, in two ways.
//
// First it stands still, until no reading has come for a short grace that would
// have been late but for that. Meanwhile it follows the oldest of those, so that a
// sender which always lags only delays the results.
//
// A sender may also be heard only once in each span of the lateness. For that long,
// a stream on our clock goes on from where it was, no faster than time passes.

import (
	"math"
	"time"
)

const (
	longestGrace = 3 * time.Second
	unheld       = math.MaxInt64
)

type catchUp struct {
	// still means that the stream stands at hold, until the given moment.
	still bool
	hold  int64
	until time.Time
	grace time.Duration
	// oldest is the earliest lagging reading since hold was last moved, and lagged
	// is when the last one came.
	oldest int64
	lagged time.Time

	// slow means that the stream was at from when the outage ended, at since.
	slow  bool
	from  int64
	since time.Time
}

// beginCatchUp holds the stream back after an outage of the given length.
func (w *watermark) beginCatchUp(outage time.Duration, now time.Time) {
	if !w.Shared {
		return
	}
	c := &w.catchUp
	if !c.still {
		*c = catchUp{still: true, oldest: unheld}
	}
	c.hold = w.granted
	c.grace = max(c.grace, min(longestGrace, 2*outage))
	c.until = now.Add(c.grace)
	c.slow = true
	c.from = w.granted
	c.since = now
}

func (w *watermark) noteLag(t int64, now time.Time) {
	c := &w.catchUp
	// Senders may also have been waiting for a new run.
	if w.frontier == never && w.timestamps() && now.Sub(w.heard) < longestGrace && t < now.Add(-w.Idle).UnixNano() {
		w.beginCatchUp(longestGrace, now)
	}
	if c.still && w.frontier != never && w.period(t) < w.period(w.frontier-w.units(w.Lateness)) {
		c.oldest = min(c.oldest, t)
		c.lagged = now
	}
}

// hold returns the time beyond which the stream may not go, or unheld.
func (w *watermark) hold(now time.Time) int64 {
	c := &w.catchUp
	if c.still && w.connected && now.After(c.until) {
		c.still = c.oldest != unheld
		c.hold = c.oldest
		c.oldest = unheld
		c.until = c.lagged.Add(c.grace)
	}
	if !w.connected {
		return w.granted // one sender's backlog may have come, or been restored, before the rest
	}
	if c.still {
		return min(c.hold, w.pacedTime(now))
	}
	return w.pacedTime(now)
}

// pacedTime returns how far the stream has got by going on from where it was, or
// unheld once every sender has had its time.
func (w *watermark) pacedTime(now time.Time) int64 {
	c := &w.catchUp
	elapsed := max(0, now.Sub(c.since)-c.grace)
	if !c.slow || !w.current || elapsed > w.Lateness {
		return unheld
	}
	if c.from == never {
		return never
	}
	return c.from + w.units(elapsed)
}
