package cell

import (
	"fmt"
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
	repeatedHour doubt = "has times in the hour that repeats when the clocks go back; " +
		"they were all placed in the first pass through it"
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
	endsDay := t.hour == 24 && t.minute+t.second+t.nanos == 0
	return t.hour < 24 && t.minute < 60 && t.second <= 60 || endsDay
}

// A calendar turns civil times into instants. Neighbouring rows mostly share a
// date and an offset, so it remembers the last of each.
type calendar struct {
	zone  *time.Location
	doubt func(doubt)

	// localDoubt, unless it is "", holds for every time that has no offset.
	localDoubt doubt

	date     [3]int
	midnight int64 // of date, in seconds from 1970 as if in UTC
	// All wall-clock seconds in [from, to) have this offset, and no other.
	from, to, offset int64
}

func (c *calendar) instant(t *civil) (tuple.Value, error) {
	date := [3]int{t.year, t.month, t.day}
	if date != c.date || t.day == 0 {
		if !t.dateExists() {
			return tuple.Null, flaw("is not a date in the calendar")
		}
		c.date = date
		c.midnight = time.Date(t.year, time.Month(t.month), t.day, 0, 0, 0, 0, time.UTC).Unix()
	}
	if !t.clockExists() {
		return tuple.Null, flaw("is not a time of day")
	}
	wall := c.midnight + int64(t.hour*3600+t.minute*60+t.second)
	offset := c.offset
	switch {
	case wall < firstSecond || wall >= endSecond:
		return tuple.Null, errYear
	case t.hasOffset:
		offset = int64(t.offset)
	case wall < c.from || wall >= c.to || t.zoneName != nil:
		var err error
		offset, err = c.offsetAt(wall, t)
		if err != nil {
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
	early := fits(before)
	late := fits(after)
	switch {
	case early && late && before != after:
		c.doubt(repeatedHour)
	case early && c.localDoubt != "":
		c.doubt(c.localDoubt) // and nothing is remembered, so that it arises in every chunk
	case early:
		c.remember(at(wall - int64(before)))
	case late:
		return int64(after), nil
	case t.zoneName != nil:
		const advice = `set the zone, as in timezone "Europe/Warsaw"`
		return 0, flaw(fmt.Sprintf("names the zone %s, which %s does not use then; %s", t.zoneName, c.zone, advice))
	case t.hasClock: // a bare date whose midnight was skipped begins at the change
		const advice = `for a clock that ignores daylight saving, use a fixed zone, as in with (timezone: "GMT+01:00")`
		return 0, flaw(fmt.Sprintf("does not exist in %s, where the clocks went forward; %s", c.zone, advice))
	}
	return int64(before), nil
}

func (c *calendar) remember(t time.Time) {
	_, offset := t.Zone()
	c.from = math.MinInt64
	c.to = math.MaxInt64
	c.offset = int64(offset)
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		c.from = start.Unix() + 2*secondsPerDay
	}
	if !end.IsZero() {
		c.to = end.Unix() - 2*secondsPerDay
	}
}
