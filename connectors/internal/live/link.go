package live

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

const (
	// FirstContact is how long a new run tries to reach a server. A wrong address
	// should be an error, but a server that starts beside us should be waited for.
	FirstContact = 10 * time.Second
	// finiteOutage is how long a run of files waits for a server that has gone away.
	finiteOutage = 5 * time.Minute

	firstPause   = 50 * time.Millisecond
	longestPause = 5 * time.Second
	// remindEvery is how often an outage is reported again.
	remindEvery = time.Minute
)

// A Refusal is an error that will not pass unless somebody mends something, such
// as a wrong password.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// Refuse marks an error as a [Refusal].
func Refuse(err error) error { return Refusal{err} }

// IsRefusal reports whether an error is a [Refusal], or is as lasting.
func IsRefusal(err error) bool {
	_, refused := errors.AsType[Refusal](err)
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return refused || distrusted
}

// A Busy is an error from a server that has said when to come back.
type Busy struct {
	error
	wait time.Duration
}

// ComeBackIn marks an error as [Busy].
func ComeBackIn(wait time.Duration, err error) error { return Busy{err, min(wait, finiteOutage)} }

// WithoutURL returns the cause of an HTTP client's error. The error itself repeats
// the URL, which may hold a secret.
func WithoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// A Link is the one rule for a server that is down, be it a source's or an
// output's: how often to try again, what to tell the user, and when to give up.
// A live run that has once reached its server never gives up.
type Link struct {
	// Shown names the server in messages.
	Shown string
	// Resumed means that an earlier run has reached the server, so the address is right.
	Resumed bool
	// Finite means that the run has an end, which someone is waiting for.
	Finite bool
	// Slow is how long an attempt may take before the server counts as down.
	Slow time.Duration
	// Connected, Say and Warn are as in an [endpoint.Receiver].
	Connected func(bool)
	Say, Warn func(message string)

	reached bool
	// warned is when an outage was last reported, and reportedDown that it has not ended.
	warned       time.Time
	reportedDown bool
}

// SourceLink returns the link of a live source.
func SourceLink(address *endpoint.Address, receiver endpoint.Receiver) *Link {
	return &Link{
		Shown: address.Shown(), Resumed: receiver.Position != nil, Slow: 2 * time.Second,
		Connected: receiver.Connected, Say: receiver.Say, Warn: receiver.Warn,
	}
}

// Try calls attempt until it succeeds, ctx ends, or it is time to give up. It
// reports an outage and its end, but leaves it to the caller to say Connected(true).
func (l *Link) Try(ctx context.Context, attempt func() error) error {
	began := time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := l.watch(attempt)
		switch {
		case err == nil:
			l.recover()
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case l.givesUp(err, time.Since(began)):
			return err
		case l.reached || l.Resumed:
			l.Fail(err)
		}
		// Chance keeps the clients of one server from all coming back at once.
		wait := pause/2 + rand.N(pause/2)
		if busy, ok := errors.AsType[Busy](err); ok {
			wait = max(wait, busy.wait)
		}
		if err := Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// watch makes an attempt, and reports an outage if that is slow to end.
func (l *Link) watch(attempt func() error) error {
	if !l.reached {
		return attempt()
	}
	reported := make(chan struct{})
	alarm := time.AfterFunc(l.Slow, func() {
		defer close(reported)
		l.Fail(fmt.Errorf("it has not answered for %v", l.Slow))
	})
	err := attempt()
	if !alarm.Stop() {
		<-reported
	}
	return err
}

func (l *Link) givesUp(err error, after time.Duration) bool {
	switch {
	case l.reached && !l.Finite:
		return false
	case IsRefusal(err):
		return true
	case !l.reached && !l.Resumed:
		return after > FirstContact
	}
	return l.Finite && after > finiteOutage
}

// Fail reports that the server is down.
func (l *Link) Fail(cause error) {
	l.Connected(false)
	if time.Since(l.warned) > remindEvery {
		l.warned = time.Now()
		l.reportedDown = true
		l.Warn(fmt.Sprintf("%s is down, and will be tried again: %v", l.Shown, cause))
	}
}

func (l *Link) recover() {
	if l.reportedDown {
		l.Say(l.Shown + " is back")
	}
	l.reached = true
	l.reportedDown = false
}

// ProbeInterval returns how often to make sure of a server that last gave readings at the
// given time. Their period cannot close without an answer, so at first that is often.
func ProbeInterval(heard time.Time) time.Duration {
	return min(max(time.Since(heard)/10, 200*time.Millisecond), time.Second)
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
