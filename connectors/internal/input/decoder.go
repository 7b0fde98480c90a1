package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/cell"
	"github.com/surmise-spe/surmise/connectors/internal/csvsplit"
	"github.com/surmise-spe/surmise/connectors/internal/jsonsplit"
	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
)

// MaxMessage is the most bytes in one message, after it is unpacked.
const MaxMessage = 32 << 20

// mostBadRows is the most that a message may have. One with more is refused whole
// as soon as that is known, since each bad row takes far more memory than its text.
const mostBadRows = 20_000

// A Decoder reads the messages of one live source. It commits to a format and a
// layout only once they have yielded a row, so that a stray first message does
// not spoil the rest. Unless the format is stated, a later message may change it.
type Decoder struct {
	worker
	source    endpoint.Source
	name      string
	selection selection
	origin    endpoint.Origin // of a message that comes with none

	committed cutter // with no splitter until then
	header    []byte // the latest CSV header
	line      int
	sawJSON   bool

	remarks []string
	warned  map[string]bool
}

// NewDecoder returns a decoder for a source.
func NewDecoder(source endpoint.Source, zone *time.Location) (*Decoder, error) {
	format := statedFormat(source.Options)
	if format == endpoint.Parquet || format == endpoint.Workbook {
		return nil, fmt.Errorf("%s: a live source cannot be %s", source.Name, format)
	}
	converter, err := cell.NewConverter(source, zone, nil)
	if err != nil {
		return nil, err
	}
	d := &Decoder{source: source, name: endpoint.Redact(source.Location), line: 1, warned: map[string]bool{}}
	d.worker = worker{converter: converter, live: true}
	d.committed.rows = source.Options.Pattern("rows")
	location, _ := endpoint.Expand(source.Location) // whoever opens it reports an error
	switch {
	case endpoint.Scheme(location) != "":
		d.selection = newSelection(source, endpoint.Parts()...)
		d.sheet.MostFaults = mostBadRows // a file has no messages to refuse, and comes in small pieces
		return d, nil
	case location == endpoint.Standard:
		d.name = "stdin"
	default:
		d.origin = fileOrigin(source.Base, location)
	}
	d.selection = newSelection(source, endpoint.FromFile, endpoint.FromArrival)
	return d, nil
}

// Decode is [Decoder.DecodeFrom] for text that has just been read from the file
// or the pipe at the source's location.
func (d *Decoder) Decode(message []byte, into *tuple.Batch) ([]endpoint.Rejection, error) {
	return d.DecodeFrom(d.origin, message, into)
}

// DecodeFrom appends a message's rows to a batch, and returns the bad ones.
func (d *Decoder) DecodeFrom(origin endpoint.Origin, message []byte, into *tuple.Batch) ([]endpoint.Rejection, error) {
	text, err := d.plain(message)
	line := d.line
	withoutLastBreak := bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
	d.line += 1 + sheet.CountLines(withoutLastBreak)
	refuse := func(err error) []endpoint.Rejection {
		start := message[:min(len(message), sampleSize)]
		return []endpoint.Rejection{{File: d.name, Line: line, Reason: err.Error(), Text: string(start)}}
	}
	if err != nil {
		return refuse(err), nil
	}
	c, start, err := d.cutterFor(text)
	switch {
	case err != nil && d.isStray(err):
		return refuse(err), nil
	case err != nil:
		return nil, fmt.Errorf("%s:%d: %w", d.name, line, err)
	case c.splitter == nil:
		return nil, nil
	}
	before := into.Len
	rejected, err := d.convert(c, origin, text[start:], line+sheet.CountLines(text[:start]), into)
	if err != nil {
		into.Truncate(before)
		return refuse(err), nil
	}
	if into.Len > before {
		d.commit(c, text)
	}
	return rejected, nil
}

// isStray reports whether a fault in a layout may be only that of one odd message.
func (d *Decoder) isStray(err error) bool {
	byPosition := !slices.ContainsFunc(d.selection.inText, endpoint.Selector.ByName)
	return byPosition || errors.Is(err, csvsplit.ErrNoHeader) || errors.Is(err, csvsplit.ErrShapeless)
}

// convert reads text that begins on the given line, a chunk at a time. A live
// source has no end at which to count its annotations, so all but those of a
// heading are bad rows, which are counted and stop nothing.
func (d *Decoder) convert(
	c cutter, origin endpoint.Origin, text []byte, line int, into *tuple.Batch,
) ([]endpoint.Rejection, error) {
	var inHeading func([]byte) bool
	if c.layout != nil {
		inHeading = c.layout.InHeading
	}
	if d.committed.splitter == nil {
		d.converter.Head(d.selection.headings(c.layout))
	}
	if !d.selection.plain && origin.Arrival.IsZero() {
		origin.Arrival = time.Now()
	}
	var rejected []endpoint.Rejection
	var rest leftover
	for final := false; !final; {
		chunk := firstChunk(text, max(sampleSize, len(rest.rest)))
		text = text[len(chunk):]
		final = len(text) == 0
		after, lines := c.split(&d.sheet, rest, chunk, final)
		d.selection.widen(&d.sheet, origin)
		res := d.worker.convert(d.name, into, inHeading)
		for _, rejection := range res.rejections {
			rejection.Line += line
			rejected = append(rejected, rejection)
		}
		if d.sheet.MostFaults > 0 && len(rejected)+res.annotations.n > mostBadRows {
			return nil, tooManyBadRows(rejected)
		}
		d.remarkOn(res)
		rest = after
		line += lines
	}
	return rejected, nil
}

// firstChunk returns about so many bytes of text, to the end of a line if it can.
func firstChunk(text []byte, size int) []byte {
	if len(text) <= size {
		return text
	}
	whole := wholeLines(text[:size])
	if whole > 0 {
		return text[:whole]
	}
	return text[:size-1]
}

func tooManyBadRows(rejected []endpoint.Rejection) error {
	reason := "the message has more than the limit of " + wording.Count(mostBadRows, "bad row") + ", so none of it was read"
	if len(rejected) == 0 {
		return errors.New(reason)
	}
	return fmt.Errorf("%s; the first is %w", reason, rejected[0])
}

func (d *Decoder) commit(c cutter, text []byte) {
	d.committed = c
	if c.layout == nil && !d.sawJSON {
		d.sawJSON = true
		d.remarkOnAbsentKeys(c.kept(text))
	}
}

// plain returns a message as UTF-8. Most already are, and are not copied.
func (d *Decoder) plain(message []byte) ([]byte, error) {
	code, _ := encodingOf(message, d.source.Options)
	if code != nil || bytes.HasPrefix(message, []byte(gzipMagic)) {
		reader, err := plainText(bytes.NewReader(message), d.source.Options)
		if err != nil {
			return nil, err
		}
		message, err = io.ReadAll(io.LimitReader(reader, MaxMessage+1))
		if err != nil {
			return nil, err
		}
	}
	if len(message) > MaxMessage {
		return nil, fmt.Errorf("the message is over the limit of %d MiB", MaxMessage>>20)
	}
	return bytes.TrimPrefix(message, []byte(sheet.ByteOrderMark)), nil
}

// cutterFor returns the cutter for a message, which has no splitter if the message
// has nothing in it, and where its records start.
func (d *Decoder) cutterFor(text []byte) (_ cutter, start int, _ error) {
	c := cutter{rows: d.committed.rows}
	hasHeader := d.committed.layout != nil && d.committed.layout.HasHeader()
	if hasHeader && d.beginsWithHeader(text) {
		d.committed = c // its columns may be in another order
	}
	if d.committed.splitter != nil && d.changesFormat(c.kept(text)) {
		d.committed = c
	}
	if d.committed.splitter != nil {
		return d.committed, 0, nil
	}
	if textFormat(d.source.Location, c.kept(text), d.source.Options) == endpoint.JSON {
		c.splitter = jsonsplit.New(d.selection.inText, d.source.Options)
		return c, 0, nil
	}
	if d.beginsWithHeader(text) {
		d.header = nil
	}
	sample := slices.Concat(d.header, firstChunk(text, sheet.MaxRecord))
	layout, _, err := csvsplit.Detect(sample, d.selection.inText, d.source.Options)
	if layout == nil {
		return c, 0, d.unlessUnmatched(err, text)
	}
	start = max(0, layout.Start-len(d.header))
	if layout.HasHeader() && start > 0 {
		d.header = append(slices.Clone(sample[:layout.Start]), '\n')
	}
	c.splitter = layout
	c.layout = layout
	return c, start, nil
}

// unlessUnmatched forgives a message in which the option rows keeps nothing.
func (d *Decoder) unlessUnmatched(err error, text []byte) error {
	rows := d.committed.rows
	if rows == nil || err != nil && !d.isStray(err) {
		return err
	}
	for line := range linesOf(text) {
		if rows.Match(text[line.Start:line.End]) {
			return err
		}
	}
	d.remarkOn(result{unmatched: 1})
	return nil
}

// changesFormat reports whether a message is JSON after CSV, or CSV under a
// header after JSON.
func (d *Decoder) changesFormat(text []byte) bool {
	text = bytes.TrimSpace(text)
	wasCSV := d.committed.layout != nil
	bracketed := len(text) > 0 && (text[0] == '{' || text[0] == '[')
	if bracketed != wasCSV || statedFormat(d.source.Options) != "" {
		return false
	}
	if wasCSV { // its first cell may begin with a bracket too
		first, _, _ := bytes.Cut(text, []byte("\n"))
		return json.Valid(first) || json.Valid(text)
	}
	return d.header != nil || d.beginsWithHeader(text)
}

// beginsWithHeader reports whether a message's first line has all the names.
func (d *Decoder) beginsWithHeader(text []byte) bool {
	first, _, _ := bytes.Cut(text, []byte("\n"))
	lower := bytes.ToLower(first)
	for _, selector := range d.selection.inText {
		if selector.Position > 0 || !bytes.Contains(lower, bytes.ToLower([]byte(selector.Name))) {
			return false
		}
	}
	layout, _, _ := csvsplit.Detect(first, d.selection.inText, d.source.Options)
	return layout != nil && layout.HasHeader() && len(layout.Names) > 1
}

// remarkOnAbsentKeys is for the first JSON message. A live source has no end at
// which to tell a misspelled key from an optional one.
func (d *Decoder) remarkOnAbsentKeys(text []byte) {
	a := absences{source: d.source, selectors: d.selection.inText, file: d.name}
	outline := jsonsplit.OutlineOf(text[:min(len(text), sampleSize)]).Within(a.records())
	for i, field := range d.source.Fields {
		if _, err := a.missing(i, outline); err != nil {
			d.remark(fmt.Sprintf("column %s is null in the first message: %v", field.Name, err))
		}
	}
}

func (d *Decoder) remarkOn(res result) {
	for _, warning := range res.warnings {
		d.remark(warning)
	}
	if res.unmatched > 0 {
		d.remark("lines that rows does not match are passed over")
	}
	if res.annotations.n > 0 {
		d.remark("rulers, titles and rows of units are passed over")
	}
	if res.short.n > 0 {
		d.remark("rows with fewer cells than the others are read if they have every declared column")
	}
}

func (d *Decoder) remark(warning string) {
	if !d.warned[warning] {
		d.warned[warning] = true
		d.remarks = append(d.remarks, d.source.Name+": "+warning)
	}
}

// Warnings returns any new remarks on input that was read all the same.
func (d *Decoder) Warnings() []string {
	fresh := d.remarks
	d.remarks = nil
	return fresh
}
