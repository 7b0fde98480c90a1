// Package csvsplit cuts delimited text into cells, after finding out how the
// file is laid out.
//
// Quotes follow RFC 4180. Beyond it, spaces around a cell are dropped, a quote
// inside an unquoted cell is ordinary text, and any line break ends a record.
package csvsplit

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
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

	separator byte
	comment   string
	header    []byte // its line as written, or nil
	picks     []int  // the column behind each of a sheet's cells
	// A row has from fewest to most cells. Those past the names must be empty.
	fewest, most int
	// suspect has the first bytes of the records that isSkipped may be true of.
	suspect [256]bool
}

// HasHeader reports whether the columns have names.
func (l *Layout) HasHeader() bool { return l.header != nil }

// Split implements [sheet.Splitter].
func (l *Layout) Split(s *sheet.Sheet, _ string, final bool) (used int, open string) {
	if s.Point = sheet.PointUnknown; l.separator == ',' {
		s.Point = sheet.PointLikely
	}
	s.Scratch = slices.Grow(s.Scratch[:0], l.most)
	cells := s.Scratch[:l.most]
	for pos := 0; pos < s.Size; {
		n, end, f := record(s, pos, l.separator, cells)
		if f != sound || n != len(l.Names) || cells[0].Empty() || l.suspect[s.Text[pos]] && l.isSkipped(s.Text[pos:end]) || end == s.Size {
			var isRow bool
			if end, isRow = l.examine(s, pos, end, cells[:n], f, final); end == s.Size && !final {
				return pos, ""
			} else if !isRow {
				pos = end + 1
				continue
			}
			clear(cells[n:])
		}
		for _, pick := range l.picks {
			s.Cells = append(s.Cells, cells[pick])
		}
		s.Records = append(s.Records, sheet.SpanOf(pos, end))
		if pos = end + 1; s.Text[pos] == '\n' {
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

// examine judges a record that is out of the ordinary. It returns where the
// record ends and whether it is a row; if it is a bad one, it notes the fault.
// It judges nothing that more input could change.
func (l *Layout) examine(s *sheet.Sheet, start, stop int, cells []sheet.Span, f flaw, final bool) (end int, isRow bool) {
	lineEnd := s.LineEnd(start)
	line := s.Text[start:lineEnd]
	if l.isComment(line) {
		return lineEnd, false
	}
	if end = s.LineEnd(stop); end == s.Size && !final {
		return end, false
	}
	if isBlank(line, l.separator) && f != unclosedQuote && end == lineEnd || l.repeatsHeader(s.Text[start:end]) {
		return end, false
	}
	var reason string
	switch {
	case f == unclosedQuote:
		// The lines that the quote swallowed may be good rows.
		end, reason = lineEnd, "a quote is opened and never closed"
	case f == textAfterQuote && stop > lineEnd:
		end, reason = lineEnd, "a quote is opened and not closed where its cell ends"
	case f == textAfterQuote:
		reason = `there is text after a closing quote; a quote inside quotes is written ""`
	case f == tooManyCells || len(cells) > len(l.Names) && !allEmpty(cells[len(l.Names):]):
		reason = fmt.Sprintf("the row has more cells than %s (%d); a cell that holds %q needs quotes", l.model(), len(l.Names), l.separator)
	case len(cells) < l.fewest:
		reason = fmt.Sprintf("the row has fewer cells (%d) than %s (%d)", len(cells), l.model(), l.fewest)
	default:
		return end, true
	}
	if sheet.IsRemark(line) {
		return lineEnd, false
	}
	s.Refuse(start, end, reason)
	return end, false
}

func (l *Layout) model() string {
	if l.HasHeader() {
		return "the header"
	}
	return "the other rows"
}

// repeatsHeader is false for a single column, whose name could be a value.
func (l *Layout) repeatsHeader(record []byte) bool {
	return len(l.Names) > 1 && l.HasHeader() && bytes.Equal(bytes.TrimPrefix(record, []byte(sheet.ByteOrderMark)), l.header)
}

// isBlank reports whether a line has nothing but empty cells. Control-Z ends
// files from DOS.
func isBlank(line []byte, separator byte) bool {
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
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
