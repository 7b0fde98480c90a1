package operators

import (
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Span is a length of time, in the clock's units.
type Span struct {
	Length int64
	// Periods is the fewest that cover it.
	Periods int64
}

// A timeline gives times positions, on which every period has the same length. So a
// span of a day is a day in any zone, when periods are days.
type timeline struct{ runtime.Clock }

// begin returns the first position of a period, and end the one after its last.
func (l timeline) begin(period int64) int64 { return period * l.Length }

func (l timeline) end(period int64) int64 { return l.begin(period + 1) }

// position is for a time in the period in hand.
func (l timeline) position(f *firing, t tuple.Value) int64 {
	return l.begin(f.Period) + min(int64(t-f.Start), l.Length-1)
}

func (l timeline) periodAt(position int64) int64 { return runtime.FloorDiv(position, l.Length) }

func (l timeline) time(position int64) tuple.Value {
	period := l.periodAt(position)
	return min(l.Start(period)+tuple.Value(position-l.begin(period)), l.Start(period+1)-1)
}

// timeNow is time for a position that is due by the period in hand. One that fell
// in periods which did not run is late, and gets this period's start.
func (l timeline) timeNow(f *firing, position int64) tuple.Value {
	return max(f.Start, l.time(position))
}
