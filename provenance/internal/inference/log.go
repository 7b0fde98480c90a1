package inference

import (
	"slices"

	"github.com/surmise-spe/surmise/runtime"
)

// A Log holds the times of a stream's tuples, which it numbers from 0 in time
// order. The zero Log is empty.
type Log struct {
	times []int64 // each once
	ends  []int   // how many tuples there are up to and at each time
}

// Add records some tuples at a time no earlier than any so far.
func (l *Log) Add(time int64, tuples int) {
	switch n := len(l.times); {
	case tuples == 0:
	case n > 0 && l.times[n-1] == time:
		l.ends[n-1] += tuples
	default:
		l.ends = append(l.ends, l.Len()+tuples)
		l.times = append(l.times, time)
	}
}

// Len returns the number of tuples.
func (l *Log) Len() int {
	if len(l.ends) == 0 {
		return 0
	}
	return l.ends[len(l.ends)-1]
}

// Before returns the number of tuples before a time.
func (l *Log) Before(time int64) int {
	if i, _ := slices.BinarySearch(l.times, time); i > 0 {
		return l.ends[i-1]
	}
	return 0
}

// Time returns the time of a tuple.
func (l *Log) Time(tuple int) int64 { return l.times[l.moment(tuple)] }

// moment returns the place of a tuple's time in times.
func (l *Log) moment(tuple int) int {
	i, _ := slices.BinarySearch(l.ends, tuple+1)
	return i
}

// Window returns the tuples of the window that triggers at a time.
func (l *Log) Window(size runtime.Extent, trigger int64) Span {
	return l.windowEnding(size, trigger, l.Before(trigger))
}

// windowEnding is Window for one that sees only the tuples before number end.
func (l *Log) windowEnding(size runtime.Extent, trigger int64, end int) Span {
	if size.Unit == runtime.Rows {
		return Span{max(0, end-int(size.Size)), end}
	}
	return Span{l.Before(trigger - size.Size), end}
}

// A Span is the tuples of a log from number First up to, but without, End.
type Span struct{ First, End int }

// Holds reports whether a tuple is in the span.
func (s Span) Holds(tuple int) bool { return s.First <= tuple && tuple < s.End }

func (s Span) covers(other Span) bool {
	return other.First == other.End || s.First <= other.First && other.End <= s.End
}

// Judge returns the accuracy, 0 or 1 on each measure, of an inferred span.
func Judge(inferred, truth Span) Accuracy {
	return verdict(inferred.covers(truth), truth.covers(inferred))
}

func verdict(noneMissing, noneExtra bool) Accuracy {
	switch {
	case noneMissing && noneExtra:
		return Certain
	case noneMissing:
		return Accuracy{Complete: 1}
	}
	return Accuracy{}
}
