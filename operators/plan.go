package operators

import (
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// eachPeriod returns the spec of an operator that fires in every period.
func eachPeriod(operator string, ratio runtime.Ratio, arguments []runtime.Parameter, windows ...runtime.Extent) runtime.Spec {
	return runtime.Spec{Operator: operator, Windows: windows, Trigger: runtime.OnePeriod(), Ratio: ratio, Parameters: arguments}
}

func wholeTable() runtime.Extent { return runtime.Extent{Unit: runtime.WholeTable} }

// pick returns the columns at the given positions.
func pick(schema tuple.Schema, cols []int) tuple.Schema {
	picked := make(tuple.Schema, len(cols))
	for i, c := range cols {
		picked[i] = schema[c]
	}
	return picked
}
