package surmise

import (
	"context"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// An Event is the condition under which a tuple exists. It knows the readings
// that it depends on, so events combine correctly even when they share some, or
// are alternatives. The zero Event is certain.
//
// Combine only the events of one run. Within an operator, do so on the
// goroutine that called it.
type Event struct {
	event  probops.Event
	isSet  bool
	margin float64
	solver *probops.Solver // that of the operator's firing, whose budget it shares
	origin *origin         // nil unless lineage is being traced
	name   tupleName       // set if it is that of a tuple which was received
}

type tupleName struct {
	relation string
	period   int64
	row      int
}

// An origin is an input tuple, or else a combination of others.
type origin struct {
	ref     runtime.Ref
	parts   []*origin
	negated bool
}

func eventOf(batch *tuple.Batch, row int) Event {
	e := Event{event: batch.Events.At(row), isSet: true}
	if batch.Margins != nil {
		e.margin = batch.Margins[row]
	}
	return e
}

func (e Event) formula() probops.Event {
	if !e.isSet {
		return probops.Certain()
	}
	return e.event
}

// P returns the event's probability.
func (e Event) P() float64 { return e.formula().P() }

// Margin is 0 if the tuple's figures are exact. If they had to be sampled, it
// bounds their error.
func (e Event) Margin() float64 { return max(e.margin, e.formula().Margin()) }

// And returns the event that all the events hold.
func And(events ...Event) Event {
	all := combine(events)
	all.event = probops.Certain()
	for _, e := range events {
		all.event = all.solver.And(all.event, e.formula())
	}
	return all
}

// Or returns the event that at least one of the events holds. One call with
// many events is faster than a chain of calls with two.
func Or(events ...Event) Event {
	var column probops.Builder
	rows := make([]int32, len(events))
	for i, e := range events {
		column.Append(e.formula())
		rows[i] = int32(i)
	}
	some := combine(events)
	some.event = some.solver.Or(column.Events(), rows)
	return some
}

// Not returns the event that e does not hold.
func Not(e Event) Event {
	e.name = tupleName{}
	e.event = probops.Not(e.formula())
	e.isSet = true
	if e.origin != nil {
		e.origin = &origin{parts: []*origin{e.origin}, negated: true}
	}
	return e
}

// combine returns all that a combination inherits from its parts.
func combine(events []Event) Event {
	whole := Event{isSet: true}
	var parts []*origin
	for _, e := range events {
		if e.solver != nil {
			whole.solver = e.solver
		}
		if e.origin != nil {
			parts = append(parts, e.origin)
		}
	}
	if whole.solver == nil {
		whole.solver = probops.NewSolver(context.Background())
	}
	if parts != nil {
		whole.origin = &origin{parts: parts}
	}
	return whole
}

// inputs returns the tuples that the event needs, and those that count against it.
func (o *origin) inputs() (present, absent []runtime.Ref) {
	type use struct {
		*origin
		against bool
	}
	seen := make(map[use]bool)
	for queue := []use{{o, false}}; len(queue) > 0; queue = queue[1:] {
		u := queue[0]
		switch {
		case seen[u]:
		case u.parts != nil:
			for _, part := range u.parts {
				queue = append(queue, use{part, u.against != u.negated})
			}
		case u.against:
			absent = append(absent, u.ref)
		default:
			present = append(present, u.ref)
		}
		seen[u] = true
	}
	return present, absent
}
