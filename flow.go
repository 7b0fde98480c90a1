package surmise

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/reugn/go-streams"
	"github.com/reugn/go-streams/flow"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Flow is a run as a stage of a go-streams pipeline. A period closes when a
// reading comes from after its end and the diagram's lateness, and the run
// closes with the input. A reading whose period has closed is left out, and is
// reported to [Run.OnNote].
type Flow struct {
	streams.Flow // passes the results on

	run     *Run
	in      chan any
	streams map[reflect.Type]input
	err     atomic.Pointer[error]
}

// A Port connects a [Flow] to one stream or node of its diagram.
type Port struct {
	connect func(*Flow) error
}

// Into sends the flow's incoming elements of type T to a stream.
func Into[T any](stream string) Port {
	return Port{func(f *Flow) (err error) {
		rowType := reflect.TypeFor[T]()
		if other, taken := f.streams[rowType]; taken {
			return fmt.Errorf("%s cannot go to both %s and %s; give each stream a type of its own", rowType, other.Name, stream)
		}
		f.streams[rowType], err = f.run.input(stream, false, rowType)
		return err
	}}
}

// OutOf makes the flow emit a node's results, each as a [Tuple] of T.
func OutOf[T any](node string) Port {
	return Port{func(f *Flow) error {
		return Receive(f.run, node, func(t Tuple[T]) {
			select {
			case f.Flow.In() <- t:
			case <-f.run.ctx.Done():
			}
		})
	}}
}

// NewFlow takes over a run, whose tables have been set. Do not use the run afterwards.
func NewFlow(run *Run, ports ...Port) (*Flow, error) {
	f := &Flow{run: run, in: make(chan any), streams: make(map[reflect.Type]input)}
	receivers := run.receivers
	for _, port := range ports {
		if err := port.connect(f); err != nil {
			run.receivers = receivers
			return nil, err
		}
	}
	f.Flow = flow.NewPassThrough()
	go func() {
		f.err.Store(new(f.consume()))
		close(f.Flow.In())
		for range f.in { // a source must not block on a flow that has failed
		}
	}()
	return f, nil
}

// In returns the channel for readings.
func (f *Flow) In() chan<- any { return f.in }

// Err returns what ended the flow early, or nil. A go-streams pipeline has no
// path for errors, so call it once the output has closed.
func (f *Flow) Err() error {
	if err := f.err.Load(); err != nil {
		return *err
	}
	return nil
}

func (f *Flow) consume() error {
	for {
		select {
		case <-f.run.ctx.Done():
			return context.Cause(f.run.ctx)
		case element, open := <-f.in:
			if !open {
				return errors.Join(f.run.Close(), context.Cause(f.run.ctx))
			}
			if err := f.take(reflect.ValueOf(element)); err != nil {
				return err
			}
		}
	}
}

func (f *Flow) take(reading reflect.Value) error {
	if reading = reflect.Indirect(reading); !reading.IsValid() {
		return errors.New("the flow was sent nil")
	}
	in, found := f.streams[reading.Type()]
	if !found {
		return fmt.Errorf("the flow was sent a %s, for which it has no Into", reading.Type())
	}
	times, err := f.run.push(in, reflect.Append(reflect.Zero(reflect.SliceOf(in.rowType)), reading))
	if errors.Is(err, ErrLate) {
		f.run.note(runtime.Note{Kind: runtime.Late, Subject: in.Name, Count: 1, Detail: err.Error()})
		return nil
	}
	if err != nil {
		return err
	}
	lateness := f.run.diagram.Lateness
	if f.run.diagram.Graph.Clock.Type == tuple.Tick {
		lateness /= time.Second / tuple.TicksPerUnit
	}
	return f.run.advance(times[0] - tuple.Value(lateness))
}
