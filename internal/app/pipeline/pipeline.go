// Package pipeline runs a compiled diagram from its inputs to its outputs.
//
// It plugs the intake, the store and the sinks into a driver that overlaps its work.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/surmise-spe/surmise"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/internal/app/intake"
	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/provenance"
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
	// Migrate lets an edited diagram take over the store. Overwrite lets the run
	// empty output files that the store did not write.
	Migrate, Overwrite bool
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
	// Opened, if set, is called once the store can be read as this diagram's. If it is
	// new, that is before any input is read.
	Opened func() error
}

func (c Config) sources() intake.Sources {
	return intake.Sources{Diagram: c.Diagram, Inputs: inputsApartFromOutputs(c), Follow: c.Follow, Stdin: c.Stdin}
}

// IsLive reports whether any stream's periods close as time passes.
func (c Config) IsLive() bool { return c.sources().IsLive() }

func (c Config) resumable() bool { return c.Store != "" && !c.Temporary }

// A run is what is open while a diagram runs.
type run struct {
	config   Config
	store    embedded.Recorder
	listener *listener
	outputs  *outputs
	driver   *runtime.Driver
	intake   *intake.Intake

	// stopping ends when the run is asked to stop, or fails. Abort makes it fail.
	stopping      context.Context
	beginStopping context.CancelFunc
	abort         context.CancelCauseFunc
}

// Run runs a diagram until its input ends, it is stopped, or something fails.
// With a store it carries on from where an earlier run left off.
func Run(ctx context.Context, config Config) (err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	r := &run{config: config, abort: abort}
	defer r.relayStop(ctx)()
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.open(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	err = r.intake.Run(ctx, r.config.Stop)
	if err != nil {
		r.beginStopping()
	}
	// The driver keeps the first fault of its own, which is usually that one again.
	err = joinNew(err, r.driver.Sync())
	if len(r.outputs.remotes()) == 0 {
		return err
	}
	err = joinNew(err, r.outputs.deliver())
	if err == nil && !config.IsLive() && r.outputs.waiting() > 0 {
		err = intake.ErrInterrupted
	}
	return joinNew(err, r.driver.Sync()) // which records what was delivered
}

func joinNew(err, another error) error {
	if another == nil || errors.Is(err, another) {
		return err
	}
	return errors.Join(err, another)
}

// relayStop passes a request to stop on to the intake, having first freed whatever is
// waiting for a server. It returns the function that ends the relay.
func (r *run) relayStop(ctx context.Context) (end func()) {
	r.stopping, r.beginStopping = context.WithCancel(ctx)
	requests := r.config.Stop
	relayed := make(chan intake.Stop, 1)
	r.config.Stop = relayed
	var relay sync.WaitGroup
	relay.Go(func() {
		select {
		case request := <-requests:
			r.beginStopping()
			relayed <- request
		case <-r.stopping.Done():
		}
	})
	return func() {
		r.beginStopping()
		relay.Wait()
	}
}

func (r *run) open(ctx context.Context) error {
	config := r.config
	if err := checkLocations(config); err != nil {
		return err
	}
	resumed, err := r.openStore()
	if err != nil {
		return err
	}
	r.listener, err = newListener(config, resumed)
	if err != nil {
		return err
	}
	r.outputs, err = newOutputs(config, r.listener, resumed)
	if err != nil {
		return err
	}
	r.outputs.stopping = r.stopping
	r.outputs.abort = r.abort
	driving := runtime.DriverConfig{Graph: config.Diagram.Graph, Sink: r.outputs, Resume: resumed, Overlap: true}
	if r.store != nil {
		driving.Store = r.store
	}
	r.driver = runtime.NewDriver(driving)
	config.Tally.Resume(r.driver.Progress())
	if err := r.openIntake(ctx, resumed); err != nil {
		return err
	}
	// A run that cannot start has so far changed nothing, in the store or in an output.
	if err := r.begin(ctx); err != nil {
		return err
	}
	if err := r.outputs.open(ctx, r.store); err != nil {
		return err
	}
	// The session's name must be safe before any broker hears it.
	return r.driver.Sync()
}

// openStore returns where the store stands, or nil if the run has none.
func (r *run) openStore() (resumed *runtime.Resumption, err error) {
	config := r.config
	if config.Store == "" {
		return nil, nil
	}
	var diagram surmise.Diagram
	embedded.Set(&diagram, &embedded.Diagram{Diagram: config.Diagram})
	recorder, err := provenance.Record(&diagram, config.Store, provenance.Options{Retain: config.Retain, Migrate: config.Migrate})
	if errors.Is(err, provenance.ErrEdited) {
		return nil, fmt.Errorf("%w\nTry this one with `surmise replay --with`, and add --migrate to carry on with it", err)
	}
	if err != nil {
		return nil, err
	}
	r.store = *embedded.Inside(recorder)
	if !r.store.BeginsEpoch() {
		err = r.opened()
	}
	return r.store.Resumption(), err
}

func (r *run) opened() error {
	if r.config.Opened == nil {
		return nil
	}
	return r.config.Opened()
}

// begin brings the driver to where the store stands.
func (r *run) begin(ctx context.Context) error {
	if r.store == nil {
		return nil
	}
	say := func(message string) { fmt.Fprintln(r.config.Stderr, message) }
	warn := func(message string) { r.listener.Warn("store", message) }
	err := intake.Interruptibly(ctx, r.config.Stop, func(ctx context.Context) error { return r.store.Begin(ctx, r.driver, say, warn) })
	if err == nil && r.store.BeginsEpoch() {
		err = r.opened()
	}
	return err
}

// keep has the store remember rows that were left out, or a warning.
func (r *run) keep(note runtime.Note, rows []endpoint.Rejection) {
	if note.Kind != runtime.Warning {
		r.driver.Note(note)
	}
	if r.store != nil {
		r.store.Refuse(note.Subject, note.Kind, rows)
	}
}

func (r *run) openIntake(ctx context.Context, resumed *runtime.Resumption) error {
	config := intake.Config{
		Sources: r.config.sources(), Resumed: resumed, Resumable: r.config.resumable(), Session: r.outputs.saved.Session,
		KeepGoing: r.config.Rejects != "", Listener: r.listener,
	}
	// Files give their bad rows again when a run resumes, and the store has those.
	isResuming := r.driver.Progress().Started
	r.listener.keep = func(note runtime.Note, rows []endpoint.Rejection) {
		if !isResuming || note.Kind == runtime.Warning {
			r.keep(note, rows)
		}
	}
	err := intake.Interruptibly(ctx, r.config.Stop, func(ctx context.Context) (err error) {
		r.intake, err = intake.Open(ctx, r.driver, config)
		return err
	})
	r.listener.keep = r.keep
	return err
}

func (r *run) close() (err error) {
	if r.driver != nil {
		r.driver.Close()
	}
	if r.outputs != nil {
		err = r.outputs.close()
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
