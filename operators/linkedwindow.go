package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// A linkedWindow is a Distinct or a CountDistinct, in windows of time, over a stream
// whose periods are linked. It has a cell for each thing in each group and value,
// which asks whether the thing had a tuple there at any time in the window.
//
// If a group is one thing's, its cell is its result. Otherwise the cells add to totals,
// and a closing looks only at those whose answers can have changed.
type linkedWindow struct {
	*keyed[cell]
	schedule schedule
	source   runtime.ID
	totals   *totals // nil if each cell is a result

	// These are for the period in hand.
	unit     int64
	next     closing
	retiring []*group[cell]
}

type cell struct {
	moments  moments
	evidence evidence // a position is a unit
	last     int64    // the unit of its last tuple
	// While it counts towards a total, it does so with the probability p.
	total *total
	p     float64
}

// newLinkedWindow takes the column to count, or nil for a Distinct.
func newLinkedWindow(g Grouping, counted []int, env runtime.Env) *linkedWindow {
	in := env.Inputs[0]
	w := &linkedWindow{schedule: newSchedule(g.Window, env.Clock), source: in.ID}
	key := slices.Concat(g.By, counted)
	if counted != nil || !g.linkage.namedBy(key) {
		w.totals = newTotals(pick(in.Schema, g.By), pick(in.Schema, counted))
	}
	if !g.linkage.namedBy(key) {
		key = append(key, g.linkage.Things[0]...)
	}
	g.keys = [][]int{key}
	g.drains = true
	g.ordersVisits = w.totals != nil
	w.keyed = newKeyed(w, g.keying, env)
	return w
}

func (w *linkedWindow) work(f *firing) (*tuple.Batch, error) {
	w.unit, w.next = w.schedule.enter(f)
	w.retiring = w.retiring[:0]
	if err := w.step(f); err != nil {
		return nil, err
	}
	if w.totals == nil {
		return w.result(f), nil
	}
	if w.next.period == f.Period {
		w.emitTotals(f)
	}
	return w.out.Batch, nil
}

func (w *linkedWindow) Visit(f *firing, g *group[cell], tuples arrivals) error {
	c := &g.state
	g.until = runtime.Never
	if len(tuples) > 0 {
		c.moments.require(f, w.schedule.pane(w.unit), tuples.none(f.solver, w.hypotheses(g)), noCluster, 0)
		c.evidence.add(f, w.unit, tuples)
		c.last = w.unit
	}
	switch {
	case w.next.period != f.Period:
		w.wakeBy(g, w.next.period)
	case c.last < w.next.first: // its tuples fell between two windows
		g.until = f.Period
	default:
		w.close(f, g)
	}
	return nil
}

// close answers a cell's question for the window that is closing.
func (w *linkedWindow) close(f *firing, g *group[cell]) {
	c := &g.state
	ever := negate(c.moments.since(f, w.schedule.pane(w.next.first)).holds())
	c.evidence.forget(w.next.first)
	again := w.next.end // the unit by whose end it must be looked at again
	if w.totals == nil {
		w.emitCell(f, g, ever)
	} else {
		w.totals.set(g, w.chance(g, ever))
		oldest := c.last
		if !c.moments.empty() {
			oldest = min(oldest, c.moments.oldest()*w.schedule.paneSize)
		}
		again = max(again, oldest+w.schedule.size-w.schedule.every)
	}
	switch {
	case c.last >= w.next.first+w.schedule.every:
		w.wakeBy(g, w.schedule.closingAt(again).period)
	case w.totals == nil:
		g.until = f.Period
	default:
		w.retiring = append(w.retiring, g)
	}
}

func (w *linkedWindow) emitCell(f *firing, g *group[cell], ever []weight) {
	row, ok := w.emit(g, append(w.schedule.times(w.next), g.key...), w.event(f, g, ever), 0)
	if ok && f.Trace != nil {
		f.link(runtime.Input, g.state.evidence.since(w.next.first), row)
		w.linkThing(f, g, row)
	}
}

func (w *linkedWindow) emitTotals(f *firing) {
	refs := make(map[*total][]runtime.Ref)
	if f.Trace != nil {
		for _, g := range w.lasting() {
			result := g.state.total.result
			refs[result] = append(refs[result], g.state.evidence.since(w.next.first)...)
		}
	}
	times := w.schedule.times(w.next)
	results := w.totals.results
	for i, result := range results.items {
		values := appendKey(times, results.keys.Columns(), i)
		event := probops.Certain()
		if w.totals.counts() {
			values = append(values, tuple.FloatValue(result.sum.value()))
		} else {
			event = weight{p: result.occurs()}.asEvent(f.Mint)
		}
		if event.Possible() {
			f.linkGroup(refs[result], int32(w.out.Len))
			w.out.add(values, event, 0)
		}
	}
	if len(results.items) == 0 && w.totals.answersNothing() && w.schedule.covers(w.next) {
		f.linkGroup(nil, 0)
		w.out.add(append(times, tuple.FloatValue(0)), probops.Certain(), 0)
	}
	for _, g := range w.retiring {
		w.totals.remove(&g.state)
		g.until = f.Period
	}
	w.totals.prune()
}

func (w *linkedWindow) Follow(f *firing, g *group[cell], k kernel) {
	g.state.moments.follow(f, w.schedule.pane(w.unit), k, 1)
	w.wakeBy(g, w.next.period)
}

func (w *linkedWindow) Due(from int64, phase runtime.Phase) int64 {
	// A timer that has been set earlier since must not prolong the draining.
	hasCells := slices.ContainsFunc(w.groups.items, func(g *group[cell]) bool { return g.until >= from })
	due := w.schedule.due(from, phase, hasCells, w.totals != nil && w.totals.answersNothing())
	if phase == runtime.Running {
		return min(due, w.keyed.Due(from, phase))
	}
	return due
}

func (w *linkedWindow) Encode(e *snapshot.Encoder, c *cell) {
	c.moments.encode(e)
	c.evidence.encode(e)
	e.Int(c.last)
	e.Bool(c.total != nil)
	if c.total != nil {
		e.Float(c.p)
	}
}

func (w *linkedWindow) Decode(d *snapshot.Decoder, c *cell) {
	c.moments.decode(d)
	c.evidence.decode(d, w.source)
	c.last = d.Int()
	c.p = -1
	if d.Bool() {
		c.p = d.Float()
	}
}

func (w *linkedWindow) Snapshot(e *snapshot.Encoder) {
	w.keyed.Snapshot(e)
	e.Int(w.schedule.lastRunning)
	if w.totals != nil {
		w.totals.results.snapshot(e, func(*total) {})
	}
}

// Restore keeps only the order of the totals. Their sums are exact, so they come out
// the same from the cells.
func (w *linkedWindow) Restore(d *snapshot.Decoder) {
	w.keyed.Restore(d)
	w.schedule.lastRunning = d.Int()
	if w.totals == nil {
		return
	}
	w.totals.results.restore(d, func(*total) {})
	for _, g := range w.groups.items {
		if g.state.p >= 0 {
			w.totals.set(g, g.state.p)
		}
	}
}
