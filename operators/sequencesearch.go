package operators

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// maxTries is the most tuples that a search may try for one tuple of the last step.
const maxTries = 10_000_000

// A search finds every way to complete a sequence, from the last step backwards. It
// stops at the first way that is certain.
type search struct {
	*comparer
	f       *firing
	entries []logEntry
	// clear holds, for an entry, the event that no tuple of unless is in a later one.
	clear  map[int]probops.Event
	tries  int
	margin float64
	// used holds the tuples that are part of some way, and earliest the first entry with one.
	used     []runtime.Ref
	earliest int
}

func (w *comparer) search(f *firing, g *group[logbook], a arrival, last loggedRow) error {
	entries := g.state.entries
	s := search{comparer: w, f: f, entries: entries, clear: make(map[int]probops.Event), earliest: len(entries)}
	before, err := s.ways(w.plan.last()-1, len(entries))
	if err != nil {
		return err
	}
	row, ok := w.emit(g, last.values, f.solver.And(a.event, before), max(s.margin, arrivals{a}.margin(f)))
	if !ok || f.Trace == nil {
		return nil
	}
	var against []runtime.Ref
	for _, entry := range entries[s.earliest+1:] {
		for i, a := range entry.tuples {
			if int(a.input) == w.plan.unless() {
				against = append(against, entry.rows[i].ref)
			}
		}
	}
	f.link(runtime.Input, []runtime.Ref{last.ref}, row)
	f.link(runtime.Input, distinctRefs(s.used), row)
	f.link(runtime.Absent, against, row)
	return nil
}

// ways returns the event that a step, and those before it, can be matched in the
// entries before one.
func (s *search) ways(step, end int) (probops.Event, error) {
	if step < 0 {
		return s.clearAfter(end), nil
	}
	var found arrivals
	for at, entry := range slices.Backward(s.entries[:end]) {
		for i, a := range entry.tuples {
			if int(a.input) != step {
				continue
			}
			rest, err := s.try(step, at, entry.rows[i])
			if err != nil {
				return probops.Event{}, err
			}
			a.event = s.f.solver.And(a.event, rest)
			if !a.event.Possible() {
				continue
			}
			s.use(at, entry.rows[i])
			if a.event.P() == 1 {
				return a.event, nil
			}
			found = append(found, a)
		}
	}
	return found.someUntracked(s.f.solver), nil
}

// try is ways for the steps before one, given a tuple for it.
func (s *search) try(step, at int, row loggedRow) (probops.Event, error) {
	s.tries++
	if s.tries > maxTries {
		return probops.Event{}, fmt.Errorf("where would be tried on more than %d tuples for one result; "+
			"shorten within, or compare each step only with the last", maxTries)
	}
	suits, err := s.choose(s.f, step, row)
	if !suits {
		return probops.Event{}, cmp.Or(err, s.f.Context.Err())
	}
	return s.ways(step-1, at)
}

func (s *search) use(at int, row loggedRow) {
	s.margin = max(s.margin, s.entries[at].margin)
	s.earliest = min(s.earliest, at)
	if s.f.Trace != nil {
		s.used = append(s.used, row.ref)
	}
}

func (s *search) clearAfter(at int) probops.Event {
	if event, ok := s.clear[at]; ok {
		return event
	}
	var against arrivals
	for _, entry := range s.entries[at+1:] {
		against = append(against, entry.tuples.of(s.plan.unless())...)
	}
	s.clear[at] = probops.Not(against.someUntracked(s.f.solver))
	return s.clear[at]
}

func distinctRefs(refs []runtime.Ref) []runtime.Ref {
	slices.SortFunc(refs, func(a, b runtime.Ref) int {
		return cmp.Or(cmp.Compare(a.Period, b.Period), cmp.Compare(a.Relation, b.Relation), cmp.Compare(a.Row, b.Row))
	})
	return slices.Compact(refs)
}
