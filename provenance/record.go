package provenance

import (
	"context"
	"errors"

	"github.com/surmise-spe/surmise"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/runtime"
)

// Options say how a run is stored. The zero value keeps everything.
type Options struct {
	// Retain is how long to keep periods, such as "30d".
	Retain string
	// Migrate lets the diagram take over a store that another one wrote.
	Migrate bool
}

// ErrEdited is the error of a diagram that can take over a store only with [Options.Migrate].
var ErrEdited = replay.ErrEdited

// A Recorder is a store that is open for one run of a diagram.
type Recorder struct {
	recorderHandle
	diagram  *surmise.Diagram
	recorder *replay.Recorder
	started  bool
}

type recorderHandle = embedded.Handle[embedded.Recorder]

// Record opens the store in dir for a run of a diagram, and makes it if need be. No other
// run can have the store until this one ends, or the recorder is closed.
func Record(diagram *surmise.Diagram, dir string, options Options) (*Recorder, error) {
	inside := embedded.Inside(diagram)
	recorder, err := replay.Record(dir, inside.Diagram, replay.Options{
		Extensions: inside.Extensions, Retain: options.Retain, Migrate: options.Migrate,
	})
	if err != nil {
		return nil, err
	}
	return &Recorder{recorderHandle: embedded.Hide(new(embedded.Recorder(recorder))), diagram: diagram, recorder: recorder}, nil
}

// Start begins the run, or carries on the one that the store has. A period is stored
// before its results are received. Results that may not have been received before a
// crash are received again, with the same IDs.
//
// End the run with [surmise.Run.Pause] if another is to carry on, and otherwise with
// [surmise.Run.Close]. Readings of periods that the store has get [surmise.ErrLate].
func (r *Recorder) Start(ctx context.Context) *surmise.Run {
	run := r.diagram.Start(ctx)
	inside := embedded.Inside(run)
	if r.started {
		inside.CatchUp = func() error { return errors.New("a Recorder starts one run; call Record again for another") }
		return run
	}
	r.started = true
	inside.Use(r.recorder, r.recorder.Resumed)
	inside.CatchUp = func() error { return catchUp(ctx, inside, r.recorder) }
	inside.Release = r.Close
	return run
}

// Close releases the store. The end of the run does that too, and closing again does nothing.
func (r *Recorder) Close() error { return r.recorder.Close() }

// catchUp waits for a run's first step, since only then does it have its tables and receivers.
func catchUp(ctx context.Context, run *embedded.Run, recorder *replay.Recorder) error {
	warn := func(message string) {
		run.Note(runtime.Note{Kind: runtime.Warning, Subject: "store", Count: 1, Detail: message})
	}
	if err := recorder.Begin(ctx, run.Driver, warn, warn); err != nil {
		return err
	}
	for _, arrival := range recorder.Resumed.Pending {
		run.Driver.Reopen(arrival.Stream, arrival.Readings)
	}
	archive := recorder.Archive
	cursor := archive.NewCursor(nil)
	for summary, err := range archive.Summaries(recorder.Resumed.Checkpoint.Unwritten, runtime.Never) {
		if err != nil {
			return err
		}
		p, err := cursor.Replay(ctx, summary.Number)
		if err != nil {
			return err
		}
		for _, r := range run.Diagram.Graph.Relations {
			p.Batches[r.ID] = replay.Conform(p.Batches[r.ID], r.Schema, archive.Graph.Clock)
		}
		if err := run.Write(&runtime.Bundle{Periods: []*runtime.Period{p}}); err != nil {
			return err
		}
	}
	return nil
}

// Rewound says what [Rewind] removed.
type Rewound struct {
	Periods, Readings int
	// Next is the time from which a run now takes readings. It is empty if a run starts afresh.
	Next string
}

// Rewind removes the period that holds a time, which may be "now", and all later ones from
// the store in dir. That is the way back from a wrong clock.
func Rewind(dir, to string, extensions ...surmise.Extension) (Rewound, error) {
	all, err := embedded.Register(extensions)
	if err != nil {
		return Rewound{}, err
	}
	done, clock, err := replay.Rewind(dir, all, func(clock runtime.Clock) (tuple.Value, error) {
		return lineage.ParseTime(clock, to)
	})
	rewound := Rewound{Periods: done.Periods, Readings: done.Readings}
	if done.Progress.Started {
		rewound.Next = clock.Text(done.Progress.Closed)
	}
	return rewound, err
}
