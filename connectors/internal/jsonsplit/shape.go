package jsonsplit

// A program writes its records with the same keys in the same order, so the
// text between one record's plain values is nearly always that of the record
// before. Comparing it is several times quicker than parsing it, and proves as
// much: that the syntax is sound, and where each value belongs.

import (
	"encoding/binary"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
)

// A shape is a record that has been parsed, as a pattern for others.
type shape struct {
	record sheet.Span // empty if there is no pattern to follow
	holes  []hole
}

// A hole is where a shape's record had a string, a number or a word.
type hole struct {
	sheet.Span
	cells []int
	exact bool
}

// follow takes a record if it has the shape of the last, and fills in its row.
func (p *parser) follow(pos int, row []sheet.Span) int {
	from := p.shape.record.Start
	for i := range p.shape.holes {
		h := &p.shape.holes[i]
		pos = p.repeats(pos, from, h.Start)
		if pos == failed {
			return failed
		}
		var span sheet.Span
		if p.text[pos] == '"' {
			span, pos = p.string(pos, h.cells != nil)
		} else {
			span, pos = p.literal(pos)
		}
		if pos == failed {
			return failed
		}
		for _, cell := range h.cells {
			if !span.Empty() && (h.exact || row[cell].Empty()) {
				row[cell] = span
			}
		}
		from = h.End
	}
	return p.repeats(pos, from, p.shape.record.End)
}

// repeats takes text that equals the earlier text in [start, end).
func (p *parser) repeats(pos int, start, end uint32) int {
	text := p.text
	size := int(end - start)
	if pos+size > p.sheet.Size {
		return failed
	}
	for at := 0; at < size; at += 8 {
		difference := binary.LittleEndian.Uint64(text[pos+at:]) ^ binary.LittleEndian.Uint64(text[int(start)+at:])
		excess := max(0, at+8-size) // bytes of the word that lie past the end
		if difference<<(8*excess&63) != 0 {
			return failed
		}
	}
	return pos + size
}
