package check

// This file builds the operators that match the tuples of two inputs.

import (
	"cmp"
	"slices"

	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
)

// sides returns the scope of both inputs. Where their names do not tell them
// apart, they are called left and right.
func (k *call) sides() *scope {
	left := k.inputs[0].qualifier
	right := k.inputs[1].qualifier
	if left == "" || right == "" || same(left, right) {
		left = "left"
		right = "right"
	}
	return &scope{bindings: []binding{{k.inputs[0], left, 0}, {k.inputs[1], right, 1}}}
}

// tables reports which inputs are tables, and whether that leaves a stream.
func (k *call) tables() (tables [2]bool, ok bool) {
	tables = [2]bool{k.inputs[0].isTable(), k.inputs[1].isTable()}
	if tables[0] && tables[1] {
		k.Errorf(k.at, "%s needs a stream, but %s and %s are both tables", k.op.name, k.inputs[0].Name, k.inputs[1].Name)
		return tables, false
	}
	return tables, true
}

// pairs returns, for each side, the columns to match. Each item is a name that
// both sides have, or "left = right".
func (k *call) pairs(items []*syntax.Expr) (on [2][]int, ok bool) {
	for _, item := range items {
		left, right, found := k.pair(item)
		if found && k.sameTypes(k.inputs[0], left, k.inputs[1], right, item) {
			on = withPair(on, left, right)
		}
	}
	return on, len(on[0]) == len(items)
}

// withPair returns the columns to match, with one more pair.
func withPair(on [2][]int, left, right int) [2][]int {
	return [2][]int{append(slices.Clip(on[0]), left), append(slices.Clip(on[1]), right)}
}

func (k *call) pair(item *syntax.Expr) (left, right int, ok bool) {
	sides := k.sides().bindings
	scopes := [2]*scope{{bindings: sides[:1]}, {bindings: sides[1:]}}
	names := [2]*syntax.Expr{item, item}
	if item.Is("=") {
		names = [2]*syntax.Expr(item.Operands)
		has := func(side, name int) bool {
			return names[name].Kind == syntax.Path && scopes[side].find(pathOf(names[name])) != nil
		}
		if (!has(0, 0) || !has(1, 1)) && has(0, 1) && has(1, 0) {
			names[0], names[1] = names[1], names[0]
		}
	}
	left, ok = k.columnIn(scopes[0], names[0])
	if ok {
		right, ok = k.columnIn(scopes[1], names[1])
	}
	return left, right, ok
}

func (c *checker) sameTypes(left *relation, leftCol int, right *relation, rightCol int, at *syntax.Expr) bool {
	a := left.Schema[leftCol]
	b := right.Schema[rightCol]
	if a.Type != b.Type && a.Type != tuple.Unknown && b.Type != tuple.Unknown {
		c.Errorf(at.Span, "columns that are matched need one type, but %s is of type %s in %s and %s is of type %s in %s",
			a.Name, a.Type, left.Name, b.Name, b.Type, right.Name)
		return false
	}
	return true
}

// matching returns the columns that an option pairs. If it is absent, they are
// the given columns of the second input and their namesakes in the first.
func (k *call) matching(option string, fallback []int) (on [2][]int, ok bool) {
	if a, given := k.options[option]; given && a.Value.Kind == syntax.List {
		return k.pairs(a.Value.Operands)
	} else if given {
		return k.pairs(conjuncts(a.Value))
	}
	for _, right := range fallback {
		column := k.inputs[1].Schema[right]
		left := k.inputs[0].Schema.Index(column.Name)
		if left >= 0 && k.inputs[0].Schema[left].Type == column.Type {
			on = withPair(on, left, right)
		}
	}
	if len(fallback) == 0 || len(on[0]) < len(fallback) {
		k.required(option)
		return on, false
	}
	return on, true
}

func (k *call) read() *result {
	stream := k.inputs[0]
	table := k.inputs[1]
	if stream.isTable() || !table.isTable() {
		k.Errorf(k.at, "Read takes a stream and then a table; to pair two streams, use Join")
		return nil
	}
	on, ok := k.matching("on", table.Key)
	if !ok {
		return nil
	}
	layout := k.layOut(on, func(int, int) bool { return true })
	made := layout.result(operators.Read{On: on[0], TableOn: on[1], Arguments: k.parameters})
	made.aligned = stream.aligned
	made.window = stream.window
	return made
}

func (k *call) except() *result {
	tables, ok := k.tables()
	if !ok {
		return nil
	}
	first := k.inputs[0]
	second := k.inputs[1]
	by, _ := k.matching("by", nil)
	if k.has("before") || k.has("after") {
		return k.exceptInSpan(by)
	}
	plan := operators.Except{By: by, Table: tables, Arguments: k.parameters}
	if !tables[0] {
		return like(first, plan)
	}
	return &result{plan: plan, schema: plan.Schema(first.Schema, second.Schema), aligned: true}
}

func (k *call) join() *result {
	tables, ok := k.tables()
	if !ok {
		return nil
	}
	plan := operators.Join{Table: tables, Arguments: k.parameters}
	within, spans := k.options["within"]
	if spans && (tables[0] || tables[1]) {
		k.Errorf(within.Name.Span(), "within compares the times of two streams, and a table has none")
		spans = false
	} else if spans {
		plan.Within, plan.Excess = k.span(within.Value, "within")
	}
	if on, given := k.options["on"]; given && k.listsColumns(on.Value) {
		plan.On, ok = k.pairs(items(on.Value))
		if !ok {
			return nil
		}
	} else if given {
		plan.Condition = k.condition(k.sides(), on.Value)
	}
	left := k.inputs[0]
	right := k.inputs[1]
	if !left.single && !right.single && len(plan.On[0]) == 0 && !equatesSides(plan.Condition) {
		k.Warnf(k.at, "this Join is a cross product: it tries every tuple of %s with every tuple of %s; "+
			"an equality in on would avoid that", left.Name, right.Name)
	}
	layout := k.layOut(k.equalColumns(plan), func(l, r int) bool { return same(left.origins[l].bare, right.origins[r].bare) })
	if spans {
		layout.keepBothTimes()
	}
	plan.Columns = layout.joined()
	made := layout.result(plan)
	made.single = left.single && right.single && !spans
	if !spans {
		made.window = cmp.Or(left.window, right.window)
	}
	made.aligned = (left.aligned || tables[0]) && (right.aligned || tables[1])
	return made
}

// equalColumns returns the columns that are equal in every pair: those that are
// matched, and the ends of two windows that have one size and close together.
func (k *call) equalColumns(plan operators.Join) [2][]int {
	on := plan.On
	left := k.inputs[0]
	right := k.inputs[1]
	if plan.Within > 0 || left.window.size == 0 || left.window != right.window {
		return on
	}
	for _, end := range []string{"window_start", "window_end"} {
		l := left.Schema.Index(end)
		r := right.Schema.Index(end)
		if l > 0 && r > 0 {
			on = withPair(on, l, r)
		}
	}
	return on
}

// listsColumns tells "on: [x]" and "on: x" from a condition.
func (k *call) listsColumns(on *syntax.Expr) bool {
	return on.Kind == syntax.List || on.Name() != nil && len(k.sides().find(pathOf(on))) > 1
}

// equatesSides reports whether a condition lets a join use a hash table.
func equatesSides(condition *scalar.Expr) bool {
	return slices.ContainsFunc(condition.Conjuncts(), func(e *scalar.Expr) bool {
		x, y, ok := e.Equality()
		return ok && len(x.Sources()) == 1 && len(y.Sources()) == 1 && x.Sources()[0] != y.Sources()[0]
	})
}
