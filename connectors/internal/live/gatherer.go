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

// Decode adds the rows in a piece of a file. An error means that its layout is not
// one that the source's columns can be found in.
func (g *Gatherer) Decode(text []byte) error {
	rejected, err := g.decoder.Decode(text, g.readings())
	g.note(rejected)
	return err
}

// Add adds the rows of a message. Anyone may write to a topic, and one stranger's
// message must not end the run, so a message of the wrong layout is a bad row.
func (g *Gatherer) Add(origin endpoint.Origin, message []byte) {
	rejected, err := g.decoder.DecodeFrom(origin, message, g.readings())
	if err != nil {
		rejected = append(rejected, Rejection(endpoint.Redact(g.source.Location), message, err.Error()))
	}
	g.note(rejected)
}

// longestKept is the most of an unreadable message that is kept, in bytes.
const longestKept = 4 << 10

// Rejection returns a bad row for text that could not be cut into rows at all.
func Rejection(place string, text []byte, reason string) endpoint.Rejection {
	return endpoint.Rejection{File: place, Reason: reason, Text: string(text[:min(len(text), longestKept)])}
}

func (g *Gatherer) readings() *tuple.Batch {
	if g.next.Readings == nil {
		g.next.Readings = tuple.NewBatch(g.source.Schema(), g.receiver.Dictionary())
	}
	return g.next.Readings
}

func (g *Gatherer) note(rejected []endpoint.Rejection) {
	g.next.Rejected = append(g.next.Rejected, rejected...)
	for _, warning := range g.decoder.Warnings() {
		g.receiver.Warn(warning)
	}
}

// Gathered returns what has been gathered so far, whose readings are never nil.
func (g *Gatherer) Gathered() endpoint.Delivery {
	g.readings()
	return g.next
}

// Take returns what has been gathered, with the given position, and starts afresh.
func (g *Gatherer) Take(position []byte) endpoint.Delivery {
	delivery := g.next
	delivery.Position = position
	g.next = endpoint.Delivery{}
	return delivery
}
