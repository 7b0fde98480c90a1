package live

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"strconv"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/output"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Message is one tuple on its way to a server.
type Message struct {
	ID string
	// Payload is the tuple as a JSON object, for a broker or a webhook. Topic is
	// for MQTT, and Cells take the place of both for a database.
	Payload []byte
	Topic   string
	Cells   []driver.Value
}

// A Target is the server of an output. It makes single attempts, each with a limit
// on its time; an [Outbox] does the waiting and the retrying. Encode may be called
// while another method is running.
type Target interface {
	// Encode returns a message for each tuple, whose _id is idPrefix and then its row.
	Encode(batch *tuple.Batch, idPrefix string) ([]Message, error)
	// Connect makes sure that the server can be reached.
	Connect(context.Context) error
	// Send sends one or more of the first messages. It returns a verdict for each
	// that is settled, in order: nil if the server has it safe, or else why the
	// server will never take that message. The error is about the server as a whole.
	Send(context.Context, []Message) (verdicts []error, err error)
	// Close disconnects. Connect may follow.
	Close()
}

type unfit struct{ error }

// Unfit marks an error from Send that one of the unsettled messages is to blame for,
// or their number. The outbox sends fewer and fewer, until it knows which.
func Unfit(err error) error { return unfit{err} }

// A Dial returns the target of an output. It does not connect.
type Dial func(*endpoint.Address, runtime.Relation, *time.Location) (Target, error)

// A JSONEncoder makes a message of each line that a relation is written as.
type JSONEncoder struct {
	lines  bytes.Buffer
	writer *output.Writer
}

// NewJSONEncoder returns an encoder of tuples as JSON objects, each with its _id.
func NewJSONEncoder(relation runtime.Relation, zone *time.Location) (*JSONEncoder, error) {
	e := new(JSONEncoder)
	var err error
	e.writer, err = output.NewWriter(&e.lines, relation, output.Options{Format: endpoint.JSON, IDs: true, Zone: zone})
	return e, err
}

// Encode implements that method of a [Target].
func (e *JSONEncoder) Encode(batch *tuple.Batch, idPrefix string) ([]Message, error) {
	e.lines.Reset()
	if err := errors.Join(e.writer.Write(batch, idPrefix), e.writer.Flush()); err != nil {
		return nil, err
	}
	messages := make([]Message, 0, batch.Len)
	for line := range bytes.Lines(bytes.Clone(e.lines.Bytes())) {
		id := idPrefix + strconv.Itoa(len(messages))
		messages = append(messages, Message{ID: id, Payload: bytes.TrimSuffix(line, []byte("\n"))})
	}
	return messages, nil
}
