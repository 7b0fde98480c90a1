package operators

import (
	"math"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Calendar is a unit of time that follows the diagram's time zone.
type Calendar uint8

// The calendars. A week begins on Monday.
const (
	NoCalendar Calendar = iota
	Days
	Weeks
	Months
)

const (
	daysInWeek   = 7
	monthsInYear = 12
	// epochWeekday is how many days after a Monday the Unix epoch was.
	epochWeekday = 3
	epochYear    = 1970
	day          = 24 * time.Hour
)

// unitOf returns the number of the unit that holds a day. Both count from the Unix epoch.
func (c Calendar) unitOf(days int64) int64 {
	switch c {
	case Weeks:
		return runtime.FloorDiv(days+epochWeekday, daysInWeek)
	case Months:
		date := time.Date(epochYear, time.January, 1+int(days), 0, 0, 0, 0, time.UTC)
		return int64(date.Year()-epochYear)*monthsInYear + int64(date.Month()-time.January)
	}
	return days
}

// firstDay is the inverse of unitOf.
func (c Calendar) firstDay(unit int64) int64 {
	switch c {
	case Weeks:
		return unit*daysInWeek - epochWeekday
	case Months:
		return time.Date(epochYear, time.January+time.Month(unit), 1, 0, 0, 0, 0, time.UTC).Unix() / int64(day/time.Second)
	}
	return unit
}

// Time, or a group's count of rows, is cut into panes: the longest pieces of which
// every window is a whole number (Li and others, "No pane, no gain", 2005).
type slicing struct{ size, every, paneSize int64 }

func newSlicing(w Window) slicing {
	return slicing{w.Size, w.Every, greatestCommonDivisor(w.Size, w.Every)}
}

func greatestCommonDivisor(a, b int64) int64 {
	if b == 0 {
		return a
	}
	return greatestCommonDivisor(b, a%b)
}

// pane returns the pane that holds a unit of time or a row.
func (s slicing) pane(position int64) int64 { return runtime.FloorDiv(position, s.paneSize) }

// A schedule says when time windows close. It counts units, which are periods or
// those of a calendar.
type schedule struct {
	slicing
	clock, days runtime.Clock
	calendar    Calendar
	// lastRunning is the last unit with a period that was not draining.
	lastRunning int64
}

func newSchedule(w Window, clock runtime.Clock) schedule {
	days := runtime.Clock{Type: tuple.Timestamp, Length: int64(day), Zone: clock.Zone}
	return schedule{slicing: newSlicing(w), clock: clock, days: days, calendar: w.Calendar, lastRunning: math.MinInt64}
}

func (s *schedule) unitOf(period int64) int64 {
	if s.calendar == NoCalendar {
		return period
	}
	return s.calendar.unitOf(s.days.Period(s.clock.Start(period)))
}

// firstPeriod returns the first period that begins in a unit, or after it.
func (s *schedule) firstPeriod(unit int64) int64 {
	if s.calendar == NoCalendar {
		return unit
	}
	return s.clock.Period(s.days.Start(s.calendar.firstDay(unit))-1) + 1
}

// A closing is the moment at which a window is complete.
type closing struct {
	period int64
	// first is the window's first unit, and end the one after its last.
	first, end int64
}

// closingAt returns the first closing that is not before the end of a unit.
func (s *schedule) closingAt(unit int64) closing {
	end := runtime.NextTrigger(unit, s.every) + 1
	return closing{period: s.firstPeriod(end) - 1, first: end - s.size, end: end}
}

// enter notes the period in hand, and returns its unit and the next closing.
func (s *schedule) enter(f *firing) (unit int64, next closing) {
	unit = s.unitOf(f.Period)
	if f.Phase == runtime.Running {
		s.lastRunning = unit
	}
	return unit, s.closingAt(unit)
}

// times returns the first values of the results of a closing.
func (s *schedule) times(c closing) []tuple.Value {
	return []tuple.Value{s.clock.Start(c.period), s.clock.Start(s.firstPeriod(c.first)), s.clock.Start(c.period + 1)}
}

// covers reports whether a window began before the input ended.
func (s *schedule) covers(c closing) bool { return s.lastRunning >= c.first }

// due is the next closing, if that can have a result. While draining, an empty window
// has one only if it began before the input ended.
func (s *schedule) due(from int64, phase runtime.Phase, hasTuples, answersNothing bool) int64 {
	next := s.closingAt(s.unitOf(from))
	if hasTuples || answersNothing && (phase == runtime.Running || s.covers(next)) {
		return next.period
	}
	return runtime.Never
}
