package check

// This file builds the operators that treat each tuple alone.

import (
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
)

func (k *call) filter() *result {
	in := k.inputs[0]
	return like(in, operators.Filter{Condition: k.condition(scopeOf(in), k.values[0].Value), Arguments: k.parameters})
}

func (k *call) mapping() *result {
	in := k.inputs[0]
	plan := operators.Map{Arguments: k.parameters}
	for _, a := range k.values {
		name := a.Name
		if name == nil && a.Value.Kind != syntax.Path {
			k.Errorf(a.Span, "a computed column needs a name, as in: name: %.60s", k.written(a.Span))
			return nil
		} else if name == nil {
			name = a.Value.Names[len(a.Value.Names)-1]
		}
		value := k.expression(scopeOf(in), a.Value)
		if value == nil {
			value = scalar.NewNull() // which has no type to upset later nodes
		} else if value.Type == tuple.Unknown {
			k.Errorf(a.Value.Span, "a bare null has no type; write string(null), int(null) or float(null)")
		}
		isTime := value.Op == scalar.Column && value.Col == 0
		if !same(name.String(), in.Schema[0].Name) {
			k.checkColumnName(name.String(), name.Span())
			plan.Columns = append(plan.Columns, operators.Computed{Name: name.String(), Value: value})
		} else if !isTime && k.clockKnown {
			k.Errorf(name.Span(), "%s is the time, which Map keeps as it is; choose another name, or give the stream clocks", name)
		}
	}
	return &result{plan: plan, schema: plan.Schema(in.Schema), single: in.single, aligned: in.aligned}
}

func (k *call) union() *result {
	first := k.inputs[0]
	plan := operators.Union{Arguments: k.parameters}
	made := &result{origins: first.origins, aligned: true}
	types := make([]tuple.Type, len(first.Schema))
	var schemas []tuple.Schema
	for i, in := range k.inputs {
		cols := k.unionColumns(i, types)
		if cols == nil {
			return nil
		}
		plan.Columns = append(plan.Columns, cols)
		schemas = append(schemas, in.Schema)
		made.aligned = made.aligned && in.aligned
	}
	made.plan = plan
	made.schema = plan.Schema(schemas...)
	return made
}

// unionColumns matches an input's columns with the first input's, by name. It
// fills in types, which holds the first type that each column was seen to have.
func (k *call) unionColumns(input int, types []tuple.Type) []int {
	first := k.inputs[0]
	in := k.inputs[input]
	at := k.operands[input].Span
	const rule = "the inputs of Union need the same columns"
	for _, column := range in.Schema[1:] {
		if first.Schema.Index(column.Name) < 1 {
			k.Errorf(at, "%s, but %s has %s and %s does not; use Map to make them agree", rule, in.Name, column.Name, first.Name)
			return nil
		}
	}
	cols := []int{0}
	for c := 1; c < len(first.Schema); c++ {
		name := first.Schema[c].Name
		col := in.Schema.Index(name)
		if col < 1 {
			k.Errorf(at, "%s, but %s has no %s; use Map to make them agree", rule, in.Name, name)
			return nil
		}
		t := in.Schema[col].Type
		switch {
		case types[c] == tuple.Unknown:
			types[c] = t
		case t != tuple.Unknown && t != types[c] && (!t.IsNumber() || !types[c].IsNumber()):
			k.Errorf(at, "%s, but %s is of type %s in %s and %s before it", rule, name, t, in.Name, types[c])
		}
		cols = append(cols, col)
	}
	return cols
}
