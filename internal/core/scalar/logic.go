package scalar

import (
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A branch is an argument that matters only at some positions, which depend on
// the values of an earlier one.
type branch func(wanted []bool, earlier []tuple.Value) []tuple.Value

func (ev *Evaluator) branch(e *Expr, matters func(earlier tuple.Value) bool) branch {
	run := ev.compile(e)
	if !e.Uses(Call) {
		return func([]bool, []tuple.Value) []tuple.Value { return run(nil) }
	}
	var narrowed []bool
	return func(wanted []bool, earlier []tuple.Value) []tuple.Value {
		narrowed = reuse.Resized(narrowed, len(earlier))
		for i, v := range earlier {
			narrowed[i] = (wanted == nil || wanted[i]) && matters(v)
		}
		return run(narrowed)
	}
}

// connective computes "and" and "or" in SQL's logic of three values. The result is the
// stronger operand, where the decisive value beats null and null beats the other.
// A table of all pairs gives it with no branch.
func (ev *Evaluator) connective(e *Expr) kernel {
	decisive := tuple.BoolValue(e.Op == Or)
	left := ev.compile(e.Args[0])
	right := ev.branch(e.Args[1], func(v tuple.Value) bool { return v != decisive })

	// A truth value's lowest and highest bits tell which of the three it is.
	code := func(v tuple.Value) uint64 { return uint64(v)&1 | uint64(v)>>63<<1 }
	var table [16]tuple.Value
	for _, v := range []tuple.Value{1 - decisive, tuple.Null, decisive} { // weakest first
		for other := range uint64(4) {
			table[code(v)<<2|other] = v
			table[other<<2|code(v)] = v
		}
	}

	var out []tuple.Value
	return func(wanted []bool) []tuple.Value {
		x := left(wanted)
		y := right(wanted, x)
		out = reuse.Resized(out, len(x))
		for i, v := range x {
			out[i] = table[code(v)<<2|code(y[i])]
		}
		return out
	}
}

func (ev *Evaluator) conditional(e *Expr) kernel {
	condition := ev.compile(e.Args[0])
	then := ev.branch(e.Args[1], func(v tuple.Value) bool { return v == tuple.True })
	otherwise := ev.branch(e.Args[2], func(v tuple.Value) bool { return v != tuple.True })
	var out []tuple.Value
	return func(wanted []bool) []tuple.Value {
		holds := condition(wanted)
		out = append(out[:0], otherwise(wanted, holds)...)
		for i, v := range then(wanted, holds) {
			if holds[i] == tuple.True {
				out[i] = v
			}
		}
		return out
	}
}

func (ev *Evaluator) coalesce(e *Expr) kernel {
	first := ev.compile(e.Args[0])
	var fallbacks []branch
	for _, arg := range e.Args[1:] {
		fallbacks = append(fallbacks, ev.branch(arg, func(v tuple.Value) bool { return v == tuple.Null }))
	}
	var out []tuple.Value
	return func(wanted []bool) []tuple.Value {
		out = append(out[:0], first(wanted)...)
		for _, fallback := range fallbacks {
			for i, v := range fallback(wanted, out) {
				if out[i] == tuple.Null {
					out[i] = v
				}
			}
		}
		return out
	}
}

// membership computes "in". The list's constants are hashed, so that a long
// list costs no more than a short one.
func (ev *Evaluator) membership(e *Expr) kernel {
	subject := ev.compile(e.Args[0])
	var constants constantSet
	var others []kernel
	for _, item := range e.Args[1:] {
		if item.isConstant(item.Type) {
			constants.items = append(constants.items, item)
		} else {
			others = append(others, ev.compile(item))
		}
	}
	var out []tuple.Value
	return func(wanted []bool) []tuple.Value {
		x := subject(wanted)
		out = reuse.Resized(out, len(x))
		for i, number := range constants.find(x, ev.in.Dict) {
			out[i] = unlessNull(tuple.BoolValue(number >= 0), x[i], x[i])
		}
		for _, other := range others {
			for i, v := range other(wanted) {
				equal := unlessNull(tuple.BoolValue(x[i] == v), x[i], v)
				if equal != tuple.False && out[i] != tuple.True {
					out[i] = equal
				}
			}
		}
		return out
	}
}

type constantSet struct {
	items   []*Expr
	keys    *tuple.Keys
	dict    *tuple.Dictionary // in which the keys' strings are numbered
	numbers []int32
}

// find returns a negative number for each value that is not in the set.
func (s *constantSet) find(values []tuple.Value, dict *tuple.Dictionary) []int32 {
	if s.keys == nil || s.dict != dict {
		column := make([]tuple.Value, len(s.items))
		for i, item := range s.items {
			column[i] = item.valueIn(dict)
		}
		s.keys = tuple.NewKeys(1)
		s.dict = dict
		s.keys.Add(nil, [][]tuple.Value{column}, len(column))
	}
	s.numbers = s.keys.Find(s.numbers, [][]tuple.Value{values}, len(values))
	return s.numbers
}
