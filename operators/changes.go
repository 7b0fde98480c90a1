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

// Sources implements [Plan].
func (c Changes) Sources([]runtime.Relation) []Source {
	values := []Source{derived(0, c.Of), chosen(0, c.Of), chosen(0, c.Of)}
	return slices.Concat([]Source{derived(0, 0)}, copied(0, c.By...), values)
}

// Partitioning implements [Plan].
func (c Changes) Partitioning() Partitioning {
	p := byColumns(c.By)
	p.Ordered = true
	return p
}

// Analyse implements [Plan].
func (c Changes) Analyse(inputs []Dependence) (Plan, Dependence) { return c, inputs[0].combined() }

// EventMemory implements [Plan].
func (Changes) EventMemory() int64 { return 0 }

// ReadsP implements [Plan].
func (Changes) ReadsP() bool { return true }

// Worlds implements [Plan].
func (Changes) Worlds() Worlds { return Worlds{} }

// Start implements [runtime.Plan].
func (c Changes) Start(env runtime.Env) runtime.Operator {
	c.Threshold = cmp.Or(c.Threshold, defaultThreshold)
	c.Absence = max(1, c.Absence)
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

func (w *watcher) work(f *firing) (*tuple.Batch, error) {
	w.claims.group(f.inputs[0].Batch)
	owners := w.things.register(w.claims.keys.Columns()[:len(w.plan.By)], w.claims.Len())
	w.owned.Fill(owners, len(w.things.items))
	w.out = f.newResult()
	for number := range w.things.items {
		w.update(f, number)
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
func (w *watcher) update(f *firing, number int) {
	it := w.things.items[number]
	in := f.inputs[0]
	if it.absent && it.due < f.Period && f.Phase == runtime.Running {
		// Its departure fell in periods that the run skipped.
		w.rows = w.rows[:0]
		w.change(f, number, claim{value: tuple.Null, event: probops.Certain()})
	}
	best := w.likeliest(f, number)
	if best.event.P() < 0.5 { // else absence cannot be likelier
		none := probops.Not(f.solver.Or(in.Events, w.rows))
		if none.P() > best.event.P() {
			best = claim{value: tuple.Null, event: none}
		}
	}
	enough := best.event.P() >= w.plan.Threshold-thresholdSlack
	switch {
	case best.value == it.value && it.value != tuple.Null:
		it.seen = in.ref(best.rows[0])
		it.absent = false
	case best.value == it.value || !enough:
		it.absent = false
	case best.value != tuple.Null:
		w.change(f, number, best)
	case f.Phase == runtime.Running: // the end of the input is not a departure
		if !it.absent {
			it.absent = true
			it.due = f.Period + w.plan.Absence - 1
		}
		if it.due <= f.Period {
			w.change(f, number, best)
		}
	}
}

// likeliest returns a thing's best claim, which of equals is for the value that
// it has. It leaves the tuples of all its claims in w.rows.
func (w *watcher) likeliest(f *firing, number int) claim {
	best := claim{value: tuple.Null}
	values := w.claims.keys.Columns()[len(w.plan.By)]
	w.rows = w.rows[:0]
	for _, group := range w.owned.Of(int32(number)) {
		c := claim{value: values[group], rows: w.claims.Of(group)}
		if c.value == tuple.Null {
			continue
		}
		w.rows = append(w.rows, c.rows...)
		c.event = f.solver.Or(f.inputs[0].Events, c.rows)
		p := c.event.P()
		if p > best.event.P() || p == best.event.P() && c.value == w.things.items[number].value {
			best = c
		}
	}
	return best
}

// change gives a thing a new value, or none, and reports that.
func (w *watcher) change(f *firing, number int, to claim) {
	it := w.things.items[number]
	in := f.inputs[0]
	row := int32(w.out.Len)
	name := "moved"
	others := runtime.Rival
	if it.value == tuple.Null {
		name = "arrived"
	} else if to.value == tuple.Null {
		name = "departed"
		others = runtime.Absent
	}
	values := appendKey([]tuple.Value{f.Start}, w.things.keys.Columns(), number)
	w.out.add(append(values, f.env.Dict.Intern(name), it.value, to.value), to.event, widestMargin(in.Batch, w.rows...))
	if f.Trace != nil {
		f.link(runtime.Input, in.refs(to.rows...), row)
		f.link(others, in.refs(without(w.rows, to.rows...)...), row)
		if it.value != tuple.Null {
			f.link(runtime.Earlier, []runtime.Ref{it.seen}, row)
		}
	}
	*it = (thing{value: to.value})
	if to.value != tuple.Null {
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
		it.value = d.Value(w.source.Schema[w.plan.Of].Type)
		it.seen = decodeRef(d, w.source.ID)
		it.due = d.Int()
		it.absent = d.Bool()
	})
}
