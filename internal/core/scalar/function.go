package scalar

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Function is something that an expression can call. Its result must depend
// on its arguments alone, since results are remembered and runs are replayed.
type Function struct {
	Name   string
	Params []tuple.Type
	Result tuple.Type
	// Apply is never given a null. Its strings are in dict. Several goroutines
	// may call it at once.
	Apply func(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error)
}

// ErrUnknownFunction is what [Builder.Call] wraps for a name that it does not know.
var ErrUnknownFunction = errors.New("unknown function")

// Call applies the named function, in any letter case. That includes now, if and coalesce.
func (b *Builder) Call(name string, args ...*Expr) (*Expr, error) {
	var custom []*Function
	for _, f := range b.Functions {
		if strings.EqualFold(f.Name, name) {
			custom = append(custom, f)
		}
	}
	if custom != nil {
		return b.overload(custom, args)
	}
	switch name := strings.ToLower(name); name {
	case "now":
		if len(args) > 0 {
			return nil, errors.New("now takes no arguments")
		}
		return b.Now(), nil
	case "if":
		return b.conditional(args)
	case "coalesce":
		return b.coalesce(args)
	case "min", "max", "concat":
		if len(args) > 2 {
			return b.fold(name, args)
		}
	}
	return b.callBuiltIn(name, args)
}

// fold applies a function of two arguments to more.
func (b *Builder) fold(name string, args []*Expr) (result *Expr, err error) {
	result = args[0]
	for _, arg := range args[1:] {
		if result, err = b.callBuiltIn(name, []*Expr{result, arg}); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// FunctionNames lists what Call accepts.
func (b *Builder) FunctionNames() []string {
	names := []string{"now", "if", "coalesce"}
	for _, f := range b.Functions {
		names = append(names, f.Name)
	}
	for _, f := range builtIns(b.Clock) {
		names = append(names, f.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// overload calls the first of the functions that accepts the arguments.
func (b *Builder) overload(functions []*Function, args []*Expr) (*Expr, error) {
	var forms []string
	for _, f := range functions {
		if slices.EqualFunc(args, f.Params, func(arg *Expr, t tuple.Type) bool { return converts(arg.Type, t) }) {
			call := &Expr{Op: Call, Type: f.Result, Func: f, clock: new(b.Clock)}
			for i, arg := range args {
				call.Args = append(call.Args, cast(arg, f.Params[i]))
			}
			return call, nil
		}
		forms = append(forms, signature(f.Params))
	}
	given := make([]tuple.Type, len(args))
	for i, arg := range args {
		given[i] = arg.Type
	}
	var note string
	if slices.Contains(given, tuple.Tick) && slices.Contains(functions[0].Params, tuple.Timestamp) {
		note = ": it needs a timestamp, and this diagram's times are plain numbers"
	}
	return nil, fmt.Errorf("%s takes %s, not %s%s", functions[0].Name, strings.Join(forms, " or "), signature(given), note)
}

func signature(types []tuple.Type) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.String()
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// maxRemembered is how many results of one call are kept from batch to batch.
const maxRemembered = 1 << 16

// A memo applies a function once to each distinct list of arguments.
type memo struct {
	call    *Expr
	dict    *tuple.Dictionary
	keys    *tuple.Keys
	results []tuple.Value // by key number
	known   []bool
	numbers []int32
	args    []tuple.Value
}

func (ev *Evaluator) call(e *Expr) kernel {
	args := ev.compileAll(e.Args)
	cols := make([][]tuple.Value, len(args))
	m := &memo{call: e, keys: tuple.NewKeys(len(args))}
	var out []tuple.Value
	return func(wanted []bool) []tuple.Value {
		for c, arg := range args {
			cols[c] = arg(wanted)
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

func (m *memo) number(cols [][]tuple.Value, in Input) []int32 {
	if m.dict != in.Dict || m.keys.Len() > maxRemembered {
		m.keys.Reset()
		m.dict, m.results, m.known = in.Dict, m.results[:0], m.known[:0]
	}
	m.numbers = m.keys.Add(m.numbers, cols, in.Len)
	for len(m.results) < m.keys.Len() {
		m.results, m.known = append(m.results, tuple.Null), append(m.known, false)
	}
	return m.numbers
}

func (m *memo) learn(key int32) error {
	m.args = m.args[:0]
	for _, column := range m.keys.Columns() {
		m.args = append(m.args, column[key])
	}
	if !slices.Contains(m.args, tuple.Null) {
		result, err := m.call.Func.Apply(m.args, m.dict)
		if err != nil {
			return fmt.Errorf("%s: %w", m.describe(), err)
		}
		m.results[key] = result
	}
	m.known[key] = true
	return nil
}

// describe returns the call with its present arguments, long ones cut short.
func (m *memo) describe() string {
	texts := make([]string, len(m.args))
	for i, v := range m.args {
		t := m.call.Func.Params[i]
		texts[i] = string(tuple.AppendText(nil, t, v, m.dict, m.call.clock.Zone))
		if t == tuple.String {
			texts[i] = fmt.Sprintf("%.60q", texts[i])
		}
	}
	return m.call.Func.Name + "(" + strings.Join(texts, ", ") + ")"
}
