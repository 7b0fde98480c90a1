package live

import (
	"bytes"
	"errors"
	"strconv"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/output"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// maxPending is how many messages a publisher holds before it sends them.
const maxPending = 4096

// A Message is one tuple as a JSON object.
type Message struct {
	ID      string
	Payload []byte
}

// A Broker takes messages.
type Broker interface {
	// Send returns nil once the broker has acknowledged them all.
	Send([]Message) error
	Close() error
}

// A Writer mirrors connectors.Writer, which explains it.
type Writer interface {
	Write(batch *tuple.Batch, idPrefix string) error
	Flush() error
	Close() error
}

// A Publisher writes a relation to a broker, a message for each tuple.
type Publisher struct {
	broker  Broker
	lines   bytes.Buffer
	json    *output.Writer
	pending []Message
}

// NewPublisher returns a publisher that owns the broker.
func NewPublisher(broker Broker, relation runtime.Relation, zone *time.Location) (Writer, error) {
	p := &Publisher{broker: broker}
	options := output.Options{Format: endpoint.JSON, IDs: true, Zone: zone}
	var err error
	if p.json, err = output.NewWriter(&p.lines, relation, options); err != nil {
		return nil, errors.Join(err, broker.Close())
	}
	return p, nil
}

// Write buffers a batch's tuples.
func (p *Publisher) Write(batch *tuple.Batch, idPrefix string) error {
	p.lines.Reset()
	if err := errors.Join(p.json.Write(batch, idPrefix), p.json.Flush()); err != nil {
		return err
	}
	row := 0
	for line := range bytes.Lines(bytes.Clone(p.lines.Bytes())) {
		p.pending = append(p.pending, Message{ID: idPrefix + strconv.Itoa(row), Payload: line[:len(line)-1]})
		if row++; len(p.pending) >= maxPending {
			if err := p.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Flush returns once the broker has every tuple so far.
func (p *Publisher) Flush() error {
	pending := p.pending
	if p.pending = nil; len(pending) == 0 {
		return nil
	}
	return p.broker.Send(pending)
}

// Close flushes and disconnects.
func (p *Publisher) Close() error { return errors.Join(p.Flush(), p.broker.Close()) }
