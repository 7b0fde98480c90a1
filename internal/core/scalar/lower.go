package scalar

// This file is the border with the expr library, whose values have no static type.
//
// Comparisons, arithmetic and logic have typed kernels. What has none is a call of
// a formula, and a whole tree of such calls is lowered to one program of expr's,
// with a statement for each call:
//
//	upper(last(split(tag, "-")))    let v0 = x0 == nil ? nil : check(split(x0, c0));
//	                                let v1 = v0 == nil ? nil : check(last(v0));
//	                                v1 == nil ? nil : (upper(v1))
//
// The leaves x0, x1... are the arguments that kernels compute, and the program runs
// once for each distinct row of them. The values in between need no column and no
// place in the dictionary, so they may be lists. Constants are bound by name, and
// no text of a user's is ever parsed by expr.

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	// maxText is the most bytes that a built-in function may return.
	maxText = 1_000_000
	// maxCalls bounds a program, and so its memory. A call beyond it becomes a
	// leaf, with a program of its own, unless its value is a list.
	maxCalls = 32
)

var errTooLong = fmt.Errorf("the result is longer than %d bytes", maxText)

// A program computes a tree of calls. Every evaluator of the tree shares it.
type program struct {
	leaves []*Expr
	names  []string // of the leaves
	zone   *time.Location
	code   *vm.Program
	err    error // of compiling, which is a fault in a formula
	// budget is the bytes and elements that a run may make.
	budget uint
}

// lowerLater gives a call of a formula the means to be lowered. Only a call that
// turns out to be at the top of its tree ever is.
func (e *Expr) lowerLater() {
	if e.hasFormula() {
		e.program = sync.OnceValue(func() *program { return lower(e) })
	}
}

func (e *Expr) hasFormula() bool { return e.Op == Call && e.Func.formula != "" }

// A lowering writes a program's source.
type lowering struct {
	*program
	statements []string
	calls      int
	constants  constants
}

func lower(root *Expr) *program {
	l := lowering{program: &program{zone: root.clock.Zone}, constants: constants{}}
	result := l.call(root, "")
	source := strings.Join(append(l.statements, result), "\n")
	l.budget = uint(maxText * min(l.calls, maxCalls))
	l.code, l.err = expr.Compile(source,
		expr.Env(map[string]any{}), expr.AllowUndefinedVariables(), expr.MaxNodes(0), expr.Patch(l.constants),
		expr.Function("check", check), expr.Function("parseFloat", parseElement))
	return l.program
}

func placeholder(argument int) string { return "$" + strconv.Itoa(argument+1) }

var placeholders = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\d+`) })

// call returns the source of a call, with its formula inside the given function.
func (l *lowering) call(e *Expr, function string) string {
	l.calls++
	names := make(map[string]string)
	var nullTests []string
	for i, arg := range e.Args {
		name := l.operand(arg)
		names[placeholder(i)] = name
		if !arg.isConstant(arg.Type) && !e.Func.takesNulls {
			nullTests = append(nullTests, name+" == nil")
		}
	}
	formula := placeholders().ReplaceAllStringFunc(e.Func.formula, func(found string) string { return names[found] })
	source := function + "((" + formula + "))"
	if nullTests == nil {
		return source
	}
	return strings.Join(nullTests, " || ") + " ? nil : " + source
}

// operand returns the name under which the program has an argument.
func (l *lowering) operand(e *Expr) string {
	if !e.hasFormula() || l.calls >= maxCalls && !e.IsList() {
		return l.leaf(e)
	}
	source := l.call(e, "check")
	name := "v" + strconv.Itoa(len(l.statements))
	l.statements = append(l.statements, "let "+name+" = "+source+";")
	return name
}

func (l *lowering) leaf(e *Expr) string {
	if e.isConstant(tuple.String) {
		name := "c" + strconv.Itoa(len(l.constants))
		l.constants[name] = e.Text
		return name
	}
	i := slices.IndexFunc(l.leaves, e.sameLeaf)
	if i >= 0 {
		return l.names[i]
	}
	name := "x" + strconv.Itoa(len(l.leaves))
	l.leaves = append(l.leaves, e)
	l.names = append(l.names, name)
	return name
}

// constants writes constant strings into a program, so that expr compiles a
// pattern only once.
type constants map[string]string

// Visit implements ast.Visitor.
func (c constants) Visit(n *ast.Node) {
	name, isName := (*n).(*ast.IdentifierNode)
	if !isName {
		return
	}
	if text, ok := c[name.Value]; ok {
		ast.Patch(n, &ast.StringNode{Value: text})
	}
}

// check holds a value in between to the rules of a column: what overflows or is no
// number is null, zero has no sign, and text is bounded.
func check(args ...any) (any, error) {
	switch value := args[0].(type) {
	case string:
		if len(value) > maxText {
			return nil, errTooLong
		}
	case int:
		return toExpr(tuple.Int, tuple.Value(value), nil, nil), nil
	case float64:
		return toExpr(tuple.Float, tuple.FloatValue(value), nil, nil), nil
	}
	return args[0], nil
}

func parseElement(args ...any) (any, error) {
	text, _ := args[0].(string)
	return toExpr(tuple.Float, parseFloat(text), nil, nil), nil
}

// application returns a function of the leaves' values, for one goroutine.
func (p *program) application() application {
	machine := &vm.VM{MemoryBudget: p.budget}
	env := make(map[string]any, len(p.leaves))
	return func(leaves []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
		if p.err != nil {
			return tuple.Null, plain(p.err)
		}
		for i, v := range leaves {
			env[p.names[i]] = toExpr(p.leaves[i].Type, v, dict, p.zone)
		}
		result, err := machine.Run(p.code, env)
		if err != nil {
			return tuple.Null, plain(err)
		}
		if text, ok := result.(string); ok && len(text) > maxText {
			return tuple.Null, errTooLong
		}
		return fromExpr(result, dict), nil
	}
}

// plain drops an error's place in the program, which the user never wrote.
func plain(err error) error {
	fault, ok := errors.AsType[*file.Error](err)
	switch {
	case !ok:
		return err
	case fault.Message == "memory budget exceeded" || errors.Is(err, errTooLong):
		return errTooLong
	}
	return errors.New(fault.Message)
}

func toExpr(t tuple.Type, v tuple.Value, dict *tuple.Dictionary, zone *time.Location) any {
	if v == tuple.Null {
		return nil
	}
	switch t {
	case tuple.Bool:
		return v == tuple.True
	case tuple.Float:
		return v.Float()
	case tuple.String:
		return dict.Text(v)
	case tuple.Timestamp:
		return timeOf(v, zone)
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
