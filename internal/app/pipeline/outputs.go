package pipeline

// A run that resumes cuts its files back to the last commit's checkpoint, and
// catches them up from the store. So a file gets each result exactly once, and a
// broker at least once with the same _id.

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/internal/app/intake"
	"github.com/surmise-spe/surmise/runtime"
)

// A checkpoint is the pipeline's part of a store. Its JSON is part of the format.
type checkpoint struct {
	// Session is the run's name among brokers.
	Session string `json:"session"`
	// Sinks holds, by sink, its size in bytes (0 if that is not known) as of the
	// store's first unwritten period.
	Sinks map[string]int64 `json:"sinks"`
	// Owed holds, for each remote sink that is further behind, the first tuple that it lacks.
	Owed map[string]connectors.Place `json:"owed,omitempty"`
}

// outputs is all of a run's sinks, as its driver's one.
type outputs struct {
	config   Config
	graph    *runtime.Graph
	live     bool
	listener *listener
	// resumed is the zero value if the run has no store.
	resumed runtime.Resumption
	saved   checkpoint
	sinks   []*sink
	shared  *sharedOutput

	// stopping ends when the run is asked to stop, or fails. An outbox that gives up
	// calls abort, from one of the watchers.
	stopping context.Context
	abort    context.CancelCauseFunc
	watchers sync.WaitGroup
	queued   *int64
}

func newOutputs(config Config, listener *listener, resumed *runtime.Resumption) (*outputs, error) {
	o := &outputs{config: config, graph: config.Diagram.Graph, live: config.IsLive(), listener: listener}
	if resumed != nil {
		o.resumed = *resumed
	}
	if data := o.resumed.Checkpoint.Data; data != nil {
		if err := json.Unmarshal(data, &o.saved); err != nil {
			return nil, fmt.Errorf("the store's record of the outputs is damaged: %w", err)
		}
	} else if config.resumable() {
		o.saved.Session = strings.ToLower(rand.Text()[:12])
	}
	return o, nil
}

// open opens the sinks, and gives each the results that it lacks of a store, which may be nil.
func (o *outputs) open(ctx context.Context, stored embedded.Recorder) error {
	for _, output := range o.config.Outputs {
		s, err := o.openSink(output)
		if s != nil {
			o.sinks = append(o.sinks, s)
		}
		if err != nil {
			return err
		}
	}
	if stored == nil {
		return nil
	}
	if o.resumed.Progress.Started {
		fmt.Fprintf(
			o.config.Stderr, "Resuming the stored run, which has the periods before %s.\n",
			o.graph.Clock.Text(o.resumed.Progress.Next),
		)
	}
	for _, s := range o.sinks {
		if err := o.catchUp(ctx, s, stored); err != nil {
			return err
		}
	}
	return nil
}

func (o *outputs) catchUp(ctx context.Context, s *sink, stored embedded.Recorder) error {
	var from *int64
	if s.resumed {
		from = new(s.firstLacking(o.resumed.Checkpoint.Unwritten))
	}
	warn := func(message string) { o.listener.Warn(s.relation.Name, message) }
	for slice, err := range stored.Results(ctx, s.relation, from, warn) {
		if err == nil {
			err = s.write(slice.Period, slice.Phase, slice.Batch)
		}
		if err != nil {
			return err
		}
		if o.stopping.Err() != nil {
			return intake.ErrInterrupted
		}
	}
	if !o.resumed.Progress.Started && s.guard == nil {
		return nil
	}
	if err := s.flush(); err != nil {
		return err
	}
	return s.fault(s.guard.check())
}

// Write implements [runtime.Sink].
func (o *outputs) Write(bundle *runtime.Bundle) error {
	tally := o.config.Tally
	defer tally.SetProgress(bundle.Progress)
	if len(bundle.Periods) == 0 {
		return nil
	}
	for _, p := range bundle.Periods {
		tally.AddPeriod(p)
		for _, note := range p.Notes {
			o.listener.note(note)
		}
		for _, s := range o.sinks {
			if err := s.write(p.Number, p.Phase, p.Batches[s.relation.ID]); err != nil {
				return err
			}
		}
	}
	// A stored run must know its files' sizes, and a live one must not sit on results.
	if o.config.Store != "" || o.live {
		for _, s := range o.sinks {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	if o.live {
		tally.AddDelay(time.Since(bundle.Closed))
	}
	return nil
}

// Checkpoint implements [runtime.Sink].
func (o *outputs) Checkpoint() ([]byte, error) {
	saved := checkpoint{Session: o.saved.Session, Sinks: map[string]int64{}, Owed: map[string]connectors.Place{}}
	// A file that this run leaves alone is still the store's, to be completed later.
	for key := range o.saved.Sinks {
		if isFileKey(key) {
			saved.Sinks[key] = 0
		}
	}
	for _, s := range o.sinks {
		size, err := s.sync()
		if err != nil {
			return nil, err
		}
		saved.Sinks[s.key] = size
	}
	o.queued = nil
	for _, s := range o.remotes() {
		waiting, first := s.remote.Waiting()
		if waiting == 0 {
			continue
		}
		// Two outputs that differ only in their options have one key.
		if other, shared := saved.Owed[s.key]; shared {
			first = connectors.Place{Period: min(first.Period, other.Period)}
		}
		saved.Owed[s.key] = first
		if o.queued == nil || first.Period < *o.queued {
			o.queued = &first.Period
		}
	}
	return json.Marshal(saved)
}

// Queued implements [runtime.QueueingSink].
func (o *outputs) Queued() *int64 { return o.queued }

func (o *outputs) close() error {
	err := o.abandon()
	for _, s := range o.sinks {
		err = errors.Join(err, s.close())
	}
	return err
}
