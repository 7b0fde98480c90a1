package connectors

import (
	"context"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/runtime"
)

// An Outbox sends a relation's tuples, each with its _id, to a broker, a database or
// a webhook. It waits out any outage.
type Outbox = live.Outbox

// A Place is that of a tuple in its relation.
type Place = live.Place

// DialOptions says how patient an [Outbox] is, and whom it tells. Its functions are
// called on a goroutine of its own.
type DialOptions struct {
	Zone *time.Location
	// Live means that the run has no end, so that no outage is too long.
	Live bool
	// Resumed means that an earlier run has reached the server, so this one need not
	// before it starts.
	Resumed bool
	// Connected says whether the server is taking results. Warn reports an outage,
	// and Say its end.
	Connected func(bool)
	Say, Warn func(message string)
	// Reject, if set, takes each tuple that the server refuses. Without it, the first
	// is the outbox's failure.
	Reject func(endpoint.Rejection) error
}

// slowOutput is how long a server may take over one attempt before that is reported.
const slowOutput = 5 * time.Second

// Dial opens the outbox of a sink that is not a file.
func Dial(ctx context.Context, sink endpoint.Sink, relation runtime.Relation, options DialOptions) (*Outbox, error) {
	address, err := sink.Use(relation.Name, relation.Schema).Address()
	if err != nil {
		return nil, err
	}
	target, err := table[address.Connector].dial(address, relation, options.Zone)
	if err != nil {
		return nil, err
	}
	link := &live.Link{
		Shown: address.Shown(), Resumed: options.Resumed, Finite: !options.Live, Slow: slowOutput,
		Connected: options.Connected, Say: options.Say, Warn: options.Warn,
	}
	return live.OpenOutbox(ctx, target, link, options.Reject)
}
