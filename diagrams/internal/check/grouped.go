package check

// This file builds the operators that take tuples in groups.

import (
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

func (c *checker) isFirstArithmetic() bool { return c.graph.Arithmetic.Operators == 1 }
