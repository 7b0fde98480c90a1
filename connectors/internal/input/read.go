// Package input reads sources: it finds their files, works out how each is laid
// out, and turns its bytes into batches.
package input

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// Options mirrors connectors.ReadOptions, which explains it.
type Options struct {
	Zone       *time.Location
	FS         fs.FS
	Stdin      io.Reader
	Dictionary func() *tuple.Dictionary
	Borrow     bool
	Reject     func(endpoint.Rejection) error
	Warn       func(message string)
	Progress   func(done, total int64)
}

// A reader is one pass over a source.
type reader struct {
	Options
	source    endpoint.Source
	schema    tuple.Schema
	selection selection
	emit      func(*tuple.Batch) error
	files     []file
	chunkSize int

	workers  chan *worker // those that are idle
	running  sync.WaitGroup
	spare    []*job
	dict     *tuple.Dictionary
	warned   map[string]bool
	absences absences

	done, total int64 // bytes in the files that are finished, and in all
}

// Read reads a source to its end.
func Read(ctx context.Context, source endpoint.Source, options Options, emit func(*tuple.Batch) error) error {
	return read(ctx, source, options, defaultChunk, emit)
}

func read(ctx context.Context, source endpoint.Source, options Options, chunkSize int, emit func(*tuple.Batch) error) error {
	files, err := locate(ctx, source, options)
	defer release(files)
	if err != nil {
		return err
	}
	known := []endpoint.Part{endpoint.FromFile}
	if source.ByArrival {
		known = append(known, endpoint.FromArrival)
	}
	selection := newSelection(source, known...)
	r := &reader{
		Options: options, source: source, schema: source.Schema(), selection: selection,
		emit: emit, files: files, chunkSize: chunkSize, warned: map[string]bool{}, absences: newAbsences(source, selection.inText),
	}
	ctx, cancel := context.WithCancel(ctx)
	defer r.running.Wait()
	defer cancel()
	if err := r.hireWorkers(ctx); err != nil {
		return err
	}
	for _, f := range files {
		r.total += f.size
	}
	for _, f := range files {
		if err := r.readFile(ctx, f); err != nil {
			return r.absences.explain(err)
		}
		r.done += f.size
		r.report(0)
	}
	return r.absences.check(r.warn)
}

func (r *reader) readFile(ctx context.Context, f file) error {
	content, done, err := f.open()
	if err != nil {
		return err
	}
	defer done()
	if isParquet(f.name, content, r.source.Options) {
		return r.readParquet(ctx, f, content)
	}
	t, err := openText(f.name, content, r.selection.inText, r.source.Options)
	switch {
	case err != nil:
		return err
	case t.splitter == nil:
		r.warn(f.name + " is empty")
		return nil
	case t.layout == nil:
		r.absences.watch(t)
	case t.layout.Titles > 0:
		r.warn(fmt.Sprintf("%s: %s above the table passed over", r.source.Name, titleLines(t.layout.Titles)))
	}
	t.origin = r.originOf(f)
	return r.readText(ctx, t, content)
}

func (r *reader) originOf(f file) endpoint.Origin {
	if r.source.Location == endpoint.Standard {
		return endpoint.Origin{}
	}
	return fileOrigin(r.source.Base, f.name)
}

func titleLines(n int) string {
	if n == 1 {
		return "1 title line"
	}
	return fmt.Sprintf("%d title lines", n)
}

func isParquet(name string, content *io.SectionReader, options endpoint.Options) bool {
	if stated := statedFormat(options); stated != "" {
		return stated == endpoint.Parquet
	}
	// The magic is followed by a page header or the footer, and never by text.
	var start [len(parquetMagic) + 1]byte
	_, err := content.ReadAt(start[:], 0)
	return endpoint.FormatOf(name) == endpoint.Parquet ||
		err == nil && bytes.HasPrefix(start[:], []byte(parquetMagic)) && start[len(parquetMagic)] < ' '
}

// A result is what a sheet came to.
type result struct {
	batch      *tuple.Batch
	rejections []endpoint.Rejection
	// ambiguous is the index of a rejection that must stop the run, or -1.
	ambiguous int
	warnings  []string
}

// deliver hands a result to the caller. Its lines count from the given one.
func (r *reader) deliver(res result, line int) error {
	for i, rejection := range res.rejections {
		rejection.Line += line
		if r.Reject == nil || i == res.ambiguous {
			return rejection
		}
		if err := r.Reject(rejection); err != nil {
			return err
		}
	}
	for _, warning := range res.warnings {
		r.warn(r.source.Name + ": " + warning)
	}
	if res.batch.Len == 0 {
		return nil
	}
	r.absences.note(res.batch)
	return r.emit(res.batch)
}

// warn gives each warning once.
func (r *reader) warn(message string) {
	if r.Warn != nil && !r.warned[message] {
		r.warned[message] = true
		r.Warn(message)
	}
}

// report gives the progress, so many bytes into the current file.
func (r *reader) report(offset int64) {
	if r.Progress != nil {
		r.Progress(r.done+offset, r.total)
	}
}

// mostStrings is the size at which a dictionary of our own is replaced, so that
// tags that keep changing do not fill memory.
const mostStrings = 1 << 19

// nextBatch returns an empty batch, which may be one that the caller borrowed.
func (r *reader) nextBatch(used *tuple.Batch) *tuple.Batch {
	if r.Dictionary != nil {
		r.dict = r.Dictionary()
	} else if r.dict == nil || r.dict.Len() > mostStrings {
		r.dict = tuple.NewDictionary()
	}
	if used == nil || !r.Borrow {
		return tuple.NewBatch(r.schema, r.dict)
	}
	used.Dict, used.Len = r.dict, 0
	for c := range used.Cols {
		used.Cols[c] = used.Cols[c][:0]
	}
	return used
}
