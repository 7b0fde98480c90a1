package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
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
	name   string
	origin endpoint.Origin
	reader io.Reader
	sample []byte
	cutter
	// headings has the header's name for each of the source's fields, or is nil.
	headings []string
	// unmatched counts the lines before the sample, none of which the option rows keeps.
	unmatched int

	carry []byte // read, but in no chunk yet
	line  int    // the number of the line on which rest begins
	leftover
}

// A cutter cuts the chunks of one text into cells.
type cutter struct {
	splitter sheet.Splitter   // nil if the text has nothing in it
	layout   *csvsplit.Layout // the splitter, unless that is JSON's
	rows     *regexp.Regexp   // the option, or nil
}

// A leftover is what one chunk hands on to the next.
type leftover struct {
	rest []byte // an unfinished record
	open string // see [sheet.Splitter]
}

func (l leftover) none() bool { return len(l.rest) == 0 && l.open == "" }

// openText reads as far as a file's first record. With nil for selectors, it picks
// all of a CSV file's columns.
func openText(name string, raw io.Reader, selectors []endpoint.Selector, options endpoint.Options) (*text, error) {
	t := &text{name: name, line: 1, cutter: cutter{rows: options.Pattern("rows")}}
	reader, err := plainText(raw, options)
	if err != nil {
		return nil, t.failure(err)
	}
	t.reader = reader
	seeksHeader := selectors == nil || slices.ContainsFunc(selectors, endpoint.Selector.ByName) || options.Has("skip")
	whole, err := t.takeSample(seeksHeader)
	if err != nil {
		return nil, t.failure(err)
	}
	start := 0
	switch {
	case whole && len(bytes.TrimSpace(t.sample)) == 0:
	case textFormat(name, t.kept(t.sample), options) == endpoint.JSON:
		t.splitter = jsonsplit.New(selectors, options)
	default:
		if err := t.detect(whole, selectors, options); err != nil || t.layout == nil {
			return t, err
		}
		t.splitter = t.layout
		start = t.layout.Start
	}
	t.line += sheet.CountLines(t.sample[:start])
	t.reader = io.MultiReader(bytes.NewReader(t.sample[start:]), t.reader)
	return t, nil
}

// takeSample reads the start of the text, and reports whether that is all of it.
// If no header is sought, it goes on to the first line that the option rows keeps.
func (t *text) takeSample(seeksHeader bool) (whole bool, _ error) {
	for {
		more, err := io.ReadAll(io.LimitReader(t.reader, int64(sampleSize-len(t.sample))))
		if err != nil {
			return false, err
		}
		whole = len(t.sample)+len(more) < sampleSize
		if t.sample == nil {
			t.sample = bytes.TrimPrefix(more, []byte(sheet.ByteOrderMark))
		} else {
			t.sample = append(t.sample, more...)
		}
		if t.rows == nil || seeksHeader {
			return whole, nil
		}
		lines := t.sample
		if !whole {
			lines = lines[:wholeLines(lines)]
		}
		passed := t.passUnmatched(lines)
		t.line += sheet.CountLines(lines[:passed])
		t.sample = t.sample[passed:]
		if passed == 0 || whole {
			return whole, nil
		}
	}
}

// passUnmatched counts the lines before the first that matches, and returns their length.
func (t *text) passUnmatched(lines []byte) int {
	for line := range linesOf(lines) {
		if t.rows.Match(lines[line.Start:line.End]) {
			return int(line.Start)
		}
		t.unmatched++
	}
	return len(lines)
}

func (t *text) detect(whole bool, selectors []endpoint.Selector, options endpoint.Options) error {
	lines := t.sample
	if !whole {
		lines = lines[:wholeLines(lines)]
	}
	layout, line, err := csvsplit.Detect(lines, selectors, options)
	switch {
	case err != nil:
		return fmt.Errorf("%s:%d: %w", t.name, t.line+line-1, err)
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

// next reads a chunk of about the given size into a buffer's memory. It ends
// the chunk with a line if it can, since a record most likely ends there too.
func (t *text) next(buffer []byte, size int) (chunk []byte, final bool, err error) {
	full := len(t.carry) + size
	chunk = append(slices.Grow(buffer[:0], full), t.carry...)
	for len(chunk) < full {
		n, err := t.reader.Read(chunk[len(chunk):full])
		chunk = chunk[:len(chunk)+n]
		if err == io.EOF {
			return chunk, true, nil
		}
		if err != nil {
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
func (c cutter) split(s *sheet.Sheet, before leftover, chunk []byte, final bool) (after leftover, lines int) {
	s.Load(before.rest, chunk)
	var unjudged []byte
	if c.rows != nil {
		unjudged = c.blankUnmatched(s, final)
	}
	used, open := c.splitter.Split(s, before.open, final)
	return leftover{slices.Concat(s.Text[used:s.Size], unjudged), open}, sheet.CountLines(s.Text[:used])
}

// advance moves past a chunk that has been split.
func (t *text) advance(after leftover, lines int) error {
	t.leftover = after
	t.line += lines
	const limit = sheet.MaxRecord >> 20
	switch {
	case len(t.rest) <= sheet.MaxRecord:
		return nil
	case t.layout != nil:
		return fmt.Errorf("%s:%d: the row is over the limit of %d MiB; is a quote left open?", t.name, t.line, limit)
	}
	const advice = `if it is a list of records, say where they are, as in with (records: "data.events")`
	return fmt.Errorf("%s:%d: the record is over the limit of %d MiB; %s", t.name, t.line, limit, advice)
}
