package operators

import (
	"cmp"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// This file decides, period by period, what has become of each thing. stay.go gives the rule.

// A claim is the tuples that give a thing one value in this period, or its absence.
type claim struct {
	absence bool
	value   tuple.Value
	rows    []int32
	event   probops.Event
}

func (c *claim) confirms(s *stay) bool {
	return c.absence == !s.exists && (c.absence || c.value == s.value)
}

// A reporter is told when one stay gives way to another. Either may be none.
type reporter func(f *firing, g *group[thing], from, to stay, end ending, by claim)

type watcher struct {
	*keyed[thing]
	plan   Watch
	source runtime.Relation
	report reporter
	// weighs means that the presence and the ending of stays are needed.
	weighs bool
	// joining means that the next period is the first, in the middle of a run.
	joining bool

	// These are of the thing in hand.
	tuples  arrivals
	claims  []claim
	absence claim
	rows    []int32 // of all the claims
	// values has the watched column of its tuples, and byValue groups them.
	values  tuple.Batch
	byValue *grouper
}

func newWatcher(plan Watch, env runtime.Env, report reporter) *watcher {
	plan.Threshold = cmp.Or(plan.Threshold, defaultThreshold)
	plan.Absence = max(1, plan.Absence)
	plan.keys = [][]int{plan.By}
	w := &watcher{plan: plan, source: env.Inputs[0], report: report, weighs: plan.linkage != nil}
	w.values.Cols = make([][]tuple.Value, 1)
	w.byValue = newGrouper([]int{0})
	w.keyed = newKeyed(w, plan.keying, env)
	return w
}

func (w *watcher) joinMidway() { w.joining = true }

func (w *watcher) Due(from int64, phase runtime.Phase) int64 {
	if w.joining && phase == runtime.Running {
		return from
	}
	return w.keyed.Due(from, phase)
}

func (w *watcher) work(f *firing) (*tuple.Batch, error) {
	if err := w.watch(f); err != nil {
		return nil, err
	}
	return w.result(f), nil
}

func (w *watcher) watch(f *firing) error {
	err := w.step(f)
	w.joining = w.joining && f.Phase != runtime.Running
	return err
}

func (w *watcher) Visit(f *firing, g *group[thing], tuples arrivals) error {
	t := &g.state
	if w.staysPut(f, t, tuples) {
		t.current.see(tuples[0].ref(f))
		t.absent = false
		w.wakeBy(g, f.Period+1)
		return nil
	}
	if t.absent && t.due < f.Period && f.Phase == runtime.Running {
		// Its departure fell in periods that did not run.
		w.findClaims(f, nil)
		w.depart(f, g, claim{absence: true, event: probops.Certain()})
	}
	w.findClaims(f, tuples)
	w.decide(f, g, w.likeliest(f, t.latest()))
	w.weigh(f, &t.current)
	if t.isPending() {
		w.weigh(f, &t.doubts.pending)
		w.confirm(f, g)
	}
	if !t.absent && !t.isPending() {
		t.doubts = nil
	}
	g.until = runtime.Never
	switch {
	case !t.latest().exists:
		g.until = f.Period
	case t.absent:
		w.wakeBy(g, t.due)
	default:
		w.wakeBy(g, f.Period+1) // in which its absence may begin
	}
	return nil
}

// staysPut recognises the usual case, which leaves nothing to decide or to weigh.
func (w *watcher) staysPut(f *firing, t *thing, tuples arrivals) bool {
	return len(tuples) == 1 && tuples[0].event.P() >= 0.5 && t.doubts == nil && t.current.exists &&
		w.valueOf(f, tuples[0].row) == t.current.value &&
		(!t.absent || t.due >= f.Period) && (!w.weighs || t.current.presence.never == nil)
}

func (w *watcher) findClaims(f *firing, tuples arrivals) {
	w.tuples = tuples
	w.claims = w.claims[:0]
	w.rows = w.rows[:0]
	if len(tuples) == 1 {
		w.addClaim(f, tuples[0].row)
		return
	}
	slices.SortFunc(tuples, func(a, b arrival) int { return cmp.Compare(a.row, b.row) })
	w.values.Reset(nil)
	for _, a := range tuples {
		w.values.AppendRow(w.valueOf(f, a.row))
	}
	w.byValue.group(&w.values)
	for value := range int32(w.byValue.Len()) {
		rows := w.byValue.Of(value)
		for i, position := range rows {
			rows[i] = tuples[position].row
		}
		w.addClaim(f, rows...)
	}
}

// valueOf returns a tuple's value. If only presence is watched, all have the same.
func (w *watcher) valueOf(f *firing, row int32) tuple.Value {
	if w.plan.Of == 0 {
		return 0
	}
	return f.inputs[0].Cols[w.plan.Of][row]
}

func (w *watcher) addClaim(f *firing, rows ...int32) {
	value := w.valueOf(f, rows[0])
	if value == tuple.Null {
		return
	}
	w.rows = append(w.rows, rows...)
	w.claims = append(w.claims, claim{})
	c := &w.claims[len(w.claims)-1]
	c.value = value
	c.rows = w.rows[len(w.rows)-len(rows):]
	c.event = f.solver.Or(f.inputs[0].Events, c.rows)
}

// likeliest returns the best claim, which of equals is for the value that the thing has.
func (w *watcher) likeliest(f *firing, latest *stay) *claim {
	w.absence = claim{absence: true}
	best := &w.absence
	for i := range w.claims {
		c := &w.claims[i]
		if c.event.P() > best.event.P() || c.event.P() == best.event.P() && c.confirms(latest) {
			best = c
		}
	}
	if best.event.P() >= 0.5 { // so absence cannot be likelier
		return best
	}
	none := probops.Not(f.solver.Or(f.inputs[0].Events, w.rows))
	if none.P() > best.event.P() {
		w.absence.event = none
		return &w.absence
	}
	return best
}

func (w *watcher) decide(f *firing, g *group[thing], best *claim) {
	t := &g.state
	latest := t.latest()
	switch {
	case best.confirms(latest) && latest.exists:
		latest.see(f.inputs[0].ref(best.rows[0]))
		t.absent = false
	case best.confirms(latest) || best.event.P() < w.plan.Threshold-thresholdSlack:
		t.absent = false
	case !best.absence:
		w.move(f, g, *best)
	case f.Phase == runtime.Running: // the end of the input is not a departure
		w.miss(f, g, *best)
	}
}

// move gives a thing another value.
func (w *watcher) move(f *firing, g *group[thing], to claim) {
	t := &g.state
	ref := f.inputs[0].ref(to.rows[0])
	end := t.endingNow(f.Period)
	t.absent = false
	if to.confirms(&t.current) { // it is back from a stay that was too short
		t.current.see(ref)
		t.doubts = nil
		return
	}
	next := stay{exists: true, value: to.value, former: tuple.Null, entered: f.Period, first: ref}
	next.see(ref)
	if t.current.exists {
		next.former = t.current.value
	}
	if w.weighs {
		next.presence.never = slices.Repeat([]weight{sure()}, w.hypotheses(g))
	}
	if w.joining {
		next.entered = unknownEntry
		t.current = next
		return
	}
	t.doubts = &doubts{pending: next, beforePending: end}
}

// miss counts a period of absence.
func (w *watcher) miss(f *firing, g *group[thing], absence claim) {
	t := &g.state
	if !t.absent && w.weighs {
		end := t.endingNow(f.Period)
		if t.doubts == nil {
			t.doubts = new(doubts)
		}
		t.doubts.beforeAbsence = end
	}
	if !t.absent {
		t.absent = true
		t.due = f.Period + w.plan.Absence - 1
	}
	if t.due <= f.Period {
		w.depart(f, g, absence)
	}
}

func (w *watcher) depart(f *firing, g *group[thing], absence claim) {
	t := &g.state
	if t.current.exists {
		w.report(f, g, t.current, stay{}, t.endingNow(f.Period), absence)
	}
	*t = thing{}
}

// confirm ends the current stay, if the pending one has lasted.
func (w *watcher) confirm(f *firing, g *group[thing]) {
	t := &g.state
	pending := t.doubts.pending
	c, ok := w.claimFor(&pending)
	if !ok || t.absent || f.Period-pending.entered+1 < w.plan.Shortest {
		return
	}
	w.report(f, g, t.current, pending, t.doubts.beforePending, c)
	*t = thing{current: pending}
}

func (w *watcher) claimFor(s *stay) (claim, bool) {
	for _, c := range w.claims {
		if c.confirms(s) {
			return c, true
		}
	}
	return claim{}, false
}
