package output

import (
	"bufio"
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
)

const (
	// heldRows rows are measured before any is written. Later, columns only widen.
	heldRows = 1000
	// widest keeps one long string from pushing every row apart.
	widest            = 60
	gutter            = 2
	significantDigits = 5
	probabilityPlaces = 4
)

// A table is aligned for people: text to the left, and numbers at their points.
type table struct {
	out     *bufio.Writer
	columns []column
	header  bool // is still to be written
	held    []string
	// A column's width is the sum of these. Text counts as coming after the point.
	before, after []int
	cell, line    []byte
}

func newTable(out *bufio.Writer, columns []column, header bool) *table {
	n := len(columns)
	return &table{out: out, columns: columns, header: header, before: make([]int, n), after: make([]int, n)}
}

func (t *table) encode(r *row) error {
	for c, column := range r.columns {
		v := r.value(c)
		switch {
		case column.role == probability:
			t.cell = appendProbability(t.cell[:0], v.Float())
		case column.Type == tuple.Float && v != tuple.Null:
			t.cell = appendRounded(t.cell[:0], v.Float())
		default:
			t.cell = r.appendText(t.cell[:0], c)
		}
		text := wording.Printable(string(t.cell))
		before, after := t.measure(c, text)
		t.before[c] = max(t.before[c], before)
		t.after[c] = max(t.after[c], min(after, widest))
		t.held = append(t.held, text)
	}
	if len(t.held) < heldRows*len(t.columns) {
		return nil
	}
	return t.flush(false)
}

// measure returns the width of a cell on each side of its point.
func (t *table) measure(c int, text string) (before, after int) {
	if !isNumeric(t.columns[c].Type) {
		return 0, uniseg.StringWidth(text)
	}
	point := strings.IndexAny(text, ".e")
	if point >= 0 {
		return point, len(text) - point
	}
	return len(text), 0
}

func (t *table) flush(last bool) error {
	var err error
	if t.header && (last || len(t.held) > 0) {
		t.header = false
		err = t.writeHeader()
	}
	for i, text := range t.held {
		c := i % len(t.columns)
		before, after := t.measure(c, text)
		t.put(t.before[c]-before, text, t.after[c]-after)
		if c == len(t.columns)-1 {
			err = t.endLine()
		}
	}
	t.held = t.held[:0]
	return err
}

func (t *table) writeHeader() error {
	for c, column := range t.columns {
		name := wording.Printable(column.Name)
		slack := t.before[c] + t.after[c] - uniseg.StringWidth(name)
		if isNumeric(column.Type) {
			t.before[c] += max(0, -slack)
			t.put(slack, name, 0)
		} else {
			t.after[c] += max(0, -slack)
			t.put(0, name, slack)
		}
	}
	return t.endLine()
}

// put adds a cell to the line, between so many spaces.
func (t *table) put(left int, text string, right int) {
	for range left {
		t.line = append(t.line, ' ')
	}
	t.line = append(t.line, text...)
	for range max(0, right) + gutter {
		t.line = append(t.line, ' ')
	}
}

func (t *table) endLine() error {
	_, err := t.out.Write(append(bytes.TrimRight(t.line, " "), '\n'))
	t.line = t.line[:0]
	return err
}

// appendProbability never shows a possible tuple as impossible.
func appendProbability(dst []byte, p float64) []byte {
	const least = 0.0001
	if p > 0 && p < least/2 {
		dst = append(dst, '<')
		p = least
	}
	return strconv.AppendFloat(dst, p, 'f', probabilityPlaces, 64)
}

// appendRounded keeps a number's significant digits, and all those before its point.
func appendRounded(dst []byte, f float64) []byte {
	if math.Abs(f) >= math.Pow10(significantDigits) {
		return tuple.AppendFloat(dst, math.Round(f))
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'e', significantDigits-1, 64), 64)
	return tuple.AppendFloat(dst, rounded)
}
