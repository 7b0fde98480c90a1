// Package intake is the source end of a pipeline. It reads a diagram's inputs and
// turns them into parcels of periods, in order.
//
// Files are read whole before the first period, since their rows may be in any
// order. Live sources are held in open periods until a watermark closes them.
package intake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/store"
	"github.com/surmise-spe/surmise/runtime"
)

// A Config says what to read.
type Config struct {
	Diagram *diagrams.Diagram
	// Inputs are the diagram's, with their locations as the user chose them.
	Inputs []diagrams.Input
	// Follow makes the streams that are files or standard input live.
	Follow bool
	Stdin  io.Reader
	// Store is nil unless the run is stored. Resumed is then where it stands.
	Store   *store.Writer
	Resumed store.Status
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
	// Refused takes rows that are left out, of kind runtime.Late or runtime.Rejected.
	Refused(input string, kind runtime.NoteKind, rows []endpoint.Rejection) error
	Say(input, message string)
	Warn(input, message string)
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
	graph     *runtime.Graph
	strings   dictionaries
	tables    []*table
	files     []*fileStream
	live      []*liveStream
	supplies  []supply // the files and the live streams
	sequencer *runtime.Sequencer
	arrangers []runtime.Arranger // by relation
	packer    packer
	refusals  refusals
}

// A supply is a stream's readings that have not yet gone into a period.
type supply interface {
	relation() runtime.Relation
	// next returns the earliest period that has readings.
	next() (int64, bool)
	// take removes that period's readings. The batch is valid until the next call.
	take(period int64, dict *tuple.Dictionary) (*tuple.Batch, error)
}

// Open reads the tables and the files. It connects to nothing live yet.
func Open(ctx context.Context, config Config) (*Intake, error) {
	in := &Intake{Config: config, graph: config.Diagram.Graph}
	in.sequencer = runtime.NewSequencer(in.graph, config.Resumed.Progress)
	in.arrangers = make([]runtime.Arranger, len(in.graph.Relations))
	in.strings.dict = tuple.NewDictionary()
	if err := in.open(ctx); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	if config.Resumed.Progress.Started {
		in.refusals.take() // the store has those of the files already
	}
	return in, nil
}

func (in *Intake) open(ctx context.Context) error {
	var sources []endpoint.Source
	for _, input := range in.Inputs {
		sources = append(sources, input.Source)
	}
	listener := connectors.NewListener(sources)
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
		case in.Follow || endpoint.Scheme(location) != "":
			in.addLive(input, listener.Listen)
		case in.Diagram.ByArrival:
			in.addLive(input, in.readAsLive)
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

// IsLive reports whether any stream is live.
func (in *Intake) IsLive() bool { return len(in.live) > 0 }

// Close removes any temporary files.
func (in *Intake) Close() error {
	var err error
	for _, file := range in.files {
		err = errors.Join(err, file.backlog.Close())
	}
	return err
}

// Run sends parcels until the input ends, a stop is requested or ctx ends. A
// fault travels in the last parcel.
func (in *Intake) Run(ctx context.Context, stop <-chan Stop, send func(*runtime.Parcel)) {
	in.packer.send = send
	var err error
	if in.IsLive() {
		err = in.runLive(ctx, stop)
	} else {
		err = in.finish(ctx, stop)
	}
	if err == nil || errors.Is(err, ErrInterrupted) {
		in.flush()
	}
	if err != nil {
		send(&runtime.Parcel{Err: err})
	}
}

// finish emits all that is left, and closes every window.
func (in *Intake) finish(ctx context.Context, stop <-chan Stop) error {
	for n, ok := in.nextReadings(); ok; n, ok = in.nextReadings() {
		if len(stop) > 0 {
			return ErrInterrupted
		}
		if err := in.emitBefore(ctx, n+1); err != nil {
			return err
		}
	}
	for ctx.Err() == nil {
		p := in.sequencer.End(in.strings.trimmed())
		if p == nil {
			break
		}
		in.emit(p, 0)
	}
	return context.Cause(ctx)
}

// nextReadings returns the earliest period for which any stream has readings.
func (in *Intake) nextReadings() (period int64, found bool) {
	period = math.MaxInt64
	for _, s := range in.supplies {
		if n, ok := s.next(); ok {
			period, found = min(period, n), true
		}
	}
	return period, found
}

// emitBefore emits every period before limit.
func (in *Intake) emitBefore(ctx context.Context, limit int64) error {
	for ctx.Err() == nil {
		n, _ := in.nextReadings()
		dict := in.strings.trimmed()
		if p := in.sequencer.Idle(min(n, limit), dict); p != nil {
			in.emit(p, 0)
			continue
		}
		if n >= limit {
			return nil
		}
		if err := in.emitReadings(n, dict); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (in *Intake) emitReadings(n int64, dict *tuple.Dictionary) error {
	p, rows := in.sequencer.Take(n, dict), 0
	for _, s := range in.supplies {
		if next, ok := s.next(); !ok || next != n {
			continue
		}
		readings, err := s.take(n, dict)
		if err != nil {
			return err
		}
		p.Batches[s.relation().ID] = in.arrangers[s.relation().ID].Arrange(readings, s.relation().Key)
		rows += readings.Len
	}
	in.emit(p, rows)
	return nil
}
