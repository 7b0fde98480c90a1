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
)

// A Decoder reads the messages of one live source. It commits to a format and a
// layout only once they have yielded a row, so that a stray first message does
// not spoil the rest. Unless the format is stated, a later message may change it.
type Decoder struct {
	source    endpoint.Source
	name      string
	selection selection
	origin    endpoint.Origin // of a message that comes with none
	converter *cell.Converter
	sheet     sheet.Sheet

	splitter sheet.Splitter // nil until committed
	header   []byte         // the latest CSV header
	line     int
	absent   []string // remarks on the keys that the first JSON message lacks
	sawJSON  bool
	warned   map[string]bool
}

// NewDecoder returns a decoder for a source.
func NewDecoder(source endpoint.Source, zone *time.Location) (*Decoder, error) {
	if statedFormat(source.Options) == endpoint.Parquet {
		return nil, fmt.Errorf("%s: a live source cannot be Parquet", source.Name)
	}
	converter, err := cell.NewConverter(source, zone, nil)
	d := &Decoder{
		source: source, name: endpoint.Redact(source.Location),
		converter: converter, line: 1, warned: map[string]bool{},
	}
	location, _ := endpoint.Expand(source.Location) // whoever opens it reports an error
	switch {
	case endpoint.Scheme(location) != "":
		d.selection = newSelection(source, endpoint.Parts()...)
		return d, err
	case location == endpoint.Standard:
		d.name = "stdin"
	default:
		d.origin = fileOrigin(source.Base, location)
	}
	d.selection = newSelection(source, endpoint.FromFile, endpoint.FromArrival)
	return d, err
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
	d.line += 1 + sheet.CountLines(bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r")))
	refuse := func(err error) []endpoint.Rejection {
		return []endpoint.Rejection{{File: d.name, Line: line, Reason: err.Error(), Text: string(message[:min(len(message), sampleSize)])}}
	}
	if err != nil {
		return refuse(err), nil
	}
	splitter, start, err := d.splitterFor(text)
	switch {
	case errors.Is(err, csvsplit.ErrNoHeader) || errors.Is(err, csvsplit.ErrShapeless),
		err != nil && !slices.ContainsFunc(d.selection.inText, endpoint.Selector.ByName):
		return refuse(err), nil
	case err != nil:
		return nil, fmt.Errorf("%s:%d: %w", d.name, line, err)
	case splitter == nil:
		return nil, nil
	}
	before := into.Len
	d.sheet.Load(text[start:])
	splitter.Split(&d.sheet, "", true)
	d.selection.widen(&d.sheet, origin)
	d.converter.Convert(&d.sheet, into)
	if into.Len > before {
		d.splitter = splitter
		if _, isCSV := splitter.(*csvsplit.Layout); !isCSV && !d.sawJSON {
			d.sawJSON, d.absent = true, d.absentKeys(text)
		}
	}
	return rejections(&d.sheet, d.name, line+sheet.CountLines(text[:start])), nil
}

// plain returns a message as UTF-8. Most already are, and are not copied.
func (d *Decoder) plain(message []byte) (_ []byte, err error) {
	code, _ := encodingOf(message, d.source.Options)
	if code != nil || bytes.HasPrefix(message, []byte(gzipMagic)) {
		reader, err := plainText(bytes.NewReader(message), d.source.Options)
		if err != nil {
			return nil, err
		}
		if message, err = io.ReadAll(io.LimitReader(reader, sheet.MaxRecord+1)); err != nil {
			return nil, err
		}
	}
	if len(message) > sheet.MaxRecord {
		return nil, fmt.Errorf("the message is over the limit of %d MiB", sheet.MaxRecord>>20)
	}
	return bytes.TrimPrefix(message, []byte(sheet.ByteOrderMark)), nil
}

// splitterFor returns the splitter for a message, if it has anything in it, and
// where its records start.
func (d *Decoder) splitterFor(text []byte) (_ sheet.Splitter, start int, _ error) {
	if layout, isCSV := d.splitter.(*csvsplit.Layout); isCSV && layout.HasHeader() && d.beginsWithHeader(text) {
		d.splitter, d.header = nil, nil // its columns may be in another order
	}
	if d.splitter != nil && d.changesFormat(text) {
		d.splitter = nil
	}
	if d.splitter != nil {
		return d.splitter, 0, nil
	}
	if textFormat(d.source.Location, text, d.source.Options) == endpoint.JSON {
		return jsonsplit.New(d.selection.inText, d.source.Options), 0, nil
	}
	if d.beginsWithHeader(text) {
		d.header = nil
	}
	sample := append(slices.Clone(d.header), text...)
	layout, _, err := csvsplit.Detect(sample, d.selection.inText, d.source.Options)
	if layout == nil {
		return nil, 0, err
	}
	start = max(0, layout.Start-len(d.header))
	if layout.HasHeader() && start > 0 {
		d.header = append(slices.Clone(sample[:layout.Start]), '\n')
	}
	return layout, start, nil
}

// changesFormat reports whether a message is JSON after CSV, or CSV under a
// header after JSON.
func (d *Decoder) changesFormat(text []byte) bool {
	text = bytes.TrimSpace(text)
	_, wasCSV := d.splitter.(*csvsplit.Layout)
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

// absentKeys remarks on the columns that a JSON message lacks. A live source has
// no end at which to tell a misspelled key from an optional one.
func (d *Decoder) absentKeys(text []byte) (remarks []string) {
	a := absences{source: d.source, selectors: d.selection.inText, file: d.name}
	outline := jsonsplit.OutlineOf(text).Within(a.records())
	for i, field := range d.source.Fields {
		if _, err := a.missing(i, outline); err != nil {
			remarks = append(remarks, fmt.Sprintf("column %s is null in the first message: %v", field.Name, err))
		}
	}
	return remarks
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
	return layout != nil && len(layout.Names) > 1
}

// Warnings returns any new remarks on input that was read all the same.
func (d *Decoder) Warnings() []string {
	var fresh []string
	for _, warning := range slices.Concat(d.absent, d.converter.Warnings()) {
		if !d.warned[warning] {
			d.warned[warning] = true
			fresh = append(fresh, d.source.Name+": "+warning)
		}
	}
	return fresh
}
