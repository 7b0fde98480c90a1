package connectors

import (
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/input"
	"github.com/surmise-spe/surmise/internal/endpoint"
	"github.com/surmise-spe/surmise/internal/tuple"
)

// A Decoder reads the messages or lines of one live source, in CSV or JSON.
type Decoder struct{ inner *input.Decoder }

// NewDecoder returns a decoder. Zone is for times with no offset.
func NewDecoder(source endpoint.Source, zone *time.Location) (*Decoder, error) {
	inner, err := input.NewDecoder(source, zone)
	if err != nil {
		return nil, err
	}
	return &Decoder{inner}, nil
}

// Decode appends the rows of a message, which is one or more whole records, to
// a batch of the source's schema, and returns those that it could not read. It
// remembers a CSV header for later messages. An error means that no message can
// be read, as when the header lacks a column.
func (d *Decoder) Decode(message []byte, into *tuple.Batch) ([]endpoint.Rejection, error) {
	return d.inner.Decode(message, into)
}

// Warnings returns any new remarks on input that was read all the same.
func (d *Decoder) Warnings() []string { return d.inner.Warnings() }
