package cell

// 03/04/2026 and 1,234 can each be read in two ways, and one cell cannot say
// which. But 13/04/2026 or 5,5 in the same column can. So a column starts with
// every way open, and the first cell whose value depends on the way calls for a
// survey: a pass over the source from its start, in which each cell closes the
// ways that cannot read it, until one is left. The survey's answer does not
// depend on who asks or when, so chunks can be read in any order. A live source
// has no survey, and learns from its cells as they come.

import (
	"bytes"
	"math/bits"
	"strings"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// Ways is a set of ways to read a column.
type Ways uint8

const (
	monthFirst Ways = 1 << iota
	dayFirst
	yearFirst    // with a year of two digits; only ever stated, never inferred
	smallSeconds // a small number counts seconds from 1970
	serialDays   // a small number counts days, as in a spreadsheet
	decimalPoint
	decimalComma

	timeWays   = monthFirst | dayFirst | smallSeconds | serialDays
	numberWays = decimalPoint | decimalComma
)

const errDepends flaw = "can be read in several ways"

// An ambiguity is the error for a cell that its column does not explain.
type ambiguity string

func (a ambiguity) Error() string { return string(a) }

const (
	ambiguousDate ambiguity = `is ambiguous: nothing shows whether the day or the month comes first; ` +
		`add with (date_order: "dmy") or with (date_order: "mdy")`
	ambiguousSerial ambiguity = `is ambiguous: it may count a spreadsheet's days, or seconds; ` +
		`add with (time_format: "excel") or with (time_format: "unix")`
	ambiguousComma ambiguity = `is ambiguous: nothing shows whether the comma marks decimals or thousands; ` +
		`add with (decimal: ",") or with (decimal: ".")`

	assumedPoint doubt = `has numbers like 1.234, whose point was taken for a decimal point; ` +
		`add with (decimal: ".") to confirm, or with (decimal: ",") if it groups thousands`
)

// statedWays returns the ways that the options leave open.
func statedWays(t tuple.Type, options endpoint.Options) Ways {
	if t == tuple.Timestamp {
		switch strings.ToLower(options.Text("date_order", "")) {
		case "dmy":
			return dayFirst
		case "mdy":
			return monthFirst
		case "ymd":
			return yearFirst
		}
		return timeWays
	}
	switch options.Text("decimal", "") {
	case ".":
		return decimalPoint
	case ",":
		return decimalComma
	}
	return numberWays
}

// Settled reports whether just one way is left.
func (w Ways) Settled() bool { return bits.OnesCount8(uint8(w)) == 1 }

func (w Ways) only() Ways {
	if w.Settled() {
		return w
	}
	return 0
}

// narrow closes the ways that are not in suitable. A cell that would close them
// all is simply bad, and teaches nothing.
func (c *column) narrow(suitable Ways) {
	if c.ways&suitable != 0 {
		c.ways &= suitable
	}
	c.adapt(c.point)
}

// adapt tells the quick readers which decimal mark is beyond doubt.
func (c *column) adapt(point sheet.Point) {
	c.point = point
	switch {
	case point == sheet.PointCertain || c.ways == decimalPoint:
		c.numbers.mark = '.'
	case c.ways == decimalComma:
		c.numbers.mark = ','
	default:
		c.numbers.mark = noMark
	}
}

// suitable returns the ways in which a cell makes sense.
func (c *column) suitable(text []byte) Ways {
	if len(text) == 0 || len(text) > longestValue || c.isStatedNull(text) {
		return 0
	}
	if c.field.Type == tuple.Timestamp {
		return c.times.suitable(text)
	}
	ways := c.numbers.suitable(text)
	if ways == numberWays && c.point != sheet.PointUnknown && bytes.IndexByte(text, '.') >= 0 {
		return decimalPoint
	}
	return ways
}

// resolve reads a cell whose value depends on the way, while several are open.
func (c *column) resolve(text []byte) (tuple.Value, error) {
	suitable := c.suitable(text)
	if c.survey != nil {
		c.narrow(c.survey()) // not by this cell, whose chunk may yet be thrown away
	} else {
		c.narrow(suitable)
	}
	open := c.ways & suitable
	switch open {
	case monthFirst | dayFirst:
		v, err := c.parse(text, monthFirst)
		other, _ := c.parse(text, dayFirst)
		if other != v {
			return tuple.Null, ambiguousDate
		}
		return v, err
	case smallSeconds | serialDays:
		return tuple.Null, ambiguousSerial
	case numberWays:
		if bytes.IndexByte(text, ',') >= 0 {
			return tuple.Null, ambiguousComma
		}
		c.doubt(assumedPoint)
		return c.parse(text, decimalPoint)
	case 0:
		return c.parse(text, c.ways&-c.ways) // any way that is open will give the reason
	default:
		return c.parse(text, open)
	}
}

// Survey lets a sheet's cells narrow the ways of some fields. It stops as soon
// as one of them is settled and returns its way, or else the first field's ways.
func (c *Converter) Survey(s *sheet.Sheet, fields []int) Ways {
	for _, field := range fields {
		c.columns[field].join(s, c.width)
		c.columns[field].adapt(s.Point)
	}
	for row := range s.Records {
		for _, field := range fields {
			col := c.columns[field]
			text := bytes.TrimSpace(s.Bytes(s.Cells[row*c.width+col.first]))
			col.narrow(col.suitable(text))
			if col.ways.Settled() {
				return col.ways
			}
		}
	}
	return c.columns[fields[0]].ways
}
