package operators

import (
	"github.com/surmise-spe/surmise/internal/tuple"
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
