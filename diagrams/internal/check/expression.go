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
	builder := scalar.Builder{
		Clock: c.graph.Clock, ByPeriod: s.rule != nil, Functions: c.extensions.Functions, Arithmetic: c.graph.Arithmetic,
	}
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

// lower returns a value that a column could hold.
func (l *lowering) lower(e *syntax.Expr) *scalar.Expr {
	value := l.argument(e)
	if value != nil && value.IsList() {
		l.Errorf(e.Span, "a list is not a value; give it to a function such as median or join, or write: x in [...]")
		return nil
	}
	return value
}

// argument is lower for what a function is given, which may be a list.
func (l *lowering) argument(e *syntax.Expr) *scalar.Expr {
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
		return l.list(e)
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
func lowerAll(exprs []*syntax.Expr, lower func(*syntax.Expr) *scalar.Expr) (values []*scalar.Expr, ok bool) {
	for _, e := range exprs {
		values = append(values, lower(e))
	}
	return values, !slices.Contains(values, nil)
}

func (l *lowering) list(e *syntax.Expr) *scalar.Expr {
	elements, ok := lowerAll(e.Operands, l.lower)
	if !ok {
		return nil
	}
	list, err := l.builder.List(elements...)
	if l.failed(e.Span, err) {
		return nil
	}
	return list
}

func (l *lowering) call(e *syntax.Expr) *scalar.Expr {
	name := e.Names[0]
	var arguments []*syntax.Expr
	for _, a := range e.Arguments {
		if a.Name != nil || a.HasUnit() {
			l.Errorf(a.Span, "the arguments of a function are plain values, with no name and no rows")
			return nil
		}
		arguments = append(arguments, a.Value)
	}
	values, ok := lowerAll(arguments, l.argument)
	if !ok || !l.clockKnown && e.Calls("now") {
		return nil
	}
	value, err := l.builder.Call(name.String(), values...)
	switch {
	case err == nil:
		return value
	case looksLikeAggregate(name, values):
		l.Errorf(name.Span(), "%s summarises many tuples, so it can only be a column of Aggregate", name)
	case !errors.Is(err, scalar.ErrUnknownFunction):
		l.Errorf(e.Span, "%v", err)
	default:
		l.Errorf(name.Span(), "unknown function %s%s", name, hint(name.String(), l.builder.FunctionNames(), ""))
	}
	return nil
}

// looksLikeAggregate tells sum(x) from sum([x, y]), and max(x) from max(x, y).
func looksLikeAggregate(name *syntax.Name, arguments []*scalar.Expr) bool {
	folded := source.Fold(name.String())
	comparesSeveral := (folded == "min" || folded == "max") && len(arguments) > 1
	takesList := slices.ContainsFunc(arguments, (*scalar.Expr).IsList)
	return slices.Contains(measureNames(), folded) && !comparesSeveral && !takesList
}

func (l *lowering) operation(e *syntax.Expr) *scalar.Expr {
	values, ok := lowerAll(e.Operands, l.lower)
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
		return l.builder.Between(values[0], values[1], values[2])
	}
	return l.builder.Binary(binaryOp(operation), values[0], values[1])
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
		e = stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if e.Is("and") {
			stack = append(stack, e.Operands[1], e.Operands[0])
		} else {
			found = append(found, e)
		}
	}
	return found
}
