package operators

import (
	"github.com/surmise-spe/surmise/internal/tuple"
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
