package watermark

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	// Tick is how often [Gate.Advance] should be called while nothing arrives.
	Tick = 20 * time.Millisecond
	// shortestOutage is the longest gap between two calls that counts as listening.
	shortestOutage = 250 * time.Millisecond
	defaultIdle    = 3 * time.Second
	// maxHeld is the most readings that a stream may have in open periods.
	maxHeld = runtime.MaxTuples
)

// Options say what to expect of a stream's times.
type Options struct {
	// Lateness is how long a period waits for stragglers.
	Lateness time.Duration
	// Idle is how long the stream must be silent to count as quiet, and how long a
	// leap is doubted.
	Idle time.Duration
	// Ahead is how far its clock may run ahead of ours.
	Ahead time.Duration
	// Shared means that it may have several senders.
	Shared bool
}

// OptionsOf returns what a source's declaration says, given the diagram's lateness.
func OptionsOf(source endpoint.Source, lateness time.Duration) Options {
	return Options{
		Lateness: source.Options.Duration("lateness", lateness),
		Idle:     source.Options.Duration("idle", defaultIdle),
		Ahead:    source.Options.Duration("ahead", 0),
	}
}

// A Listener hears what a gate makes of the input.
type Listener interface {
	// Refused takes rows that are left out, of kind runtime.Late or runtime.Rejected.
	Refused(input string, kind runtime.NoteKind, rows []endpoint.Rejection) error
	Warn(input, message string)
}

// A Gate stands between live streams and a driver. It admits their readings, and
// closes periods as their watermarks pass. It serves one goroutine, which tells it the time.
type Gate struct {
	driver    *runtime.Driver
	clock     runtime.Clock
	listener  Listener
	byArrival bool
	streams   []*Stream
	// lateness is the greatest of any stream.
	lateness time.Duration
	// attended is when the gate was last called.
	attended time.Time
}

// A Stream is one live stream at a gate.
type Stream struct {
	gate *Gate
	// name is the stream's, and origin says where its rows come from.
	name, origin string
	readings     runtime.ID
	mark         *watermark
	ended        bool
	savedOffset  int64
}

// NewGate returns a gate with no streams. By arrival, a reading's time is the
// moment at which it is admitted.
func NewGate(driver *runtime.Driver, byArrival bool, listener Listener) *Gate {
	return &Gate{driver: driver, clock: driver.Graph().Clock, listener: listener, byArrival: byArrival}
}

// Add returns a new stream, which is not connected yet.
func (g *Gate) Add(name, origin string, readings runtime.ID, options Options) *Stream {
	mark := newWatermark(g.clock, options, func(message string) { g.listener.Warn(name, message) })
	progress := g.driver.Progress()
	if progress.Started {
		mark.frontier = int64(g.clock.Start(progress.Closed - 1))
		mark.granted = int64(g.clock.Start(progress.Closed))
		mark.committed = true
	}
	s := &Stream{gate: g, name: name, origin: origin, readings: readings, mark: mark, savedOffset: unknown}
	g.streams = append(g.streams, s)
	g.lateness = max(g.lateness, options.Lateness)
	return s
}

// attend notices if the gate has gone unattended: because the run was behind, or
// the process was paused.
func (g *Gate) attend(now time.Time) {
	outage := now.Sub(g.attended)
	if !g.attended.IsZero() && outage > shortestOutage {
		for _, s := range g.streams {
			s.mark.missed(outage, now)
		}
	}
	g.attended = now
}

// SetConnected says whether the stream's silence means that it has nothing to say.
func (s *Stream) SetConnected(connected bool, now time.Time) {
	s.gate.attend(now)
	s.mark.setConnected(connected, now)
}

// Answered says that the stream's server had nothing more to send at the given time.
func (s *Stream) Answered(asked, now time.Time) {
	s.gate.attend(now)
	s.mark.probed = true
	s.mark.vouch(asked)
}

// End says that the stream will have no more readings.
func (s *Stream) End() { s.ended = true }

// Advance closes the periods that the streams have passed.
func (g *Gate) Advance(ctx context.Context, now time.Time) error {
	if len(g.streams) == 0 {
		return nil
	}
	g.attend(now)
	limit := g.limit(now)
	if !g.driver.Progress().Started {
		if err := g.refuseStuck(now); err != nil {
			return err
		}
		if limit <= g.driver.NextReadings() {
			return nil // the streams' time may yet turn out to be earlier
		}
	}
	for _, s := range g.streams {
		s.mark.committed = true
		s.saveOffset()
	}
	return g.driver.Advance(ctx, limit)
}

// offsetKey names the position that tells a resumed run how far its stream should have got.
func (s *Stream) offsetKey() string { return s.name + " offset" }

func (s *Stream) saveOffset() {
	seconds := s.mark.offset / int64(time.Second)
	if s.mark.offset != unknown && seconds != s.savedOffset {
		s.savedOffset = seconds
		s.gate.driver.SetPosition(s.offsetKey(), strconv.AppendInt(nil, seconds, 10))
	}
}

func (s *Stream) restoreOffset(positions map[string][]byte) {
	seconds, err := strconv.ParseInt(string(positions[s.offsetKey()]), 10, 64)
	if err == nil {
		s.mark.offset = seconds * int64(time.Second)
	}
}

// limit returns the first period that must stay open. Each stream allows its own
// time less its lateness, and one that is quiet takes the time of the furthest.
func (g *Gate) limit(now time.Time) int64 {
	if g.byArrival {
		return g.clock.Period(g.arrivalTime(now))
	}
	times := make([]int64, len(g.streams))
	quiet := make([]bool, len(g.streams))
	for i, s := range g.streams {
		if g.driver.Held(s.readings) > maxHeld/2 {
			s.mark.catchUp = catchUp{} // waiting longer would lose more than it saves
		}
		times[i], quiet[i] = s.mark.time(g.lateness, now)
	}
	furthest := slices.Max(times)
	limit := int64(math.MaxInt64)
	for i, s := range g.streams {
		t := times[i]
		if quiet[i] || s.ended {
			t = furthest
		}
		if t == never {
			return never
		}
		limit = min(limit, s.mark.period(t-s.mark.units(s.mark.Lateness)))
	}
	return limit
}

// arrivalTime is the time of what arrives now, even if our clock has been set back.
func (g *Gate) arrivalTime(now time.Time) tuple.Value {
	t := tuple.Value(now.UnixNano())
	if g.driver.Closed(g.clock.Period(t)) {
		return g.clock.Start(g.driver.Progress().Closed)
	}
	return t
}

// End runs all that is left, and closes every window.
func (g *Gate) End(ctx context.Context, now time.Time) error {
	if err := g.refuseOutliers(now); err != nil {
		return err
	}
	return g.driver.End(ctx)
}

// Drain closes the periods that the streams have reached, for a run that will resume.
func (g *Gate) Drain(ctx context.Context, now time.Time) error {
	if err := g.refuseOutliers(now); err != nil {
		return err
	}
	reached := int64(never)
	for _, s := range g.streams {
		reached = max(reached, s.mark.final(now))
	}
	if g.byArrival {
		reached = g.clock.Period(g.arrivalTime(now))
	}
	// Periods after the last reading stay open.
	last, found := g.driver.LastHeld(reached)
	if !found {
		return nil
	}
	return g.driver.Advance(ctx, last+1)
}
