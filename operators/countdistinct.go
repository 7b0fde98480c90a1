package operators

import (
	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// CountDistinct gives the expected number of different values in a column, not
// counting null.
type CountDistinct struct {
	Grouping
	Column    int
	Arguments []runtime.Parameter
}

// Schema returns the columns that [Grouping] describes, then the float "count".
func (c CountDistinct) Schema(in tuple.Schema) tuple.Schema {
	return append(c.schema(in), tuple.Column{Name: "count", Type: tuple.Float})
}

// Spec implements [runtime.Plan].
func (c CountDistinct) Spec() runtime.Spec { return c.spec("CountDistinct", c.Arguments) }
