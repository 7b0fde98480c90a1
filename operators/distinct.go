package operators

import (
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// Distinct gives one tuple for each value of some columns, which exists when
// any tuple with that value does. Null is a value like any other.
type Distinct struct {
	Grouping
	Arguments []runtime.Parameter
}

// Schema returns just the columns that [Grouping] describes.
func (d Distinct) Schema(in tuple.Schema) tuple.Schema { return d.schema(in) }

// Spec implements [runtime.Plan].
func (d Distinct) Spec() runtime.Spec { return d.spec("Distinct", d.Arguments) }

// Sources implements [Plan].
func (d Distinct) Sources([]runtime.Relation) []Source { return d.sources() }

// Analyse implements [Plan].
func (d Distinct) Analyse(inputs []Dependence) (Plan, Dependence) {
	d.dependence = inputs[0]
	result := inputs[0].combined()
	if d.linkage != nil {
		result = inputs[0].overTime(d.linkage)
		result.tangled = !d.linkage.namedBy(d.By)
	} else if d.Window.Unit != "" {
		result = result.held()
	}
	return d, result.delayed(d.Window.lag())
}

// Linking implements [Plan].
func (d Distinct) Linking() Linking {
	return d.windowLinking(func(l *Linkage) Plan {
		d.linkage = l
		return d
	})
}

// EventMemory implements [Plan].
func (d Distinct) EventMemory() int64 { return d.Window.periods() }

// ReadsP implements [Plan].
func (Distinct) ReadsP() bool { return false }

// Worlds implements [Plan].
func (d Distinct) Worlds() Worlds { return d.worlds() }

// Start implements [runtime.Plan].
func (d Distinct) Start(env runtime.Env) runtime.Operator {
	w := newReduction(d.Grouping, env, disjoiner{}, nil).worker(d.Grouping, env)
	if d.linkage != nil {
		w = newHandover(w, newLinkedWindow(d.Grouping, nil, env), d.Window)
	}
	return start(env, w)
}

// An existence is the event that a group has a tuple.
type existence struct {
	event  probops.Event
	margin float64 // the widest among its tuples
}

// existenceOf returns the existence of the tuples at the given rows.
func existenceOf(s *probops.Solver, b *tuple.Batch, rows []int32) existence {
	return existence{s.Or(b.Events, rows), widestMargin(b, rows...)}
}

type disjoiner struct{}

func (disjoiner) Operands() tuple.Schema { return nil }

func (disjoiner) Evaluate(*firing) ([][]tuple.Value, error) { return nil, nil }

func (disjoiner) Summarise(s *probops.Solver, b *tuple.Batch, rows []int32) existence {
	return existenceOf(s, b, rows)
}

func (disjoiner) Result(dst []tuple.Value, x existence) ([]tuple.Value, probops.Event, float64) {
	return dst, x.event, x.margin
}

func (d disjoiner) NewHistory(g Grouping, dict *tuple.Dictionary) history[existence] {
	if g.separable() {
		return &summaryHistory[existence]{merger: d}
	}
	return newTupleHistory(d, nil, dict)
}

func (disjoiner) Merge(earlier, later existence) existence {
	return existence{probops.OrIndependent(earlier.event, later.event), max(earlier.margin, later.margin)}
}

func (disjoiner) Encode(e *snapshot.Encoder, x existence) {
	e.Event(x.event)
	e.Float(x.margin)
}

func (disjoiner) Decode(d *snapshot.Decoder) existence { return existence{d.Event(), d.Float()} }
