package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/surmise-spe/surmise/connectors/internal/csvsplit"
	"github.com/surmise-spe/surmise/connectors/internal/jsonsplit"
	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

const (
	// sampleSize is how much of a file shows its layout.
	sampleSize = 256 << 10
	// defaultChunk keeps a chunk and its cells in one core's cache.
	defaultChunk = 96 << 10
)

// A text is a CSV or JSON file that is being read, and how far that has come.
type text struct {
	name     string
	origin   endpoint.Origin
	reader   io.Reader
	sample   []byte
	layout   *csvsplit.Layout // nil for JSON
	splitter sheet.Splitter   // nil if the file has nothing in it

	carry []byte // read, but in no chunk yet
	line  int    // the number of the line on which rest begins
	leftover
}

// A leftover is what one chunk hands on to the next.
type leftover struct {
	rest []byte // an unfinished record
	open string // see [sheet.Splitter]
}

func (l leftover) none() bool { return len(l.rest) == 0 && l.open == "" }

// openText reads as far as a file's first record. With no selectors, it picks
// all of a CSV file's columns.
func openText(name string, raw io.Reader, selectors []endpoint.Selector, options endpoint.Options) (*text, error) {
	t := &text{name: name, line: 1}
	var err error
	if t.reader, err = plainText(raw, options); err == nil {
		t.sample, err = io.ReadAll(io.LimitReader(t.reader, sampleSize))
	}
	if err != nil {
		return nil, t.failure(err)
	}
	whole := len(t.sample) < sampleSize
	t.sample = bytes.TrimPrefix(t.sample, []byte(sheet.ByteOrderMark))
	start := 0
	switch {
	case whole && len(bytes.TrimSpace(t.sample)) == 0:
	case textFormat(name, t.sample, options) == endpoint.JSON:
		t.splitter = jsonsplit.New(selectors, options)
	default:
		if err := t.detect(whole, selectors, options); err != nil || t.layout == nil {
			return t, err
		}
		t.splitter, start = t.layout, t.layout.Start
	}
	t.line += sheet.CountLines(t.sample[:start])
	t.reader = io.MultiReader(bytes.NewReader(t.sample[start:]), t.reader)
	return t, nil
}

func (t *text) detect(whole bool, selectors []endpoint.Selector, options endpoint.Options) error {
	lines := t.sample
	if !whole {
		lines = lines[:wholeLines(lines)]
	}
	layout, line, err := csvsplit.Detect(lines, selectors, options)
	switch {
	case err != nil:
		return fmt.Errorf("%s:%d: %w", t.name, line, err)
	case layout == nil && !whole:
		return fmt.Errorf("%s: no header or row ends within the limit of the first %d KiB", t.name, sampleSize>>10)
	}
	t.layout = layout
	return nil
}

func (t *text) failure(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: the compressed file is cut short", t.name)
	}
	return fmt.Errorf("%s: %w", t.name, err)
}

// wholeLines returns the length of text up to its last line break. A CR at the
// very end does not count, since an LF may follow.
func wholeLines(text []byte) int {
	return bytes.LastIndexAny(bytes.TrimSuffix(text, []byte("\r")), "\r\n") + 1
}

// next reads a chunk of about the given size into a buffer's memory. It ends
// the chunk with a line if it can, since a record most likely ends there too.
func (t *text) next(buffer []byte, size int) (chunk []byte, final bool, err error) {
	chunk = append(slices.Grow(buffer[:0], len(t.carry)+size), t.carry...)
	for full := len(chunk) + size; len(chunk) < full; {
		n, err := t.reader.Read(chunk[len(chunk):full])
		if chunk = chunk[:len(chunk)+n]; err == io.EOF {
			return chunk, true, nil
		} else if err != nil {
			return nil, false, t.failure(err)
		}
	}
	cut := wholeLines(chunk)
	if cut == 0 {
		cut = len(chunk) - 1
	}
	t.carry = append(t.carry[:0], chunk[cut:]...)
	return chunk[:cut], false, nil
}

// split fills a sheet with a chunk, given what the one before it left over. It
// returns what this one leaves, and the number of lines that it used.
func (t *text) split(s *sheet.Sheet, before leftover, chunk []byte, final bool) (after leftover, lines int) {
	s.Load(before.rest, chunk)
	used, open := t.splitter.Split(s, before.open, final)
	return leftover{slices.Clone(s.Text[used:s.Size]), open}, sheet.CountLines(s.Text[:used])
}

// advance moves past a chunk that has been split.
func (t *text) advance(after leftover, lines int) error {
	t.leftover, t.line = after, t.line+lines
	switch {
	case len(t.rest) <= sheet.MaxRecord:
		return nil
	case t.layout != nil:
		return fmt.Errorf("%s:%d: the row is over the limit of %d MiB; is a quote left open?", t.name, t.line, sheet.MaxRecord>>20)
	}
	return fmt.Errorf(`%s:%d: the record is over the limit of %d MiB; if it is a list of records, say where they are, as in with (records: "data.events")`, t.name, t.line, sheet.MaxRecord>>20)
}

// rejections describes a sheet's faults. Its text begins on the given line.
func rejections(s *sheet.Sheet, file string, line int) []endpoint.Rejection {
	const longestValue = 1 << 10
	var found []endpoint.Rejection
	var previous sheet.Span
	for _, fault := range s.Faults {
		line += sheet.CountLines(s.Text[previous.Start:fault.Record.Start])
		value := s.Bytes(fault.Value)
		r := endpoint.Rejection{File: file, Line: line, Column: fault.Column, Value: string(value[:min(len(value), longestValue)]), Reason: fault.Reason}
		if fault.Record != previous { // a record that gave many rows is spelled out once
			r.Text = string(s.Bytes(fault.Record))
		}
		found, previous = append(found, r), fault.Record
	}
	return found
}
