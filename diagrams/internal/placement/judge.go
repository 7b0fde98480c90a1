package placement

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/partition"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

// A judge places one operator. Its methods return the layout of the result, or
// else the end of a sentence that begins with the node's name.
type judge struct {
	column, operator string
	in               []input
}

type input struct {
	runtime.Relation
	layout
}

func (in input) isSplitStream() bool { return in.spread == split && in.Kind != runtime.Table }

func (j judge) has(s spread) bool {
	return slices.ContainsFunc(j.in, func(in input) bool { return in.spread == s })
}

func (j judge) place(plan runtime.Plan) (layout, string) {
	switch {
	case j.has(faulty):
		return layout{spread: faulty}, ""
	case j.has(mixed) && dependsOnOrder(plan):
		return layout{}, fmt.Sprintf("depends on the order of %s, which holds tuples of every partition in no fixed order; "+
			"apply %s before they meet a combined result", j.in[0].Name, j.operator)
	case j.has(mixed), j.has(combined) && slices.ContainsFunc(j.in, input.isSplitStream):
		if g, ok := groupingOf(plan); ok && len(g.By) == 0 {
			return layout{spread: combined}, ""
		}
		return layout{spread: mixed}, ""
	case j.has(combined):
		return layout{spread: combined}, ""
	}
	if g, ok := groupingOf(plan); ok {
		return j.grouping(g)
	}
	switch plan := plan.(type) {
	case operators.Filter:
		return j.in[0].layout, ""
	case operators.Map:
		return holding(1, len(plan.Columns), func(i int) bool {
			value := plan.Columns[i].Value
			return value.Op == scalar.Column && j.holds(0, value.Col)
		}), ""
	case operators.Union:
		return j.union(plan), ""
	case operators.Read:
		_, message := j.match([2][]int{plan.On, plan.TableOn}, nil, "on")
		return j.in[0].layout, message
	case operators.Join:
		class, message := j.match(plan.On, plan.Condition, "on")
		return holding(1, len(plan.Columns), func(i int) bool {
			return class[partition.Term{Source: plan.Columns[i].Side, Col: plan.Columns[i].Col}]
		}), message
	case operators.Except:
		return j.except(plan)
	case operators.Likeliest:
		_, message := j.group(plan.By, 1)
		return j.in[0].layout, message
	case operators.Changes:
		return j.group(plan.By, 1)
	}
	return layout{spread: combined}, "" // another's operator may do anything, so it sees everything
}

func groupingOf(plan runtime.Plan) (operators.Grouping, bool) {
	switch plan := plan.(type) {
	case operators.Aggregate:
		return plan.Grouping, true
	case operators.CountDistinct:
		return plan.Grouping, true
	case operators.Distinct:
		return plan.Grouping, true
	}
	return operators.Grouping{}, false
}

// dependsOnOrder reports whether an operator counts rows, or settles ties by their order.
func dependsOnOrder(plan runtime.Plan) bool {
	switch plan.(type) {
	case operators.Likeliest, operators.Changes:
		return true
	}
	g, _ := groupingOf(plan)
	return g.Window.Unit == runtime.Rows
}

// holds reports whether a column of an input holds the partition's value.
func (j judge) holds(input, col int) bool { return slices.Contains(j.in[input].cols, col) }

// holding returns the layout of a split result, given which of its n columns
// from first on hold the partition's value.
func holding(first, n int, holds func(i int) bool) (result layout) {
	for i := range n {
		if holds(i) {
			result.cols = append(result.cols, first+i)
		}
	}
	return result
}

func (j judge) union(plan operators.Union) layout {
	return holding(0, len(plan.Columns[0]), func(c int) bool {
		for i, cols := range plan.Columns {
			if !j.holds(i, cols[c]) {
				return false
			}
		}
		return true
	})
}

func (j judge) grouping(g operators.Grouping) (layout, string) {
	switch {
	case len(g.By) == 0 && g.Window.Unit != runtime.Rows:
		return layout{spread: combined}, ""
	case g.Window.SharesRows:
		return layout{}, fmt.Sprintf("spans partitions, since a %s counts the rows of the whole stream; give it a window of time", j.operator)
	case g.Window.Unit == runtime.Periods:
		return j.group(g.By, 3) // after the time and the window's two ends
	}
	return j.group(g.By, 1)
}

// group judges an operator whose result has the by columns from first on.
func (j judge) group(by []int, first int) (layout, string) {
	result, in := holding(first, len(by), func(i int) bool { return j.holds(0, by[i]) }), j.in[0]
	switch {
	case len(result.cols) > 0:
		return result, ""
	case len(in.cols) == 0:
		return result, j.lost(in, "by")
	}
	return result, fmt.Sprintf("spans partitions; add %s to the by of this %s", in.Schema[in.cols[0]].Name, j.operator)
}

func (j judge) lost(in input, option string) string {
	return fmt.Sprintf("spans partitions, since %s has lost the column %s; pass it on unchanged, and add it to the %s of this %s", in.Name, j.column, option, j.operator)
}

// match judges an operator that pairs tuples, and returns the columns that hold
// the partition's value in a pair.
func (j judge) match(on [2][]int, condition *scalar.Expr, option string) (map[partition.Term]bool, string) {
	pairs := partition.EqualitiesOf(condition)
	for i := range on[0] {
		pairs = append(pairs, [2]partition.Term{{Source: 0, Col: on[0][i]}, {Source: 1, Col: on[1][i]}})
	}
	var terms [2][]partition.Term
	for side, in := range j.in {
		if len(in.cols) == 0 && !j.has(shared) {
			return nil, j.lost(in, option)
		}
		for _, col := range in.cols {
			terms[side] = append(terms[side], partition.Term{Source: side, Col: col})
		}
	}
	left := pairs.Class(terms[0]...)
	if j.has(shared) || slices.ContainsFunc(terms[1], func(t partition.Term) bool { return left[t] }) {
		return pairs.Class(slices.Concat(terms[:]...)...), ""
	}
	missing := j.in[0].Schema[terms[0][0].Col].Name
	if other := j.in[1].Schema[terms[1][0].Col].Name; other != missing {
		missing += " = " + other
	} else if condition != nil {
		missing = "an equality of the two sides' " + missing
	}
	return nil, fmt.Sprintf("spans partitions; add %s to the %s of this %s", missing, option, j.operator)
}

func (j judge) except(plan operators.Except) (layout, string) {
	first := j.in[0]
	if first.spread == shared {
		return layout{}, fmt.Sprintf("spans partitions, since any of them may match a row of %s; give that table the column %s, and add it to the by of this Except", first.Name, j.column)
	}
	_, message := j.match(plan.By, nil, "by")
	if plan.Table[0] { // the result has the time before the table's columns
		return layout{split, []int{first.cols[0] + 1}}, message
	}
	return first.layout, message
}
