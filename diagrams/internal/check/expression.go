package check

import (
	"errors"
	"slices"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A lowering turns one expression's syntax into a typed tree. The type rules are
// package scalar's.
type lowering struct {
	*checker
	scope   *scope
	builder scalar.Builder
	depth   int
}

// expression returns e as a typed tree, or nil after a fault.
func (c *checker) expression(s *scope, e *syntax.Expr) *scalar.Expr {
	builder := scalar.Builder{Clock: c.graph.Clock, ByPeriod: s.rule != nil, Functions: c.extensions.Functions}
	return (&lowering{checker: c, scope: s, builder: builder}).lower(e)
}

// condition is expression for what must be true or false.
func (c *checker) condition(s *scope, e *syntax.Expr) *scalar.Expr {
	value := c.expression(s, e)
	if value == nil {
		return nil
	}
	condition, err := scalar.Condition(value)
	if c.failed(e.Span, err) {
		return nil
	}
	return condition
}

func (l *lowering) lower(e *syntax.Expr) *scalar.Expr {
	if l.depth == maxDepth {
		l.Errorf(e.Span, "an expression may chain at most %d operations; for many values use: x in (a, b, ...)", maxDepth)
		return nil
	}
	l.depth++
	defer func() { l.depth-- }()
	switch e.Kind {
	case syntax.Path:
		return l.column(e)
	case syntax.Call:
		return l.call(e)
	case syntax.Operation:
		return l.operation(e)
	case syntax.List:
		l.Errorf(e.Span, "a list is not a value; to test for one of its elements, write: x in [...]")
		return nil
	case syntax.Exists:
		if l.scope.rule != nil {
			return l.scope.rule.exists(e.From, l.scope)
		}
		l.Errorf(e.Span, "EXISTS is for constraints; between operators, use Join or Except")
		return nil
	default:
		return l.constant(e)
	}
}

func (l *lowering) column(e *syntax.Expr) *scalar.Expr {
	r, ok := l.resolve(l.scope, e)
	switch {
	case !ok:
		return nil
	case r.col == probability:
		return scalar.NewProb(r.source, l.scope.spelling(r))
	case r.Schema[r.col].Type == tuple.Unknown && l.Failed(), r.Schema[r.col].Type.IsTime() && !l.clockKnown:
		return nil // its type is the subject of an earlier fault
	}
	return scalar.NewColumn(r.source, r.col, l.scope.spelling(r), r.Schema[r.col].Type)
}

// lowerAll looks at every expression, even after one that is at fault.
func (l *lowering) lowerAll(exprs []*syntax.Expr) (values []*scalar.Expr, ok bool) {
	for _, e := range exprs {
		values = append(values, l.lower(e))
	}
	return values, !slices.Contains(values, nil)
}

func (l *lowering) call(e *syntax.Expr) *scalar.Expr {
	name := e.Names[0]
	var arguments []*syntax.Expr
	for _, a := range e.Arguments {
		if a.Name != nil || a.Rows {
			l.Errorf(a.Span, "the arguments of a function are plain values, with no name and no rows")
			return nil
		}
		arguments = append(arguments, a.Value)
	}
	values, ok := l.lowerAll(arguments)
	if !ok || !l.clockKnown && e.Calls("now") {
		return nil
	}
	value, err := l.builder.Call(name.String(), values...)
	switch {
	case err == nil:
		return value
	case !errors.Is(err, scalar.ErrUnknownFunction):
		l.Errorf(e.Span, "%v", err)
	case slices.Contains(measureNames(), source.Fold(name.String())):
		l.Errorf(name.Span(), "%s summarises many tuples, so it can only be a column of Aggregate", name)
	default:
		l.Errorf(name.Span(), "unknown function %s%s", name, hint(name.String(), l.builder.FunctionNames(), ""))
	}
	return nil
}

func (l *lowering) operation(e *syntax.Expr) *scalar.Expr {
	values, ok := l.lowerAll(e.Operands)
	if !ok {
		return nil
	}
	value, err := l.apply(e.Text, values)
	if l.failed(e.Span, err) {
		return nil
	}
	return value
}

func (l *lowering) apply(operation string, values []*scalar.Expr) (*scalar.Expr, error) {
	switch operation {
	case "not":
		return l.builder.Unary(scalar.Not, values[0])
	case "negate":
		return l.builder.Unary(scalar.Neg, values[0])
	case "is null":
		return l.builder.Unary(scalar.IsNull, values[0])
	case "in":
		return l.builder.In(values[0], values[1:]...)
	case "if":
		return l.builder.Call("if", values...)
	case "between":
		// Its subject is used twice, so nested ones would double at each level.
		if sizeExceeds(values[0], maxDepth) {
			return nil, errors.New("the value before between is too complex; compute it with Map first")
		}
		return l.builder.Between(values[0], values[1], values[2])
	}
	return l.builder.Binary(binaryOp(operation), values[0], values[1])
}

func sizeExceeds(e *scalar.Expr, limit int) bool {
	for range e.Nodes() {
		if limit--; limit < 0 {
			return true
		}
	}
	return false
}

// binaryOp returns scalar.Literal for a spelling that is no binary operation.
func binaryOp(spelling string) scalar.Op {
	return map[string]scalar.Op{
		"=": scalar.Eq, "!=": scalar.Ne, "<": scalar.Lt, "<=": scalar.Le, ">": scalar.Gt, ">=": scalar.Ge,
		"and": scalar.And, "or": scalar.Or,
		"+": scalar.Add, "-": scalar.Sub, "*": scalar.Mul, "/": scalar.Div, "%": scalar.Mod,
	}[spelling]
}

// conjuncts returns the conditions that e joins with "and".
func conjuncts(e *syntax.Expr) []*syntax.Expr {
	var found []*syntax.Expr
	for stack := []*syntax.Expr{e}; len(stack) > 0; {
		e, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if e.Is("and") {
			stack = append(stack, e.Operands[1], e.Operands[0])
		} else {
			found = append(found, e)
		}
	}
	return found
}
