package intake

// A watermark says how far a live stream's time has got. It follows the times in
// the readings, so that an old log replays and a reader whose clock is wrong still
// works. The wall clock serves only as a check on them:
//
//   - A time near the wall clock is believed, but no further than the present. So
//     a reader that runs a little ahead makes no other reader late.
//   - Any other leap forward is doubted, and is believed only once the stream has
//     carried on from there, with nothing from the old time, for a while. So one
//     wild reading moves nothing.
//   - When the stream falls quiet, its time runs on at the wall clock's pace. So
//     the last period and the last window close.

import (
	"math"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	// nearNow is how far from the wall clock a working reader's clock can be.
	nearNow = int64(time.Minute)
	// farFuture is how far ahead of the wall clock a reading is refused outright,
	// in a stream that is otherwise not ahead.
	farFuture = int64(time.Hour)
	// farPast is how far behind it shows a clock that has been reset.
	farPast = int64(365 * 24 * time.Hour)
	// defaultPatience is how long a stream must be silent to count as quiet, and
	// how long a leap is doubted. The source option `idle` replaces it.
	defaultPatience = 3 * time.Second
	// convincingRun is how many readings in a row prove a leap without waiting.
	convincingRun = 5000
	// plausiblePeriods is how far one reading may move a stream of plain numbers.
	plausiblePeriods = 1000

	never = math.MinInt64
)

type watermark struct {
	clock runtime.Clock
	// lateness is in the clock's units.
	lateness int64
	patience time.Duration

	// frontier is the latest time believed, or never.
	frontier int64
	// heard is when a reading near the frontier last came, or the source connected.
	heard     time.Time
	connected bool
	// committed means that a period has closed, so the frontier may not go back.
	committed bool
	doubt     doubt
	// backlog is the last delivery's.
	backlog *tuple.Value
}

// A doubt is the run of readings that have leapt ahead since the last that did not.
type doubt struct {
	count int
	since time.Time
	// latest is the lesser of the last two times, which one wild reading cannot set.
	latest, last int64
}

func newWatermark(clock runtime.Clock, lateness, patience time.Duration) watermark {
	w := watermark{clock: clock, lateness: int64(lateness), patience: patience, frontier: never}
	if clock.Type == tuple.Tick {
		w.lateness /= int64(time.Second) / tuple.TicksPerUnit
	}
	return w
}

func (w *watermark) timestamps() bool { return w.clock.Type == tuple.Timestamp }

// step is how far a stream's time may move from one reading to the next without
// that being a leap.
func (w *watermark) step() int64 { return 2*w.clock.Length + w.lateness }

func (w *watermark) setConnected(connected bool, now time.Time) {
	if connected != w.connected {
		w.connected, w.heard = connected, now
	}
}

// isWild reports whether a reading is dated so far ahead that it cannot be right.
func (w *watermark) isWild(t int64, now time.Time) bool {
	wall := now.UnixNano()
	return w.timestamps() && t > wall+farFuture+w.step() && w.frontier != never && w.frontier <= wall+nearNow
}

// isStuck reports whether a reading is years old, in a stream that is otherwise current.
func (w *watermark) isStuck(t int64, now time.Time) bool {
	wall := now.UnixNano()
	return w.isNear(w.frontier, wall) && t < wall-farPast-w.step()
}

// observe takes the time of a reading, late or not.
func (w *watermark) observe(t int64, now time.Time) {
	wall := now.UnixNano()
	ahead := w.timestamps() && t > wall
	switch {
	case w.isNear(t, wall):
		w.believe(min(t, wall), now)
	case ahead && w.frontier != never && w.frontier <= wall:
		// It waits in its period until the present gets there.
	case w.frontier == never && !ahead:
		w.believe(t, now)
	case w.frontier == never || t > w.frontier+w.step():
		w.suspect(t, now)
	case t >= w.frontier-w.step():
		w.believe(t, now)
	case !w.committed && !w.isNear(w.frontier, wall):
		// The first reading may have been the wild one.
		w.frontier = t
		w.believe(t, now)
	}
}

func (w *watermark) isNear(t, wall int64) bool {
	return w.timestamps() && t >= wall-nearNow && t <= wall+nearNow
}

func (w *watermark) believe(t int64, now time.Time) {
	w.frontier, w.heard, w.doubt = max(w.frontier, t), now, doubt{}
}

func (w *watermark) suspect(t int64, now time.Time) {
	d := &w.doubt
	if d.count++; d.count == 1 {
		d.since, d.last = now, t
	}
	if d.latest, d.last = min(d.last, t), t; d.count >= convincingRun {
		w.believe(d.latest, now)
	}
}

// settleDoubt believes a leap that nothing has contradicted for long enough. One
// reading alone is enough only if it is plausible in itself.
func (w *watermark) settleDoubt(now time.Time) {
	d := w.doubt
	if d.count == 0 || now.Sub(d.since) < w.patience {
		return
	}
	plausible := d.last <= now.UnixNano()
	if !w.timestamps() {
		plausible = (d.last-w.frontier)/w.clock.Length <= plausiblePeriods
	}
	if d.count > 1 || plausible {
		w.believe(d.latest, now)
	}
}

// final returns the last period that a stream which is being stopped has reached.
// Readings that wait beyond it must not drag a resumed run into the future.
func (w *watermark) final(now time.Time) int64 {
	if w.doubt.count > 1 {
		w.believe(w.doubt.last, now)
	}
	if w.frontier == never {
		return never
	}
	return w.clock.Period(tuple.Value(w.frontier))
}

// limit returns the first period that must stay open, or never if that is all of
// them. Unless the stream is quiet, it holds other streams back to that period.
func (w *watermark) limit(now time.Time) (period int64, quiet bool) {
	if w.connected {
		w.settleDoubt(now)
	}
	silence := now.Sub(w.heard) - w.patience
	quiet = w.connected && silence > 0
	switch {
	case w.backlog != nil && (*w.backlog == tuple.Null || w.frontier == never):
		return never, false
	case w.backlog != nil:
		return w.clock.Period(tuple.Value(min(w.frontier, int64(*w.backlog)) - w.lateness)), false
	case w.frontier == never:
		return never, quiet
	case !quiet:
		return w.clock.Period(tuple.Value(w.frontier - w.lateness)), false
	case w.timestamps():
		return w.clock.Period(tuple.Value(w.frontier - w.lateness + int64(silence))), true
	}
	// Plain numbers have no pace, so silence closes the last period and no more.
	waited := silence.Microseconds()
	return min(w.clock.Period(tuple.Value(w.frontier))+1, w.clock.Period(tuple.Value(w.frontier-w.lateness+waited))), true
}
