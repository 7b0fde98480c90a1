package operators

import (
	"cmp"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// Changes reports when things arrive, move and depart. A thing keeps its value
// until another value, or its absence, is likely enough to take over.
type Changes struct {
	// By identifies a thing, and Of is the column to watch. Neither is the time.
	By []int
	Of int
	// Threshold is the probability, over 0 and at most 1, that a change needs.
	// If it is 0, it is defaultThreshold.
	Threshold float64
	// Absence is how many periods in a row a thing must be absent to depart. If
	// it is 0, it is 1.
	Absence   int64
	Arguments []runtime.Parameter
}

// defaultThreshold is far enough over a half that a thing which wavers between
// two values stays with one.
const defaultThreshold = 0.6

// Schema returns the time, the By columns, the string "change" (arrived, moved
// or departed), "previous" (the old value) and the Of column (the new one).
func (c Changes) Schema(in tuple.Schema) tuple.Schema {
	return slices.Concat(in[:1], pick(in, c.By), tuple.Schema{
		{Name: "change", Type: tuple.String}, {Name: "previous", Type: in[c.Of].Type}, in[c.Of],
	})
}

// Spec implements [runtime.Plan].
func (c Changes) Spec() runtime.Spec {
	spec := eachPeriod("Changes", runtime.ManyToOne, c.Arguments, runtime.Extent{Unit: runtime.Carried})
	spec.Timeout = c.Absence
	return spec
}

// Start implements [runtime.Plan].
func (c Changes) Start(env runtime.Env) runtime.Operator {
	c.Threshold, c.Absence = cmp.Or(c.Threshold, defaultThreshold), max(1, c.Absence)
	return start(env, &watcher{
		plan: c, source: env.Inputs[0],
		things: newRegistry(pick(env.Inputs[0].Schema, c.By), func() *thing { return &thing{value: tuple.Null} }),
		claims: newGrouper(append(slices.Clone(c.By), c.Of)),
	})
}

// thresholdSlack lets a probability meet a threshold that it misses only by rounding.
const thresholdSlack = 1e-12

// A thing is what is remembered of something that has arrived and not departed.
type thing struct {
	value tuple.Value // null if it is not here
	// seen is the last tuple that had the value as the likeliest.
	seen runtime.Ref
	// While it is absent, due is the period in which it will depart.
	due    int64
	absent bool
}

// A claim is the tuples that give a thing one value in this period.
type claim struct {
	value tuple.Value
	rows  []int32
	event probops.Event
}

type watcher struct {
	plan   Changes
	source runtime.Relation
	things *registry[*thing]
	claims *grouper     // the period's tuples, by thing and value
	owned  tuple.Groups // the claims, by thing
	rows   []int32      // the tuples of the thing in hand
	out    *builder
}

func (w *watcher) work(t *turn) (*tuple.Batch, error) {
	w.claims.group(t.inputs[0].Batch)
	owners := w.things.register(w.claims.keys.Columns()[:len(w.plan.By)], w.claims.Len())
	w.owned.Fill(owners, len(w.things.items))
	w.out = newBuilder(t.env.Outputs[0].Schema, t.env.Dict)
	for number := range w.things.items {
		w.update(t, number)
	}
	w.things.prune(func(it *thing) bool { return it.value == tuple.Null })
	return w.out.Batch, nil
}

// Due is the earliest departure. A thing that was here in the last period needs
// the next, in which its absence may begin.
func (w *watcher) Due(from int64, phase runtime.Phase) int64 {
	due := runtime.Never
	if phase == runtime.Draining {
		return due
	}
	for _, it := range w.things.items {
		if !it.absent {
			return from
		}
		due = min(due, it.due)
	}
	return max(from, due)
}

// update decides what has become of one thing.
func (w *watcher) update(t *turn, number int) {
	it, in := w.things.items[number], t.inputs[0]
	if it.absent && it.due < t.Period && t.Phase == runtime.Running {
		// Its departure fell in periods that the run skipped.
		w.rows = w.rows[:0]
		w.change(t, number, claim{value: tuple.Null, event: probops.Certain()})
	}
	best := w.likeliest(t, number)
	if best.event.P() < 0.5 { // else absence cannot be likelier
		if none := probops.Not(t.solver.Or(in.Events, w.rows)); none.P() > best.event.P() {
			best = claim{value: tuple.Null, event: none}
		}
	}
	enough := best.event.P() >= w.plan.Threshold-thresholdSlack
	switch {
	case best.value == it.value && it.value != tuple.Null:
		it.seen, it.absent = in.ref(best.rows[0]), false
	case best.value == it.value || !enough:
		it.absent = false
	case best.value != tuple.Null:
		w.change(t, number, best)
	case t.Phase == runtime.Running: // the end of the input is not a departure
		if !it.absent {
			it.absent, it.due = true, t.Period+w.plan.Absence-1
		}
		if it.due <= t.Period {
			w.change(t, number, best)
		}
	}
}

// likeliest returns a thing's best claim, which of equals is for the value that
// it has. It leaves the tuples of all its claims in w.rows.
func (w *watcher) likeliest(t *turn, number int) claim {
	best, values := claim{value: tuple.Null}, w.claims.keys.Columns()[len(w.plan.By)]
	w.rows = w.rows[:0]
	for _, group := range w.owned.Of(int32(number)) {
		c := claim{value: values[group], rows: w.claims.Of(group)}
		if c.value == tuple.Null {
			continue
		}
		w.rows, c.event = append(w.rows, c.rows...), t.solver.Or(t.inputs[0].Events, c.rows)
		if p := c.event.P(); p > best.event.P() || p == best.event.P() && c.value == w.things.items[number].value {
			best = c
		}
	}
	return best
}

// change gives a thing a new value, or none, and reports that.
func (w *watcher) change(t *turn, number int, to claim) {
	it, in, row := w.things.items[number], t.inputs[0], int32(w.out.Len)
	name, others := "moved", runtime.Rival
	if it.value == tuple.Null {
		name = "arrived"
	} else if to.value == tuple.Null {
		name, others = "departed", runtime.Absent
	}
	values := appendKey([]tuple.Value{t.Start}, w.things.keys.Columns(), number)
	w.out.add(append(values, t.env.Dict.Intern(name), it.value, to.value), to.event, widestMargin(in.Batch, w.rows...))
	if t.Trace != nil {
		t.link(runtime.Input, in.refs(to.rows...), row)
		t.link(others, in.refs(without(w.rows, to.rows...)...), row)
		if it.value != tuple.Null {
			t.link(runtime.Earlier, []runtime.Ref{it.seen}, row)
		}
	}
	if *it = (thing{value: to.value}); to.value != tuple.Null {
		it.seen = in.ref(to.rows[0])
	}
}

func (w *watcher) Snapshot(e *snapshot.Encoder) {
	w.things.snapshot(e, func(it *thing) {
		e.Value(w.source.Schema[w.plan.Of].Type, it.value)
		encodeRef(e, it.seen)
		e.Int(it.due)
		e.Bool(it.absent)
	})
}

func (w *watcher) Restore(d *snapshot.Decoder) {
	w.things.restore(d, func(it *thing) {
		*it = thing{value: d.Value(w.source.Schema[w.plan.Of].Type), seen: decodeRef(d, w.source.ID), due: d.Int(), absent: d.Bool()}
	})
}
