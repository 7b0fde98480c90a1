// Package csvsplit cuts delimited or aligned text into cells, after finding out
// how the file is laid out.
//
// Quotes follow RFC 4180. Beyond it, spaces around a cell are dropped, a quote
// inside an unquoted cell is ordinary text, and any line break ends a record.
package csvsplit

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// A Layout says how one file's rows are arranged. It is a [sheet.Splitter].
type Layout struct {
	// Names has each column's name, or "" if it has none.
	Names []string
	// Start is the number of bytes before the first row.
	Start int
	// Titles counts the lines before the rows that were passed over although they
	// are not blank, comments or the header.
	Titles int
	// Needs holds any options without which positions would not find these columns again.
	Needs endpoint.Options

	separator byte
	aligned   columns // nil unless cells are told by where they stand
	comment   string
	header    []byte // its line as written, or nil
	picks     []int  // the column behind each of a sheet's cells
	// A row has from fewest to most cells, and mostly usual. Those past the names
	// must be empty.
	fewest, usual, most int
	// ragged means that the diagram expects rows that stop short.
	ragged bool
	// suspect has the first bytes of the records that isSkipped may be true of.
	suspect [256]bool
	// profile is worked out only if some line is in doubt.
	profile func() *profile
}

// HasHeader reports whether the columns have names.
func (l *Layout) HasHeader() bool { return l.header != nil }

// Headings returns the name of the column behind each of a sheet's cells.
func (l *Layout) Headings() []string {
	headings := make([]string, len(l.picks))
	for i, pick := range l.picks {
		headings[i] = l.Names[pick]
	}
	return headings
}

// Split implements [sheet.Splitter].
func (l *Layout) Split(s *sheet.Sheet, _ string, final bool) (used int, open string) {
	s.Point = sheet.PointUnknown
	if l.separator == ',' {
		s.Point = sheet.PointLikely
	}
	// Less than this would share a cache line with another worker's, which halves the speed of both.
	const fewestSpans = 32
	s.Scratch = slices.Grow(s.Scratch[:0], max(l.most, fewestSpans))
	cells := s.Scratch[:l.most]
	clear(cells)
	for pos := 0; pos < s.Size; {
		var n, end int
		var f flaw
		if l.aligned == nil {
			n, end, f = record(s, pos, l.separator, cells)
		} else {
			n, end, f = l.aligned.cut(s, pos, cells)
		}
		odd := f != sound || n != l.usual || cells[0].Empty() || end == s.Size
		isRow := true
		if odd || l.suspect[s.Text[pos]] && l.isSkipped(s.Text[pos:end]) {
			end, isRow = l.examine(s, sheet.SpanOf(pos, end), cells[:n], f, final)
			if end == s.Size && !final {
				return pos, ""
			}
			clear(cells[n:])
		}
		if isRow {
			picked := s.Cells
			for _, pick := range l.picks {
				picked = append(picked, cells[pick])
			}
			s.Cells = picked
			s.Records = append(s.Records, sheet.SpanOf(pos, end))
		}
		if n > l.usual || f != sound {
			clear(cells) // of what the next row may not overwrite
		}
		pos = end + 1
		if s.Text[pos] == '\n' {
			pos++
		}
	}
	return s.Size, ""
}

// isSkipped reports whether a record is a stated comment, or the header as
// repeated in files that were joined end to end.
func (l *Layout) isSkipped(record []byte) bool {
	return l.isComment(record) || l.repeatsHeader(record)
}

func (l *Layout) isComment(line []byte) bool {
	return l.comment != "" && bytes.HasPrefix(line, []byte(l.comment))
}

// examine judges a record that is out of the ordinary, as far as it was cut. It
// returns where the record ends and whether it is a row; if it is a bad one, it
// notes the fault. It judges nothing that more input could change.
func (l *Layout) examine(s *sheet.Sheet, cut sheet.Span, cells []sheet.Span, f flaw, final bool) (end int, isRow bool) {
	start := int(cut.Start)
	lineEnd := s.LineEnd(start)
	line := s.Text[start:lineEnd]
	if l.isComment(line) {
		return lineEnd, false
	}
	end = s.LineEnd(int(cut.End))
	if end == s.Size && !final {
		return end, false
	}
	isEmpty := isBlank(line, l.separator) && f != unclosedQuote && end == lineEnd
	if isEmpty || l.repeatsHeader(s.Text[start:end]) {
		return end, false
	}
	reason := l.fault(s, line, cells, f, end == s.Size)
	stopsShort := len(cells) < min(l.usual, l.fullWidth())
	switch {
	case sheet.IsRemark(line) && (reason != "" || stopsShort):
		return lineEnd, false
	case reason == "":
		if len(cells) < l.usual && l.aligned == nil && !l.ragged {
			s.Short.Add(sheet.SpanOf(start, end))
		}
		return end, true
	case f == unclosedQuote:
		end = lineEnd // the lines that the quote swallowed may be good rows
	case f == textAfterQuote && end > lineEnd:
		end = lineEnd
		reason = "a quote is opened and not closed where its cell ends"
	}
	s.Refuse(start, end, reason)
	return end, false
}

// fault returns why a record is no row, or "". An unended one has no line break.
func (l *Layout) fault(s *sheet.Sheet, line []byte, cells []sheet.Span, f flaw, unended bool) string {
	switch f {
	case unclosedQuote:
		return "a quote is opened and never closed"
	case textAfterQuote:
		return `there is text after a closing quote; a quote inside quotes is written ""`
	case astride:
		return "the row does not line up with the header's columns"
	}
	isLong := f == tooManyCells || len(cells) > len(l.Names) && !allEmpty(cells[len(l.Names):])
	if !isLong && (len(cells) >= l.fullWidth() || len(cells) == l.usual) {
		return ""
	}
	p := l.profile()
	texts := textsOf(s, cells)
	isOtherKind := p.mixed && !l.ragged && (l.aligned == nil || p.hasOtherLabel(texts))
	if l.aligned != nil && bytes.HasSuffix(line, []byte("  ")) && p.census(texts).words == 0 {
		isOtherKind = false // it has its last cells, which are blank
	}
	mayBeCutOff := unended && len(cells) < l.usual && slices.Contains(l.picks, len(cells)-1)
	switch {
	case isOtherKind || !isLong && p.isEvent(texts):
		return `the lines are of several kinds; choose one with a pattern, as in with (rows: "^TAG")`
	case isLong:
		const format = "the row has more cells than %s (%d); a cell that holds %q needs quotes"
		return fmt.Sprintf(format, l.model(), len(l.Names), l.separator)
	case len(cells) < l.fewest || mayBeCutOff && l.aligned == nil && !l.ragged:
		return fmt.Sprintf("the row has fewer cells (%d) than %s (%d)", len(cells), l.model(), l.fullWidth())
	}
	return ""
}

// fullWidth is the number of cells in a row that lacks none.
func (l *Layout) fullWidth() int {
	if l.HasHeader() {
		return filledWidth(l.Names)
	}
	return len(l.Names)
}

func (l *Layout) model() string {
	if l.HasHeader() {
		return "the header"
	}
	return "the other rows"
}

// repeatsHeader is false for a single column, whose name could be a value.
func (l *Layout) repeatsHeader(record []byte) bool {
	record = bytes.TrimPrefix(record, []byte(sheet.ByteOrderMark))
	return len(l.Names) > 1 && l.HasHeader() && bytes.Equal(record, l.header)
}

// isBlank reports whether a line has nothing but empty cells. Control-Z ends
// files from DOS.
func isBlank(line []byte, separator byte) bool {
	for i := 0; i < len(line); i++ {
		c := line[i]
		switch {
		case c == separator || c == ' ' || c == '\t' || c == 0x1a:
		case c == '"' && i+1 < len(line) && line[i+1] == '"' && (i+2 == len(line) || line[i+2] == separator):
			i++
		default:
			return false
		}
	}
	return true
}

func allEmpty(cells []sheet.Span) bool {
	return !slices.ContainsFunc(cells, func(cell sheet.Span) bool { return !cell.Empty() })
}
