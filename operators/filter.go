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

// Sources implements [Plan].
func (Filter) Sources(inputs []runtime.Relation) []Source { return copiedWhole(inputs, 0) }

// Partitioning implements [Plan].
func (Filter) Partitioning() Partitioning { return Partitioning{Scope: EachTuple} }

// Analyse implements [Plan].
func (f Filter) Analyse(inputs []Dependence) (Plan, Dependence) { return f, inputs[0] }

// Linking implements [Plan].
func (Filter) Linking() Linking { return Linking{Joint: NoJoint} }

// EventMemory implements [Plan].
func (Filter) EventMemory() int64 { return 0 }

// ReadsP implements [Plan].
func (f Filter) ReadsP() bool { return readsP(f.Condition) }

// Worlds implements [Plan].
func (Filter) Worlds() Worlds { return Worlds{Additive: true} }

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

func (w *filter) work(f *firing) (out *tuple.Batch, err error) {
	in := f.inputs[0]
	w.rows, err = w.condition.Select(w.rows, w.condition.over(in.Batch, 0, f.Period))
	if err != nil {
		return nil, err
	}
	if len(w.rows) == in.Len {
		return f.share(in), nil
	}
	return f.gather(in, w.rows), nil
}
