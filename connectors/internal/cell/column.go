package cell

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A flaw is why a cell cannot be read.
type flaw string

func (f flaw) Error() string { return string(f) }

// NoTime is the reason given for a row of a stream that has no time.
const NoTime = "is no time, and every row needs one"

// A doubt is a warning about cells that were read all the same. It follows the
// column's name.
type doubt string

// longestValue bounds the bytes of a cell that is not a string. The largest
// float, written out in full, fits.
const longestValue = 400

// A column reads one field.
type column struct {
	field        endpoint.Field
	first, parts int // its cells in a sheet's row
	required     bool
	nulls        []string // the option's texts for null
	nullStated   bool
	doubts       []doubt

	// quick reads the commonest spellings, and declines all others.
	quick func(text []byte) (tuple.Value, bool)

	ways   Ways
	survey func() Ways // nil for a live source
	point  sheet.Point

	numbers numberReader
	times   timeReader
	strings stringCache
	base64  bool
}

func newColumn(field endpoint.Field, inherited endpoint.Options, zone *time.Location) (*column, error) {
	options := endpoint.Options{}
	if field.Selectors()[0].Part != endpoint.FromArrival { // whose spelling is our own
		maps.Copy(options, inherited)
		maps.Copy(options, field.Options)
	}
	c := &column{
		field:      field,
		parts:      len(field.Selectors()),
		ways:       statedWays(field.Type, options),
		nulls:      slices.DeleteFunc(slices.Clone(options.Texts("null")), func(text string) bool { return text == "" }),
		nullStated: options.Has("null"),
		base64:     options.Has("decode"),
		numbers:    newNumberReader(field, options.Number("scale", 1)),
	}
	switch field.Type {
	case tuple.Timestamp:
		times, err := newTimeReader(options, zone, c.doubt)
		if err != nil {
			return nil, err
		}
		c.times = times
		c.quick = c.times.quick
	case tuple.Duration:
		c.quick = readDuration
	case tuple.Bool:
		c.quick = readBool
	case tuple.Float:
		c.quick = c.numbers.quickFloat
	default:
		c.quick = c.numbers.quickWhole
	}
	return c, nil
}

// isStatedNull reports whether the option null has a text.
func (c *column) isStatedNull(text []byte) bool {
	return slices.ContainsFunc(c.nulls, func(null string) bool { return null == string(text) })
}

func (c *column) doubt(d doubt) {
	if !slices.Contains(c.doubts, d) {
		c.doubts = append(c.doubts, d)
	}
}

// join puts the text of all the field's cells, with spaces between, in the first.
func (c *column) join(s *sheet.Sheet, width int) {
	if c.parts == 1 {
		return
	}
	for at := c.first; at < len(s.Cells); at += width {
		parts := s.Cells[at : at+c.parts]
		// A date without its time of day is no time, rather than midnight.
		if c.field.Type != tuple.String && slices.ContainsFunc(parts, sheet.Span.Empty) {
			parts[0] = sheet.Span{}
			continue
		}
		start := len(s.Text)
		for _, part := range parts {
			if len(s.Text) > start && !part.Empty() {
				s.Text = append(s.Text, ' ')
			}
			s.Text = append(s.Text, s.Bytes(part)...)
		}
		parts[0] = sheet.SpanOf(start, len(s.Text))
	}
}

// read is the careful reader of every type but String.
func (c *column) read(text []byte) (tuple.Value, error) {
	if len(text) > longestValue {
		return tuple.Null, flaw("is too long for a column of type " + c.field.Type.String())
	}
	text = bytes.TrimSpace(text)
	if len(text) == 0 || c.isStatedNull(text) || meansNull(text) {
		if c.required {
			return tuple.Null, flaw(NoTime)
		}
		return tuple.Null, nil
	}
	if v, ok := c.quick(text); ok {
		return v, nil
	}
	v, err := c.parse(text, c.ways.only())
	if err != nil && errors.Is(err, errDepends) {
		return c.resolve(text)
	}
	return v, err
}

// parse reads text in one way. Given none, it fails with errDepends if the way
// matters.
func (c *column) parse(text []byte, way Ways) (tuple.Value, error) {
	switch c.field.Type {
	case tuple.Timestamp:
		return c.times.parse(text, way)
	case tuple.Bool:
		return tuple.Null, flaw("is not true or false, yes or no, 1 or 0")
	case tuple.Duration:
		return tuple.Null, flaw("is not a duration, such as 00:01:05.6 or 1m5.6s")
	}
	if c.point == sheet.PointCertain && bytes.IndexByte(text, ',') < 0 {
		way = decimalPoint
	}
	return c.numbers.parse(text, way)
}

// meansNull knows the marks that R, pandas, databases and spreadsheets leave
// for a missing value.
func meansNull(text []byte) bool {
	return isAny(text, "NA", "N/A", "#N/A", "<NA>", "NaN", "NaT", "null", "None", "nil", `\N`)
}

func readDuration(text []byte) (tuple.Value, bool) {
	if len(text) > longestValue {
		return tuple.Null, false
	}
	v := tuple.ParseDuration(string(text))
	return v, v != tuple.Null
}

func readBool(text []byte) (tuple.Value, bool) {
	if isAny(text, "true", "t", "yes", "y", "on", "1", "1.0") {
		return tuple.True, true
	}
	return tuple.False, isAny(text, "false", "f", "no", "n", "off", "0", "0.0")
}

// isAny reports whether text is one of the words, in any letter case.
func isAny(text []byte, words ...string) bool {
	for _, word := range words {
		if len(text) == len(word) && strings.EqualFold(string(text), word) {
			return true
		}
	}
	return false
}
