package runtime

import (
	"fmt"
	"math"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// maxEmptyRun is how many empty periods in a row are run before skipping to the
// next reading, so that one wild timestamp does not cost decades of periods.
const maxEmptyRun = 1000

// A Sequencer decides which periods a run has: those with readings, the empty
// ones between them, and the draining ones in which the last windows close.
type Sequencer struct {
	graph    *Graph
	progress Progress
}

// NewSequencer returns a sequencer that carries on from the given progress.
func NewSequencer(g *Graph, progress Progress) *Sequencer {
	progress.Ended = false
	return &Sequencer{graph: g, progress: progress}
}

// Progress returns where the run stands after the periods given out so far.
func (s *Sequencer) Progress() Progress { return s.progress }

// Passed reports whether it is too late for readings of period n.
func (s *Sequencer) Passed(n int64) bool { return s.progress.Started && n < s.progress.Next }

// Idle returns the next period to run if there are no readings before period
// limit, or nil if there is none.
func (s *Sequencer) Idle(limit int64, dict *tuple.Dictionary) *Period {
	at := &s.progress
	n := max(at.Next, s.graph.Start)
	if !at.Started || n >= limit {
		return nil
	}
	unbroken := at.LastRunning == at.Next-1
	if unbroken && (n-max(at.LastTuple+1, s.graph.Start) < maxEmptyRun || s.nextClose(at.LastTuple, n) < math.MaxInt64) {
		at.Next, at.LastRunning = n+1, n
		return s.graph.NewPeriod(n, Running, dict)
	}
	return s.drain(limit, dict)
}

// Take returns period n, for the caller to fill with readings. Call it once Idle
// has nothing more before n.
func (s *Sequencer) Take(n int64, dict *tuple.Dictionary) *Period {
	g, at := s.graph, &s.progress
	p := g.NewPeriod(n, Running, dict)
	if n < g.Start {
		p.Phase = History
	} else if from := max(at.LastRunning+1, g.Start); at.Started && from < n {
		detail := fmt.Sprintf("after %d or more empty periods, the run skipped from %s to the next reading at %s", maxEmptyRun, g.Clock.Text(from), g.Clock.Text(n))
		p.Notes = append(p.Notes, Note{Kind: Warning, Subject: "time", Count: 1, Detail: detail})
	}
	*at = Progress{Started: true, Next: n + 1, LastTuple: n, LastRunning: n}
	return p
}

// End returns the next period to run once the input has ended, or nil when every
// window has closed.
func (s *Sequencer) End(dict *tuple.Dictionary) *Period {
	p := s.drain(math.MaxInt64, dict)
	s.progress.Ended = p == nil
	return p
}

func (s *Sequencer) drain(limit int64, dict *tuple.Dictionary) *Period {
	at := &s.progress
	if !at.Started || at.LastRunning < s.graph.Start {
		return nil
	}
	n := s.nextClose(at.LastRunning, at.Next)
	if n >= limit {
		return nil
	}
	at.Next = n + 1
	return s.graph.NewPeriod(n, Draining, dict)
}

// nextClose composes the specs to find the first period, from the given one on,
// that closes a window which input up to period last can reach. It returns
// math.MaxInt64 if there is none.
func (s *Sequencer) nextClose(last, from int64) int64 {
	next := int64(math.MaxInt64)
	lag := make([]int64, len(s.graph.Relations)) // how long after last a relation can have tuples
	for _, node := range s.graph.Query {
		spec, every := node.Plan.Spec(), int64(1)
		if spec.Trigger.Unit == Periods {
			every = spec.Trigger.Size
		}
		// A join fires only when a tuple arrives, however long it remembers others.
		firesAlone := spec.Trigger.Unit == Periods && (spec.Ratio != ManyToMany || every > 1)
		final := last
		for i, input := range node.Inputs {
			final = max(final, last+lag[input])
			if window := spec.Windows[i]; firesAlone && window.Unit == Periods && (window.Size > 1 || every > 1) {
				closes := FloorDiv(last+lag[input]+window.Size, every)*every - 1
				final = max(final, closes)
				if first := FloorDiv(from, every)*every + every - 1; first <= closes {
					next = min(next, first)
				}
			}
		}
		for _, output := range node.Outputs {
			lag[output] = final - last
		}
	}
	return next
}
