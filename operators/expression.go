package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// An expression evaluates a scalar.Expr over an operator's inputs.
type expression struct {
	*scalar.Evaluator
	readsP bool
}

func newExpression(e *scalar.Expr) expression {
	return expression{Evaluator: scalar.NewEvaluator(e), readsP: readsP(e)}
}

// readsP takes nil too.
func readsP(e *scalar.Expr) bool { return e != nil && e.Uses(scalar.Prob) }

// source offers the given rows of a batch to the expression, or all if nil.
func (e expression) source(b *tuple.Batch, rows []int32) scalar.Source {
	source := scalar.Source{Batch: b, Rows: rows, P: b.Events.Probabilities()}
	if e.readsP && source.P == nil {
		source.P = slices.Repeat([]float64{1}, b.Len)
	}
	return source
}

// over returns an input that has every tuple of a batch as the numbered source.
func (e expression) over(b *tuple.Batch, number int, period int64) scalar.Input {
	sources := make([]scalar.Source, number+1)
	sources[number] = e.source(b, nil)
	return scalar.Input{Sources: sources, Len: b.Len, Now: period, Dict: b.Dict}
}
