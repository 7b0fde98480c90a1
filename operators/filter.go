package operators

import (
	"github.com/surmise-spe/surmise/internal/scalar"
	"github.com/surmise-spe/surmise/runtime"
)

// Filter keeps the tuples for which a condition is true, with all their columns.
type Filter struct {
	Condition *scalar.Expr
	Arguments []runtime.Parameter
}

// Spec implements [runtime.Plan].
func (f Filter) Spec() runtime.Spec {
	return eachPeriod("Filter", runtime.OneToOne, f.Arguments, runtime.OnePeriod())
}
