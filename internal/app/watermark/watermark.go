// Package watermark decides when the periods of live streams close, and which of
// their readings are late or wild.
//
// A stream's watermark follows the times in its readings, so that an old log
// replays and a reader whose clock is wrong still works. Our own clock serves as a
// check on them:
//
//   - A time near ours is believed, but no further than the present. A closed period
//     cannot be opened again, so a reader that runs ahead has to wait.
//   - Any other leap forward is doubted until the stream has carried on from there,
//     with nothing from the old time, for a while (doubt.go).
//   - When the stream falls silent, its time runs on at our clock's pace, so that
//     the last period closes and timers fire.
//   - Time in which we were not listening is not silence, and after it the senders
//     get time to catch up (catchup.go).
package watermark

import (
	"math"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	// nearNow is how far from our clock a working reader's can be.
	nearNow = int64(time.Minute)
	// farFuture is how far ahead a reading is refused outright, in a stream that
	// is otherwise not ahead.
	farFuture = int64(time.Hour)
	// longestWait is how far ahead a whole stream can be and still wait for the
	// present. It allows for any mistake of time zone.
	longestWait = int64(27 * time.Hour)
	// farPast is how far behind a reading shows a clock that has been reset.
	farPast = int64(365 * 24 * time.Hour)
	// jitter is how much longer than usual a prompt reading may take to arrive.
	jitter = 250 * time.Millisecond
	// delayMemory is how long a slow arrival is remembered, at least.
	delayMemory = 10 * time.Minute

	never   = math.MinInt64
	unknown = math.MaxInt64
)

type watermark struct {
	Options
	clock runtime.Clock
	warn  func(message string)

	// frontier is the latest time believed, or never. Reached is the furthest that
	// the stream's time has run on in a silence.
	frontier, reached int64
	// granted is the time by which periods were last closed. The frontier may be well
	// past it, if one sender has caught up and another has not.
	granted int64
	// offset is the least that the stream's time has been behind our clock, or unknown.
	offset int64
	// heard is when a reading near the frontier last came, or the source connected.
	heard     time.Time
	connected bool
	// probed means that the source keeps asking its server, which was last known to be
	// there at vouched. A server that hangs is as silent as one with nothing to say.
	probed  bool
	vouched time.Time
	// committed means that a period has run, so the frontier may not go back.
	committed bool
	// current means that some reading has been near our clock, and sane that some
	// reading has not been ahead of it.
	current, sane bool
	// prompt means that the latest reading arrived about when it was made.
	prompt bool
	delays recentMax

	doubt   doubt
	catchUp catchUp
	// backlog is the last delivery's.
	backlog *tuple.Value
	warned  map[string]bool
}

func newWatermark(clock runtime.Clock, options Options, warn func(string)) *watermark {
	return &watermark{
		Options: options, clock: clock, warn: warn, warned: map[string]bool{},
		frontier: never, reached: never, granted: never, offset: unknown,
	}
}

func (w *watermark) timestamps() bool { return w.clock.Type == tuple.Timestamp }

// units returns a duration in the clock's units. A plain 1 counts as a second.
func (w *watermark) units(d time.Duration) int64 {
	if w.timestamps() {
		return int64(d)
	}
	return int64(d / (time.Second / tuple.TicksPerUnit))
}

// present returns the latest time that the stream's clock may rightly show.
func (w *watermark) present(now time.Time) int64 { return now.Add(w.Ahead).UnixNano() }

// step is how far a stream's time may move from one reading to the next without
// that being a leap.
func (w *watermark) step() int64 { return 2*w.clock.Length + w.units(w.Lateness) }

func (w *watermark) period(t int64) int64 { return w.clock.Period(tuple.Value(t)) }

func (w *watermark) text(t int64) string { return w.clock.Text(w.period(t)) }

// warnOnce gives the first warning on a topic.
func (w *watermark) warnOnce(topic, message string) {
	if !w.warned[topic] {
		w.warned[topic] = true
		w.warn(message)
	}
}

func (w *watermark) setConnected(connected bool, now time.Time) {
	if connected == w.connected {
		return
	}
	w.connected = connected
	w.vouch(now)
	w.heard = now
	if connected && w.frontier != never {
		w.beginCatchUp(longestGrace, now)
	}
}

func (w *watermark) vouch(at time.Time) {
	if at.After(w.vouched) {
		w.vouched = at
	}
}

// listened returns the time up to which a silence is known to be the senders' own.
func (w *watermark) listened(now time.Time) time.Time {
	if limit := w.vouched.Add(jitter); w.probed && limit.Before(now) {
		return limit
	}
	return now
}

// missed notes that nobody was listening for the given time, which ends now.
func (w *watermark) missed(outage time.Duration, now time.Time) {
	w.heard = w.heard.Add(outage)
	w.vouched = w.vouched.Add(outage)
	w.doubt.since = w.doubt.since.Add(outage)
	w.doubt.lastHeard = w.doubt.lastHeard.Add(outage)
	w.beginCatchUp(outage, now)
}

// isWild reports whether a reading is dated so far ahead that it cannot be right.
func (w *watermark) isWild(t int64, now time.Time) bool {
	if !w.timestamps() || w.frontier == never || w.frontier > w.present(now)+nearNow {
		return false
	}
	if w.sane {
		return t > w.present(now)+farFuture+w.step()
	}
	return t > w.present(now)+longestWait
}

// isStuck reports whether a reading is years old, in a stream that is otherwise current.
func (w *watermark) isStuck(t int64, now time.Time) bool {
	return w.current && t < now.UnixNano()-farPast-w.step()
}

func (w *watermark) isNear(t int64, now time.Time) bool {
	return w.timestamps() && t >= now.UnixNano()-nearNow && t <= w.present(now)+nearNow
}

// observe takes the time of a reading that has been admitted.
func (w *watermark) observe(t int64, now time.Time) {
	w.noteLag(t, now)
	present := w.present(now)
	ahead := w.timestamps() && t > present && !w.isNear(t, now)
	w.sane = w.sane || !ahead
	switch {
	case w.isNear(t, now):
		w.current = true
		w.noteDelay(t, now)
		w.believe(min(t, present), now)
	case ahead && t <= present+longestWait && w.frontier <= present:
		w.observeAhead(t, now)
	case w.frontier == never && !ahead:
		w.believe(t, now)
	case w.frontier == never || t > w.frontier+w.step():
		w.suspect(t, now)
	case t >= w.frontier-w.step():
		w.believe(t, now)
	case !w.committed && !w.current:
		// The first reading may have been the wild one.
		w.frontier = t
		w.reached = never
		w.offset = unknown
		w.believe(t, now)
	}
}

// observeAhead takes a reading that must wait until the present gets to it. If
// there are no others, it shows at least that the stream has got that far.
func (w *watermark) observeAhead(t int64, now time.Time) {
	present := w.present(now)
	lead := time.Duration(t - now.UnixNano()).Round(time.Second)
	w.warnOnce("ahead", "readings are dated "+lead.String()+" in the future, and wait for that time; "+
		"mend the reader's clock or the time zone, or allow it with the option `ahead`")
	switch {
	case w.sane:
	case w.frontier == never || w.isNear(w.frontier, now):
		w.believe(present, now)
	default:
		w.suspect(present, now)
	}
}

// observeLate takes the time of a reading whose period had closed.
func (w *watermark) observeLate(t int64, now time.Time) {
	if w.prompt && w.isNear(t, now) {
		w.noteDelay(t, now)
	} else if t > w.frontier {
		// A replay has paused and gone on. It can catch up only if time waits for it.
		w.offset = unknown
		w.believe(t, now)
	}
}

func (w *watermark) noteDelay(t int64, now time.Time) {
	delay := max(0, time.Duration(now.UnixNano()-t))
	if delay <= w.Idle {
		w.delays.add(delay, now)
	}
}

func (w *watermark) believe(t int64, now time.Time) {
	if t >= w.frontier {
		w.frontier = t
		if w.timestamps() && t > 0 {
			w.offset = min(w.offset, now.UnixNano()-t)
		}
		w.prompt = w.timestamps() && t >= now.Add(-w.Idle).UnixNano() && t <= w.present(now)
	}
	w.heard = now
	w.doubt = doubt{}
}

// patience returns how long a silence lasts before the stream's time runs on.
// Where readings come promptly, it need only cover what lateness does not.
func (w *watermark) patience() time.Duration {
	if !w.prompt {
		return w.Idle
	}
	return min(w.Idle, max(0, 2*w.delays.max()+jitter-w.Lateness))
}

// time returns how far the stream has got, or never. Unless it is quiet, it holds
// other streams back to there. Plain numbers have no pace, so for them a silence
// goes only far enough to close the last period, given the greatest lateness.
func (w *watermark) time(lateness time.Duration, now time.Time) (t int64, quiet bool) {
	w.granted, quiet = w.reckon(lateness, now)
	return w.granted, quiet
}

func (w *watermark) reckon(lateness time.Duration, now time.Time) (t int64, quiet bool) {
	if w.connected {
		w.settleDoubt(w.listened(now))
	}
	hold := w.hold(now)
	switch {
	case w.backlog != nil && *w.backlog == tuple.Null:
		return never, false
	case w.backlog != nil:
		return min(w.frontier, int64(*w.backlog), hold), false
	case w.catchUp.still || !w.connected:
		return min(w.frontier, hold), false
	}
	now = w.listened(now)
	silence := now.Sub(w.heard)
	quiet = silence > w.Idle && hold == unheld
	if w.frontier == never || silence <= w.patience() {
		return min(w.frontier, hold), quiet
	}
	t = w.frontier + w.units(silence-w.patience())
	if !w.timestamps() {
		end := int64(w.clock.Start(w.period(w.frontier) + 1))
		return min(t, end+w.units(lateness)), quiet
	}
	if t < w.reached {
		// A late reading stopped the clock, which now goes on from where it was.
		w.heard = w.heard.Add(-time.Duration(w.reached - t))
		t = w.reached
	}
	w.reached = t
	return min(t+w.regained(t, now), hold), quiet
}

// regained returns how much a silent stream, which has run on to t, has made up of
// the time that it stood still in outages. It goes at twice our pace until it is level,
// since a leap to the present would make all of a slow sender's backlog late.
func (w *watermark) regained(t int64, now time.Time) int64 {
	if w.offset == unknown {
		return 0
	}
	level := now.Add(-w.Idle).UnixNano() - w.offset
	return max(0, min(level-t, t-w.frontier))
}

// A recentMax is the greatest of the values of the last one or two delayMemory.
type recentMax struct {
	earlier, latest time.Duration
	since           time.Time
}

func (m *recentMax) add(value time.Duration, now time.Time) {
	if now.Sub(m.since) > delayMemory {
		*m = recentMax{earlier: m.latest, since: now}
	}
	m.latest = max(m.latest, value)
}

func (m *recentMax) max() time.Duration { return max(m.earlier, m.latest) }
