// Package pipeline runs a compiled diagram from its inputs to its outputs.
//
// The intake, the clean stage, the operators and the outlet are a go-streams
// Source, two Flows and a Sink, each on its own goroutine, so a period is being
// cleaned while the one before is queried and the one before that is stored.
package pipeline

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/reugn/go-streams/extension"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/intake"
	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/provenance/store"
	"github.com/surmise-spe/surmise/runtime"
)

// A Config describes one run.
type Config struct {
	Diagram *diagrams.Diagram
	// Inputs and Outputs are the diagram's, as the user has redirected them.
	Inputs  []diagrams.Input
	Outputs []diagrams.Output
	// Format is for standard output, and for files whose names suggest none.
	Format endpoint.Format
	Follow bool
	// Rejects is the file that collects bad and late rows, or is empty.
	Rejects string
	// Store is the directory of the run's store, or is empty. Retain is how long
	// it keeps periods.
	Store, Retain string
	// Temporary means that the store will not outlive the run, which then behaves
	// as if it had none.
	Temporary bool

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// ShowProgress draws a bar on Stderr while a long file is read.
	ShowProgress bool
	Tally        *summary.Tally
	// Stop asks the run to end early. It needs a buffer.
	Stop <-chan intake.Stop
	// Opened, if set, is called once the store exists, before any input is read.
	Opened func() error
}

// IsLive reports whether any stream comes from a source that need never end.
func (c Config) IsLive() bool {
	return c.Follow || slices.ContainsFunc(c.Inputs, func(input diagrams.Input) bool {
		location, _ := endpoint.Expand(input.Source.Location) // opening it reports any fault
		return !input.Source.Table && endpoint.Scheme(location) != ""
	})
}

func (c Config) resumable() bool { return c.Store != "" && !c.Temporary }

// A run is what is open while a diagram runs.
type run struct {
	Config
	graph    *runtime.Graph
	store    *store.Writer
	resumed  store.Status
	state    runtime.State
	listener *listener
	intake   *intake.Intake
	outlet   *outlet
}

// Run runs a diagram until its input ends, it is stopped, or something fails.
// With a store it carries on from where an earlier run left off.
func Run(ctx context.Context, config Config) (err error) {
	r := &run{Config: config, graph: config.Diagram.Graph}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.open(ctx); err != nil {
		return err
	}
	return r.flow(ctx)
}

func (r *run) open(ctx context.Context) error {
	if err := checkLocations(r.Config); err != nil {
		return err
	}
	if err := r.openStore(ctx); err != nil {
		return err
	}
	saved, err := readCheckpoint(r.resumed.Checkpoint, r.resumable())
	if err != nil {
		return err
	}
	if r.listener, err = newListener(r.Config, r.resumed); err != nil {
		return err
	}
	// Outputs are opened last, so that a run that cannot start overwrites nothing.
	err = r.interruptibly(ctx, func(ctx context.Context) (err error) {
		r.intake, err = intake.Open(ctx, intake.Config{
			Diagram: r.Diagram, Inputs: r.Inputs, Follow: r.Follow, Stdin: r.Stdin,
			Store: r.store, Resumable: r.resumable(), Resumed: r.resumed, Session: saved.Session, KeepGoing: r.Rejects != "", Listener: r.listener,
		})
		return err
	})
	if err != nil {
		return err
	}
	r.outlet = &outlet{run: r, saved: saved}
	return r.outlet.open(ctx)
}

// interruptibly calls work with a context that ends if the run is asked to stop.
func (r *run) interruptibly(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	select {
	case err := <-done:
		return err
	case <-r.Stop:
		cancel()
		<-done
		return intake.ErrInterrupted
	}
}

func (r *run) openStore(ctx context.Context) (err error) {
	if r.Store == "" {
		return nil
	}
	config := store.Config{Diagram: store.Diagram{Filename: r.Diagram.Filename, Text: r.Diagram.Text}, Graph: r.graph, Retain: r.Retain}
	for _, output := range r.Diagram.Outputs {
		config.Outputs = append(config.Outputs, output.Relation)
	}
	if r.store, err = store.Create(r.Store, config); err != nil {
		return err
	}
	if r.resumed, r.state, err = r.store.Resume(ctx); err != nil || r.Opened == nil {
		return err
	}
	return r.Opened()
}

// diskSlack is how many parcels may wait while the outlet waits for the disk.
const diskSlack = 2

func (r *run) flow(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	engine := runtime.NewEngine(r.graph, r.state)
	in, out := make(chan any), make(chan any, diskSlack)
	go func() {
		defer close(in)
		r.intake.Run(ctx, r.Stop, func(p *runtime.Parcel) { in <- p })
	}()
	go extension.NewChanSource(in).Via(engine.CleanFlow(ctx)).Via(engine.QueryFlow(ctx)).To(extension.NewChanSink(out))

	// The sink reads to the end even after a fault, so that every stage can finish.
	var fault error
	for element := range out {
		if fault != nil {
			continue
		}
		if fault = r.outlet.take(element.(*runtime.Parcel)); fault != nil {
			cancel(fault)
		}
	}
	if fault != nil && !errors.Is(fault, intake.ErrInterrupted) {
		return fault
	}
	return errors.Join(fault, r.outlet.finish())
}

func (r *run) close() (err error) {
	if r.outlet != nil {
		err = r.outlet.close()
	}
	if r.intake != nil {
		err = errors.Join(err, r.intake.Close())
	}
	if r.listener != nil {
		err = errors.Join(err, r.listener.close())
	}
	if r.store != nil {
		err = errors.Join(err, r.store.Close())
	}
	return err
}
