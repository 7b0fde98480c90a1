package live

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	// mostWaiting is how many messages an outbox holds before it holds up the run.
	mostWaiting = 100_000
	// mostSent is how many a target is given at once.
	mostSent = 4096
	// checkEvery is how often an idle outbox makes sure of its server, so that an
	// outage is known before the next result needs it.
	checkEvery = 2 * time.Second
)

// An Outbox sends a relation's tuples to a server, in order and at least once. It
// works on a goroutine of its own, so a server that is down holds up nothing else
// until the outbox is full.
type Outbox struct {
	target Target
	link   *Link
	reject func(endpoint.Rejection) error
	cancel context.CancelFunc
	// portion is how many messages the target is given next.
	portion int
	// added and sent each wake the other side.
	added, sent chan struct{}
	// done is closed once the goroutine has ended, for the reason in err.
	done chan struct{}
	err  error

	mu      sync.Mutex
	waiting []Message
	// places holds that of each waiting message.
	places []Place
}

// A Place is that of a tuple in its relation. Its JSON is part of the store's format.
type Place struct {
	Period int64 `json:"period"`
	Row    int   `json:"row"`
}

// OpenOutbox returns an outbox that owns a target. Unless the link is resumed, the
// server must be reached first. Each tuple that the server refuses goes to reject;
// without that, the first is the outbox's error.
func OpenOutbox(ctx context.Context, target Target, link *Link, reject func(endpoint.Rejection) error) (*Outbox, error) {
	o := &Outbox{
		target: target, link: link, reject: reject, portion: mostSent,
		added: make(chan struct{}, 1), sent: make(chan struct{}, 1), done: make(chan struct{}),
	}
	if !link.Resumed {
		if err := o.send(ctx, nil); err != nil {
			return nil, err
		}
	}
	ctx, o.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer close(o.done)
		defer target.Close()
		o.err = o.serve(ctx)
	}()
	return o, nil
}

// Add queues the tuples of one period, from a place in it on. It never waits: call
// [Outbox.AwaitRoom] after it.
func (o *Outbox) Add(batch *tuple.Batch, from Place, idPrefix string) error {
	messages, err := o.target.Encode(batch, idPrefix)
	o.mu.Lock()
	defer o.mu.Unlock()
	for row := from.Row; row < len(messages); row++ {
		o.waiting = append(o.waiting, messages[row])
		o.places = append(o.places, Place{Period: from.Period, Row: row})
	}
	Wake(o.added)
	return err
}

// Waiting returns how many tuples the server lacks, and the place of the first.
func (o *Outbox) Waiting() (tuples int, first Place) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.waiting) == 0 {
		return 0, Place{}
	}
	return len(o.waiting), o.places[0]
}

// AwaitRoom returns once the outbox is not full, has failed, or ctx ends.
func (o *Outbox) AwaitRoom(ctx context.Context) error { return o.await(ctx, mostWaiting) }

// AwaitEmpty returns once the server has everything, the outbox has failed, or ctx ends.
func (o *Outbox) AwaitEmpty(ctx context.Context) error { return o.await(ctx, 0) }

func (o *Outbox) await(ctx context.Context, most int) error {
	for {
		if tuples, _ := o.Waiting(); tuples <= most {
			return nil
		}
		select {
		case <-o.sent:
		case <-o.done:
			return o.err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Failure waits until the outbox has given up or been closed, and returns the reason.
func (o *Outbox) Failure() error {
	<-o.done
	return o.err
}

// Close disconnects at once. What is waiting stays so.
func (o *Outbox) Close() {
	o.cancel()
	<-o.done
}

func (o *Outbox) serve(ctx context.Context) error {
	for pause := time.Duration(0); ; pause = checkEvery {
		o.mu.Lock()
		next := o.waiting[:min(len(o.waiting), o.portion)]
		o.mu.Unlock()
		if len(next) == 0 {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-o.added:
				continue
			case <-time.After(pause):
			}
		}
		if err := o.send(ctx, next); err != nil {
			return err
		}
	}
}

// send keeps trying until the first of the messages are settled or, if there are
// none, until the server is reached.
func (o *Outbox) send(ctx context.Context, messages []Message) error {
	var verdicts []error
	err := o.link.Try(ctx, func() (err error) {
		verdicts, err = o.attempt(ctx, messages)
		return err
	})
	if err != nil {
		return err
	}
	o.link.Connected(true)
	for i, verdict := range verdicts {
		if err := o.settle(messages[i], verdict); err != nil {
			o.remove(i)
			return err
		}
	}
	o.remove(len(verdicts))
	return nil
}

// attempt fails only if it has got nowhere.
func (o *Outbox) attempt(ctx context.Context, messages []Message) (verdicts []error, err error) {
	err = o.target.Connect(ctx)
	if err == nil && len(messages) > 0 {
		verdicts, err = o.target.Send(ctx, messages)
		if _, isUnfit := errors.AsType[unfit](err); isUnfit {
			return o.narrow(messages, verdicts, err), nil
		}
	}
	if err == nil {
		o.portion = min(mostSent, o.portion+1+o.portion/8)
		return verdicts, nil
	}
	o.target.Close()
	if len(verdicts) > 0 {
		return verdicts, nil // the next attempt will find out whether the trouble lasts
	}
	return nil, err
}

// narrow closes in on the message that a server finds unfit.
func (o *Outbox) narrow(messages []Message, verdicts []error, cause error) []error {
	if len(messages) == 1 {
		return []error{cause}
	}
	o.portion = len(messages) / 2
	return verdicts
}

func (o *Outbox) settle(m Message, verdict error) error {
	if verdict == nil {
		return nil
	}
	refused := fmt.Errorf("%s was refused: %w", m.ID, verdict)
	if o.reject == nil {
		return fmt.Errorf("%w; --rejects FILE collects such results, and carries on", refused)
	}
	text := string(m.Payload)
	if m.Cells != nil {
		text = fmt.Sprint(m.Cells)
	}
	return o.reject(endpoint.Rejection{File: o.link.Shown, Reason: refused.Error(), Text: text})
}

func (o *Outbox) remove(settled int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	clear(o.waiting[:settled])
	o.waiting = o.waiting[settled:]
	o.places = o.places[settled:]
	Wake(o.sent)
}

// Wake leaves a signal in a channel that has room for one, unless one is there.
func Wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
