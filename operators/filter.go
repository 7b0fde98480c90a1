package operators

import (
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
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

// Start implements [runtime.Plan].
func (f Filter) Start(env runtime.Env) runtime.Operator {
	return start(env, &filter{condition: newExpression(f.Condition)})
}

type filter struct {
	runtime.Stateless
	runtime.Reactive
	condition expression
	rows      []int32
}

func (f *filter) work(t *turn) (out *tuple.Batch, err error) {
	in := t.inputs[0]
	if f.rows, err = f.condition.Select(f.rows, f.condition.over(in.Batch, 0, t.Period)); err != nil {
		return nil, err
	}
	if len(f.rows) == in.Len {
		return t.share(in), nil
	}
	return t.gather(in, f.rows), nil
}
