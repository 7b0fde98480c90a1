package operators

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Visits gives a tuple for each stay, when it ends. The tuple exists if the thing had
// the value at all in that time.
type Visits struct {
	Watch
	Arguments []runtime.Parameter
}

// Schema returns the time, the By columns, the Of column if there is one, the times
// "entered" and "left", and "duration".
func (v Visits) Schema(in tuple.Schema) tuple.Schema {
	duration := tuple.Duration
	if in[0].Type == tuple.Tick {
		duration = tuple.Float
	}
	return slices.Concat(in[:1], pick(in, v.By), pick(in, v.watched()), tuple.Schema{
		{Name: "entered", Type: in[0].Type}, {Name: "left", Type: in[0].Type}, {Name: "duration", Type: duration},
	})
}

// Spec implements [runtime.Plan].
func (v Visits) Spec() runtime.Spec { return v.spec("Visits", v.Arguments) }

// Sources implements [Plan].
func (v Visits) Sources([]runtime.Relation) []Source {
	times := slices.Repeat([]Source{derived(0, 0)}, 3)
	return slices.Concat(times[:1], copied(0, v.By...), copied(0, v.watched()...), times)
}

// Analyse implements [Plan].
func (v Visits) Analyse(inputs []Dependence) (Plan, Dependence) {
	v.dependence = inputs[0]
	return v, inputs[0].overTime(v.linkage).delayed(1)
}

// Linking implements [Plan].
func (v Visits) Linking() Linking {
	return v.linking(func(l *Linkage) Plan {
		v.linkage = l
		return v
	})
}

// EventMemory implements [Plan].
func (v Visits) EventMemory() int64 { return v.openMemory() }

// Start implements [runtime.Plan].
func (v Visits) Start(env runtime.Env) runtime.Operator {
	w := &visitReporter{lastPeriod: runtime.Never}
	w.watcher = newWatcher(v.Watch, env, w.visited)
	w.weighs = true
	return start(env, w)
}

type visitReporter struct {
	*watcher
	// Once the input has ended, lastPeriod is the one after which no more can come, from
	// windows that close late. The stays that are still going on are given in it.
	lastPeriod int64
}

// unended is when a stay is left that was still going on at the end of the input.
const unended = math.MaxInt64

func (w *visitReporter) work(f *firing) (*tuple.Batch, error) {
	if err := w.watch(f); err != nil {
		return nil, err
	}
	switch {
	case f.Phase == runtime.Running:
		w.lastPeriod = runtime.Never
	case w.lastPeriod == runtime.Never:
		w.lastPeriod = f.Period + w.dependence.lag
	}
	if f.Period >= w.lastPeriod {
		w.endAll(f)
	}
	return w.result(f), nil
}

func (w *visitReporter) endAll(f *firing) {
	for _, g := range w.lasting() {
		t := &g.state
		if t.current.exists {
			w.visited(f, g, t.current, stay{}, ending{unended, t.current.presence}, claim{})
		}
		g.until = f.Period
	}
}

func (w *visitReporter) Due(from int64, phase runtime.Phase) int64 {
	if phase != runtime.Draining {
		return w.watcher.Due(from, phase)
	}
	hasStays := slices.ContainsFunc(w.groups.items, func(g *group[thing]) bool { return g.until >= from })
	switch {
	case w.lastPeriod == runtime.Never && (hasStays || w.dependence.lag > 0):
		return from
	case hasStays:
		return max(from, w.lastPeriod)
	}
	return runtime.Never
}

func (w *visitReporter) visited(f *firing, g *group[thing], s, next stay, end ending, _ claim) {
	if !s.exists {
		return
	}
	values := append([]tuple.Value{f.Start}, g.key...)
	if w.plan.Of != 0 {
		values = append(values, s.value)
	}
	values = append(values, w.times(s.entered, end.left)...)
	row, ok := w.emit(g, values, w.event(f, g, w.ever(g, end.presence)), end.presence.margin)
	if !ok || f.Trace == nil {
		return
	}
	f.link(runtime.Input, slices.Compact([]runtime.Ref{s.first, w.lastSeen(s)}), row)
	if next.exists {
		f.link(runtime.Rival, []runtime.Ref{next.first}, row)
	}
	w.linkThing(f, g, row)
}

// times returns the values of entered, left and duration.
func (w *visitReporter) times(entered, left int64) []tuple.Value {
	times := tuple.Repeat(tuple.Null, 3)
	if entered != unknownEntry {
		times[0] = w.Start(entered)
	}
	if left != unended {
		times[1] = w.Start(left)
	}
	if entered == unknownEntry || left == unended {
		return times
	}
	times[2] = times[1] - times[0]
	if w.Type == tuple.Tick {
		times[2] = tuple.FloatValue(times[2].Number(tuple.Tick))
	}
	return times
}

func (w *visitReporter) Snapshot(e *snapshot.Encoder) {
	w.watcher.Snapshot(e)
	e.Int(w.lastPeriod)
}

func (w *visitReporter) Restore(d *snapshot.Decoder) {
	w.watcher.Restore(d)
	w.lastPeriod = d.Int()
}
