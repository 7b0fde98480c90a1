package check

import (
	"slices"
	"time"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

// This file checks the windows of the operators that take tuples in groups.

// A windowSize counts periods, or the units of a calendar.
type windowSize struct {
	size     int64
	calendar operators.Calendar
}

const day = int64(24 * time.Hour)

func (k *call) window() operators.Window {
	window := k.options["window"]
	every := k.options["every"]
	switch {
	case k.has("gap"):
		return k.session()
	case !k.has("window") && k.has("every"):
		k.Errorf(every.Name.Span(), "every says how often a window closes, so it needs window")
		return operators.Window{}
	case !k.has("window"):
		return operators.Window{}
	case !k.has("every"):
		every = window
	}
	if window.Calendar != "" || every.Calendar != "" {
		return k.calendarWindow(window, every)
	}
	size := k.extent(window.Value, window.Rows, "window")
	slide := size
	if every.Rows != window.Rows {
		k.Errorf(every.Span, "window and every must both be in rows, or both in time")
	} else if k.has("every") {
		slide = k.extent(every.Value, every.Rows, "every")
	}
	if !every.Rows {
		k.warnOfUTCDays(every, slide.Size)
	}
	return operators.Window{Unit: size.Unit, Size: size.Size, Every: slide.Size}
}

func (k *call) session() operators.Window {
	gap := k.options["gap"]
	if k.has("window") || k.has("every") {
		k.Errorf(gap.Name.Span(), "with gap each group's windows are its sessions, so there can be no window or every")
	}
	return operators.Window{Unit: runtime.Periods, Gap: k.spanOption("gap")}
}

// warnOfUTCDays is for windows that close every so many periods. If those are whole
// days, they end at midnight in UTC.
func (k *call) warnOfUTCDays(every syntax.Argument, periods int64) {
	clock := k.graph.Clock
	length := periods * clock.Length
	if clock.Type != tuple.Timestamp || length == 0 || length%day != 0 || clock.Length%day == 0 {
		return
	}
	if slices.ContainsFunc(offsetsOf(clock.Zone), func(offset int64) bool { return offset != 0 }) {
		k.Warnf(every.Value.Span, "these windows end at midnight in UTC, not in %s; for its calendar write %s",
			clock.Zone, wording.Count(int(length/day), "day"))
	}
}

// offsetsOf returns a zone's distances from UTC, in winter and in summer. They are those
// of fixed years, so that a diagram is judged the same on any date.
func offsetsOf(zone *time.Location) (offsets []int64) {
	for year := 2020; year <= 2030; year++ {
		for _, month := range []time.Month{time.January, time.July} {
			_, seconds := time.Date(year, month, 1, 0, 0, 0, 0, zone).Zone()
			offsets = append(offsets, int64(seconds)*int64(time.Second))
		}
	}
	return offsets
}

// calendarUnits gives each unit's calendar, and the most days that it has.
var calendarUnits = map[string]struct {
	calendar operators.Calendar
	days     int64
}{"day": {operators.Days, 1}, "week": {operators.Weeks, 7}, "month": {operators.Months, 31}}

func (k *call) calendarWindow(window, every syntax.Argument) operators.Window {
	w := operators.Window{Unit: runtime.Periods}
	weeksByDays := window.Calendar == "week" && every.Calendar == "day"
	if window.Calendar != every.Calendar && !weeksByDays {
		k.Errorf(every.Span, "window and every must be in the same unit of the calendar, as in: window: 7 days, every: 1 day")
		return w
	}
	if !k.clockKnown || !k.daysAreWholePeriods(window.Span) {
		return w
	}
	unit := calendarUnits[window.Calendar]
	const mostDays = 36_525 // a century, which keeps times from overflowing
	w.Calendar = calendarUnits[every.Calendar].calendar
	w.Size, _ = k.whole(window.Value, "window", mostDays/unit.days)
	w.Every = w.Size
	if k.has("every") {
		w.Every, _ = k.whole(every.Value, "every", mostDays/calendarUnits[every.Calendar].days)
	}
	const clockChange = int64(2 * time.Hour)
	w.Longest = (w.Size*unit.days*day + clockChange) / k.graph.Clock.Length
	if w.Longest > maxExtent {
		k.Errorf(window.Value.Span, "window may be at most %d periods; use a longer period", maxExtent)
	}
	if weeksByDays {
		w.Size *= unit.days
	}
	return w
}

// daysAreWholePeriods reports whether each local midnight begins a period.
func (k *call) daysAreWholePeriods(at source.Span) bool {
	clock := k.graph.Clock
	splits := func(length int64) bool { return length%clock.Length != 0 }
	switch {
	case clock.Type != tuple.Timestamp:
		k.Errorf(at, "the calendar needs timestamps, but times here are plain numbers, as the period is")
	case splits(day):
		k.Errorf(at, "the calendar needs a period that divides a day, such as 1m, 1h or 1d")
	case clock.Length != day && slices.ContainsFunc(offsetsOf(clock.Zone), splits):
		k.Errorf(at, "midnight in %s falls inside a period; use a period that divides 15m, or 1d", clock.Zone)
	default:
		return true
	}
	return false
}
