package operators

import "github.com/surmise-spe/surmise/runtime"

// Likeliest keeps the most probable tuple of each group in each period, with all
// its columns and its own event. Of equals, it keeps the first.
type Likeliest struct {
	By        []int
	Arguments []runtime.Parameter
}

// Spec implements [runtime.Plan].
func (l Likeliest) Spec() runtime.Spec {
	return eachPeriod("Likeliest", runtime.ManyToOne, l.Arguments, runtime.OnePeriod())
}
