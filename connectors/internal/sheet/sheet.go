// Package sheet holds a piece of input that has been cut into cells but not yet
// into values. Every format fills a sheet, so that all read values alike.
package sheet

import (
	"bytes"
)

// The limits of all formats.
const (
	MaxRecord  = 8 << 20 // bytes in a CSV row or a JSON record
	MaxColumns = 10_000
	MaxDepth   = 64 // nested JSON objects and arrays
)

// padding is the number of zero bytes after a sheet's input. They stop every
// scan, and let it load eight bytes at a time.
const padding = 8

// ByteOrderMark begins some files, and so stands inside files that were joined.
const ByteOrderMark = "\ufeff"

// A Span is a range of a sheet's text.
type Span struct{ Start, End uint32 }

// SpanOf returns the span [start, end).
func SpanOf(start, end int) Span { return Span{uint32(start), uint32(end)} }

// Empty reports whether the span holds no text.
func (s Span) Empty() bool { return s.Start == s.End }

// A Fault is a record that could not be read.
type Fault struct {
	Record Span
	// Column and Value are set if one cell is to blame.
	Column string
	Value  Span
	Reason string
	// Ambiguous means that the record is sound, but that the diagram must say
	// how to read it.
	Ambiguous bool
}

// A Count counts some of a sheet's records, and keeps the first.
type Count struct {
	N     int
	First Span
}

// Add counts a record.
func (c *Count) Add(record Span) {
	if c.N == 0 || record.Start < c.First.Start {
		c.First = record
	}
	c.N++
}

// A Point is what a format lets us assume about the point in 1.234.
type Point uint8

// The assumptions.
const (
	PointUnknown Point = iota // it may well group thousands
	PointLikely               // it is a decimal point unless the column shows otherwise
	PointCertain              // the format has its own syntax for numbers
)

// A Sheet has a row of cells for each tuple to be, and in each row a cell for
// each of the source's selectors. An empty cell is null.
type Sheet struct {
	// Text is Size bytes of input, the padding, and then any cells that had to be
	// rewritten, as to undo escapes.
	Text []byte
	Size int
	// Cells holds the rows one after another.
	Cells []Span
	// Records holds the input behind each row.
	Records []Span
	Faults  []Fault
	// MostFaults, unless it is 0, is how many faults are worth noting.
	MostFaults int
	// Unmatched counts the lines that the option rows left out.
	Unmatched int
	// Short counts the rows that were read although they stop short of the others.
	Short Count
	Point Point
	// Scratch is memory that a splitter can use again.
	Scratch []Span
}

// Load empties the sheet and copies input into it.
func (s *Sheet) Load(parts ...[]byte) {
	s.Text = s.Text[:0]
	for _, part := range parts {
		s.Text = append(s.Text, part...)
	}
	s.Size = len(s.Text)
	s.Pad()
	s.Cells = s.Cells[:0]
	s.Records = s.Records[:0]
	s.Faults = s.Faults[:0]
	s.Unmatched = 0
	s.Short = Count{}
}

// Pad appends the padding to the text.
func (s *Sheet) Pad() { s.Text = append(s.Text, make([]byte, padding)...) }

// Bytes returns the text of a span.
func (s *Sheet) Bytes(span Span) []byte { return s.Text[span.Start:span.End] }

// Append adds text that is not in the input, and returns its span.
func (s *Sheet) Append(text string) Span {
	start := len(s.Text)
	s.Text = append(s.Text, text...)
	return SpanOf(start, len(s.Text))
}

// Refuse records a fault in a record as a whole.
func (s *Sheet) Refuse(start, end int, reason string) {
	s.AddFault(Fault{Record: SpanOf(start, end), Reason: reason})
}

// AddFault records a fault, unless there are more than enough.
func (s *Sheet) AddFault(f Fault) {
	if s.MostFaults == 0 || len(s.Faults) <= s.MostFaults {
		s.Faults = append(s.Faults, f)
	}
}

// LineEnd returns the position of the first line break at or after pos, or Size.
func (s *Sheet) LineEnd(pos int) int {
	for pos < s.Size && s.Text[pos] != '\n' && s.Text[pos] != '\r' {
		pos++
	}
	return pos
}

// A Splitter cuts text of one format into cells. It keeps no state, so several
// goroutines can use it at once.
type Splitter interface {
	// Split fills a loaded sheet and returns how much input it used. Unless the
	// input is final, it leaves an unfinished record unused. Open is whatever
	// encloses the input, such as a JSON array; at the start of a file it is "".
	Split(s *Sheet, open string, final bool) (used int, stillOpen string)
}

// CountLines counts line breaks: LF, CRLF or a bare CR.
func CountLines(text []byte) int {
	n := bytes.Count(text, []byte{'\n'})
	for {
		cr := bytes.IndexByte(text, '\r')
		if cr < 0 {
			return n
		}
		text = text[cr+1:]
		if len(text) == 0 || text[0] != '\n' {
			n++
		}
	}
}

// IsRemark reports whether a line, which is known not to be a record, is a
// comment or the fence around text pasted from Markdown.
func IsRemark(line []byte) bool {
	line = bytes.TrimSpace(line)
	begins := func(mark string) bool { return bytes.HasPrefix(line, []byte(mark)) }
	return begins("#") || begins("//") || begins("```")
}
