package runtime

// Which periods run. A period runs if the engine is to be given readings in it, or
// if some operator is due. Any other would change nothing and emit nothing, so it
// is passed over.
//
// Some operators are due in every period, as a count is that says 0. One reading
// from a clock stuck in 1972 would have them make millions of rows. So once a
// silence has outlasted every window and timer, its rate of rows is measured, and
// if the rest of it would make more than maxSilentRows, the rest is skipped.

import (
	"fmt"
	"slices"
)

const (
	maxSilentRows = 10_000_000
	// minSample is the fewest periods over which a silence's rate is measured.
	minSample = 1000
	// maxSettling keeps sums of windows and timers from overflowing.
	maxSettling = 1 << 60
)

// timers is what a sequencer asks of the engine, between two periods.
type timers interface {
	// due is the earliest that any operator is due.
	due(from int64, phase Phase) int64
	// held is the first period whose readings wait under hindsight, or Never.
	held() int64
}

// A slot is a period that is to run.
type slot struct {
	number int64
	phase  Phase
	// idle means that it runs only because an operator is due.
	idle  bool
	notes []Note
}

type sequencer struct {
	Progress
	graph  *Graph
	timers timers
	// settling is how long a silence can last before all its timers have fired.
	// After that it repeats itself, with a cycle no longer than sample.
	settling, sample int64
	// woken makes the next period run. A table has changed, which no timer foresaw.
	woken bool
}

func newSequencer(g *Graph, progress Progress, timers timers) sequencer {
	s := sequencer{Progress: progress, graph: g, timers: timers, sample: minSample}
	s.Ended = false
	settled := make([]int64, len(g.Relations))
	for _, node := range slices.Concat(g.Clean, g.Query) {
		spec := node.Plan.Spec()
		var inputs, window, trigger int64
		for i, id := range node.Inputs {
			inputs = max(inputs, settled[id])
			if spec.Windows[i].Unit == Periods {
				window = max(window, spec.Windows[i].Size-1)
			}
		}
		if spec.Trigger.Unit == Periods {
			trigger = spec.Trigger.Size - 1
		}
		own := min(maxSettling, inputs+window+trigger+min(maxSettling, spec.Timeout))
		for _, id := range node.Outputs {
			settled[id] = own
		}
		s.settling = max(s.settling, own)
		s.sample = max(s.sample, trigger+1)
	}
	return s
}

// next returns the first period before limit that is to run. The readings that
// the engine has not had yet begin in the given period, which may be Never.
func (s *sequencer) next(readings, limit int64) (slot, bool) {
	feed := Never // the period in which the engine is to get them
	if readings != Never {
		feed = max(readings-s.graph.Hindsight, s.Next)
	}
	if !s.Started {
		if feed >= limit {
			return slot{}, false
		}
		s.Started = true
		s.Begin = max(readings, s.graph.Start)
		s.Next = feed
	}
	end := min(feed, limit)
	if s.Next < end {
		if due, found := s.dueBefore(end); found {
			return due, true
		}
	}
	if feed >= limit {
		s.passOver(limit)
		return slot{}, false
	}
	return s.run(feed), true
}

// dueBefore returns the first period before end that must run with no new readings.
func (s *sequencer) dueBefore(end int64) (slot, bool) {
	if skipTo := min(s.SkipTo, end); s.Next < skipTo {
		if closing, found := s.drain(skipTo); found {
			return closing, true
		}
		s.Next = skipTo
	}
	from := max(s.Next, s.Begin)
	due := from
	if !s.woken && from > s.Begin {
		due = s.timers.due(from, Running)
	}
	held := s.timers.held()
	switch {
	case min(held, due) >= end:
		return slot{}, false
	case held <= due:
		return s.run(held), true
	}
	idle := s.run(due)
	idle.idle = true
	if s.wouldFlood(due, end) {
		s.SkipTo = end
		idle.notes = []Note{s.skipWarning(due+1, end)}
	}
	return idle, true
}

func (s *sequencer) run(n int64) slot {
	s.passOver(n + 1)
	s.PassedOver = false
	if n < s.Begin {
		return slot{number: n, phase: History}
	}
	s.woken = false
	return slot{number: n, phase: Running}
}

func (s *sequencer) passOver(limit int64) {
	if from := max(s.Next, s.Begin); from < limit {
		s.Periods += limit - from
		s.PassedOver = true
	}
	s.Next = max(s.Next, limit)
}

// heard notes that the engine is being given the readings of a period.
func (s *sequencer) heard(period int64) {
	s.LastTuple = max(s.LastTuple, period)
	s.SilentRows = 0
}

// settledAt returns the period from which the present silence repeats itself.
func (s *sequencer) settledAt() int64 { return max(s.LastTuple, s.Begin) + s.settling }

// made notes how many rows an idle period made. Even one with none has a cost.
func (s *sequencer) made(period int64, rows int) {
	if period > s.settledAt() {
		s.SilentRows += int64(max(1, rows))
	}
}

// wouldFlood reports whether the silence from period n to end is too long to run.
func (s *sequencer) wouldFlood(n, end int64) bool {
	measured := n - 1 - s.settledAt()
	if measured < s.sample {
		return false
	}
	rate := float64(s.SilentRows) / float64(measured)
	return rate*(float64(end)-float64(n)) > maxSilentRows
}

func (s *sequencer) skipWarning(from, to int64) Note {
	clock := s.graph.Clock
	detail := fmt.Sprintf("the run skipped from %s to %s, since that silence would have made over ten million rows; is a clock wrong?",
		clock.Text(from), clock.Text(to))
	return Note{Kind: Warning, Subject: "time", Count: 1, Detail: detail}
}

// end returns the next period to run once the input has ended, or false when
// every window has closed.
func (s *sequencer) end() (slot, bool) {
	if s.PassedOver {
		// The operators must see the last period, to know which windows it is in.
		s.PassedOver = false
		return slot{number: s.Next - 1, phase: Running}, true
	}
	closing, found := s.drain(Never)
	s.Ended = !found
	return closing, found
}

// drain returns the next period before limit in which a window closes.
func (s *sequencer) drain(limit int64) (slot, bool) {
	if !s.Started || s.Next <= s.Begin {
		return slot{}, false
	}
	n := s.timers.due(s.Next, Draining)
	if n >= limit {
		return slot{}, false
	}
	s.Next = n + 1
	return slot{number: n, phase: Draining}, true
}
