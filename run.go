package surmise

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/surmise-spe/surmise/internal/app/binding"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/runtime"
)

// A Run is one execution of a diagram. It holds readings until [Advance] or
// [Run.Close] closes their periods, and does all its work within those calls. It
// serves one goroutine at a time.
type Run struct {
	runHandle
	ctx       context.Context
	bound     []input
	receivers []func(*runtime.Period) error
	listeners []func(Note)
	stepping  bool
	err       error // what ended the run
}

type runHandle = embedded.Handle[embedded.Run]

func (run *Run) inside() *embedded.Run { return embedded.Inside(run.runHandle) }

func (run *Run) graph() *runtime.Graph { return run.inside().Diagram.Graph }

// ErrClosed is the error of using a run after [Run.Close] or [Run.Pause].
var ErrClosed = errors.New("the run is closed")

// Start begins a run, which fails if ctx ends.
func (d *Diagram) Start(ctx context.Context) *Run {
	inside := embedded.NewRun(embedded.Inside(d).Diagram)
	run := &Run{runHandle: embedded.Hide(inside), ctx: ctx}
	inside.Note = run.note
	inside.Observers = append(inside.Observers, run.deliver)
	return run
}

// Advance declares that no more readings will come from before the period that
// holds t, and runs the periods before it. After an error in one of them, every
// call on the run returns that error.
func Advance[T time.Time | int | int64 | float64](run *Run, t T) error {
	clock := run.graph().Clock
	if _, isTimestamp := any(t).(time.Time); isTimestamp != (clock.Type == tuple.Timestamp) {
		return fmt.Errorf("cannot advance to %v: the diagram's times look like %s", t, clock.Text(1))
	}
	v, err := binding.Encode(reflect.ValueOf(t), clock.Type, nil)
	if err != nil {
		return fmt.Errorf("cannot advance: %w", err)
	}
	return run.step(func() error { return run.inside().Driver.Advance(run.ctx, clock.Period(v)) })
}

// Close ends the input. It runs the remaining periods, and closes every window
// that holds a tuple. Closing again does nothing.
func (run *Run) Close() error {
	return run.finish(func() error { return run.inside().Driver.End(run.ctx) })
}

// ErrUnstored is the error of a [Run.Pause] that has succeeded, but has had to leave out readings.
var ErrUnstored = errors.New("not stored, as their periods have not closed; push them again in the next run")

// Pause ends a run that has a store, and leaves its windows open for the next run.
// If there are readings whose periods have not closed, it returns [ErrUnstored].
func (run *Run) Pause() error {
	waiting := 0
	err := run.finish(func() error {
		for _, stream := range run.graph().OfKind(runtime.Readings) {
			waiting += run.inside().Driver.Held(stream.ID)
		}
		return nil
	})
	if err != nil || waiting == 0 {
		return err
	}
	return fmt.Errorf("%s: %w", wording.Count(waiting, "reading"), ErrUnstored)
}

// finish runs the last periods, and lets go of the store.
func (run *Run) finish(periods func() error) error {
	if errors.Is(run.err, ErrClosed) {
		return nil
	}
	err := run.step(func() error {
		if err := periods(); err != nil {
			return err
		}
		return errors.Join(run.inside().Driver.Sync(), run.release())
	})
	if err == nil {
		run.err = ErrClosed
	}
	return err
}

func (run *Run) step(periods func() error) error {
	if err := run.usable(); err != nil {
		return err
	}
	run.stepping = true
	defer func() { run.stepping = false }()
	run.err = callOnce(&run.inside().CatchUp)
	if run.err == nil {
		run.err = periods()
	}
	if run.err != nil {
		_ = run.release() // the first fault is the one to report
	}
	return run.err
}

func (run *Run) release() error { return callOnce(&run.inside().Release) }

// callOnce calls a function, if there is one, and forgets it.
func callOnce(work *func() error) error {
	pending := *work
	*work = nil
	if pending == nil {
		return nil
	}
	return pending()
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

// ID returns the _id by which a store knows a tuple that came from [Receive], as
// in result:5:0. It is empty for any other tuple.
func (t Tuple[T]) ID() string {
	name := t.Event.name
	if name.relation == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d:%d", name.relation, name.period, name.row)
}

// Receive calls receive with each tuple of a node or stream, period by period.
// T needs fields only for the columns that are of interest.
func Receive[T any](run *Run, node string, receive func(Tuple[T])) error {
	g := run.graph()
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
			t.Event.name = tupleName{relation.Name, p.Number, row}
			receive(t)
		}
		return nil
	})
	return nil
}

// A Note is a count or a warning that comes beside a run's results.
type Note struct {
	// Kind is "violations", "fix-ups", "conflicts", "unmatched", "estimates",
	// "late", "rejected" or "warning".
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
