package jsonsplit

import (
	"strconv"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
)

// failed is the position that a parser's methods return on a fault.
const failed = -1

const (
	tooDeep   = "it is nested beyond the limit of 64 levels"
	twoArrays = `the columns come from two arrays, and only one can give a row per element; ` +
		`pick from the other by index, as in "list[0]"`
	tooManyRows = "its array gives over the limit of 10 million cells"
	mostCells   = 10_000_000
	// mostOverwrites bounds the values that overwrite another in one record. Each
	// may have to be copied to many rows.
	mostOverwrites = 1000
	// mostHoles bounds the memory of a shape.
	mostHoles = 1000
)

// A parser splits one sheet. Its methods take the position of the text to read,
// and return the position after it.
type parser struct {
	*Splitter
	sheet *sheet.Sheet
	text  []byte

	open      string
	outermost int // where the first of open stands, or -1 if in earlier input

	// scope is the first cell of the rows that a value belongs to. They are the
	// sheet's last: one at first, and more once an array has been spread out.
	scope      int
	overwrites int

	shape    shape
	learning bool // the record being parsed can still serve as a shape

	failedAt int
	reason   string
}

func (p *parser) fail(pos int, reason string) int {
	p.failedAt = pos
	p.reason = reason
	return failed
}

func (p *parser) record(start int) int {
	s := p.sheet
	first := len(s.Cells)
	for range p.width {
		s.Cells = append(s.Cells, sheet.Span{})
	}
	if !p.shape.record.Empty() {
		end := p.follow(start, s.Cells[first:])
		if end != failed {
			s.Records = append(s.Records, sheet.SpanOf(start, end))
			return end
		}
		clear(s.Cells[first:])
	}
	p.scope = first
	p.overwrites = 0
	p.learning = len(s.Records) > 0 // the first record of a sheet may be its only one, as in a live message
	p.shape = shape{holes: p.shape.holes[:0]}
	end := p.value(start, p.root, true, len(p.open))
	if end == failed {
		return failed
	}
	for len(s.Records)*p.width < len(s.Cells) {
		s.Records = append(s.Records, sheet.SpanOf(start, end))
	}
	if p.learning {
		p.shape.record = sheet.SpanOf(start, end)
	}
	return end
}

// value takes any value. The node is nil if nothing in it is wanted.
func (p *parser) value(pos int, n *node, exact bool, depth int) int {
	var span sheet.Span
	var end int
	var cells []int
	if n != nil {
		cells = n.cells
	}
	c := p.text[pos]
	switch {
	case c == '"':
		span, end = p.string(pos, cells != nil)
	case c != '{' && c != '[':
		span, end = p.literal(pos)
	case depth == sheet.MaxDepth:
		return p.fail(pos, tooDeep)
	case c == '[':
		return p.array(pos+1, n, exact, depth+1)
	default:
		end = p.object(pos+1, n, depth+1)
		if cells == nil {
			return end
		}
		span = sheet.SpanOf(pos, end)
		p.learning = false
	}
	p.learning = p.learning && len(p.shape.holes) < mostHoles
	if p.learning {
		p.shape.holes = append(p.shape.holes, hole{sheet.SpanOf(pos, end), cells, exact})
	}
	if end != failed && !span.Empty() && !p.assign(cells, span, exact) {
		return p.fail(pos, "it repeats a key too often")
	}
	return end
}

// assign puts a value in the given cells of the rows in scope. Only under its
// exact key does it overwrite another. It reports whether it kept to the limit.
func (p *parser) assign(cells []int, span sheet.Span, exact bool) bool {
	rows := p.sheet.Cells[p.scope:]
	for _, cell := range cells {
		taken := !rows[cell].Empty()
		if taken && len(rows) > p.width {
			p.overwrites++
		}
		for at := cell; at < len(rows) && (exact || !taken); at += p.width {
			rows[at] = span
		}
	}
	return p.overwrites <= mostOverwrites
}

func (p *parser) object(pos int, n *node, depth int) int {
	for pos = p.space(pos); p.text[pos] != '}'; {
		key, start := p.key(pos)
		if start == failed {
			return failed
		}
		var child *node
		var exact bool
		if n != nil {
			child, exact = n.find(key)
		}
		end := p.value(start, child, exact, depth)
		pos = p.comma(end, '}')
		if pos == failed {
			return failed
		}
	}
	return pos + 1
}

// comma takes the comma after a value, unless the closing bracket comes instead.
// It passes a failure on.
func (p *parser) comma(pos int, closing byte) int {
	if pos == failed {
		return failed
	}
	pos = p.space(pos)
	switch p.text[pos] {
	case ',':
		return p.space(pos + 1)
	case closing:
		return pos
	}
	return p.fail(pos, "a comma or "+string(closing)+" was expected")
}

// key takes a key and its colon, and returns where the value starts.
func (p *parser) key(pos int) (key []byte, start int) {
	if p.text[pos] != '"' {
		return nil, p.fail(pos, "a key in double quotes was expected")
	}
	span, end := p.string(pos, true)
	if end == failed {
		return nil, failed
	}
	end = p.space(end)
	if p.text[end] != ':' {
		return nil, p.fail(end, "a colon was expected")
	}
	return p.sheet.Bytes(span), p.space(end + 1)
}

// array gives each element a row of its own, which begins as a copy of the row
// so far. But if the paths name places in the array, it follows those.
func (p *parser) array(pos int, n *node, exact bool, depth int) int {
	s := p.sheet
	scope := p.scope
	spread := n != nil && !n.indexed
	alone := len(s.Cells)-scope == p.width
	saved := len(s.Scratch)
	if spread {
		s.Scratch = append(s.Scratch, s.Cells[scope:scope+p.width]...)
	}
	defer func() {
		p.scope = scope
		s.Scratch = s.Scratch[:saved]
	}()
	pos = p.space(pos)
	for i := 0; p.text[pos] != ']'; i++ {
		element := n
		switch {
		case n != nil && n.indexed:
			var digits [20]byte
			element, _ = n.find(strconv.AppendInt(digits[:0], int64(i), 10))
		case spread && i > 0 && !alone:
			return p.fail(pos, twoArrays)
		case spread && len(s.Cells)-scope > mostCells:
			return p.fail(pos, tooManyRows)
		case spread && i > 0:
			p.scope = len(s.Cells)
			p.learning = false
			s.Cells = append(s.Cells, s.Scratch[saved:saved+p.width]...)
		}
		end := p.value(pos, element, exact, depth)
		pos = p.comma(end, ']')
		if pos == failed {
			return failed
		}
	}
	return pos + 1
}
