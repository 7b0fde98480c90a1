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
	d.Window.separate(inputs[0])
	if d.Window.Unit != "" {
		return d, inputs[0].combined().held()
	}
	return d, inputs[0].combined()
}

// EventMemory implements [Plan].
func (d Distinct) EventMemory() int64 { return d.Window.periods() }

// ReadsP implements [Plan].
func (Distinct) ReadsP() bool { return false }

// Worlds implements [Plan].
func (d Distinct) Worlds() Worlds { return Worlds{Given: d.given()} }

// Start implements [runtime.Plan].
func (d Distinct) Start(env runtime.Env) runtime.Operator {
	return startGrouping(d.Grouping, env, disjoiner{})
}

// An existence is the event that a group has a tuple.
type existence struct {
	event  probops.Event
	margin float64 // the widest among its tuples
}

func (x existence) Merge(later existence) existence {
	return existence{probops.OrIndependent(x.event, later.event), max(x.margin, later.margin)}
}

func (x existence) Encode(e *snapshot.Encoder) {
	e.Event(x.event)
	e.Float(x.margin)
}

func (existence) Decode(d *snapshot.Decoder) existence { return existence{d.Event(), d.Float()} }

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

func (d disjoiner) NewHistory() history[existence] { return &summaryHistory[existence]{reducer: d} }
