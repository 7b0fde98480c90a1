package pipeline

// The outlet stores each parcel and then writes it out. The store is the truth:
// a commit also records how far the sinks had got before it, and a resumed run
// cuts its files back to there and catches them up from the store. So a file gets
// each result exactly once, and a broker at least once with the same _id.

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/provenance/store"
	"github.com/surmise-spe/surmise/runtime"
)

// A checkpoint is the pipeline's part of a store. Its JSON is part of the format.
type checkpoint struct {
	// Session is the run's name among brokers.
	Session string `json:"session"`
	// Sinks holds, by sink, its size in bytes (0 if that is not known) as of the
	// store's first unwritten period.
	Sinks map[string]int64 `json:"sinks"`
}

func readCheckpoint(stored store.Checkpoint, resumable bool) (checkpoint, error) {
	var c checkpoint
	if stored.Data == nil {
		if resumable {
			c.Session = strings.ToLower(rand.Text()[:12])
		}
		return c, nil
	}
	if err := json.Unmarshal(stored.Data, &c); err != nil {
		return c, fmt.Errorf("%w: %w", store.ErrDamaged, err)
	}
	return c, nil
}

type outlet struct {
	*run
	saved checkpoint
	sinks []*sink
	turns *turns
	// progress is that of the last parcel written out.
	progress runtime.Progress
}

func (o *outlet) open(ctx context.Context) error {
	o.progress = o.resumed.Progress
	for _, output := range o.Outputs {
		s, err := o.openSink(ctx, output)
		if s != nil {
			o.sinks = append(o.sinks, s)
		}
		if err != nil {
			return err
		}
	}
	if o.store == nil {
		return nil
	}
	if o.resumed.Progress.Started {
		fmt.Fprintf(o.Stderr, "Resuming the stored run, which has the periods before %s.\n", o.graph.Clock.Text(o.progress.Next))
	}
	for _, s := range o.sinks {
		if err := o.catchUp(ctx, s); err != nil {
			return err
		}
	}
	// The session's name must be safe before any broker hears it.
	return o.commit(&runtime.Parcel{Progress: o.progress})
}

// catchUp gives a sink the stored results that it lacks.
func (o *outlet) catchUp(ctx context.Context, s *sink) error {
	from := o.resumed.First
	if s.resumed {
		from = max(from, o.resumed.Checkpoint.Unwritten)
	} else if o.resumed.Expired {
		o.listener.Warn(s.relation.Name, "the store no longer has the results before "+o.graph.Clock.Text(from))
	}
	for p, err := range o.store.Periods(ctx, from, o.resumed.Next, s.relation.ID) {
		if err != nil {
			return err
		}
		if err := s.write(p); err != nil {
			return err
		}
	}
	return s.flush()
}

func (o *outlet) take(parcel *runtime.Parcel) error {
	if o.store != nil {
		if parcel.Err != nil {
			return parcel.Err
		}
		if err := o.commit(parcel); err != nil {
			return err
		}
	}
	for _, p := range parcel.Periods {
		o.Tally.AddPeriod(p)
		for _, note := range p.Notes {
			o.listener.note(note)
		}
		for _, s := range o.sinks {
			if err := s.write(p); err != nil {
				return err
			}
		}
	}
	// A stored run must know its files' sizes, and a live one must not sit on results.
	if o.store != nil || o.intake.IsLive() {
		for _, s := range o.sinks {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	o.progress = parcel.Progress
	o.intake.Observe(parcel)
	if o.intake.IsLive() && len(parcel.Periods) > 0 {
		o.Tally.AddDelay(time.Since(parcel.Closed))
	}
	return parcel.Err
}

func (o *outlet) commit(parcel *runtime.Parcel) error {
	saved := checkpoint{Session: o.saved.Session, Sinks: map[string]int64{}}
	for _, s := range o.sinks {
		size, err := s.sync()
		if err != nil {
			return err
		}
		saved.Sinks[s.key] = size
	}
	data, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	unwritten := int64(math.MinInt64)
	if o.progress.Started {
		unwritten = o.progress.Next
	}
	return o.store.Commit(parcel, store.Checkpoint{Unwritten: unwritten, Data: data})
}

// finish records that the sinks have everything.
func (o *outlet) finish() error {
	if o.store == nil {
		return nil
	}
	return o.commit(&runtime.Parcel{Progress: o.progress})
}

func (o *outlet) close() (err error) {
	for _, s := range o.sinks {
		err = errors.Join(err, s.close())
	}
	return err
}
