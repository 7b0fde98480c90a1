package scalar

// This file is the border with the expr library, whose values have no static type.

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// maxText is the most bytes that a built-in function may return.
const maxText = 1_000_000

var errTooLong = fmt.Errorf("the result is longer than %d bytes", maxText)

func parameter(i int) string { return "abc"[i : i+1] }

// A machine runs a formula for one goroutine at a time.
type machine struct {
	vm  vm.VM
	env map[string]any
}

// lower gives f an Apply that runs its formula.
func (f *builtIn) lower(args []*Expr, zone *time.Location) error {
	blank := tuple.NewDictionary()
	samples, constants := make(map[string]any), make(constantText)
	for i, arg := range args {
		samples[parameter(i)] = toExpr(arg.Type, blank.Intern(""), blank, zone)
		if arg.isConstant(tuple.String) {
			constants[parameter(i)] = arg.Text
		}
	}
	program, err := expr.Compile(f.formula, expr.Env(samples), expr.Patch(constants))
	if err != nil {
		return plain(err)
	}
	machines := sync.Pool{New: func() any { return &machine{vm.VM{MemoryBudget: maxText}, make(map[string]any)} }}
	f.Apply = func(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
		m := machines.Get().(*machine)
		defer machines.Put(m)
		for i, v := range args {
			m.env[parameter(i)] = toExpr(f.Params[i], v, dict, zone)
		}
		result, err := m.vm.Run(program, m.env)
		if err != nil && !f.lenient {
			return tuple.Null, plain(err)
		}
		if text, ok := result.(string); ok && len(text) > maxText {
			return tuple.Null, errTooLong
		}
		return fromExpr(result, dict), nil
	}
	return nil
}

// constantText writes constant strings into a formula, so that expr checks and
// compiles a pattern once.
type constantText map[string]string

// Visit implements ast.Visitor.
func (c constantText) Visit(n *ast.Node) {
	if name, ok := (*n).(*ast.IdentifierNode); ok {
		if text, ok := c[name.Value]; ok {
			ast.Patch(n, &ast.StringNode{Value: text})
		}
	}
}

// plain drops an error's place in the formula, which the user never wrote.
func plain(err error) error {
	fault, ok := errors.AsType[*file.Error](err)
	switch {
	case !ok:
		return err
	case fault.Message == "memory budget exceeded":
		return errTooLong
	}
	return errors.New(fault.Message)
}

func toExpr(t tuple.Type, v tuple.Value, dict *tuple.Dictionary, zone *time.Location) any {
	switch t {
	case tuple.Bool:
		return v == tuple.True
	case tuple.Float:
		return v.Float()
	case tuple.String:
		return dict.Text(v)
	case tuple.Timestamp:
		return time.Unix(0, int64(v)).In(zone)
	case tuple.Duration:
		return time.Duration(v)
	}
	return int(v)
}

func fromExpr(result any, dict *tuple.Dictionary) tuple.Value {
	switch r := result.(type) {
	case bool:
		return tuple.BoolValue(r)
	case int:
		return tuple.Value(r)
	case float64:
		return tuple.FloatValue(r)
	case string:
		return dict.Intern(r)
	case time.Time:
		return TimeValue(r)
	case time.Duration:
		return tuple.Value(r)
	}
	return tuple.Null
}
