package pipeline

// A remote sink has an outbox, which sends in the background and waits out an outage.
// The run goes on meanwhile, until that is full. Each checkpoint notes the first
// tuple that is still waiting, and a run that resumes catches the sink up from there.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/app/intake"
	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/runtime"
)

// lastChance is how long the outboxes have once a run is stopping.
const lastChance = 3 * time.Second

// A remote is the part of a sink that a file lacks.
type remote struct {
	*connectors.Outbox
	// owed is the first tuple that an earlier run had not delivered, or is nil.
	owed *connectors.Place
	// failure waits until the outbox has given up or been closed.
	failure func() error
	// stopping ends when the run is asked to stop, and with it any wait for room.
	stopping context.Context
}

func (o *outputs) dial(s *sink, declared endpoint.Sink, scheme string) error {
	name := s.relation.Name
	var connected atomic.Bool
	options := connectors.DialOptions{
		Zone: o.graph.Clock.Zone, Live: o.live, Resumed: s.resumed, Connected: connected.Store,
		Say:  func(message string) { o.listener.Say(name, message) },
		Warn: func(message string) { o.listener.Warn(name, message) },
	}
	if o.config.Rejects != "" {
		options.Reject = func(row endpoint.Rejection) error {
			return o.listener.Refused("the output "+name, runtime.Rejected, []endpoint.Rejection{row})
		}
	}
	outbox, err := connectors.Dial(o.stopping, declared, s.relation, options)
	if err != nil && o.stopping.Err() != nil {
		return intake.ErrInterrupted
	}
	if err != nil {
		return s.fault(err)
	}
	s.remote = &remote{Outbox: outbox, stopping: o.stopping}
	s.remote.failure = sync.OnceValue(func() error { return s.name(outbox.Failure()) })
	if owed, isBehind := o.saved.Owed[s.key]; isBehind {
		s.remote.owed = &owed
	}
	o.watchers.Go(func() { o.abort(s.remote.failure()) })
	o.config.Tally.WatchOutput(summary.Output{Node: name, Scheme: scheme}, func() summary.OutputState {
		waiting, _ := outbox.Waiting()
		return summary.OutputState{Connected: connected.Load(), Waiting: waiting}
	})
	return nil
}

// write queues a period's tuples, and holds up the run while too many are waiting.
func (r *remote) write(period int64, batch *tuple.Batch, relation runtime.Relation, idPrefix string) error {
	from := connectors.Place{Period: period}
	if r.owed != nil && r.owed.Period == period {
		from.Row = r.owed.Row
	}
	if err := r.Add(batch, from, idPrefix); err != nil {
		return fmt.Errorf("writing %s: %w", relation.Name, err)
	}
	if r.AwaitRoom(r.stopping) != nil && r.stopping.Err() == nil {
		return r.failure()
	}
	return nil
}

// deliver waits for the outboxes to empty. Once the run is stopping they have a last
// chance, which is renewed while they make headway if nothing else would keep their tuples.
func (o *outputs) deliver() error {
	err := o.awaitEmpty(o.stopping)
	for err == nil && o.waiting() > 0 {
		before := o.waiting()
		limited, cancel := context.WithTimeout(context.Background(), lastChance)
		err = o.awaitEmpty(limited)
		cancel()
		if o.waiting() == before || o.config.resumable() || !o.live {
			break
		}
	}
	return err
}

// awaitEmpty fails only if an outbox does.
func (o *outputs) awaitEmpty(ctx context.Context) error {
	for _, s := range o.remotes() {
		if s.remote.AwaitEmpty(ctx) != nil && ctx.Err() == nil {
			return s.remote.failure()
		}
	}
	return nil
}

// abandon closes the outboxes, and accounts for the tuples that are left in them.
func (o *outputs) abandon() error {
	var faults []error
	for _, s := range o.remotes() {
		s.remote.Close()
		waiting, _ := s.remote.Waiting()
		left := fmt.Sprintf("%s did not reach %s", wording.Count(waiting, "result"), s.shown)
		switch {
		case waiting == 0:
		case o.config.resumable():
			o.listener.Say(s.relation.Name, left+"; the next run with this store sends them")
		default:
			faults = append(faults, fmt.Errorf("%s: %s; --store would keep them for the next run", s.relation.Name, left))
		}
	}
	o.watchers.Wait()
	return errors.Join(faults...)
}

func (o *outputs) remotes() []*sink {
	return slices.DeleteFunc(slices.Clone(o.sinks), func(s *sink) bool { return s.remote == nil })
}

func (o *outputs) waiting() (tuples int) {
	for _, s := range o.remotes() {
		waiting, _ := s.remote.Waiting()
		tuples += waiting
	}
	return tuples
}
