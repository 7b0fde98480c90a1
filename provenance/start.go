package provenance

import (
	"context"
	"errors"

	"github.com/surmise-spe/surmise"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/provenance/replay"
	"github.com/surmise-spe/surmise/runtime"
)

// Options say how a run is stored. The zero value keeps everything.
type Options struct {
	// Retain is how long to keep periods, such as "30d".
	Retain string
	// Migrate lets the diagram take over a store that another one wrote.
	Migrate bool
}

// Start begins a run that is kept in the store in dir, or carries on the one that
// is there. A period is stored before its results are received. Results that may not
// have been received before a crash are received again, with the same IDs.
//
// End the run with [surmise.Run.Pause] if another is to carry on, and otherwise with
// [surmise.Run.Close]. Readings of periods that the store has get [surmise.ErrLate].
func Start(ctx context.Context, diagram *surmise.Diagram, dir string, options Options) (*surmise.Run, error) {
	run := diagram.Start(ctx)
	inside := embedded.Inside(run)
	recorder, err := replay.Record(dir, inside.Diagram, replay.Options{Extensions: inside.Extensions, Retain: options.Retain, Migrate: options.Migrate})
	if changed, ok := errors.AsType[*replay.ChangedError](err); ok {
		changed.WayOn = "Set Options.Migrate to carry on with this one"
	}
	if err != nil {
		return nil, err
	}
	inside.Use(recorder, recorder.Resumed)
	inside.CatchUp = func() error { return catchUp(ctx, inside, recorder) }
	inside.Release = recorder.Close
	return run, nil
}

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
