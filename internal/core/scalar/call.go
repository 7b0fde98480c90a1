package scalar

// This file is the kernel of a call. Sensors repeat themselves, so a function is
// applied once to each distinct row of arguments, and its results are remembered.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// maxRemembered is how many results of one call are kept from batch to batch.
const maxRemembered = 1 << 16

// A memo remembers the results of one function, or of one program.
type memo struct {
	call   *Expr
	leaves []*Expr // what apply is given
	apply  application

	dict    *tuple.Dictionary
	keys    *tuple.Keys
	results []tuple.Value // by key number
	known   []bool
	numbers []int32
	args    []tuple.Value
}

func newMemo(call *Expr) *memo {
	m := &memo{call: call, leaves: call.Args, apply: call.Func.Apply}
	if call.hasFormula() {
		m.leaves = call.program().leaves
		m.apply = call.program().application()
	}
	m.keys = tuple.NewKeys(len(m.leaves))
	return m
}

func (ev *Evaluator) call(e *Expr) kernel {
	m := newMemo(e)
	leaves := ev.compileAll(m.leaves)
	cols := make([][]tuple.Value, len(leaves))
	var out []tuple.Value
	return func(wanted []bool) []tuple.Value {
		for c, leaf := range leaves {
			cols[c] = leaf(wanted)
		}
		out = reuse.Resized(out, ev.in.Len)
		for i, key := range m.number(cols, ev.in) {
			if !m.known[key] && ev.err == nil && (wanted == nil || wanted[i]) {
				ev.err = m.learn(key)
			}
			out[i] = m.results[key]
		}
		return out
	}
}

// number returns the key of each position's arguments.
func (m *memo) number(cols [][]tuple.Value, in Input) []int32 {
	if m.dict != in.Dict || m.keys.Len() > maxRemembered {
		m.keys.Reset()
		m.dict = in.Dict
		m.results = m.results[:0]
		m.known = m.known[:0]
	}
	m.numbers = m.keys.Add(m.numbers, cols, in.Len)
	for len(m.results) < m.keys.Len() {
		m.results = append(m.results, tuple.Null)
		m.known = append(m.known, false)
	}
	return m.numbers
}

func (m *memo) learn(key int32) error {
	m.args = m.args[:0]
	for _, column := range m.keys.Columns() {
		m.args = append(m.args, column[key])
	}
	if m.call.hasFormula() || !slices.Contains(m.args, tuple.Null) {
		result, err := m.apply(m.args, m.dict)
		if err != nil {
			return fmt.Errorf("%s: %w", m.describe(m.call), err)
		}
		m.results[key] = result
	}
	m.known[key] = true
	return nil
}

// describe returns a part of the call with the present values, long ones cut short.
func (m *memo) describe(e *Expr) string {
	const longest = 60
	leaf := slices.IndexFunc(m.leaves, e.sameLeaf)
	switch {
	case e.isConstant(tuple.String):
		return fmt.Sprintf("%.*q", longest, e.Text)
	case leaf < 0:
		texts := make([]string, len(e.Args))
		for i, arg := range e.Args {
			texts[i] = m.describe(arg)
		}
		return e.Func.around(strings.Join(texts, ", "))
	case m.args[leaf] == tuple.Null:
		return "null"
	case e.Type == tuple.String:
		return fmt.Sprintf("%.*q", longest, m.dict.Text(m.args[leaf]))
	}
	return string(tuple.AppendText(nil, e.Type, m.args[leaf], m.dict, m.call.clock.Zone))
}

// sameLeaf reports whether two nodes are one, or read the same column.
func (e *Expr) sameLeaf(other *Expr) bool {
	return e == other || e.Op == Column && other.Op == Column && e.Source == other.Source && e.Col == other.Col
}
