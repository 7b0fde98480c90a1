package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// Changes reports when things arrive, move and depart.
type Changes struct {
	Watch
	// First keeps its state as the first arithmetic did.
	First     bool
	Arguments []runtime.Parameter
}

// Schema returns the time, the By columns and the string "change": arrived, moved,
// corrected or departed. With Of, "previous" (the old value) and that column (the new one) follow.
func (c Changes) Schema(in tuple.Schema) tuple.Schema {
	schema := slices.Concat(in[:1], pick(in, c.By), tuple.Schema{{Name: "change", Type: tuple.String}})
	if c.Of != 0 {
		schema = append(schema, tuple.Column{Name: "previous", Type: in[c.Of].Type}, in[c.Of])
	}
	return schema
}

// Spec implements [runtime.Plan].
func (c Changes) Spec() runtime.Spec { return c.spec("Changes", c.Arguments) }

// Sources implements [Plan].
func (c Changes) Sources([]runtime.Relation) []Source {
	sources := slices.Concat([]Source{derived(0, 0)}, copied(0, c.By...), []Source{derived(0, c.Of)})
	if c.Of != 0 {
		sources = append(sources, chosen(0, c.Of), chosen(0, c.Of))
	}
	return sources
}

// Analyse implements [Plan].
func (c Changes) Analyse(inputs []Dependence) (Plan, Dependence) {
	c.dependence = inputs[0]
	if c.linkage != nil {
		return c, inputs[0].overTime(c.linkage)
	}
	return c, inputs[0].combined()
}

// Linking implements [Plan]. Without links a result has the probability of one period,
// which is all that an arrival or a departure claims.
func (c Changes) Linking() Linking {
	linking := c.linking(func(l *Linkage) Plan {
		c.linkage = l
		return c
	})
	if c.Of == 0 {
		linking.Joint = min(linking.Joint, WithinPeriod)
	}
	return linking
}

// EventMemory implements [Plan].
func (Changes) EventMemory() int64 { return 0 }

// Start implements [runtime.Plan].
func (c Changes) Start(env runtime.Env) runtime.Operator {
	w := &changeReporter{first: c.First}
	w.watcher = newWatcher(c.Watch, env, w.change)
	return start(env, w)
}

type changeReporter struct {
	*watcher
	first bool
}

func (w *changeReporter) change(f *firing, g *group[thing], from, to stay, end ending, by claim) {
	name := "moved"
	others := runtime.Rival
	if !from.exists {
		name = "arrived"
		from.value = tuple.Null
	} else if !to.exists {
		name = "departed"
		others = runtime.Absent
		to.value = tuple.Null
	}
	event := by.event
	if w.chain != nil && from.exists {
		var mistaken bool
		event, mistaken = w.happened(f, g, from, end.presence, by)
		if mistaken {
			name = "corrected"
		}
	}
	values := slices.Concat([]tuple.Value{f.Start}, g.key, []tuple.Value{f.env.Dict.Intern(name)})
	if w.plan.Of != 0 {
		values = append(values, from.value, to.value)
	}
	in := f.inputs[0]
	row, ok := w.emit(g, values, event, widestMargin(in.Batch, w.rows...))
	if !ok || f.Trace == nil {
		return
	}
	f.link(runtime.Input, in.refs(by.rows...), row)
	f.link(others, in.refs(without(w.rows, by.rows...)...), row)
	if from.exists {
		f.link(runtime.Earlier, []runtime.Ref{w.lastSeen(from)}, row)
	}
}

// happened returns the event that a stay was real, and that a claim now holds. It is never
// quite impossible, since whoever was told of the stay has to hear that it is over.
//
// If the stay is likelier to have been a mistake, and the thing is back where it was before,
// it has not moved at all. The event is then that the claim holds and the stay was not real.
func (w *changeReporter) happened(
	f *firing, g *group[thing], old stay, there presence, now claim,
) (event probops.Event, mistaken bool) {
	ever := w.ever(g, there)
	wasReal := make([]weight, len(ever))
	wasMistake := make([]weight, len(ever))
	if now.absence {
		copy(wasReal, ever)
		for _, c := range w.claims {
			w.eachHypothesis(c, len(ever), func(h int) { wasReal[h] = weight{} })
		}
	} else {
		w.eachHypothesis(now, len(ever), func(h int) {
			wasReal[h] = ever[h]
			wasMistake[h] = ever[h].not()
		})
	}
	isBack := old.former == tuple.Null || old.former == now.value
	if isBack && w.chance(g, wasMistake) > w.chance(g, wasReal) {
		return w.event(f, g, wasMistake), true
	}
	event = w.event(f, g, wasReal)
	if !event.Possible() {
		event = weight{p: faint}.asEvent(f.Mint)
	}
	return event, false
}

func (w *changeReporter) Snapshot(e *snapshot.Encoder) {
	if w.first {
		w.snapshotFirst(e)
	} else {
		w.watcher.Snapshot(e)
	}
}

func (w *changeReporter) Restore(d *snapshot.Decoder) {
	if w.first || d.Version == 1 {
		w.restoreFirst(d)
	} else {
		w.watcher.Restore(d)
	}
}
