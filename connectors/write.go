package connectors

import (
	"io"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/output"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// WriteOptions says how a [Writer] lays rows out.
type WriteOptions struct {
	// Format is required. See [endpoint.Sink.Format].
	Format endpoint.Format
	// Options are from [endpoint.Sink.FileOptions].
	Options endpoint.Options
	// Zone is for timestamps. The default is UTC.
	Zone *time.Location
	// IDs adds the column _id.
	IDs bool
	// Append omits the header, for output that continues an earlier run's.
	// Parquet and EPCIS cannot be appended to.
	Append bool
}

// A Writer writes one relation: its columns, then p, then margin if it may
// estimate, then _id if asked.
type Writer interface {
	// Write buffers a batch's tuples. If the writer has IDs, a tuple's is
	// idPrefix, such as "result:17:", and then its row.
	Write(batch *tuple.Batch, idPrefix string) error
	// WriteRows is Write for the rows in [first, end).
	WriteRows(batch *tuple.Batch, idPrefix string, first, end int) error
	// Flush passes on all rows so far. Parquet and EPCIS are readable only after Close.
	Flush() error
	// Close ends the output, which has a header even if it has no rows. It does
	// not close the io.Writer.
	Close() error
}

// NewWriter returns a writer of a relation's tuples to w.
func NewWriter(w io.Writer, relation runtime.Relation, options WriteOptions) (Writer, error) {
	writer, err := output.NewWriter(w, relation, output.Options(options))
	if err != nil {
		return nil, err
	}
	return writer, nil
}
