// Package input reads sources: it finds their files, works out how each is laid
// out, and turns its bytes into batches.
package input

import (
	"context"
	"errors"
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
	Zone        *time.Location
	FS          fs.FS
	Stdin       io.Reader
	Dictionary  func() *tuple.Dictionary
	Borrow      bool
	Reject      func(endpoint.Rejection) error
	RefuseEmpty bool
	Warn        func(message string)
	Progress    func(done, total int64)
}

// A reader is one pass over a source.
type reader struct {
	Options
	source    endpoint.Source
	schema    tuple.Schema
	selection selection
	emit      func(*tuple.Batch) error
	files     []*file
	chunkSize int

	workers chan *worker // those that are idle
	running sync.WaitGroup
	spare   []*job
	dict    *tuple.Dictionary

	warned    map[string]bool
	absences  absences
	omissions omissions
	// total counts the latest row of the current file, if that calls itself one.
	total lineCount

	current        *file
	done, expected int64 // bytes in the files that are finished, and in all
}

// Read reads a source to its end.
func Read(ctx context.Context, source endpoint.Source, options Options, emit func(*tuple.Batch) error) error {
	return read(ctx, source, options, defaultChunk, emit)
}

func read(
	ctx context.Context, source endpoint.Source, options Options, chunkSize int, emit func(*tuple.Batch) error,
) error {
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
		Options: options, source: source, schema: source.Schema(), selection: selection, emit: emit,
		files: files, chunkSize: chunkSize, warned: map[string]bool{}, absences: newAbsences(source, selection.inText),
	}
	ctx, cancel := context.WithCancel(ctx)
	defer r.running.Wait()
	defer cancel()
	if err := r.hireWorkers(ctx); err != nil {
		return err
	}
	return r.readAll(ctx)
}

func (r *reader) readAll(ctx context.Context) error {
	for _, f := range r.files {
		r.expected += f.size
	}
	for _, f := range r.files {
		r.current = f
		if err := r.readFile(ctx, f); err != nil {
			return r.absences.explain(err)
		}
		r.done += f.size
		r.report(0)
	}
	for _, warning := range r.omissions.warnings() {
		r.warnOfSource(warning)
	}
	return r.absences.check(r.warnOfSource)
}

func (r *reader) readFile(ctx context.Context, f *file) error {
	content, err := f.open(r.selection.inText, r.source.Options)
	if err != nil {
		return err
	}
	defer content.close()
	if content.format == endpoint.Parquet {
		return r.readParquet(ctx, f, content.SectionReader)
	}
	table := content.table
	if table != nil && len(table.Others) > 0 {
		const format = "%s: only the sheet %q was read, and not %q; name one, as in with (sheet: %[2]q)"
		r.warn(fmt.Sprintf(format, f.name, table.Name, table.Others))
	}
	t, err := openText(f.name, content, r.selection.inText, content.options)
	if err != nil {
		return err
	}
	r.omissions.unmatched += t.unmatched
	switch {
	case t.splitter == nil && t.rows != nil:
		r.warn(f.name + " has no line that rows matches")
		return nil
	case t.splitter == nil && r.RefuseEmpty:
		return errors.New(f.name + " is empty")
	case t.splitter == nil:
		r.warn(f.name + " is empty")
		return nil
	case t.layout == nil:
		r.absences.watch(t)
	default:
		r.omissions.titles += t.layout.Titles
		t.headings = r.selection.headings(t.layout)
	}
	t.origin = r.originOf(f)
	r.total = lineCount{}
	if err := r.readText(ctx, t, content); err != nil {
		return err
	}
	if r.total.n > 0 {
		r.warnOfSource("the last row looks like a total, and was read as a row: " + r.total.example())
	}
	return nil
}

func (r *reader) originOf(f *file) endpoint.Origin {
	if r.source.Location == endpoint.Standard || !r.source.Uses(endpoint.FromFile) {
		return endpoint.Origin{}
	}
	return fileOrigin(r.source.Base, f.name)
}

// deliver hands a result to the caller. Place turns its lines into the file's.
func (r *reader) deliver(res result, place func(line int) int) error {
	for i, rejection := range res.rejections {
		rejection.Line = place(rejection.Line)
		if r.Reject == nil || i == res.ambiguous {
			return rejection
		}
		if err := r.Reject(rejection); err != nil {
			return err
		}
	}
	for _, warning := range res.warnings {
		r.warnOfSource(warning)
	}
	r.omissions.add(res, place)
	if res.batch.Len == 0 {
		return nil
	}
	r.total = lineCount{}
	r.total.add(res.total, place)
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

func (r *reader) warnOfSource(message string) { r.warn(r.source.Name + ": " + message) }

// report gives the progress, with so large a share of the current file read.
func (r *reader) report(share float64) {
	if r.Progress != nil {
		r.Progress(r.done+int64(share*float64(r.current.size)), r.expected)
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
	used.Reset(r.dict)
	return used
}
