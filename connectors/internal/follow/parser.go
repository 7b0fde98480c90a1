package follow

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	// A log's first row is looked for in this many bytes, and a primer in this many lines.
	longestOpening = 64 << 10
	longestPrimer  = 200
)

// A parser turns the records of one log into rows.
//
// A writer whose file is rotated under it does not write its header again. So each
// log's primer is kept: its lines up to the first row. A log that makes no sense by
// itself is parsed as if it came after its predecessor's primer.
type parser struct {
	cutter
	source   endpoint.Source
	receiver endpoint.Receiver
	rows     *live.Gatherer
	// primer is the predecessor's, unless isOwn.
	primer []byte
	isOwn  bool
	// strict makes a file without the source's columns an error, and not bad rows.
	strict bool

	// opening is the text so far, until the layout is settled.
	opening []byte
	settled bool
	// foreign is why the source's columns cannot be found, if they cannot.
	foreign error
	// lines have been parsed, and shift corrects the decoder's count of them.
	lines, shift int
}

// A fatal error ends the run. Others are about a file, which is tried again.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

func newParser(source endpoint.Source, receiver endpoint.Receiver, name string, primer []byte) *parser {
	source.Location = name
	return &parser{source: source, receiver: receiver, primer: primer}
}

// silent returns a receiver for rows that are only looked at.
func silent(receiver endpoint.Receiver) endpoint.Receiver {
	return endpoint.Receiver{Zone: receiver.Zone, Dictionary: tuple.NewDictionary, Warn: func(string) {}}
}

// parse returns the rows of some whole records.
func (p *parser) parse(text []byte) (_ endpoint.Delivery, err error) {
	text = bytes.TrimLeft(text, "\x00")
	if p.rows == nil {
		p.rows, err = live.NewGatherer(p.source, p.receiver)
	}
	if err != nil {
		return endpoint.Delivery{}, fatal{err}
	}
	pieces := [][]byte{text}
	if !p.settled && p.open(text) {
		pieces = slices.Collect(bytes.Lines(text)) // so that each is counted
	}
	if p.foreign != nil && p.strict {
		return endpoint.Delivery{}, fatal{p.foreign}
	}
	var refused []endpoint.Rejection
	for _, piece := range pieces {
		refused = append(refused, p.decode(piece)...)
	}
	rows := p.rows.Take(nil)
	for i := range rows.Rejected {
		rows.Rejected[i].Line += p.shift
	}
	rows.Rejected = append(rows.Rejected, refused...)
	return rows, nil
}

// decode gives the gatherer text, or else returns its lines as bad rows.
func (p *parser) decode(text []byte) (refused []endpoint.Rejection) {
	if len(text) == 0 {
		return nil
	}
	err := p.foreign
	if err == nil {
		err = p.rows.Decode(text)
	} else {
		p.shift += sheet.CountLines(text)
	}
	if err == nil {
		p.lines += sheet.CountLines(text)
		return nil
	}
	for line := range bytes.Lines(text) {
		p.lines++
		refused = append(refused, p.rejection(line, err.Error()))
	}
	return refused
}

// refuseLine counts one line as a bad row.
func (p *parser) refuseLine(start []byte, reason string) endpoint.Delivery {
	p.lines++
	p.shift++
	return endpoint.Delivery{Rejected: []endpoint.Rejection{p.rejection(start, reason)}}
}

func (p *parser) rejection(line []byte, reason string) endpoint.Rejection {
	rejection := live.Rejection(p.source.Location, bytes.TrimRight(line, "\r\n"), reason)
	rejection.Line = p.lines
	return rejection
}

// open tries to settle the layout with the next text, and reports whether that is all bad rows.
func (p *parser) open(text []byte) (allBad bool) {
	p.opening = append(p.opening, text...)
	opening := p.opening
	if len(opening) > longestOpening {
		p.settled = true
		p.opening = nil
	}
	alone, err := p.try(opening)
	p.foreign = err
	switch {
	case err != nil:
		return false
	case alone.Readings.Len > 0:
		p.settled = true
		p.keepPrimer(opening)
		return false
	case p.primer == nil || len(alone.Rejected) == 0:
		return len(alone.Rejected) > 0
	}
	primed, err := p.try(p.primer, text)
	if err != nil || primed.Readings.Len == 0 {
		return true
	}
	p.settled = true
	p.rows, _ = live.NewGatherer(p.source, p.receiver) // one has been made before
	_ = p.rows.Decode(p.primer)                        // it has just been tried
	p.rows.Take(nil)
	p.shift = p.lines - sheet.CountLines(p.primer)
	return false
}

var errNotText = errors.New("only UTF-8 or Windows-1252 text can be followed")

// try decodes texts with a decoder of their own, and returns the rows of the last.
func (p *parser) try(texts ...[]byte) (last endpoint.Delivery, _ error) {
	for _, magic := range []string{"\xff\xfe", "\xfe\xff", "\x1f\x8b", "PAR1", "PK\x03\x04"} {
		if bytes.HasPrefix(texts[0], []byte(magic)) {
			return last, fmt.Errorf("%s: %w", p.source.Location, errNotText)
		}
	}
	rows, err := live.NewGatherer(p.source, silent(p.receiver))
	for _, text := range texts {
		if err == nil {
			err = rows.Decode(text)
			last = rows.Take(nil)
		}
	}
	return last, err
}

// keepPrimer finds the shortest start of the opening that has a row.
func (p *parser) keepPrimer(opening []byte) {
	end := 0
	for line := range bytes.Lines(opening) {
		end += len(line)
		if end > longestOpening || bytes.Count(opening[:end], []byte("\n")) > longestPrimer {
			return
		}
		if rows, err := p.try(opening[:end]); err == nil && rows.Readings.Len > 0 {
			p.primer = bytes.Clone(opening[:end])
			p.isOwn = true
			return
		}
	}
}
