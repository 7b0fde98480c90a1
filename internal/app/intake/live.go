package intake

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/provenance/store"
)

// tick is how often the watermarks are read while nothing arrives.
const tick = 20 * time.Millisecond

// An event is news from the goroutine of a live source: a delivery, a change in
// its connection, or its end.
type event struct {
	stream   *liveStream
	delivery *endpoint.Delivery
	// safe gets the outcome of a delivery.
	safe      chan error
	connected bool
	ended     bool
	err       error
}

// A session is the live sources while they run. All their news is handled on one
// goroutine, which therefore owns the open periods.
type session struct {
	*Intake
	events  chan event
	running int
}

func (in *Intake) runLive(ctx context.Context, stop <-chan Stop) error {
	if err := in.restoreOpen(time.Now()); err != nil {
		return err
	}
	listening, hangUp := context.WithCancel(ctx)
	s := &session{Intake: in, events: make(chan event), running: len(in.live)}
	refreshes := make(chan refresh)
	var background sync.WaitGroup
	for _, stream := range in.live {
		background.Go(func() { s.listen(listening, stream) })
	}
	for _, t := range in.tables {
		background.Go(func() { in.watch(listening, t, refreshes) })
	}
	request, stopped, err := s.serve(ctx, stop, refreshes)
	hangUp()
	// What the sources are already delivering is still taken in.
	for s.running > 0 {
		if e := <-s.events; err == nil {
			err = s.handle(e)
		} else {
			s.turnAway(e, err)
		}
	}
	background.Wait()
	if err != nil {
		return err
	}
	return in.windDown(ctx, request, stopped)
}

func (s *session) listen(ctx context.Context, stream *liveStream) {
	name := stream.input.Name
	s.Listener.Connected(name, false)
	receiver := endpoint.Receiver{
		Zone: s.graph.Clock.Zone, Stdin: s.Stdin, Session: s.Session,
		Position:   s.Resumed.Received[stream.readings.ID],
		Dictionary: s.strings.current,
		Deliver: func(d endpoint.Delivery) error {
			safe := make(chan error, 1)
			select {
			case s.events <- event{stream: stream, delivery: &d, safe: safe}:
				return <-safe
			case <-ctx.Done():
				return ctx.Err()
			}
		},
		Connected: func(connected bool) {
			s.Listener.Connected(name, connected)
			select {
			case s.events <- event{stream: stream, connected: connected}:
			case <-ctx.Done():
			}
		},
		Say:  func(message string) { s.Listener.Say(name, message) },
		Warn: func(message string) { s.Listener.Warn(name, message) },
	}
	err := stream.listen(ctx, stream.input.Source, receiver)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = nil
	} else if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	s.events <- event{stream: stream, ended: true, err: err}
}

// serve runs until every source has ended, or a stop is requested.
func (s *session) serve(ctx context.Context, stop <-chan Stop, refreshes <-chan refresh) (request Stop, stopped bool, err error) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for s.running > 0 && err == nil {
		select {
		case <-ctx.Done():
			return 0, false, context.Cause(ctx)
		case request = <-stop:
			return request, true, nil
		case r := <-refreshes:
			r.apply()
		case e := <-s.events:
			err = s.handle(e)
		case <-ticker.C:
		}
		if err == nil {
			err = s.closePeriods(ctx)
		}
	}
	return 0, false, err
}

// handle takes an event and any others that are waiting, so that their
// deliveries share one write to the store.
func (s *session) handle(e event) (err error) {
	var arrivals []store.Arrival
	var waiting []chan error
	for more := true; more; {
		switch now := time.Now(); {
		case e.delivery != nil:
			arrival, fault := s.admit(e.stream, *e.delivery, now)
			arrivals, waiting, err = append(arrivals, arrival), append(waiting, e.safe), errors.Join(err, fault)
		case e.ended:
			e.stream.ended, err = true, errors.Join(err, e.err)
			s.running--
		default:
			e.stream.mark.setConnected(e.connected, now)
		}
		select {
		case e = <-s.events:
		default:
			more = false
		}
	}
	if err == nil && s.Resumable && arrivals != nil {
		err = s.Store.Receive(arrivals...)
	}
	for _, safe := range waiting {
		safe <- err
	}
	return err
}

func (s *session) turnAway(e event, err error) {
	if e.ended {
		s.running--
	} else if e.delivery != nil {
		e.safe <- err
	}
}

func (s *session) closePeriods(ctx context.Context) error {
	start := time.Now()
	s.packer.closed = start
	limit := s.limit(start)
	if limit == never {
		return nil
	}
	if err := s.refuseStuck(); err != nil {
		return err
	}
	if err := s.emitBefore(ctx, limit); err != nil || len(s.packer.periods) == 0 && time.Since(start) < tick {
		return err
	}
	if len(s.packer.periods) > 0 {
		s.flush()
	}
	// The time spent waiting for the engine was not the sources' silence.
	busy := time.Since(start)
	for _, stream := range s.live {
		stream.mark.heard = stream.mark.heard.Add(busy)
		stream.mark.committed = s.sequencer.Progress().Started
	}
	return nil
}

// limit returns the first period that must stay open. The slowest stream that is
// talking decides; if all are quiet, the one that got furthest does.
func (s *session) limit(now time.Time) int64 {
	if s.Diagram.ByArrival {
		return s.arrivalPeriod(now)
	}
	slowest, furthest := int64(math.MaxInt64), int64(never)
	for _, stream := range s.live {
		period, quiet := stream.mark.limit(now)
		if furthest = max(furthest, period); !quiet && !stream.ended {
			slowest = min(slowest, period)
		}
	}
	return min(slowest, furthest)
}

// windDown ends a live run. If it can resume, what is still open stays in the store.
func (in *Intake) windDown(ctx context.Context, request Stop, stopped bool) error {
	suspended := stopped && in.Resumable
	if suspended && request == Pause {
		return nil
	}
	if err := errors.Join(in.refuseStuck(), in.refuseWild()); err != nil {
		return err
	}
	if !suspended {
		return in.finish(ctx, nil)
	}
	last, now := int64(never), time.Now()
	for _, s := range in.live {
		reached := s.mark.final(now)
		for _, period := range s.numbers {
			if period <= reached || in.Diagram.ByArrival {
				last = max(last, period)
			}
		}
	}
	return in.emitBefore(ctx, last+1)
}
