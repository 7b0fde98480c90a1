package watermark

import (
	"cmp"
	"fmt"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	// convincingRun is how many readings in a row prove a leap without waiting.
	convincingRun = 5000
	// plausiblePeriods is how far a stream of plain numbers may leap at once.
	plausiblePeriods = 1000
)

// A doubt is the run of readings that have leapt ahead since the last that did not.
type doubt struct {
	count            int
	since, lastHeard time.Time
	// first and last are the run's times. Agreed is the lesser of the last two,
	// which one wild reading cannot set.
	first, last, agreed int64
	// reach is how far plain numbers have got by leaps that are each plausible.
	reach int64
}

func (w *watermark) suspect(t int64, now time.Time) {
	d := &w.doubt
	if d.count == 0 {
		*d = doubt{since: now, lastHeard: cmp.Or(w.heard, now), first: t, last: t, reach: w.frontier}
	}
	leap := float64(t) - float64(d.reach)
	if leap <= plausiblePeriods*float64(w.clock.Length)+2*float64(w.units(now.Sub(d.lastHeard))) {
		d.reach = max(d.reach, t)
	}
	d.count++
	d.lastHeard = now
	d.agreed = min(d.last, t)
	d.last = t
	if d.count >= convincingRun {
		w.acceptLeap(now)
	}
}

// settleDoubt believes a leap that nothing has contradicted for long enough.
func (w *watermark) settleDoubt(now time.Time) {
	d := w.doubt
	if d.count == 0 || now.Sub(d.since) < w.Idle {
		return
	}
	// A wild time is seldom followed by others that keep pace with it.
	sustained := d.lastHeard.Sub(d.since) >= w.Idle && w.period(d.last) > w.period(d.first)
	if sustained || w.isPlausible(d.agreed, now) {
		w.acceptLeap(now)
		return
	}
	w.warnOnce(
		"doubted",
		fmt.Sprintf("readings dated %s are too far ahead to be believed, and wait unless the stream carries on from there",
			w.text(d.agreed)),
	)
}

// isPlausible reports whether the stream could have got to a time by now.
func (w *watermark) isPlausible(t int64, now time.Time) bool {
	if w.timestamps() {
		return t <= w.present(now)
	}
	return t <= w.doubt.reach
}

func (w *watermark) acceptLeap(now time.Time) {
	d := w.doubt
	if !w.isPlausible(d.agreed, now) {
		w.warnOnce("leapt", fmt.Sprintf("the stream's time has leapt to %s, so readings from before then will be late; "+
			"if that is a wrong clock, mend it and start again, after `surmise rewind` if the run has a store", w.text(d.agreed)))
	}
	w.believe(d.agreed, now)
	if d.last > d.agreed+w.step() {
		w.suspect(d.last, now)
	} else {
		w.believe(d.last, now)
	}
}

// final returns the last period that a stream which is being stopped has reached.
// Readings that wait beyond it must not drag a resumed run into the future, nor make
// a backlog late.
func (w *watermark) final(now time.Time) int64 {
	if w.doubt.count > 1 && w.isPlausible(w.doubt.last, now) {
		w.believe(w.doubt.last, now)
	}
	switch {
	case w.frontier == never || w.backlog != nil && *w.backlog == tuple.Null:
		return never
	case w.backlog != nil:
		return min(w.period(w.frontier), w.period(int64(*w.backlog))-1)
	}
	return w.period(w.frontier)
}
