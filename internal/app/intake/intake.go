// Package intake reads a diagram's inputs into a driver.
//
// Files are read whole before the first period, since their rows may be in any
// order. Live sources go through a gate, whose watermarks close the periods.
package intake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/watermark"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/runtime"
)

// Sources says what to read.
type Sources struct {
	Diagram *diagrams.Diagram
	// Inputs are the diagram's, with their locations as the user chose them.
	Inputs []diagrams.Input
	// Follow makes the streams that are files or standard input live.
	Follow bool
	Stdin  io.Reader
}

// IsLive reports whether any stream's periods close as time passes.
func (s Sources) IsLive() bool { return slices.ContainsFunc(s.Inputs, s.isLive) }

func (s Sources) isLive(input diagrams.Input) bool {
	return !input.Source.Table && (s.Follow || s.Diagram.ByArrival || isRemote(input))
}

func isRemote(input diagrams.Input) bool {
	location, _ := endpoint.Expand(input.Source.Location) // opening it reports any fault
	return endpoint.Scheme(location) != ""
}

// A Config says what to read, and how.
type Config struct {
	Sources
	// Resumed is where the run's store stands. It is nil if there is no store.
	Resumed *runtime.Resumption
	// Resumable means that a later run may carry on from the store. Session then
	// names the run to its brokers.
	Resumable bool
	Session   string
	// KeepGoing sends a file's bad rows to the Listener, as a live source's always
	// are, instead of stopping at the first.
	KeepGoing bool
	Listener  Listener
}

// A Listener hears what happens to the input. It must be safe for concurrent use.
type Listener interface {
	watermark.Listener
	Say(input, message string)
	// Progress takes the bytes read of a file, and their total or 0.
	Progress(input string, done, total int64)
	Connected(input string, connected bool)
}

// A Stop is a request to end a run before its input does.
type Stop uint8

const (
	// Drain closes the open periods, and the open windows too unless the run is resumable.
	Drain Stop = iota
	// Pause leaves the open periods in the store, for the next run to finish.
	// If there can be none it is Drain.
	Pause
)

// ErrInterrupted ends a run of files that was stopped before their end.
var ErrInterrupted = errors.New("interrupted before the end of the input")

// An Intake is a diagram's input, opened.
type Intake struct {
	Config
	graph  *runtime.Graph
	driver *runtime.Driver
	gate   *watermark.Gate
	clocks endpoint.Timekeeper
	files  []*file
	live   []*liveStream
	// listener is shared by the live streams, which may share a port.
	listener *connectors.Listener
}

// Open reads the tables and the files. It connects to nothing live yet.
func Open(ctx context.Context, driver *runtime.Driver, config Config) (*Intake, error) {
	in := &Intake{Config: config, graph: config.Diagram.Graph, driver: driver}
	in.Inputs = slices.Clone(in.Inputs)
	for i, input := range in.Inputs {
		in.Inputs[i].Source = in.clocks.Attach(input.Source)
	}
	in.gate = watermark.NewGate(driver, config.Diagram.ByArrival, config.Listener)
	if err := in.open(ctx); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return in, nil
}

func (in *Intake) open(ctx context.Context) error {
	var sources []endpoint.Source
	for _, input := range in.Inputs {
		sources = append(sources, input.Source)
	}
	in.listener = connectors.NewListener(sources)
	var files []diagrams.Input
	for _, input := range in.Inputs {
		location, err := endpoint.Expand(input.Source.Location)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", input.Name, err)
		case location == "":
			return fmt.Errorf("%s has no location: add `from \"FILE\"` to it, or give --in %[1]s=FILE", input.Name)
		case input.Source.Table:
			err = in.openTable(ctx, input)
		case in.isLive(input):
			in.addLive(input)
		default:
			files = append(files, input)
		}
		if err != nil {
			return err
		}
	}
	for _, input := range files {
		if err := in.openFile(ctx, input, memoryBudget/len(files)); err != nil {
			return err
		}
	}
	return nil
}

// isResuming reports whether the store already has some of the run.
func (in *Intake) isResuming() bool { return in.Resumed != nil && in.Resumed.Progress.Started }

// Close removes any temporary files.
func (in *Intake) Close() (err error) {
	for _, file := range in.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

// Run drives the run until the input ends, a stop is requested or ctx ends.
func (in *Intake) Run(ctx context.Context, stop <-chan Stop) error {
	if err := in.restore(); err != nil {
		return err
	}
	if in.IsLive() {
		return in.runLive(ctx, stop)
	}
	return Interruptibly(ctx, stop, in.driver.End)
}

// Interruptibly calls work with a context that ends if the run is asked to stop.
func Interruptibly(ctx context.Context, stop <-chan Stop, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	select {
	case err := <-done:
		return err
	case <-stop:
		cancel(ErrInterrupted)
		<-done
		return ErrInterrupted
	}
}
