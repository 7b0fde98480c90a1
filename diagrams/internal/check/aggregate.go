package check

import (
	"slices"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

// This file builds Aggregate and its measures.

func (k *call) aggregate() *result {
	g, ok := k.grouping()
	plan := operators.Aggregate{Grouping: g, First: k.isFirstArithmetic(), Arguments: k.parameters}
	if len(k.values) == 0 {
		k.Errorf(k.at, "Aggregate has nothing to compute; write %s", k.op.usage)
		return nil
	}
	if k.has("over") && (!ok || !k.over(&plan)) {
		return nil
	}
	for _, a := range k.values {
		near := source.Nearest(a.Name.String(), slices.Concat(k.op.options, k.op.lateOptions))
		if near != "" && a.Value.Kind != syntax.Call && a.Value.Kind != syntax.Operation {
			k.Errorf(a.Name.Span(), "Aggregate takes no argument named %s; did you mean %s?", a.Name, near)
			return nil
		}
		k.checkColumnName(a.Name.String(), a.Name.Span())
		m, found := k.measure(a.Value)
		if found {
			_, err := m.Type()
			found = !k.failed(a.Value.Span, err)
		}
		m.Name = a.Name.String()
		plan.Measures = append(plan.Measures, m)
		ok = ok && found
	}
	if !ok {
		return nil
	}
	return k.summary(plan.Grouping, plan, plan.Schema(k.inputs[0].Schema))
}

// over makes a table the second input, and matches its columns with those of by. Without
// by, those are the table's key.
func (k *call) over(plan *operators.Aggregate) bool {
	a := k.options["over"]
	table := k.operand(a.Value)
	switch {
	case table == nil:
		return false
	case !table.isTable():
		k.Errorf(a.Value.Span, "over needs a table, whose rows are the groups, but %s is a stream", table.Name)
		return false
	case plan.Window.Unit == runtime.Rows || k.has("gap"):
		k.Errorf(a.Name.Span(), "over gives all its groups at once, so it takes no gap and no window of rows")
		return false
	}
	k.inputs = append(k.inputs, table)
	on, ok := k.matching("by", table.Key)
	if ok && (len(on[0]) == 0 || slices.Contains(on[0], 0)) {
		k.Errorf(a.Name.Span(), "over needs by to name the columns, other than the time, that match those of %s", table.Name)
		return false
	}
	plan.By = on[0]
	plan.Over = on[1]
	return ok
}

// A measureKind is an aggregate function, and how many values it takes.
type measureKind struct {
	name        string
	function    operators.Function
	least, most int
	usage       string
}

func measureKinds() []measureKind {
	const one = "one value"
	return []measureKind{
		{"count", operators.Count, 0, 1, one},
		{"sum", operators.Sum, 1, 1, one},
		{"avg", operators.Avg, 1, 1, one},
		{"min", operators.Min, 1, 1, one},
		{"max", operators.Max, 1, 1, one},
		{"variance", operators.SumVariance, 1, 1, one},
		{"chance", operators.Chance, 1, 1, one},
		{"first", operators.First, 1, 1, one},
		{"last", operators.Last, 1, 1, one},
		{"argmin", operators.ArgMin, 2, 2, "the value to give and the one to compare, as in: argmin(t, celsius)"},
		{"argmax", operators.ArgMax, 2, 2, "the value to give and the one to compare, as in: argmax(antenna, rssi)"},
		{"median", operators.Quantile, 1, 1, one},
		{"quantile", operators.Quantile, 2, 2, "a value and a level, as in: quantile(x, 0.95)"},
		{"stddev", operators.StdDev, 1, 1, one},
		{"list", operators.List, 1, 2, `a value and perhaps a separator, as in: list(room, " > ")`},
	}
}

func measureNames() (names []string) {
	for _, kind := range measureKinds() {
		names = append(names, kind.name)
	}
	return names
}

func (k *call) measureKind(e *syntax.Expr) (kind measureKind, ok bool) {
	if e.Kind != syntax.Call {
		k.Errorf(e.Span, "a column of Aggregate is one call of %s; combine several with Map afterwards",
			wording.List(measureNames(), "or"))
		return kind, false
	}
	name := source.Fold(e.Names[0].String())
	i := slices.Index(measureNames(), name)
	if i < 0 {
		if name == "mean" || name == "average" {
			name = "avg"
		}
		k.Errorf(e.Names[0].Span(), "unknown aggregate %s%s", e.Names[0], hint(name, measureNames(), "the aggregates are"))
		return kind, false
	}
	kind = measureKinds()[i]
	isDecorated := func(a syntax.Argument) bool { return a.Name != nil || a.HasUnit() }
	if len(e.Arguments) < kind.least || len(e.Arguments) > kind.most || slices.ContainsFunc(e.Arguments, isDecorated) {
		k.Errorf(e.Span, "%s takes %s", name, kind.usage)
		return kind, false
	}
	return kind, true
}

func (k *call) measure(e *syntax.Expr) (m operators.Measure, ok bool) {
	kind, ok := k.measureKind(e)
	m.Function = kind.function
	switch {
	case !ok || len(e.Arguments) == 0:
		return m, ok
	case kind.name == "variance":
		return k.variance(e.Arguments[0].Value)
	case kind.name == "chance":
		return k.chance(e.Arguments[0].Value)
	case kind.name == "median":
		m.Level = 0.5
	case kind.name == "list":
		m.Separator = ","
	}
	m.Value = k.expression(scopeOf(k.inputs[0]), e.Arguments[0].Value)
	if len(e.Arguments) > 1 {
		ok = k.secondValue(&m, e.Arguments[1].Value)
	}
	return m, ok && m.Value != nil
}

func (k *call) secondValue(m *operators.Measure, e *syntax.Expr) (ok bool) {
	switch m.Function {
	case operators.Quantile:
		m.Level, ok = k.number(e, "the level of a quantile")
		if ok && (m.Level < 0 || m.Level > 1) {
			k.Errorf(e.Span, "the level of a quantile must be from 0 to 1")
		}
		return ok
	case operators.List:
		if e.Kind != syntax.Text {
			k.Errorf(e.Span, "the separator of a list must be text in quotes")
		}
		m.Separator = e.Text
		return true
	default:
		m.Key = k.expression(scopeOf(k.inputs[0]), e)
		return m.Key != nil
	}
}

func (k *call) variance(of *syntax.Expr) (m operators.Measure, ok bool) {
	if !of.Calls("count") && !of.Calls("sum") {
		k.Errorf(of.Span, "variance is that of a count or a sum over the possible worlds: "+
			"variance(count()) or variance(sum(x))")
		return m, false
	}
	m, ok = k.measure(of)
	m.Function = operators.SumVariance
	if of.Calls("count") {
		m.Function = operators.CountVariance
	}
	return m, ok
}

func (k *call) chance(of *syntax.Expr) (m operators.Measure, ok bool) {
	compare := binaryOp(of.Text)
	side := slices.IndexFunc(of.Operands, func(e *syntax.Expr) bool { return e.Calls("count") })
	if of.Kind != syntax.Operation || !compare.IsComparison() || side < 0 {
		k.Errorf(of.Span, "chance compares a count with a number, as in: chance(count() >= 3)")
		return m, false
	}
	m, ok = k.measure(of.Operands[side])
	m.Function = operators.Chance
	m.Compare = compare
	if side == 1 {
		m.Compare = compare.Mirror()
	}
	return m, k.bound(&m, of.Operands[1-side]) && ok
}

// bound sets what a count is compared with: a number or, over a table, a value of its row.
func (k *call) bound(m *operators.Measure, e *syntax.Expr) (ok bool) {
	const what = "what a count is compared with"
	if e.Kind == syntax.Number || !k.has("over") {
		m.Bound, ok = k.number(e, what)
		return ok
	}
	m.RowBound = k.expression(scopeOf(k.inputs[1]), e)
	if m.RowBound != nil && !m.RowBound.Type.IsNumber() {
		k.Errorf(e.Span, "%s must be a number, but this is a %s", what, m.RowBound.Type)
	}
	return m.RowBound != nil
}
