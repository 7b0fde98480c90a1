package check

import (
	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/runtime"
)

// A call is one use of an operator, with its arguments sorted out.
type call struct {
	*checker
	op operator
	// at is the operator's name.
	at     source.Span
	inputs []*relation
	// operands are the inputs as written, and values the other arguments that
	// are not options, in order.
	operands []*syntax.Expr
	values   []syntax.Argument
	options  map[string]syntax.Argument
	// parameters has all but the inputs, for the operator's spec.
	parameters []runtime.Parameter
}

func (c *checker) call(e *syntax.Expr, op operator) (*call, bool) {
	k := &call{checker: c, op: op, at: e.Names[0].Span(), options: map[string]syntax.Argument{}}
	ok := true
	given := once{}
	for i, a := range e.Arguments {
		isSize := a.Name != nil && (same(a.Name.String(), "window") || same(a.Name.String(), "every"))
		switch {
		case a.Rows && !isSize:
			c.Errorf(a.Span, "only window and every take a number of rows")
			ok = false
		case a.Calendar != "" && !isSize:
			c.Errorf(a.Span, "only window and every follow the calendar; write a duration here, such as 1d")
			ok = false
		case a.Name == nil && i == len(k.operands) && (op.inputs == several || i < op.inputs):
			k.operands = append(k.operands, a.Value)
		case a.Name == nil:
			ok = k.unnamed(a) && ok
		default:
			ok = c.first(given, a.Name.String(), a.Name.Span()) && k.namedArgument(a) && ok
		}
	}
	if ok && (len(k.operands) < max(1, op.inputs) || len(k.values) < op.values) {
		c.Errorf(k.at, "%s is missing an argument; write %s", op.name, op.usage)
		ok = false
	}
	return k, k.resolveInputs() && ok
}

func (k *call) unnamed(a syntax.Argument) bool {
	if k.op.values != several && (k.op.open || len(k.values) >= k.op.values) {
		k.Errorf(a.Span, "%s does not take this argument without a name; write %s", k.op.name, k.op.usage)
		return false
	}
	k.values = append(k.values, a)
	k.parameters = append(k.parameters, runtime.Parameter{Name: k.op.value, Value: k.written(a.Span)})
	return true
}

func (k *call) namedArgument(a syntax.Argument) bool {
	name := a.Name.String()
	switch {
	case k.op.takes(a):
		name = source.Fold(name)
		k.options[name] = a
	case k.op.open:
		k.values = append(k.values, a)
	case k.op.options == nil:
		k.Errorf(a.Name.Span(), "%s takes no argument named %s; write %s", k.op.name, name, k.op.usage)
		return false
	default:
		k.Errorf(a.Name.Span(), "%s takes no argument named %s%s", k.op.name, name, hint(name, k.op.options, "it takes"))
		return false
	}
	k.parameters = append(k.parameters, runtime.Parameter{Name: name, Value: k.written(a.Value.To(a.Span))})
	return true
}

func (k *call) resolveInputs() bool {
	ok := true
	for _, e := range k.operands {
		in := k.operand(e)
		if in != nil && in.isTable() && !k.op.tables {
			k.Errorf(e.Span, "%s is a table, but %s needs a stream; bring a table in with Read or Join", in.Name, k.op.name)
			in = nil
		}
		k.inputs = append(k.inputs, in)
		ok = ok && in != nil
	}
	return ok
}

func (k *call) has(option string) bool { return k.options[option].Value != nil }

// required returns an option that the operator cannot do without, or nil.
func (k *call) required(name string) *syntax.Expr {
	if k.options[name].Value == nil {
		k.Errorf(k.at, "%s needs %s; write %s", k.op.name, name, k.op.usage)
	}
	return k.options[name].Value
}

// written returns a piece of the diagram on one line.
func (c *checker) written(span source.Span) string { return syntax.OneLine(c.Shown(span)) }
