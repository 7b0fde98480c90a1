package operators

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// Aggregate gives one certain tuple for each group, whose values are expectations.
type Aggregate struct {
	Grouping
	Measures  []Measure
	Arguments []runtime.Parameter
}

// Schema returns the columns that [Grouping] describes, then the measures.
func (a Aggregate) Schema(in tuple.Schema) tuple.Schema {
	schema := a.schema(in)
	for _, m := range a.Measures {
		t, _ := m.Type()
		schema = append(schema, tuple.Column{Name: m.Name, Type: t})
	}
	return schema
}

// Spec implements [runtime.Plan].
func (a Aggregate) Spec() runtime.Spec { return a.spec("Aggregate", a.Arguments) }

// Sources implements [Plan].
func (a Aggregate) Sources([]runtime.Relation) []Source {
	sources := a.sources()
	for _, m := range a.Measures {
		sources = append(sources, Source{Kind: Derived, From: sourceOf(m.Value).From})
	}
	return sources
}

// Analyse implements [Plan].
func (a Aggregate) Analyse(inputs []Dependence) (Plan, Dependence) {
	in := inputs[0]
	a.Window.separate(in)
	return a, Dependence{estimated: in.estimated || in.formulas && a.needsDistribution()}
}

// EventMemory implements [Plan].
func (Aggregate) EventMemory() int64 { return 0 }

// ReadsP implements [Plan].
func (a Aggregate) ReadsP() bool {
	return slices.ContainsFunc(a.Measures, func(m Measure) bool { return readsP(m.Value) })
}

// Worlds implements [Plan].
func (a Aggregate) Worlds() Worlds {
	with := func(figures []Measure) Aggregate {
		a.Measures = figures
		return a
	}
	return Worlds{Given: a.given(), Figures: a.Measures, With: with, Additive: !a.needsDistribution()}
}

func (a Aggregate) needsDistribution() bool {
	return slices.ContainsFunc(a.Measures, Measure.needsDistribution)
}

// Start implements [runtime.Plan].
func (a Aggregate) Start(env runtime.Env) runtime.Operator {
	w := &aggregator{measures: a.Measures}
	for _, m := range a.Measures {
		if m.Value != nil {
			w.schema = append(w.schema, tuple.Column{Name: m.Name, Type: m.Value.Type})
			w.values = append(w.values, newExpression(m.Value))
		}
	}
	return startGrouping(a.Grouping, env, w)
}

type aggregator struct {
	measures []Measure
	// schema and values have an entry for each measure that has an argument.
	schema  tuple.Schema
	values  []expression
	scratch operand
}

func (a *aggregator) Operands() tuple.Schema { return a.schema }

func (a *aggregator) Evaluate(f *firing) (cols [][]tuple.Value, err error) {
	cols = make([][]tuple.Value, len(a.values))
	for i, value := range a.values {
		cols[i], err = value.Eval(value.over(f.inputs[0].Batch, 0, f.Period))
		if err != nil {
			return nil, err
		}
	}
	return cols, nil
}

func (a *aggregator) Summarise(s *probops.Solver, b *tuple.Batch, rows []int32) partials {
	summary := make(partials, len(a.measures))
	cols := b.Cols
	for i, m := range a.measures {
		var column []tuple.Value
		if m.Value != nil {
			column = cols[0]
			cols = cols[1:]
		}
		a.scratch.load(m, column, rows)
		summary[i] = m.summarise(s, b, &a.scratch)
	}
	return summary
}

// Result gives the widest of the measures' margins, since a tuple has only one.
func (a *aggregator) Result(dst []tuple.Value, summary partials) ([]tuple.Value, probops.Event, float64) {
	widest := 0.0
	for i, m := range a.measures {
		value, margin := m.result(&summary[i])
		dst = append(dst, value)
		widest = max(widest, margin)
	}
	return dst, probops.Certain(), min(widest, math.MaxFloat64)
}

func (a *aggregator) NewHistory() history[partials] { return &summaryHistory[partials]{reducer: a} }
