package operators

import (
	"math"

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

func (a *aggregator) Evaluate(t *turn) (cols [][]tuple.Value, err error) {
	cols = make([][]tuple.Value, len(a.values))
	for i, value := range a.values {
		if cols[i], err = value.Eval(value.over(t.inputs[0].Batch, 0, t.Period)); err != nil {
			return nil, err
		}
	}
	return cols, nil
}

func (a *aggregator) Summarise(s *probops.Solver, b *tuple.Batch, rows []int32) partials {
	summary, cols := make(partials, len(a.measures)), b.Cols
	for i, m := range a.measures {
		var column []tuple.Value
		if m.Value != nil {
			column, cols = cols[0], cols[1:]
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
		dst, widest = append(dst, value), max(widest, margin)
	}
	return dst, probops.Certain(), min(widest, math.MaxFloat64)
}

func (a *aggregator) NewHistory() history[partials] { return &summaryHistory[partials]{reducer: a} }
