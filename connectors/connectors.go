// Package connectors moves rows between a diagram and the world outside it.
//
// [Read] reads a finite source to its end, a [Decoder] reads live messages one
// at a time, [Sniff] describes a file that has no diagram yet, and a [Writer]
// writes results.
package connectors

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/surmise-spe/surmise/internal/endpoint"
	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

var errUnbuilt = errors.New("files cannot be read or written yet")

// ReadOptions says where [Read] looks and whom it tells. All are optional. The
// functions are called on Read's goroutine, in the order of the input.
type ReadOptions struct {
	// Zone is for times with no offset. The default is UTC.
	Zone *time.Location
	// FS replaces the operating system's files.
	FS fs.FS
	// Stdin is read for the location "-". The default is os.Stdin.
	Stdin io.Reader
	// Dictionary is asked before each chunk where its strings should go. Chunks
	// are parsed ahead, so a few more batches may use the previous answer. By
	// default Read moves to a new dictionary whenever one grows large.
	Dictionary func() *tuple.Dictionary
	// Borrow promises that emit keeps no batch or column, so that Read may reuse
	// their memory.
	Borrow bool
	// Reject takes each bad row. Without it, the first one is Read's error.
	Reject func(endpoint.Rejection) error
	// Warn takes remarks on input that was read all the same.
	Warn func(message string)
	// Progress takes the bytes read so far and their total, or 0 if unknown.
	Progress func(done, total int64)
}

// Read reads a file, the files of a glob or standard input to the end, and
// calls emit with the rows in chunks, in the order of the input. The batches
// have the source's schema and are never empty.
func Read(ctx context.Context, source endpoint.Source, options ReadOptions, emit func(*tuple.Batch) error) error {
	return errUnbuilt
}

// ReadAll is [Read] for a source that fits in memory, such as a table. It
// returns one batch.
func ReadAll(ctx context.Context, source endpoint.Source, options ReadOptions) (*tuple.Batch, error) {
	return nil, errUnbuilt
}

// A Decoder reads the messages or lines of one live source, in CSV or JSON.
type Decoder struct{}

// NewDecoder returns a decoder. Zone is for times with no offset.
func NewDecoder(source endpoint.Source, zone *time.Location) (*Decoder, error) {
	return nil, errUnbuilt
}

// Decode appends the rows of a message, which is one or more whole records, to
// a batch of the source's schema, and returns those that it could not read. It
// remembers a CSV header for later messages. An error means that no message can
// be read, as when the header lacks a column.
func (d *Decoder) Decode(message []byte, into *tuple.Batch) ([]endpoint.Rejection, error) {
	return nil, errUnbuilt
}

// A Description is what [Sniff] makes of a file.
type Description struct {
	Format endpoint.Format
	// Options are those that a diagram needs in order to read the file.
	Options endpoint.Options
	Columns []SniffedColumn
	// Rows is the number of rows that were sampled.
	Rows int
}

// A SniffedColumn is one column of a [Description].
type SniffedColumn struct {
	// From is the column's name or JSON path, or its position if there is no
	// header. It has two selectors for a date and a time of day side by side.
	From []endpoint.Selector
	// Type is String, Int, Float, Bool or Timestamp.
	Type tuple.Type
	// Samples holds the first few distinct values, as text.
	Samples []string
	// Distinct and Nulls count values among the sampled rows.
	Distinct, Nulls int
}

// Sniff describes the start of a source, whose Fields it ignores.
func Sniff(source endpoint.Source, options ReadOptions) (Description, error) {
	return Description{}, errUnbuilt
}

// WriteOptions says how a [Writer] lays rows out.
type WriteOptions struct {
	// Format is required. See [endpoint.Sink.Format].
	Format endpoint.Format
	// Options are the sink's: separator, header and spreadsheet.
	Options endpoint.Options
	// Zone is for timestamps. The default is UTC.
	Zone *time.Location
	// IDs adds the column _id.
	IDs bool
	// Append omits the header, for output that continues an earlier run's.
	// Parquet cannot be appended to.
	Append bool
}

// A Writer writes one relation: its columns, then p, then margin if it may
// estimate, then _id if asked.
type Writer interface {
	// Write buffers a batch's tuples. If the writer has IDs, a tuple's is
	// idPrefix, such as "result:17:", and then its row.
	Write(batch *tuple.Batch, idPrefix string) error
	// Flush passes on all rows so far. Parquet is readable only after Close.
	Flush() error
	// Close ends the output, which has a header even if it has no rows. It does
	// not close the io.Writer.
	Close() error
}

// NewWriter returns a writer of a relation's tuples to w.
func NewWriter(w io.Writer, relation runtime.Relation, options WriteOptions) (Writer, error) {
	return nil, errUnbuilt
}
