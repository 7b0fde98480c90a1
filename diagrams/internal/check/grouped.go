package check

// This file builds the operators that take tuples in groups.

import (
	"slices"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

// by returns the columns of the "by" option, which may be absent.
func (k *call) by() ([]int, bool) {
	by, given := k.options["by"]
	if !given {
		return nil, true
	}
	return k.groupColumns(k.inputs[0], items(by.Value), "by")
}

func (k *call) grouping() (operators.Grouping, bool) {
	by, ok := k.by()
	return operators.Grouping{By: by, Window: k.window()}, ok
}

func (k *call) window() operators.Window {
	window, hasWindow := k.options["window"]
	every, hasEvery := k.options["every"]
	if !hasWindow {
		if hasEvery {
			k.Errorf(every.Name.Span(), "every says how often a window closes, so it needs window")
		}
		return operators.Window{}
	}
	size := k.extent(window.Value, window.Rows, "window")
	slide := size
	if hasEvery && every.Rows != window.Rows {
		k.Errorf(every.Span, "window and every must both be in rows, or both in time")
	} else if hasEvery {
		slide = k.extent(every.Value, every.Rows, "every")
	}
	return operators.Window{Unit: size.Unit, Size: size.Size, Every: slide.Size}
}

// summary returns the result of an operator that gives a tuple for each group.
func (k *call) summary(g operators.Grouping, plan operators.Plan, schema tuple.Schema) *result {
	in := k.inputs[0]
	byRows := g.Window.Unit == runtime.Rows
	made := &result{plan: plan, schema: schema, origins: inherit(schema, in, g.By)}
	made.single = len(g.By) == 0 && !byRows
	made.aligned = !byRows || in.aligned
	if !byRows {
		made.window = g.Window.Size
	}
	return made
}

// inherit returns the origins of a schema that kept some of a relation's columns.
func inherit(schema tuple.Schema, from *relation, kept []int) []origin {
	origins := originsOf(schema)
	for _, col := range kept {
		i := schema.Index(from.Schema[col].Name)
		if i >= 0 {
			origins[i] = from.origins[col]
		}
	}
	return origins
}

func (k *call) distinct() *result {
	g, ok := k.grouping()
	if !ok {
		return nil
	}
	in := k.inputs[0]
	if _, given := k.options["by"]; !given {
		for col := 1; col < len(in.Schema); col++ {
			g.By = append(g.By, col)
		}
	}
	// The by columns are the values that it looks for among the rows.
	g.Window.SharesRows = g.Window.Unit == runtime.Rows && len(g.By) > 0
	plan := operators.Distinct{Grouping: g, Arguments: k.parameters}
	return k.summary(g, plan, plan.Schema(in.Schema))
}

func (k *call) countDistinct() *result {
	col, _ := k.columnOf(k.inputs[0], k.values[0].Value)
	g, ok := k.grouping()
	if !ok {
		return nil
	}
	plan := operators.CountDistinct{Grouping: g, Column: col, Arguments: k.parameters}
	return k.summary(g, plan, plan.Schema(k.inputs[0].Schema))
}

func (k *call) likeliest() *result {
	by, _ := k.by()
	made := like(k.inputs[0], operators.Likeliest{By: by, Arguments: k.parameters})
	made.single = made.single || len(by) == 0
	return made
}

func (k *call) changes() *result {
	in := k.inputs[0]
	plan := operators.Changes{Arguments: k.parameters}
	if a, given := k.options["threshold"]; given {
		plan.Threshold = k.probability(a.Value, "threshold")
	}
	if a, given := k.options["absence"]; given {
		plan.Absence = k.periodsCovering(a.Value, "absence")
	}
	by, byFound := k.by()
	of := k.required("of")
	if of == nil {
		return nil
	}
	cols, ofFound := k.groupColumns(in, []*syntax.Expr{of}, "of")
	if !byFound || !ofFound {
		return nil
	}
	plan.By = by
	plan.Of = cols[0]
	if slices.Contains(by, plan.Of) {
		k.Errorf(of.Span, "%s is among the by columns, so it cannot change", in.Schema[plan.Of].Name)
		return nil
	}
	schema := plan.Schema(in.Schema)
	return &result{plan: plan, schema: schema, origins: inherit(schema, in, slices.Concat(by, cols)), aligned: true}
}

func (k *call) aggregate() *result {
	g, ok := k.grouping()
	plan := operators.Aggregate{Grouping: g, Arguments: k.parameters}
	if len(k.values) == 0 {
		k.Errorf(k.at, "Aggregate has nothing to compute; write %s", k.op.usage)
		return nil
	}
	for _, a := range k.values {
		near := source.Nearest(a.Name.String(), k.op.options)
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
	return k.summary(g, plan, plan.Schema(k.inputs[0].Schema))
}

func measureNames() []string {
	return []string{"count", "sum", "avg", "min", "max", "variance", "chance"}
}

func (k *call) measure(e *syntax.Expr) (m operators.Measure, ok bool) {
	if e.Kind != syntax.Call {
		k.Errorf(e.Span, "a column of Aggregate is one call of %s; combine several with Map afterwards", wording.List(measureNames(), "or"))
		return m, false
	}
	name := source.Fold(e.Names[0].String())
	if !slices.Contains(measureNames(), name) {
		meant := name
		if name == "mean" || name == "average" {
			meant = "avg"
		}
		k.Errorf(e.Names[0].Span(), "unknown aggregate %s%s", e.Names[0], hint(meant, measureNames(), "the aggregates are"))
		return m, false
	}
	if name == "count" && len(e.Arguments) == 0 {
		return operators.Measure{Function: operators.Count}, true
	}
	if len(e.Arguments) != 1 || e.Arguments[0].Name != nil || e.Arguments[0].Rows {
		k.Errorf(e.Span, "%s takes one value", name)
		return m, false
	}
	argument := e.Arguments[0].Value
	switch name {
	case "variance":
		return k.variance(argument)
	case "chance":
		return k.chance(argument)
	default:
		m.Function = map[string]operators.Function{
			"count": operators.Count, "sum": operators.Sum, "avg": operators.Avg, "min": operators.Min, "max": operators.Max,
		}[name]
		m.Value = k.expression(scopeOf(k.inputs[0]), argument)
		return m, m.Value != nil
	}
}

func (k *call) variance(of *syntax.Expr) (m operators.Measure, ok bool) {
	if !of.Calls("count") && !of.Calls("sum") {
		k.Errorf(of.Span, "variance is that of a count or a sum over the possible worlds: variance(count()) or variance(sum(x))")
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
	if of.Kind != syntax.Operation || !compare.IsComparison() || !of.Operands[0].Calls("count") && !of.Operands[1].Calls("count") {
		k.Errorf(of.Span, "chance compares a count with a number, as in: chance(count() >= 3)")
		return m, false
	}
	count := of.Operands[0]
	limit := of.Operands[1]
	if !count.Calls("count") {
		count, limit, compare = limit, count, compare.Mirror()
	}
	m, ok = k.measure(count)
	bound, isNumber := k.number(limit, "what a count is compared with")
	m.Function = operators.Chance
	m.Compare = compare
	m.Bound = bound
	return m, ok && isNumber
}
