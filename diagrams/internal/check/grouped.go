package check

// This file builds the operators that take tuples in groups.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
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

// summary returns the result of an operator that gives a tuple for each group.
func (k *call) summary(g operators.Grouping, plan operators.Plan, schema tuple.Schema) *result {
	in := k.inputs[0]
	made := &result{plan: plan, schema: schema, origins: inherit(schema, in, g.By)}
	switch {
	case g.Window.Unit == runtime.Rows:
		made.aligned = in.aligned
	case g.Window.Gap.Length == 0:
		made.single = len(g.By) == 0
		made.aligned = true
		made.window = windowSize{g.Window.Size, g.Window.Calendar}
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
	k.regroup(&g, nil)
	plan := operators.Distinct{Grouping: g, Arguments: k.parameters}
	return k.summary(g, plan, plan.Schema(k.inputs[0].Schema))
}

func (k *call) countDistinct() *result {
	col, _ := k.columnOf(k.inputs[0], k.values[0].Value)
	g, ok := k.grouping()
	if !ok {
		return nil
	}
	k.regroup(&g, &col)
	plan := operators.CountDistinct{Grouping: g, Column: col, Arguments: k.parameters}
	return k.summary(g, plan, plan.Schema(k.inputs[0].Schema))
}

func (k *call) likeliest() *result {
	by, _ := k.by()
	made := like(k.inputs[0], operators.Likeliest{By: by, Arguments: k.parameters})
	made.single = made.single || len(by) == 0
	return made
}

// regroup is for an operator that merges the results of a Distinct with a time window.
// Each of those stands for a whole window of tuples, so merging them is slow, and for a
// tracked stream inexact. The operator gets a Distinct of its own instead, by just the
// columns that it needs. counted is the column that it counts, or nil.
func (k *call) regroup(g *operators.Grouping, counted *int) {
	const firstBy = 3 // after the time and the window's two ends
	in := k.inputs[0]
	fine, ok := in.plan.(operators.Distinct)
	if !ok || fine.Window.Unit != runtime.Periods || g.Window.Unit != "" || k.isFirstArithmetic() || k.Failed() {
		return
	}
	needed := slices.Clone(g.By)
	if counted != nil {
		needed = append(needed, *counted)
	}
	kept := slices.Compact(slices.Sorted(slices.Values(needed)))
	kept = slices.DeleteFunc(kept, func(col int) bool { return col < firstBy })
	if len(kept) == len(fine.By) {
		return
	}
	coarse := operators.Distinct{Grouping: operators.Grouping{Window: fine.Window}}
	var names []string
	for _, col := range kept {
		coarse.By = append(coarse.By, fine.By[col-firstBy])
		names = append(names, in.Schema[col].Name)
	}
	coarse.Arguments = slices.DeleteFunc(slices.Clone(fine.Arguments), func(p runtime.Parameter) bool { return p.Name == "by" })
	coarse.Arguments = slices.Insert(coarse.Arguments, 0, runtime.Parameter{Name: "by", Value: "[" + strings.Join(names, ", ") + "]"})
	inner := &call{checker: k.checker, inputs: in.inputs}
	k.inputs[0] = cmp.Or(k.addNested(k.at, in.inputs, inner.summary(coarse.Grouping, coarse, coarse.Schema(in.inputs[0].Schema))), in)
	renumber := func(col *int) {
		if *col >= firstBy {
			*col = firstBy + slices.Index(kept, *col)
		}
	}
	for i := range g.By {
		renumber(&g.By[i])
	}
	if counted != nil {
		renumber(counted)
	}
}

func (c *checker) isFirstArithmetic() bool { return c.graph.Arithmetic.Operators == 1 }
