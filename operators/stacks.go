package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
)

// A summary describes some tuples, and merges with that of independent others.
type summary[S any] interface {
	Merge(later S) S
	Encode(*snapshot.Encoder)
	// Decode ignores its receiver.
	Decode(*snapshot.Decoder) S
}

// stacks is a queue of panes' summaries that gives their sum in a few merges, on
// average, however many there are. Nothing is ever subtracted, so it serves
// minima too, and rounding errors leave with the panes that caused them
// (Tangwongsan, Hirzel and Schneider's two stacks, 2017).
type stacks[S summary[S]] struct {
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

// push adds to a pane, and reports whether it is a new one.
func (q *stacks[S]) push(pane int64, s S) bool {
	n := len(q.recent)
	if n > 0 {
		last := &q.recent[n-1]
		if last.pane == pane {
			last.summary = last.summary.Merge(s)
			return false
		}
		q.settled = q.recentSum()
	}
	q.recent = append(q.recent, paneSummary[S]{pane, s})
	return true
}

func (q *stacks[S]) recentSum() S {
	last := q.recent[len(q.recent)-1].summary
	if len(q.recent) == 1 {
		return last
	}
	return q.settled.Merge(last)
}

// sum returns the sum of the panes, or the zero S if there are none.
func (q *stacks[S]) sum() (s S) {
	switch {
	case q.empty():
		return s
	case len(q.old) == 0:
		return q.recentSum()
	case len(q.recent) == 0:
		return q.old[len(q.old)-1].summary
	}
	return q.old[len(q.old)-1].summary.Merge(q.recentSum())
}

func (q *stacks[S]) Expire(before int64) {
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
		n := len(q.old)
		if n > 0 {
			entry.summary = entry.summary.Merge(q.old[n-1].summary)
		}
		q.old = append(q.old, entry)
	}
	*q = stacks[S]{old: q.old, recent: slices.Delete(q.recent, 0, len(q.recent))}
}

func (q *stacks[S]) Snapshot(e *snapshot.Encoder) {
	for _, stack := range [][]paneSummary[S]{q.old, q.recent} {
		e.Len(len(stack))
		for _, entry := range stack {
			e.Int(entry.pane)
			entry.summary.Encode(e)
		}
	}
	if len(q.recent) > 1 {
		q.settled.Encode(e)
	}
}

func (q *stacks[S]) Restore(d *snapshot.Decoder) {
	for _, stack := range []*[]paneSummary[S]{&q.old, &q.recent} {
		for range d.Len() {
			*stack = append(*stack, paneSummary[S]{d.Int(), q.settled.Decode(d)})
		}
	}
	if len(q.recent) > 1 {
		q.settled = q.settled.Decode(d)
	}
}
