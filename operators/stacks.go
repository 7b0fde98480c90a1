package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
)

// A monoid says how the summaries S of consecutive stretches of a stream combine.
type monoid[S any] interface {
	Merge(earlier, later S) S
	Encode(*snapshot.Encoder, S)
	Decode(*snapshot.Decoder) S
}

// stacks is a queue of panes' summaries that gives their sum in a few merges, on
// average, however many there are. Nothing is ever subtracted, so it serves
// minima and products of matrices too, and rounding errors leave with the panes
// that caused them (Tangwongsan, Hirzel and Schneider's two stacks, 2017).
type stacks[S any] struct {
	// old has the oldest pane last. Each entry is the sum of its pane and those
	// under it, so removing one leaves the sum of the rest on top.
	old []paneSummary[S]
	// recent has the newest pane last, and each entry is its own pane's.
	recent []paneSummary[S]
	// settled is the sum of recent without its last, which may still grow.
	settled S
}

type paneSummary[S any] struct {
	pane    int64
	summary S
}

func (q *stacks[S]) empty() bool { return len(q.old)+len(q.recent) == 0 }

// oldest returns the first pane, of which there must be one.
func (q *stacks[S]) oldest() int64 {
	if len(q.old) > 0 {
		return q.old[len(q.old)-1].pane
	}
	return q.recent[0].pane
}

// push adds to a pane, and reports whether it is a new one.
func (q *stacks[S]) push(m monoid[S], pane int64, s S) bool {
	if len(q.recent) > 0 {
		last := &q.recent[len(q.recent)-1]
		if last.pane == pane {
			last.summary = m.Merge(last.summary, s)
			return false
		}
		q.settled = q.recentSum(m)
	}
	q.recent = append(q.recent, paneSummary[S]{pane, s})
	return true
}

func (q *stacks[S]) recentSum(m monoid[S]) S {
	last := q.recent[len(q.recent)-1].summary
	if len(q.recent) == 1 {
		return last
	}
	return m.Merge(q.settled, last)
}

// sum returns the sum of the panes, or the zero S if there are none.
func (q *stacks[S]) sum(m monoid[S]) (s S) {
	switch {
	case q.empty():
		return s
	case len(q.old) == 0:
		return q.recentSum(m)
	case len(q.recent) == 0:
		return q.old[len(q.old)-1].summary
	}
	return m.Merge(q.old[len(q.old)-1].summary, q.recentSum(m))
}

// expire drops the panes before one.
func (q *stacks[S]) expire(m monoid[S], before int64) {
	for n := len(q.old); n > 0 && q.old[n-1].pane < before; n-- {
		q.old = slices.Delete(q.old, n-1, n)
	}
	if len(q.recent) == 0 || q.recent[0].pane >= before {
		return
	}
	for _, entry := range slices.Backward(q.recent) {
		if entry.pane < before {
			break
		}
		if len(q.old) > 0 {
			entry.summary = m.Merge(entry.summary, q.old[len(q.old)-1].summary)
		}
		q.old = append(q.old, entry)
	}
	*q = stacks[S]{old: q.old, recent: slices.Delete(q.recent, 0, len(q.recent))}
}

func (q *stacks[S]) clear() {
	*q = stacks[S]{old: slices.Delete(q.old, 0, len(q.old)), recent: slices.Delete(q.recent, 0, len(q.recent))}
}

func (q *stacks[S]) snapshot(m monoid[S], e *snapshot.Encoder) {
	for _, stack := range [][]paneSummary[S]{q.old, q.recent} {
		e.Len(len(stack))
		for _, entry := range stack {
			e.Int(entry.pane)
			m.Encode(e, entry.summary)
		}
	}
	if len(q.recent) > 1 {
		m.Encode(e, q.settled)
	}
}

func (q *stacks[S]) restore(m monoid[S], d *snapshot.Decoder) {
	for _, stack := range []*[]paneSummary[S]{&q.old, &q.recent} {
		for range d.Len() {
			*stack = append(*stack, paneSummary[S]{d.Int(), m.Decode(d)})
		}
	}
	if len(q.recent) > 1 {
		q.settled = m.Decode(d)
	}
}
