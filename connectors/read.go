package connectors

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/input"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/runtime"
)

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
	// Reject takes each bad row. Without it, the first one is Read's error. A
	// value that is ambiguous is an error either way.
	Reject func(endpoint.Rejection) error
	// RefuseEmpty makes a file with nothing in it, not even a header, an error.
	RefuseEmpty bool
	// Warn takes remarks on input that was read all the same.
	Warn func(message string)
	// Progress takes the bytes read so far and their total.
	Progress func(done, total int64)
}

// Read reads a file, the files of a glob or standard input to the end, and
// calls emit with the rows in chunks, in the order of the input. The batches
// have the source's schema and are never empty.
func Read(ctx context.Context, source endpoint.Source, options ReadOptions, emit func(*tuple.Batch) error) error {
	return input.Read(ctx, source, input.Options(options), emit)
}

// ReadAll is [Read] for a source that fits in memory, such as a table. It
// returns one batch.
func ReadAll(ctx context.Context, source endpoint.Source, options ReadOptions) (*tuple.Batch, error) {
	if options.Dictionary == nil {
		options.Dictionary = sync.OnceValue(tuple.NewDictionary)
	}
	all := tuple.NewBatch(source.Schema(), options.Dictionary())
	options.Dictionary = func() *tuple.Dictionary { return all.Dict }
	options.Borrow = true
	err := Read(ctx, source, options, func(b *tuple.Batch) error {
		if all.Len+b.Len > runtime.MaxReadings {
			return fmt.Errorf("%s is over the limit of %s", source.Name, wording.Count(runtime.MaxReadings, "row"))
		}
		for c, values := range b.Cols {
			all.Cols[c] = append(all.Cols[c], values...)
		}
		all.Len += b.Len
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// A Description is what [Sniff] makes of a file.
type Description = input.Description

// A SniffedColumn is one column of a [Description].
type SniffedColumn = input.SniffedColumn

// Sniff describes the start of a source, whose Fields it ignores.
func Sniff(source endpoint.Source, options ReadOptions) (Description, error) {
	return input.Sniff(source, input.Options(options))
}

// IsNullWord reports whether devices write a text in place of a number that they lack.
func IsNullWord(text string) bool { return input.IsNullWord(text) }
