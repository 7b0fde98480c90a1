package intake

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/backlog"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/runtime"
)

// memoryBudget is how many bytes of readings the files may hold between them
// before they spill to disk.
const memoryBudget = 96 << 20

// slowInput is how long standard input is read before the user may wonder why
// nothing comes out.
const slowInput = 5 * time.Second

// A file is a stream that has been read to its end. It is a [runtime.Supply].
type file struct {
	*backlog.Backlog
	// digest covers the readings taken so far. It is nil if the run is not stored.
	digest *digest
}

func (f *file) Take(period int64, into *tuple.Batch) error {
	if err := f.Backlog.Take(period, into); err != nil {
		return err
	}
	if f.digest != nil {
		f.digest.add(into)
	}
	return nil
}

func (f *file) Position() []byte {
	if f.digest == nil {
		return nil
	}
	return f.digest.bytes()
}

func (in *Intake) readOptions(input diagrams.Input) connectors.ReadOptions {
	options := connectors.ReadOptions{
		Zone:     in.graph.Clock.Zone,
		Stdin:    in.Stdin,
		Warn:     func(message string) { in.Listener.Warn(input.Name, message) },
		Progress: func(done, total int64) { in.Listener.Progress(input.Name, done, total) },
	}
	if in.KeepGoing {
		options.Reject = func(row endpoint.Rejection) error {
			return in.Listener.Refused(input.Name, runtime.Rejected, []endpoint.Rejection{row})
		}
	}
	return options
}

func (in *Intake) openFile(ctx context.Context, input diagrams.Input, budget int) error {
	schema := in.graph.Relations[input.Relation].Schema
	f := &file{Backlog: backlog.New(in.graph.Clock, schema, in.driver.Dictionary(), budget)}
	in.files = append(in.files, f)

	if input.Source.Location == endpoint.Standard {
		hint := time.AfterFunc(slowInput, func() {
			in.Listener.Warn(input.Name, "results come when standard input ends; if it is live, add --follow")
		})
		defer hint.Stop()
	}
	options := in.readOptions(input)
	options.Dictionary = f.Dictionary
	options.Borrow = true
	if err := connectors.Read(ctx, input.Source, options, f.Add); err != nil {
		return err
	}
	if in.Resumed != nil {
		f.digest = new(digest)
	}
	if in.isResuming() {
		if err := in.skipStored(input, f); err != nil {
			return err
		}
	}
	in.driver.Plug(input.Name, input.Relation, f)
	return nil
}

// skipStored drops the readings of the periods that the store already has. They
// must be the ones that it was given, or else there must be none, as in the next day's file.
func (in *Intake) skipStored(input diagrams.Input, f *file) error {
	const largestDictionary = 1 << 20
	scratch := tuple.NewBatch(in.graph.Relations[input.Relation].Schema, in.driver.Dictionary())
	skipped := 0
	for period, ok := f.Next(); ok && in.driver.Closed(period); period, ok = f.Next() {
		dict := scratch.Dict
		if dict.Len() > largestDictionary {
			dict = tuple.NewDictionary()
		}
		scratch.Reset(dict)
		if err := f.Take(period, scratch); err != nil {
			return err
		}
		skipped += scratch.Len
	}
	stored := in.Resumed.Positions[input.Name]
	closed := in.graph.Clock.Text(in.Resumed.Progress.Closed)
	if skipped == 0 || bytes.Equal(f.Position(), stored) {
		return nil
	}
	if stored == nil {
		in.Listener.Warn(
			input.Name,
			fmt.Sprintf("passing over %s before %s, as the store has those periods", wording.Count(skipped, "reading"), closed),
		)
		return nil
	}
	return fmt.Errorf("%s: the readings before %s are not those that the store was made from "+
		"(the end of the input closed its last periods and windows); put the input back, or give only later readings, to resume this run. "+
		"To keep windows open from one file to the next, start a new store with --follow",
		input.Name, closed)
}
