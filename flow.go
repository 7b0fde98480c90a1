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

	"github.com/surmise-spe/surmise/internal/app/watermark"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/runtime"
)

// A Flow is a run as a stage of a go-streams pipeline. Its periods close as those
// of a live source do under `surmise run`: when the slowest stream that is still
// talking has passed their end and the lateness. The run closes with the input.
// A reading that is late, or dated far in the future, is left out, and is reported
// to [Run.OnNote].
type Flow struct {
	streams.Flow // passes the results on

	run     *Run
	gate    *watermark.Gate
	in      chan any
	streams map[reflect.Type]input
	live    map[runtime.ID]*watermark.Stream
	err     atomic.Pointer[error]
}

// A Port connects a [Flow] to one stream or node of its diagram.
type Port struct {
	connect func(*Flow) error
}

// Into sends the flow's incoming elements of type T to a stream.
func Into[T any](stream string) Port {
	return Port{func(f *Flow) error {
		rowType := reflect.TypeFor[T]()
		if other, taken := f.streams[rowType]; taken {
			return fmt.Errorf("%s cannot go to both %s and %s; give each stream a type of its own", rowType, other.Name, stream)
		}
		in, err := f.run.input(stream, false, rowType)
		if err != nil {
			return err
		}
		f.streams[rowType] = in
		if f.live[in.Relation] == nil {
			options := watermark.OptionsOf(in.Source, f.run.inside().Diagram.Lateness)
			f.live[in.Relation] = f.gate.Add(in.Name, in.Name, in.Relation, options)
			f.live[in.Relation].SetConnected(true, time.Now())
		}
		return nil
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
	f := &Flow{run: run, in: make(chan any), streams: map[reflect.Type]input{}, live: map[runtime.ID]*watermark.Stream{}}
	f.gate = watermark.NewGate(run.inside().Driver, false, gateListener{run})
	receivers := run.receivers
	for _, port := range ports {
		if err := port.connect(f); err != nil {
			run.receivers = receivers
			return nil, err
		}
	}
	f.Flow = flow.NewPassThrough()
	go func() {
		err := f.consume()
		f.err.Store(new(errors.Join(err, run.release())))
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
	ctx := f.run.ctx
	ticker := time.NewTicker(watermark.Tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
		case element, open := <-f.in:
			if !open {
				err := f.run.finish(func() error { return f.gate.End(ctx, time.Now()) })
				return errors.Join(err, context.Cause(ctx))
			}
			if err := f.take(reflect.ValueOf(element)); err != nil {
				return err
			}
		}
		if err := f.run.step(func() error { return f.gate.Advance(ctx, time.Now()) }); err != nil {
			return err
		}
	}
}

func (f *Flow) take(element reflect.Value) error {
	reading := reflect.Indirect(element)
	if !reading.IsValid() {
		return errors.New("the flow was sent nil")
	}
	in, found := f.streams[reading.Type()]
	if !found {
		return fmt.Errorf("the flow was sent a %s, for which it has no Into", reading.Type())
	}
	batch, err := f.run.readings(in, reflect.Append(reflect.Zero(reflect.SliceOf(in.rowType)), reading))
	if err != nil {
		return err
	}
	_, err = f.live[in.Relation].Admit(endpoint.Delivery{Readings: batch}, time.Now())
	return err
}

// A gateListener turns what a gate has to say into a run's notes.
type gateListener struct {
	run *Run
}

func (l gateListener) Refused(stream string, kind runtime.NoteKind, rows []endpoint.Rejection) error {
	l.run.note(runtime.Note{Kind: kind, Subject: stream, Count: len(rows), Detail: rows[0].Error()})
	return nil
}

func (l gateListener) Warn(stream, message string) {
	l.run.note(runtime.Note{Kind: runtime.Warning, Subject: stream, Count: 1, Detail: message})
}
