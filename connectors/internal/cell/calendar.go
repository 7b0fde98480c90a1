package cell

import (
	"math"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const secondsPerDay = 24 * 60 * 60

// Nanoseconds in 64 bits reach a little beyond the years 1678 to 2261, which
// are these seconds from 1970.
const (
	firstSecond = -9214560000
	endSecond   = 9214646400
)

const (
	errYear      flaw  = "is outside the years 1678 to 2261"
	repeatedHour doubt = "has times in the hour that repeats when the clocks go back; they were all placed in the first pass through it"
)

// A civil is a time as a calendar and a clock show it.
type civil struct {
	year, month, day            int
	hour, minute, second, nanos int
	offset                      int // seconds east of UTC
	hasClock, hasOffset         bool
	zoneName                    []byte // an abbreviation such as CET
}

func (t *civil) dateExists() bool {
	if t.month < 1 || t.month > 12 || t.day < 1 {
		return false
	}
	return t.day <= 28 || t.day <= time.Date(t.year, time.Month(t.month)+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// clockExists allows a leap second, and 24:00 for the end of a day.
func (t *civil) clockExists() bool {
	return t.hour < 24 && t.minute < 60 && t.second <= 60 || t.hour == 24 && t.minute+t.second+t.nanos == 0
}

// A calendar turns civil times into instants. Neighbouring rows mostly share a
// date and an offset, so it remembers the last of each.
type calendar struct {
	zone  *time.Location
	doubt func(doubt)

	date     [3]int
	midnight int64 // of date, in seconds from 1970 as if in UTC
	// All wall-clock seconds in [from, to) have this offset, and no other.
	from, to, offset int64
}

func (c *calendar) instant(t *civil) (tuple.Value, error) {
	if date := [3]int{t.year, t.month, t.day}; date != c.date || t.day == 0 {
		if !t.dateExists() {
			return tuple.Null, flaw("is not a date in the calendar")
		}
		c.date, c.midnight = date, time.Date(t.year, time.Month(t.month), t.day, 0, 0, 0, 0, time.UTC).Unix()
	}
	if !t.clockExists() {
		return tuple.Null, flaw("is not a time of day")
	}
	wall, offset := c.midnight+int64(t.hour*3600+t.minute*60+t.second), c.offset
	switch {
	case wall < firstSecond || wall >= endSecond:
		return tuple.Null, errYear
	case t.hasOffset:
		offset = int64(t.offset)
	case wall < c.from || wall >= c.to || t.zoneName != nil:
		var err error
		if offset, err = c.offsetAt(wall, t); err != nil {
			return tuple.Null, err
		}
	}
	return tuple.Value((wall-offset)*1e9 + int64(t.nanos)), nil
}

// offsetAt finds the zone's offset when its clocks show wall. It must be the
// offset of a day before or of a day after; around a change, both or neither fit.
func (c *calendar) offsetAt(wall int64, t *civil) (int64, error) {
	at := func(second int64) time.Time { return time.Unix(second, 0).In(c.zone) }
	fits := func(offset int) bool {
		name, actual := at(wall - int64(offset)).Zone()
		return actual == offset && (t.zoneName == nil || strings.EqualFold(name, string(t.zoneName)))
	}
	_, before := at(wall - secondsPerDay).Zone()
	_, after := at(wall + secondsPerDay).Zone()
	switch early, late := fits(before), fits(after); {
	case early && late && before != after:
		c.doubt(repeatedHour)
	case early:
		c.remember(at(wall - int64(before)))
	case late:
		return int64(after), nil
	case t.zoneName != nil:
		return 0, flaw("names the zone " + string(t.zoneName) + ", which " + c.zone.String() + ` does not use then; set the zone, as in timezone "Europe/Warsaw"`)
	case t.hasClock: // a bare date whose midnight was skipped begins at the change
		return 0, flaw("does not exist in " + c.zone.String() + `, where the clocks went forward; for a clock that ignores daylight saving, use a fixed zone, as in with (timezone: "Etc/GMT-1")`)
	}
	return int64(before), nil
}

func (c *calendar) remember(t time.Time) {
	_, offset := t.Zone()
	c.from, c.to, c.offset = math.MinInt64, math.MaxInt64, int64(offset)
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		c.from = start.Unix() + 2*secondsPerDay
	}
	if !end.IsZero() {
		c.to = end.Unix() - 2*secondsPerDay
	}
}
