// Package embedded is the inside of the Go API's types, which its other packages and
// the command need, and programs must not come to rely on.
package embedded

import (
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Handle hides a value in a public type that embeds it. It gives that type no
// exported field or method.
type Handle[T any] struct {
	value *T
}

// Hide returns the handle of a value.
func Hide[T any](value *T) Handle[T] { return Handle[T]{value} }

func (h Handle[T]) inside() *T { return h.value } //nolint:unused // Inside calls it, through an interface

// Inside returns the value that a public type hides, which is nil in its zero value.
func Inside[T any](public interface{ inside() *T }) *T { return public.inside() }

// Set makes a public type hide a value.
func Set[T any](public interface{ set(*T) }, value *T) { public.set(value) }

func (h *Handle[T]) set(value *T) { h.value = value } //nolint:unused // Set calls it, through an interface

// A Diagram is a compiled one, with what it was compiled with.
type Diagram struct {
	*diagrams.Diagram
	Extensions diagrams.Extensions
	// ReadTable, if set, reads a table from where the diagram says that it is.
	ReadTable func(diagrams.Input) (*tuple.Batch, error)
}

// An Extension adds a function or an operator to those that a diagram may use.
type Extension func(*diagrams.Extensions) error

// A Run is a diagram running on its caller's goroutine. It is its driver's sink.
type Run struct {
	Diagram *diagrams.Diagram
	Driver  *runtime.Driver
	// Inputs are the diagram's, attached to Clocks.
	Inputs []diagrams.Input
	Clocks endpoint.Timekeeper
	// Note tells the program something.
	Note func(runtime.Note)
	// Observers see each period once it has been run, and stored.
	Observers []func(*runtime.Period) error
	// CatchUp, if set, is called before any period runs, and Release when the run ends.
	CatchUp, Release func() error
}

// NewRun returns a run with no store.
func NewRun(diagram *diagrams.Diagram) *Run {
	run := &Run{Diagram: diagram}
	for _, input := range diagram.Inputs {
		input.Source = run.Clocks.Attach(input.Source)
		run.Inputs = append(run.Inputs, input)
	}
	run.Use(nil, nil)
	return run
}

// Use makes a run that has had no input carry on from a store.
func (r *Run) Use(store runtime.Store, resume *runtime.Resumption) {
	r.Driver = runtime.NewDriver(runtime.DriverConfig{Graph: r.Diagram.Graph, Sink: r, Store: store, Resume: resume})
}

// Write implements [runtime.Sink].
func (r *Run) Write(bundle *runtime.Bundle) error {
	for _, p := range bundle.Periods {
		for _, observe := range r.Observers {
			if err := observe(p); err != nil {
				return err
			}
		}
	}
	return nil
}

// Checkpoint implements [runtime.Sink]. What a program has been given cannot be taken back.
func (*Run) Checkpoint() ([]byte, error) { return nil, nil }

// Record returns a list to which every period that runs will be added.
func (r *Run) Record() *[]*runtime.Period {
	periods := new([]*runtime.Period)
	r.Observers = append(r.Observers, func(p *runtime.Period) error {
		*periods = append(*periods, p)
		return nil
	})
	return periods
}
