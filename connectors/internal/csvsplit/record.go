package csvsplit

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
)

// A flaw is what is wrong with a record's syntax.
type flaw uint8

const (
	sound flaw = iota
	unclosedQuote
	textAfterQuote
	tooManyCells
	astride // a word stands in two aligned columns
)

// record cuts the record at pos into cells, and returns their number and where
// it stopped: at the line break or the end of the input, or at the flaw.
//
// This is the innermost loop of reading. A cell with no quotes is searched eight
// bytes at a time for the separator or any byte up to CR, which includes both line
// breaks and the padding after the input.
func record(s *sheet.Sheet, pos int, separator byte, cells []sheet.Span) (n, end int, _ flaw) {
	text := s.Text
	for n := range cells {
		start := pos
		if text[pos] <= '"' {
			for text[pos] == ' ' || text[pos] == '\t' && separator != '\t' {
				pos++
			}
			start = pos
		}
		if text[pos] == '"' {
			var f flaw
			cells[n], pos, f = quoted(s, pos+1, separator)
			if f != sound {
				return n, pos, f
			}
		} else {
			for {
				word := binary.LittleEndian.Uint64(text[pos:])
				stops := sheet.Equal(word, separator) | sheet.Below(word, '\r'+1)
				pos += bits.TrailingZeros64(stops) / 8
				if stops == 0 {
					continue
				}
				c := text[pos]
				if c == separator || c == '\n' || c == '\r' || pos == s.Size {
					break
				}
				pos++
			}
			last := pos
			for last > start && (text[last-1] == ' ' || text[last-1] == '\t' || text[last-1] == 0) {
				last--
			}
			cells[n] = sheet.SpanOf(start, last)
		}
		if text[pos] != separator {
			return n + 1, pos, sound
		}
		pos++
	}
	return len(cells), pos, tooManyCells
}

// quoted reads a cell from just after its opening quote, up to the separator or
// line break that follows it.
func quoted(s *sheet.Sheet, start int, separator byte) (cell sheet.Span, pos int, _ flaw) {
	text := s.Text[:s.Size+1]
	doubled := false
	for pos = start; ; pos++ {
		quote := bytes.IndexByte(text[pos:], '"')
		if quote < 0 {
			return cell, s.Size, unclosedQuote
		}
		pos += quote + 1
		if text[pos] != '"' {
			break
		}
		doubled = true
	}
	cell = sheet.SpanOf(start, pos-1)
	if doubled {
		cell = undouble(s, cell)
	}
	for text[pos] != separator && text[pos] != '\n' && text[pos] != '\r' && pos < s.Size {
		if text[pos] != ' ' && text[pos] != '\t' {
			return cell, pos, textAfterQuote
		}
		pos++
	}
	return cell, pos, sound
}

// undouble adds a copy of a cell to the sheet, with each "" made one quote.
func undouble(s *sheet.Sheet, cell sheet.Span) sheet.Span {
	start := len(s.Text)
	for i := cell.Start; i < cell.End; i++ {
		s.Text = append(s.Text, s.Text[i])
		if s.Text[i] == '"' {
			i++
		}
	}
	return sheet.SpanOf(start, len(s.Text))
}

// textsOf returns cells as strings, for the code that judges a few lines.
func textsOf(s *sheet.Sheet, cells []sheet.Span) []string {
	var texts []string
	for _, span := range cells {
		texts = append(texts, strings.TrimSpace(sheet.Unicode(s.Bytes(span))))
	}
	return texts
}

// filledWidth counts cells up to the last that is not empty.
func filledWidth(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}
