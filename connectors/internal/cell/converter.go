// Package cell turns the cells of a sheet into values.
//
// It works a column at a time. Each type has a quick reader for the spellings
// that programs write, and a careful one for those that people and spreadsheets
// do. Where a spelling can be read in two ways, the rest of its column decides:
// see [Ways].
package cell

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Converter reads the sheets of one source. It is for one goroutine at a time.
type Converter struct {
	columns []*column
	width   int              // cells in a row
	bad     []bool           // by row; empty until a row of the sheet proves bad
	clocks  *endpoint.Clocks // nil if all devices agree
}

// NewConverter returns a converter for a source. Survey, which may be nil,
// gives the ways that suit all of a field's cells in the whole source.
func NewConverter(source endpoint.Source, zone *time.Location, survey func(field int) Ways) (*Converter, error) {
	if source.ClockTable != nil && !source.Clocks.Ready() {
		const format = "%s cannot be read before the table %s, which has its clocks"
		return nil, fmt.Errorf(format, source.Name, source.ClockTable.Table)
	}
	c := &Converter{clocks: source.Clocks}
	for i, field := range source.Fields {
		col, err := newColumn(field, source.Options, cmp.Or(zone, time.UTC))
		if err != nil {
			return nil, err
		}
		col.first = c.width
		col.required = i == 0 && !source.Table && field.Type.IsTime()
		if survey != nil {
			col.survey = func() Ways { return survey(i) }
		}
		c.width += col.parts
		c.columns = append(c.columns, col)
	}
	return c, nil
}

// Head tells the converter what the header of the sheets to come calls each field,
// since it may state a time's zone. Headings is nil where there is no header.
func (c *Converter) Head(headings []string) {
	for i, col := range c.columns {
		if col.field.Type != tuple.Timestamp {
			continue
		}
		heading := ""
		if headings != nil {
			heading = headings[i]
		}
		col.times.head(heading)
	}
}

// Convert appends a sheet's good rows to a batch, and adds the bad ones to the
// sheet's faults, which it leaves in the order of the input.
func (c *Converter) Convert(s *sheet.Sheet, into *tuple.Batch) {
	for _, col := range c.columns {
		col.join(s, c.width)
	}
	s.Pad()
	rows := len(s.Records)
	c.bad = c.bad[:0]
	for i, col := range c.columns {
		into.Cols[i] = slices.Grow(into.Cols[i], rows)[:into.Len+rows]
		col.adapt(s.Point)
		out := into.Cols[i][into.Len:]
		switch {
		case col.field.Type == tuple.String:
			c.convertStrings(col, s, into.Dict, out)
		case i > 0 || c.clocks == nil:
			c.convertValues(col, s, out)
		}
	}
	if c.clocks != nil {
		c.convertByDevice(s, into)
	}
	into.Len += rows
	if len(c.bad) > 0 {
		c.dropBad(into)
	}
	slices.SortStableFunc(s.Faults, func(a, b sheet.Fault) int { return cmp.Compare(a.Record.Start, b.Record.Start) })
}

// convertValues reads a run of equal cells, as times mostly come, only once.
func (c *Converter) convertValues(col *column, s *sheet.Sheet, out []tuple.Value) {
	for row := 0; row < len(out); {
		cells := s.Cells[row*c.width+col.first:]
		text := s.Bytes(cells[0])
		v, ok := col.quick(text)
		if !ok || len(col.nulls) > 0 {
			var err error
			v, err = col.read(text)
			if err != nil {
				c.refuse(col, s, row, err)
				row++
				continue
			}
		}
		end := row + 1
		if col.field.Type.IsTime() {
			end = row + runLength(s, cells, c.width)
		}
		for ; row < end; row++ {
			out[row] = v
		}
	}
}

// runLength counts the cells down a column that equal its first.
func runLength(s *sheet.Sheet, cells []sheet.Span, width int) int {
	n := 1
	text := s.Text
	first := s.Bytes(cells[0])
	if len(first) > longestShort {
		for at := width; at < len(cells) && bytes.Equal(s.Bytes(cells[at]), first); at += width {
			n++
		}
		return n
	}
	key := shortKey(text, cells[0])
	for at := width; at < len(cells); at += width {
		if cells[at].End-cells[at].Start > longestShort || shortKey(text, cells[at]) != key {
			break
		}
		n++
	}
	return n
}

func (c *Converter) refuse(col *column, s *sheet.Sheet, row int, err error) {
	if len(c.bad) == 0 {
		c.bad = append(c.bad, make([]bool, len(s.Records))...)
	}
	if c.bad[row] {
		return
	}
	c.bad[row] = true
	record := s.Bytes(s.Records[row])
	if bytes.HasPrefix(record, []byte("# ")) || bytes.HasPrefix(record, []byte("// ")) {
		return // a comment that happens to have a row's shape
	}
	_, ambiguous := errors.AsType[ambiguity](err)
	s.AddFault(sheet.Fault{
		Record: s.Records[row], Column: col.field.Name, Value: s.Cells[row*c.width+col.first],
		Reason: err.Error(), Ambiguous: ambiguous,
	})
}

// dropBad removes the bad rows, which are among the batch's last.
func (c *Converter) dropBad(b *tuple.Batch) {
	first := b.Len - len(c.bad)
	for i, values := range b.Cols {
		kept := values[:first]
		for row, bad := range c.bad {
			if !bad {
				kept = append(kept, values[first+row])
			}
		}
		b.Cols[i] = kept
		b.Len = len(kept)
	}
}

// Warnings returns the doubts that have arisen since it was last called.
func (c *Converter) Warnings() []string {
	var warnings []string
	for _, col := range c.columns {
		for _, d := range col.doubts {
			warnings = append(warnings, "column "+col.field.Name+" "+string(d))
		}
		col.doubts = col.doubts[:0]
	}
	return warnings
}
