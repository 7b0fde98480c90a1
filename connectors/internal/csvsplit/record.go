package csvsplit

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
)

// A flaw is what is wrong with a record's syntax.
type flaw uint8

const (
	sound flaw = iota
	unclosedQuote
	textAfterQuote
	tooManyCells
)

// record cuts the record at pos into cells, and returns their number and where
// it stopped: at the line break or the end of the input, or at the flaw.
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
			if cells[n], pos, f = quoted(s, pos+1, separator); f != sound {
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
				if c := text[pos]; c == separator || c == '\n' || c == '\r' || pos == s.Size {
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
	text, doubled := s.Text[:s.Size+1], false
	for pos = start; ; pos++ {
		quote := bytes.IndexByte(text[pos:], '"')
		if quote < 0 {
			return cell, s.Size, unclosedQuote
		}
		if pos += quote + 1; text[pos] != '"' {
			break
		}
		doubled = true
	}
	if cell = sheet.SpanOf(start, pos-1); doubled {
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
		if s.Text = append(s.Text, s.Text[i]); s.Text[i] == '"' {
			i++
		}
	}
	return sheet.SpanOf(start, len(s.Text))
}
