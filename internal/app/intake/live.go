package intake

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/watermark"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/runtime"
)

// A liveStream is a source that is listened to.
type liveStream struct {
	*watermark.Stream
	input  diagrams.Input
	listen func(context.Context, endpoint.Source, endpoint.Receiver) error
}

func (in *Intake) addLive(input diagrams.Input) {
	options := watermark.OptionsOf(input.Source, in.Diagram.Lateness)
	options.Shared = isRemote(input)
	s := &liveStream{input: input, listen: in.listener.Listen}
	s.Stream = in.gate.Add(input.Name, endpoint.Redact(input.Source.Location), input.Relation, options)
	if !in.Follow && !isRemote(input) {
		s.listen = in.readAsLive
	}
	in.live = append(in.live, s)
}

// restore takes back the open periods of a run that is resuming.
func (in *Intake) restore() error {
	if in.Resumed == nil {
		return nil
	}
	return in.gate.Restore(in.Resumed, time.Now())
}

// An event is news from the goroutine of a live source: a delivery, a change in
// its connection, an answer from its server, or its end.
type event struct {
	stream   *liveStream
	delivery *endpoint.Delivery
	// safe gets the outcome of a delivery.
	safe      chan error
	connected bool
	answered  time.Time
	ended     bool
	err       error
}

// A session is the live sources while they run. All their news is handled on one
// goroutine, which therefore owns the driver.
type session struct {
	*Intake
	events    chan event
	refreshes chan refresh
	running   int
}

func (in *Intake) runLive(ctx context.Context, stop <-chan Stop) error {
	listening, hangUp := context.WithCancel(ctx)
	s := &session{Intake: in, events: make(chan event), refreshes: make(chan refresh), running: len(in.live)}
	var background sync.WaitGroup
	for _, stream := range in.live {
		background.Go(func() { s.listen(listening, stream) })
	}
	for _, input := range in.Inputs {
		background.Go(func() { in.watch(listening, input, s.refreshes) })
	}
	request, stopped, err := s.serve(ctx, stop)
	hangUp()
	err = s.takeRest(err)
	background.Wait()
	switch {
	case err != nil:
		return err
	case !stopped || !in.Resumable:
		return in.gate.End(ctx, time.Now())
	case request == Drain:
		return in.gate.Drain(ctx, time.Now())
	}
	return nil // what is still open stays in the store
}

func (s *session) listen(ctx context.Context, stream *liveStream) {
	name := stream.input.Name
	s.Listener.Connected(name, false)
	tell := func(e event) {
		select {
		case s.events <- e:
		case <-ctx.Done():
		}
	}
	receiver := endpoint.Receiver{
		Zone: s.graph.Clock.Zone, Stdin: s.Stdin, Session: s.Session,
		Dictionary: s.driver.Dictionary,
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
			tell(event{stream: stream, connected: connected})
		},
		Answered: func(asked time.Time) { tell(event{stream: stream, answered: asked}) },
		Say:      func(message string) { s.Listener.Say(name, message) },
		Warn:     func(message string) { s.Listener.Warn(name, message) },
	}
	if s.Resumed != nil {
		receiver.Position = s.Resumed.Received[stream.input.Relation]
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
func (s *session) serve(ctx context.Context, stop <-chan Stop) (request Stop, stopped bool, err error) {
	ticker := time.NewTicker(watermark.Tick)
	defer ticker.Stop()
	for s.running > 0 && err == nil {
		select {
		case <-ctx.Done():
			return 0, false, context.Cause(ctx)
		case request = <-stop:
			return request, true, nil
		case r := <-s.refreshes:
			s.apply(r)
		case e := <-s.events:
			err = s.handle(e)
		case <-ticker.C:
			err = s.keep(nil) // warnings come while no readings do
		}
		if err == nil && s.running > 0 {
			err = s.gate.Advance(ctx, time.Now())
		}
	}
	return 0, false, err
}

// takeRest waits for the sources to end. What they are already delivering is still
// taken in, unless the run has failed.
func (s *session) takeRest(fault error) error {
	for s.running > 0 {
		switch e := <-s.events; {
		case fault == nil:
			fault = s.handle(e)
		case e.ended:
			s.running--
		case e.delivery != nil:
			e.safe <- fault
		}
	}
	return fault
}

// handle takes an event and any others that are waiting, so that their
// deliveries share one write to the store.
func (s *session) handle(e event) (err error) {
	var arrivals []runtime.Arrival
	var waiting []chan error
	for more := true; more; {
		switch {
		case e.delivery != nil:
			arrival, fault := e.stream.Admit(*e.delivery, time.Now())
			arrivals = append(arrivals, arrival)
			waiting = append(waiting, e.safe)
			err = errors.Join(err, fault)
		case e.ended:
			e.stream.End()
			s.running--
			err = errors.Join(err, e.err)
		case !e.answered.IsZero():
			e.stream.Answered(e.answered, time.Now())
		default:
			e.stream.SetConnected(e.connected, time.Now())
		}
		select {
		case e = <-s.events:
		default:
			more = false
		}
	}
	if err == nil {
		err = s.keep(arrivals)
	}
	for _, safe := range waiting {
		safe <- err
	}
	return err
}

// keep has the store, if there is one, write some arrivals and all that has been refused.
func (s *session) keep(arrivals []runtime.Arrival) error {
	store := s.driver.Store()
	if store == nil {
		return nil
	}
	if !s.Resumable {
		arrivals = nil // a temporary store keeps only what was refused
	}
	return store.Receive(arrivals...)
}
