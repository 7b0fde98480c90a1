package live

import (
	"context"
	"crypto/tls"
	"errors"
	"time"
)

const (
	// FirstContact is how long a new run tries to reach a broker. A wrong address
	// should be an error, but a broker that starts beside us should be waited for.
	FirstContact = 10 * time.Second
	// Outage is how long a sink waits for a broker that has gone away.
	Outage = 5 * time.Minute
	// Forever is how long a source does.
	Forever = 100 * 365 * 24 * time.Hour

	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
)

// A Refusal is an error that trying again will not mend.
type Refusal struct{ error }

// Refuse marks an error as a [Refusal].
func Refuse(err error) error { return Refusal{err} }

// Retry calls try until it succeeds, is refused, or patience or ctx runs out.
func Retry(ctx context.Context, patience time.Duration, try func() error) error {
	began := time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := try()
		_, refused := errors.AsType[Refusal](err)
		_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
		if err == nil || refused || distrusted || time.Since(began) > patience {
			return err
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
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
