package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

// firstBy is where the by columns begin in the result of a time window.
const firstBy = 3

// regroup is for an operator that merges the results of a Distinct with a time window.
// Each of those stands for a whole window of tuples, so merging them is slow, and for a
// tracked stream inexact. The operator gets a Distinct of its own instead, by just the
// columns that it needs. counted is the column that it counts, or nil.
func (k *call) regroup(g *operators.Grouping, counted *int) {
	in := k.inputs[0]
	fine, ok := in.plan.(operators.Distinct)
	if !ok || fine.Window.Unit != runtime.Periods || g.Window.Unit != "" || k.isFirstArithmetic() || k.Failed() {
		return
	}
	var used []*int
	for i := range g.By {
		used = append(used, &g.By[i])
	}
	if counted != nil {
		used = append(used, counted)
	}
	used = slices.DeleteFunc(used, func(col *int) bool { return *col < firstBy })
	var kept []int
	for _, col := range used {
		if !slices.Contains(kept, *col) {
			kept = append(kept, *col)
		}
	}
	if len(kept) == len(fine.By) {
		return
	}
	for _, col := range used {
		*col = firstBy + slices.Index(kept, *col)
	}
	k.inputs[0] = cmp.Or(k.coarsen(in, fine, kept), in)
}

// coarsen adds a Distinct like one that made a relation, by only some of its columns.
func (k *call) coarsen(made *relation, fine operators.Distinct, kept []int) *relation {
	coarse := operators.Distinct{Grouping: operators.Grouping{Window: fine.Window}}
	var names []string
	for _, col := range kept {
		coarse.By = append(coarse.By, fine.By[col-firstBy])
		names = append(names, made.Schema[col].Name)
	}
	coarse.Arguments = []runtime.Parameter{{Name: "by", Value: "[" + strings.Join(names, ", ") + "]"}}
	for _, argument := range fine.Arguments {
		if argument.Name != "by" {
			coarse.Arguments = append(coarse.Arguments, argument)
		}
	}
	inner := &call{checker: k.checker, inputs: k.checker.operands[made.ID]}
	if made.qualifier == "" {
		k.dropLastNested()
	}
	return k.addNested(k.at, inner.inputs, inner.summary(coarse.Grouping, coarse, coarse.Schema(inner.inputs[0].Schema)))
}

// dropLastNested takes back the operator that was just added, which nothing else can read.
func (c *checker) dropLastNested() {
	c.graph.Query = c.graph.Query[:len(c.graph.Query)-1]
	c.graph.Relations = c.graph.Relations[:len(c.graph.Relations)-1]
	c.compiling[len(c.compiling)-1].nested--
}
