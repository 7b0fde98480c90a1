package cell

import (
	"bytes"
	"math"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	errNotTime flaw = `is not a date and time; if it is one, describe it, as in with (time_format: "%d/%m/%Y %H:%M")`

	shortYear doubt = `has years of two digits, which were taken to come last; ` +
		`add with (date_order: "dmy"), "mdy" or "ymd" to be sure`
	smallNumbers doubt = `has small numbers, which were read as seconds from 1970; ` +
		`add with (time_format: "unix") or "unix_ms" to be sure`
)

// A timeReader reads Timestamp cells.
type timeReader struct {
	calendar
	// At most one of these is set, by the option time_format.
	unit    time.Duration
	serial  bool
	pattern string

	orderStated bool
	numbers     numberReader

	// given is the diagram's zone, or the option's if zoneStated. A heading may replace the first.
	given      *time.Location
	zoneStated bool
	heading    string
	// deviceZone, unless nil, outranks them all. The calendars of the others wait here.
	deviceZone *time.Location
	calendars  map[*time.Location]calendar
}

func newTimeReader(options endpoint.Options, zone *time.Location, doubt func(doubt)) (timeReader, error) {
	r := timeReader{orderStated: options.Has("date_order"), zoneStated: options.Has("timezone")}
	if r.zoneStated {
		stated, err := endpoint.LoadZone(options.Text("timezone", ""))
		if err != nil {
			return r, err
		}
		zone = stated
	}
	r.given = zone
	r.calendar = calendar{zone: zone, doubt: doubt}
	format := options.Text("time_format", "")
	unit, isEpoch := endpoint.EpochUnit(format)
	switch {
	case isEpoch:
		r.unit = unit
	case strings.EqualFold(format, "excel"):
		r.serial = true
	default:
		r.pattern = strings.NewReplacer("%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S").Replace(format)
	}
	return r, nil
}

func (r *timeReader) stated() bool { return r.unit != 0 || r.serial || r.pattern != "" }

// quick reads 2026-03-14T09:00:01, with any fraction and offset.
func (r *timeReader) quick(text []byte) (tuple.Value, bool) {
	const layout = "2006-01-02T15:04:05"
	if len(text) < len(layout) || r.stated() {
		return 0, false
	}
	isDate := text[4] == text[7] && (text[4] == '-' || text[4] == '/' || text[4] == '.')
	isClock := (text[10] == 'T' || text[10] == ' ') && text[13] == ':' && text[16] == ':'
	if !isDate || !isClock {
		return 0, false
	}
	digits := true
	pair := func(at int) int {
		tens := text[at] - '0'
		ones := text[at+1] - '0'
		digits = digits && tens <= 9 && ones <= 9
		return int(tens)*10 + int(ones)
	}
	t := civil{
		year: pair(0)*100 + pair(2), month: pair(5), day: pair(8),
		hour: pair(11), minute: pair(14), second: pair(17), hasClock: true,
	}
	rest := scanner(text[len(layout):])
	if rest.skip('.') {
		t.nanos = rest.fraction()
	}
	if len(rest) > 0 && !rest.offset(&t) || len(rest) > 0 || !digits {
		return 0, false
	}
	v, err := r.instant(&t)
	return v, err == nil
}

func (r *timeReader) parse(text []byte, way Ways) (tuple.Value, error) {
	if r.pattern != "" {
		t, ok := match(r.pattern, text)
		if !ok {
			return tuple.Null, flaw("does not match the time_format " + r.pattern)
		}
		return r.instant(&t)
	}
	isNumber := r.number(text)
	switch {
	case isNumber && r.unit != 0:
		return r.sinceEpoch(r.unit)
	case isNumber && r.serial:
		return r.spreadsheetDays()
	case r.stated():
		return tuple.Null, flaw("is not a number, as its time_format requires")
	case isNumber && !isCompactDate(text):
		return r.guessUnit(way)
	}
	var s spelling
	if !s.scan(text) {
		return tuple.Null, errNotTime
	}
	if err := s.arrange(way); err != nil {
		return tuple.Null, err
	}
	if s.yearAssumedLast && !r.orderStated {
		r.doubt(shortYear)
	}
	return r.instant(&s.civil)
}

// number reports whether text is a number with no marks between thousands, and
// leaves it in r.numbers.plain.
func (r *timeReader) number(text []byte) bool {
	way := decimalPoint
	if bytes.IndexByte(text, ',') >= 0 {
		way = decimalComma
	}
	return r.numbers.simplify(text, way) && len(r.numbers.plain) == len(text)
}

func (r *timeReader) sinceEpoch(unit time.Duration) (tuple.Value, error) {
	places := 0
	for ; unit > 1; unit /= 10 {
		places++
	}
	nanos, _, fits := fixedPoint(r.numbers.plain, places)
	if !fits || nanos < firstSecond*1e9 || nanos >= endSecond*1e9 {
		return tuple.Null, errYear
	}
	return tuple.Value(nanos), nil
}

// A count from 1970 shows its unit by its size: for any date from 1971 to 2262,
// the four units give ranges that do not overlap.
const (
	leastSeconds = 3e7
	leastMillis  = 1e10
	leastMicros  = 1e13
	leastNanos   = 1e16
)

// A spreadsheet counts days from the end of 1899. These are 1970 and 2100.
const (
	epochSerial = 25569
	lastSerial  = 73051
)

func (r *timeReader) guessUnit(way Ways) (tuple.Value, error) {
	size, _, _ := fixedPoint(r.numbers.plain, 0)
	switch {
	case size >= leastNanos:
		return r.sinceEpoch(time.Nanosecond)
	case size >= leastMicros:
		return r.sinceEpoch(time.Microsecond)
	case size >= leastMillis:
		return r.sinceEpoch(time.Millisecond)
	case size >= leastSeconds:
		return r.sinceEpoch(time.Second)
	case way == 0:
		return tuple.Null, errDepends
	case way == smallSeconds:
		r.doubt(smallNumbers)
		return r.sinceEpoch(time.Second)
	}
	return tuple.Null, flaw(`is a bare number, but the column is read as dates; ` +
		`if it counts seconds, add with (time_format: "unix")`)
}

// spreadsheetDays reads a local time as days, to the millisecond, which is as
// fine as spreadsheets go.
func (r *timeReader) spreadsheetDays() (tuple.Value, error) {
	const places, millisPerDay = 12, 24 * 60 * 60 * 1000
	days, _, fits := fixedPoint(r.numbers.plain, places)
	if !fits {
		return tuple.Null, errYear
	}
	sinceEpoch := float64(days)/math.Pow10(places) - epochSerial
	wall := time.UnixMilli(int64(math.Round(sinceEpoch * millisPerDay))).UTC()
	t := civil{year: wall.Year(), month: int(wall.Month()), day: wall.Day(), nanos: wall.Nanosecond(), hasClock: true}
	t.hour, t.minute, t.second = wall.Clock()
	return r.instant(&t)
}

func (r *timeReader) suitable(text []byte) Ways {
	if r.number(text) && !isCompactDate(text) {
		size, _, _ := fixedPoint(r.numbers.plain, 0)
		if size >= epochSerial && size < lastSerial {
			return smallSeconds | serialDays
		}
		return smallSeconds
	}
	var s spelling
	if !s.scan(text) {
		return 0
	}
	var ways Ways
	for _, way := range []Ways{monthFirst, dayFirst} {
		if s.arrange(way) == nil && s.dateExists() {
			ways |= way
		}
	}
	return ways
}

// isCompactDate reports whether text is like 20260314 or 20260314090001. As a
// count from 1970 it would fall in the 1970s.
func isCompactDate(text []byte) bool {
	digits := leadingDigits(text)
	n := len(digits)
	if n != 8 && n != 12 && n != 14 && n != 17 {
		return false
	}
	t := civil{year: atoi(digits[:4]), month: atoi(digits[4:6]), day: atoi(digits[6:8])}
	return t.year >= 1970 && t.year < 2100 && t.dateExists()
}

func looksLikeDate(text []byte) bool {
	var s spelling
	return s.scan(text)
}
