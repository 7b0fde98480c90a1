// Package jsonsplit cuts JSON into cells: JSON Lines, arrays of records, and
// documents with their records somewhere inside, however they are spread over lines.
//
// The containers around the records are followed a token at a time, with a stack
// that carries over from one piece of input to the next, so that a document need
// not fit in memory. A record is parsed in one pass that builds nothing: it checks
// the syntax, and notes where the wanted values lie.
package jsonsplit

import (
	"bytes"
	"strings"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// A Splitter is the [sheet.Splitter] for JSON.
type Splitter struct {
	root    *node
	width   int
	records []string // the keys that lead to the records
}

// New returns a splitter that picks the selectors from each record.
func New(selectors []endpoint.Selector, options endpoint.Options) *Splitter {
	// Rows are counted by their cells, so even with no selectors a row has one.
	sp := &Splitter{root: treeOf(selectors), width: max(1, len(selectors))}
	path := options.Text("records", "")
	if path != "" {
		sp.records = steps(path)
	}
	return sp
}

// Split implements [sheet.Splitter]. What is open is a string of brackets.
func (sp *Splitter) Split(s *sheet.Sheet, open string, final bool) (used int, stillOpen string) {
	s.Point = sheet.PointCertain
	p := parser{Splitter: sp, sheet: s, text: s.Text, open: open, outermost: -1}
	for pos := 0; ; {
		pos = p.between(pos)
		if pos >= s.Size {
			break
		}
		rows := len(s.Records)
		var end int
		if p.open == "" && sp.records == nil && p.text[pos] == '{' {
			end = p.record(pos)
		} else {
			end = p.step(pos)
		}
		if end == failed {
			s.Records = s.Records[:rows]
			s.Cells = s.Cells[:rows*sp.width]
			if s.LineEnd(p.failedAt) >= s.Size && !final {
				return pos, p.open
			}
			end = p.recover(pos)
		}
		pos = end
	}
	if final && p.open != "" {
		s.Refuse(s.Size, s.Size, "the input ends before its JSON array or object is closed")
	}
	return s.Size, p.open
}

// between skips what can stand between records: space, commas, and the marks
// left by joining files or by RFC 7464.
func (p *parser) between(pos int) int {
	const recordSeparator = 0x1e
	for {
		pos = p.space(pos)
		switch {
		case p.text[pos] == ',' || p.text[pos] == recordSeparator:
			pos++
		case p.text[pos] == sheet.ByteOrderMark[0] && bytes.HasPrefix(p.text[pos:], []byte(sheet.ByteOrderMark)):
			pos += len(sheet.ByteOrderMark)
		default:
			return pos
		}
	}
}

// step takes a record, or one token of what surrounds the records.
func (p *parser) step(pos int) int {
	var inside byte
	depth := 0
	if p.open != "" {
		inside = p.open[len(p.open)-1]
		depth = strings.Count(p.open, "{")
	}
	c := p.text[pos]
	switch {
	case c == '}' && inside == '{' || c == ']' && inside == '[':
		p.open = p.open[:len(p.open)-1]
		return pos + 1
	case inside == '{':
		key, start := p.key(pos)
		if start == failed {
			return failed
		}
		isContainer := p.text[start] == '{' || p.text[start] == '['
		if !isContainer || !sheet.SameName(string(key), p.records[depth-1]) {
			return p.value(start, nil, false, len(p.open))
		}
		return p.enter(start, depth)
	case c == '{' || c == '[':
		return p.enter(pos, depth)
	}
	return p.fail(pos, "an object was expected")
}

// enter takes the record at pos, or the opening bracket of a container of records.
func (p *parser) enter(pos, depth int) int {
	isRecord := p.text[pos] == '{'
	if !isRecord && p.root.indexed { // columns go by position, so a record is an array of values
		first := p.space(pos + 1)
		if first >= p.sheet.Size {
			return p.fail(first, "")
		}
		isRecord = p.text[first] != '[' && p.text[first] != ']'
	}
	switch {
	case isRecord && depth == len(p.records):
		return p.record(pos)
	case len(p.open) == sheet.MaxDepth:
		return p.fail(pos, tooDeep)
	case p.open == "":
		p.outermost = pos
	}
	p.open += string(p.text[pos])
	p.shape.record = sheet.Span{} // it was judged against the limit at another depth
	return pos + 1
}

// recover notes the failure of the step at pos, and returns where to go on: at
// the end of that line, since in JSON Lines the next is a record of its own.
func (p *parser) recover(pos int) int {
	end := p.sheet.LineEnd(pos)
	if sheet.IsRemark(p.text[pos:end]) {
		return end
	}
	reason := p.reason
	if p.failedAt >= p.sheet.Size || p.failedAt >= end && p.text[p.failedAt] == '{' {
		reason = "the record is cut short"
	}
	p.sheet.Refuse(pos, end, "bad JSON: "+reason)
	if p.open != "" && p.outermost >= 0 && !bytes.ContainsAny(p.text[p.outermost:pos], "\r\n") {
		p.open = "" // the line was a whole message, and its brackets go with it
	}
	return end
}
