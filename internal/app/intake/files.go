package intake

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/backlog"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// memoryBudget is how many bytes of readings the files may hold between them
// before they spill to disk.
const memoryBudget = 96 << 20

// slowInput is how long standard input is read before the user may wonder why
// nothing comes out.
const slowInput = 5 * time.Second

// A fileStream is a stream that has been read to its end.
type fileStream struct {
	input    diagrams.Input
	readings runtime.Relation
	backlog  *backlog.Backlog
	scratch  *tuple.Batch
	// digest covers the readings taken so far. It is nil if the run is not stored.
	digest *digest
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
			return in.refuse(input.Name, runtime.Rejected, []endpoint.Rejection{row})
		}
	}
	return options
}

func (in *Intake) openFile(ctx context.Context, input diagrams.Input, budget int) error {
	readings, dict := in.graph.Relations[input.Relation], in.strings.current()
	s := &fileStream{input: input, readings: readings, scratch: tuple.NewBatch(readings.Schema, dict)}
	s.backlog = backlog.New(in.graph.Clock, readings.Schema, dict, budget)
	in.files, in.supplies = append(in.files, s), append(in.supplies, s)

	if input.Source.Location == endpoint.Standard {
		hint := time.AfterFunc(slowInput, func() {
			in.Listener.Warn(input.Name, "results come when standard input ends; if it is live, add --follow")
		})
		defer hint.Stop()
	}
	options := in.readOptions(input)
	options.Dictionary, options.Borrow = s.backlog.Dictionary, true
	if err := connectors.Read(ctx, input.Source, options, s.backlog.Add); err != nil || in.Store == nil {
		return err
	}
	s.digest = new(digest)
	return in.skipStored(s)
}

// skipStored drops the readings of the periods that the store already has, and
// checks that they are the ones it was given.
func (in *Intake) skipStored(s *fileStream) error {
	if !in.Resumed.Progress.Started {
		return nil
	}
	dict := in.strings.current()
	for n, ok := s.next(); ok && in.sequencer.Passed(n); n, ok = s.next() {
		if dict.Len() > 2*trimSlack {
			dict = tuple.NewDictionary()
		}
		if _, err := s.take(n, dict); err != nil {
			return err
		}
	}
	if bytes.Equal(s.digest.bytes(), in.Resumed.Positions[s.input.Name]) {
		return nil
	}
	return fmt.Errorf("%s: the readings before %s are not those that the store was made from "+
		"(the end of the input closed its last periods and windows); give another directory to start a new run, or put the input back to resume this one",
		s.input.Name, in.graph.Clock.Text(in.Resumed.Progress.Next))
}

func (s *fileStream) relation() runtime.Relation { return s.readings }

func (s *fileStream) next() (int64, bool) { return s.backlog.Next() }

func (s *fileStream) take(period int64, dict *tuple.Dictionary) (*tuple.Batch, error) {
	s.scratch.Reset(dict)
	if err := s.backlog.Take(period, s.scratch); err != nil {
		return nil, err
	}
	if s.digest != nil {
		s.digest.add(s.scratch)
	}
	return s.scratch, nil
}

// readAsLive delivers a file's rows as if they were arriving now. Its position is
// the number of rows delivered.
func (in *Intake) readAsLive(ctx context.Context, source endpoint.Source, receiver endpoint.Receiver) error {
	skip, _ := strconv.Atoi(string(receiver.Position)) // no position is 0
	options, rows := in.readOptions(diagrams.Input{Name: source.Name}), 0
	receiver.Connected(true)
	return connectors.Read(ctx, source, options, func(chunk *tuple.Batch) error {
		var fresh []int32
		for row := max(0, skip-rows); row < chunk.Len; row++ {
			fresh = append(fresh, int32(row))
		}
		if rows += chunk.Len; fresh == nil {
			return nil
		}
		return receiver.Deliver(endpoint.Delivery{Readings: chunk.Gather(fresh), Position: []byte(strconv.Itoa(rows))})
	})
}
