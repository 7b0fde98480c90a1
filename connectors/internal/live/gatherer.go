// Package live holds what the connectors to brokers, servers and growing files
// have in common.
package live

import (
	"context"

	"github.com/surmise-spe/surmise/connectors/internal/input"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Listen delivers a stream's readings until ctx ends, or the source does.
type Listen func(context.Context, *endpoint.Address, endpoint.Source, endpoint.Receiver) error

// A Gatherer decodes messages and collects their rows for one delivery.
type Gatherer struct {
	source   endpoint.Source
	receiver endpoint.Receiver
	decoder  *input.Decoder
	next     endpoint.Delivery
}

// NewGatherer returns a gatherer of a source's messages.
func NewGatherer(source endpoint.Source, receiver endpoint.Receiver) (*Gatherer, error) {
	decoder, err := input.NewDecoder(source, receiver.Zone)
	return &Gatherer{source: source, receiver: receiver, decoder: decoder}, err
}

// Decode adds the rows of a message. An error means that its layout is not one
// that the source's columns can be found in.
func (g *Gatherer) Decode(message []byte) error {
	if g.next.Readings == nil {
		g.next.Readings = tuple.NewBatch(g.source.Schema(), g.receiver.Dictionary())
	}
	rejected, err := g.decoder.Decode(message, g.next.Readings)
	g.next.Rejected = append(g.next.Rejected, rejected...)
	for _, warning := range g.decoder.Warnings() {
		g.receiver.Warn(warning)
	}
	return err
}

// longestKept is the most of an unreadable message that is kept, in bytes.
const longestKept = 4 << 10

// Add is Decode for a source that anyone may write to, where one stranger's
// message must not end the run.
func (g *Gatherer) Add(message []byte) {
	if err := g.Decode(message); err != nil {
		text := string(message[:min(len(message), longestKept)])
		g.next.Rejected = append(g.next.Rejected, endpoint.Rejection{File: endpoint.Redact(g.source.Location), Reason: err.Error(), Text: text})
	}
}

// LastTime returns the time of the last row gathered, or null if there is none.
func (g *Gatherer) LastTime() tuple.Value {
	if b := g.next.Readings; b != nil && b.Len > 0 {
		return b.Cols[0][b.Len-1]
	}
	return tuple.Null
}

// Len returns the number of rows gathered.
func (g *Gatherer) Len() int {
	if g.next.Readings == nil {
		return 0
	}
	return g.next.Readings.Len
}

// Take returns what has been gathered, with the given position, and starts afresh.
func (g *Gatherer) Take(position []byte) endpoint.Delivery {
	delivery := g.next
	delivery.Position, g.next = position, endpoint.Delivery{}
	return delivery
}
