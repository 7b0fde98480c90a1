package runtime

import (
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const day = int64(24 * time.Hour)

// A Clock divides time into numbered periods. Period n is [n·Length,
// (n+1)·Length) from zero or the Unix epoch, except that periods of whole days
// begin at midnight in Zone.
type Clock struct {
	// Type is tuple.Timestamp or tuple.Tick.
	Type tuple.Type
	// Length is a period's length in the units of Type.
	Length int64
	// Zone is for input with no offset, and for output.
	Zone *time.Location
}

func (c Clock) followsZone() bool {
	return c.Type == tuple.Timestamp && c.Length%day == 0 && c.Zone != time.UTC
}

// SamePeriods reports whether two clocks cut time in the same places.
func (c Clock) SamePeriods(other Clock) bool {
	zoned := c.followsZone() || other.followsZone()
	return c.Type == other.Type && c.Length == other.Length && (!zoned || c.Zone.String() == other.Zone.String())
}

// ReadingsIn returns those of a stream's readings whose periods are in [from, to).
func (c Clock) ReadingsIn(readings *tuple.Batch, from, to int64) *tuple.Batch {
	var rows []int32
	for row, t := range readings.Cols[0] {
		if period := c.Period(t); period >= from && period < to {
			rows = append(rows, int32(row))
		}
	}
	return readings.Gather(rows)
}

// Period returns the number of the period that holds time t.
func (c Clock) Period(t tuple.Value) int64 {
	if !c.followsZone() {
		return FloorDiv(int64(t), c.Length)
	}
	_, offset := time.Unix(0, int64(t)).In(c.Zone).Zone()
	return FloorDiv(int64(t)+int64(offset)*int64(time.Second), c.Length)
}

// Start returns the first moment of period n.
func (c Clock) Start(n int64) tuple.Value {
	if !c.followsZone() {
		return tuple.Value(n * c.Length)
	}
	start := time.Date(1970, time.January, 1+int(n*(c.Length/day)), 0, 0, 0, 0, c.Zone)
	if c.Period(tuple.Value(start.UnixNano())) < n {
		// Daylight saving skipped this midnight, so the day begins at the change.
		_, start = start.ZoneBounds()
	}
	return tuple.Value(start.UnixNano())
}

// Text returns the start of period n as users write it.
func (c Clock) Text(n int64) string {
	return string(tuple.AppendText(nil, c.Type, c.Start(n), nil, c.Zone))
}

// FloorDiv returns a/b rounded down, for positive b.
func FloorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}
