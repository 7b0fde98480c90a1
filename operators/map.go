package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Map computes new columns for each tuple.
type Map struct {
	Columns   []Computed
	Arguments []runtime.Parameter
}

// A Computed is one column of a [Map].
type Computed struct {
	Name  string
	Value *scalar.Expr
}

// Schema returns the time and then the computed columns.
func (m Map) Schema(in tuple.Schema) tuple.Schema {
	schema := tuple.Schema{in[0]}
	for _, c := range m.Columns {
		schema = append(schema, tuple.Column{Name: c.Name, Type: c.Value.Type})
	}
	return schema
}

// Spec implements [runtime.Plan].
func (m Map) Spec() runtime.Spec {
	return eachPeriod("Map", runtime.OneToOne, m.Arguments, runtime.OnePeriod())
}

// Sources implements [Plan].
func (m Map) Sources([]runtime.Relation) []Source {
	sources := copied(0, 0)
	for _, c := range m.Columns {
		sources = append(sources, sourceOf(c.Value))
	}
	return sources
}

// Partitioning implements [Plan].
func (Map) Partitioning() Partitioning { return Partitioning{Scope: EachTuple} }

// Analyse implements [Plan].
func (m Map) Analyse(inputs []Dependence) (Plan, Dependence) { return m, inputs[0] }

// Linking implements [Plan].
func (Map) Linking() Linking { return Linking{Joint: NoJoint} }

// EventMemory implements [Plan].
func (Map) EventMemory() int64 { return 0 }

// ReadsP implements [Plan].
func (m Map) ReadsP() bool {
	return slices.ContainsFunc(m.Columns, func(c Computed) bool { return readsP(c.Value) })
}

// Worlds implements [Plan].
func (Map) Worlds() Worlds { return Worlds{Additive: true} }

// Start implements [runtime.Plan].
func (m Map) Start(env runtime.Env) runtime.Operator {
	w := &mapper{}
	for _, c := range m.Columns {
		w.values = append(w.values, newExpression(c.Value))
	}
	return start(env, w)
}

type mapper struct {
	runtime.Stateless
	runtime.Reactive
	values []expression
}

func (m *mapper) work(f *firing) (*tuple.Batch, error) {
	in := f.inputs[0]
	out := f.share(in)
	var err error
	out.Cols, err = m.columns(in.Batch, f.Period)
	return out, err
}

// columns returns the time and the computed columns.
func (m *mapper) columns(in *tuple.Batch, period int64) ([][]tuple.Value, error) {
	cols := [][]tuple.Value{in.Cols[0]}
	for _, value := range m.values {
		column, err := value.Eval(value.over(in, 0, period))
		if err != nil {
			return nil, err
		}
		cols = append(cols, column)
	}
	return cols, nil
}
