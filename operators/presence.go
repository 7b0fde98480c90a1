package operators

import "slices"

// This file keeps, for a stay, the chance that the thing was there at all.

// weigh adds this period's tuples to a stay's presence.
func (w *watcher) weigh(f *firing, s *stay) {
	if !w.weighs || s.presence.never == nil {
		return
	}
	never := s.presence.never
	c, ok := w.claimFor(s)
	if !ok {
		return
	}
	s.presence.margin = max(s.presence.margin, widestMargin(f.inputs[0].Batch, c.rows...))
	switch {
	case w.chain != nil:
		w.eachHypothesis(c, len(never), func(h int) { never[h] = weight{} })
	case w.dependence.periodsShare:
		never[0] = never[0].and(weightOf(c.event).not(), f.solver)
	default:
		never[0] = never[0].and(weightOf(c.event).not(), nil)
	}
	if allFaint(never) {
		s.presence.never = nil
	}
}

// eachHypothesis calls do with those under which a claim of a value holds. Where periods
// are linked, a tuple that is not the thing's is certain.
func (w *watcher) eachHypothesis(c claim, hypotheses int, do func(h int)) {
	for _, a := range w.tuples {
		if _, found := slices.BinarySearch(c.rows, a.row); !found {
			continue
		}
		if a.hypothesis > 0 {
			do(int(a.hypothesis))
			continue
		}
		for h := range hypotheses {
			do(h)
		}
	}
}

// ever returns the weight of a presence under each of a group's hypotheses.
func (w *watcher) ever(g *group[thing], p presence) []weight {
	if p.never == nil {
		return slices.Repeat([]weight{sure()}, w.hypotheses(g))
	}
	return negate(slices.Clone(p.never))
}

func (t *thing) presences() []*presence {
	return []*presence{
		&t.current.presence, &t.doubts.pending.presence, &t.doubts.beforePending.presence, &t.doubts.beforeAbsence.presence,
	}
}

func (w *watcher) Follow(_ *firing, g *group[thing], k kernel) {
	t := &g.state
	if t.doubts == nil {
		t.current.presence.follow(k)
		return
	}
	for _, p := range t.presences() {
		p.follow(k)
	}
}

func (p *presence) follow(k kernel) {
	if p.never != nil {
		p.never = k.carry(p.never)
	}
}
