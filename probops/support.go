package probops

import (
	"cmp"
	"slices"

	"github.com/surmise-spe/surmise/probops/internal/circuit"
)

// One large disjunction often meets many small events, as when each of a room's
// tuples is joined to "somebody is in this room". Indexing its source events
// once lets each meeting cost a search, and not a walk of the whole.

// A support lists the source events of a formula.
type support struct {
	atoms []Event // in order of block, and then of appearance
	// flat means that the formula is just the disjunction of these.
	flat bool
}

func (s *Solver) support(f *formula) support {
	found, ok := s.supports[f]
	if ok {
		return found
	}
	found.flat = true
	seen := make(map[atom]bool)
	walk(Event{formula: f}, make(map[*formula]bool), func(e Event) {
		if e.formula != nil {
			found.flat = found.flat && e.is(opOr)
		} else if !seen[e.atom] {
			seen[e.atom] = true
			found.atoms = append(found.atoms, e)
		}
	})
	slices.SortStableFunc(found.atoms, func(a, b Event) int { return cmp.Compare(a.atom.block(), b.atom.block()) })
	if s.supports == nil {
		s.supports = make(map[*formula]support)
	}
	s.supports[f] = found
	return found
}

// walk visits e and all that is under it, entering each formula once.
func walk(e Event, entered map[*formula]bool, visit func(Event)) {
	if entered[e.formula] {
		return
	}
	visit(e)
	if e.formula != nil {
		entered[e.formula] = true
		for _, arg := range e.formula.args {
			walk(arg, entered, visit)
		}
	}
}

// from returns the source events from the block's first on, and whether it has any.
func (s support) from(block uint64) ([]Event, bool) {
	byBlock := func(e Event, block uint64) int { return cmp.Compare(e.atom.block(), block) }
	i, ok := slices.BinarySearchFunc(s.atoms, block, byBlock)
	return s.atoms[i:], ok
}

// isWide reports whether an event may have so many parts that its support is worth keeping.
func (e Event) isWide() bool { return e.is(opOr) || e.is(opAll) }

// dependent reports whether two events involve the same block.
func (s *Solver) dependent(a, b Event) bool {
	var parts []Event
	switch {
	case a.formula == nil && b.formula == nil:
		return a.atom.block() == b.atom.block()
	case a.formula == nil && b.isWide():
		_, found := s.support(b.formula).from(a.atom.block())
		return found
	case a.formula != nil && !a.isWide():
		parts = a.formula.args
	case a.isWide() && b.isWide() && len(s.support(a.formula).atoms) <= len(s.support(b.formula).atoms):
		parts = s.support(a.formula).atoms
	default:
		return s.dependent(b, a)
	}
	return slices.ContainsFunc(parts, func(part Event) bool { return s.dependent(part, b) })
}

// given returns the probability of e given that a holds, if a is a source event
// and e is a disjunction of source events, or the negation of one.
func (s *Solver) given(a, e Event) (p float64, ok bool) {
	if e.is(opNot) {
		p, ok = s.given(a, e.formula.args[0])
		return circuit.Complement(p), ok
	}
	if a.formula != nil || !e.is(opOr) || e.Margin() > 0 || !s.support(e.formula).flat {
		return 0, false
	}
	rivals, _ := s.support(e.formula).from(a.atom.block())
	mass := 0.0
	for _, rival := range rivals {
		if rival.atom == a.atom {
			return 1, true
		}
		if rival.atom.block() != a.atom.block() {
			break
		}
		mass += rival.p
	}
	// The rivals cannot hold, so divide them out of the chance that nothing does.
	return circuit.Complement((1 - e.p) / max(a.p, 1-mass)), true
}
