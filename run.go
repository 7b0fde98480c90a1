package surmise

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/binding"
	"github.com/surmise-spe/surmise/internal/app/feed"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Run is one execution of a diagram. It holds readings until [Advance] or
// [Run.Close] closes their periods, and does all its work within those calls. It
// serves one goroutine at a time.
type Run struct {
	ctx       context.Context
	diagram   *diagrams.Diagram
	feeder    *feed.Feeder
	bound     []input
	receivers []func(*runtime.Period) error
	listeners []func(Note)
	stepping  bool
	err       error // what ended the run
}

// ErrClosed is the error of using a run after [Run.Close].
var ErrClosed = errors.New("the run is closed")

// Start begins a run, which fails if ctx ends.
func (d *Diagram) Start(ctx context.Context) *Run {
	run := &Run{ctx: ctx, diagram: d.compiled}
	run.feeder = feed.New(d.compiled.Graph, run.deliver)
	return run
}

// Advance declares that no more readings will come from before the period that
// holds t, and runs the periods before it. After an error in one of them, every
// call on the run returns that error.
func Advance[T time.Time | int | int64 | float64](run *Run, t T) error {
	clock := run.diagram.Graph.Clock
	if _, isTimestamp := any(t).(time.Time); isTimestamp != (clock.Type == tuple.Timestamp) {
		return fmt.Errorf("cannot advance to %v: the diagram's times look like %s", t, clock.Text(1))
	}
	v, err := binding.Encode(reflect.ValueOf(t), clock.Type, nil)
	if err != nil {
		return fmt.Errorf("cannot advance: %w", err)
	}
	return run.advance(v)
}

func (run *Run) advance(t tuple.Value) error {
	return run.step(func() error { return run.feeder.Advance(run.ctx, run.diagram.Graph.Clock.Period(t)) })
}

// Close ends the input. It runs the remaining periods, and closes every window
// that holds a tuple. Closing again does nothing.
func (run *Run) Close() error {
	if errors.Is(run.err, ErrClosed) {
		return nil
	}
	if err := run.step(func() error { return run.feeder.End(run.ctx) }); err != nil {
		return err
	}
	run.err = ErrClosed
	return nil
}

func (run *Run) step(periods func() error) error {
	if err := run.usable(); err != nil {
		return err
	}
	run.stepping = true
	defer func() { run.stepping = false }()
	run.err = periods()
	return run.err
}

func (run *Run) usable() error {
	if run.stepping {
		return errors.New("a run cannot be used from within its own receivers")
	}
	return run.err
}

// A Tuple is a row, and the condition under which it exists.
type Tuple[T any] struct {
	Row   T
	Event Event
}

// P returns the probability that the row exists.
func (t Tuple[T]) P() float64 { return t.Event.P() }

// Receive calls receive with each tuple of a node or stream, period by period.
// T needs fields only for the columns that are of interest.
func Receive[T any](run *Run, node string, receive func(Tuple[T])) error {
	g := run.diagram.Graph
	relation, found := g.Find(node)
	if !found || relation.Kind == runtime.Table {
		return fmt.Errorf("the diagram has no node or stream named %s", node)
	}
	fields, err := binding.ForReading(reflect.TypeFor[T](), relation.Schema)
	if err != nil {
		return fmt.Errorf("%s: %w", relation.Name, err)
	}
	run.receivers = append(run.receivers, func(p *runtime.Period) error {
		batch := p.Batches[relation.ID]
		var t Tuple[T]
		into := reflect.ValueOf(&t.Row).Elem()
		for row := range batch.Len {
			if err := fields.Scan(into, batch, row, g.Clock.Zone); err != nil {
				return fmt.Errorf("%s, in the period at %s: %w", relation.Name, g.Clock.Text(p.Number), err)
			}
			t.Event = eventOf(batch, row)
			receive(t)
		}
		return nil
	})
	return nil
}

// A Note is a count or a warning that comes beside a run's results.
type Note struct {
	// Kind is "violations", "fix-ups", "conflicts", "unmatched", "estimates",
	// "late" or "warning".
	Kind string
	// Subject names the constraint, node or stream.
	Subject string
	Count   int
	// Detail may describe the case, or the first of them, for a person.
	Detail string
}

// OnNote calls listen with each note.
func (run *Run) OnNote(listen func(Note)) { run.listeners = append(run.listeners, listen) }

func (run *Run) note(n runtime.Note) {
	for _, listen := range run.listeners {
		listen(Note{Kind: string(n.Kind), Subject: n.Subject, Count: n.Count, Detail: n.Detail})
	}
}

func (run *Run) deliver(p *runtime.Period) error {
	for _, n := range p.Notes {
		run.note(n)
	}
	if p.Phase == runtime.History {
		return nil
	}
	for _, receive := range run.receivers {
		if err := receive(p); err != nil {
			return err
		}
	}
	return nil
}
