package scalar

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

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

	// formula, in expr's language, is what most built-in functions have in place of Apply.
	formula string
	// takesNulls means that a null argument does not make the formula's result null.
	takesNulls bool
}

// around writes a call of f around the text of its arguments. A list in brackets
// is a function with no name.
func (f *Function) around(arguments string) string {
	if f.Name == "" {
		return "[" + arguments + "]"
	}
	return f.Name + "(" + arguments + ")"
}

// ErrUnknownFunction is what [Builder.Call] wraps for a name that it does not know.
var ErrUnknownFunction = errors.New("unknown function")

// Call applies the named function, in any letter case. That includes now, if and
// coalesce. A program's own function hides a built-in one of its name.
func (b *Builder) Call(name string, args ...*Expr) (*Expr, error) {
	custom := named(b.Functions, name)
	if custom != nil {
		return b.overload(custom, args)
	}
	takesList := slices.ContainsFunc(args, (*Expr).IsList)
	lower := strings.ToLower(name)
	switch {
	case lower == "now" && len(args) > 0:
		return nil, errors.New("now takes no arguments")
	case lower == "now":
		return b.Now(), nil
	case takesList && (lower == "if" || lower == "coalesce"):
		return nil, fmt.Errorf("%s takes no list", lower)
	case lower == "if":
		return b.conditional(args)
	case lower == "coalesce":
		return b.coalesce(args)
	case len(args) > 2 && (lower == "min" || lower == "max" || lower == "concat"):
		return b.fold(name, args)
	}
	return b.callBuiltIn(name, args)
}

func named(functions []*Function, name string) []*Function {
	var found []*Function
	for _, f := range functions {
		if strings.EqualFold(f.Name, name) {
			found = append(found, f)
		}
	}
	return found
}

func (b *Builder) callBuiltIn(name string, args []*Expr) (*Expr, error) {
	candidates := named(b.builtIns(), name)
	if candidates == nil {
		return nil, fmt.Errorf("%w %q", ErrUnknownFunction, name)
	}
	call, err := b.overload(candidates, args)
	if err != nil {
		return nil, err
	}
	takesPattern := call.Func.Name == "matches" || call.Func.Name == "extract"
	if takesPattern && call.Args[1].isConstant(tuple.String) {
		if _, err := regexp.Compile(call.Args[1].Text); err != nil {
			return nil, fmt.Errorf("%s: %w", call.Func.Name, err)
		}
	}
	return call, nil
}

// fold applies a function of two arguments to more.
func (b *Builder) fold(name string, args []*Expr) (*Expr, error) {
	result := args[0]
	for _, arg := range args[1:] {
		next, err := b.callBuiltIn(name, []*Expr{result, arg})
		if err != nil {
			return nil, err
		}
		result = next
	}
	return result, nil
}

// FunctionNames lists what Call accepts.
func (b *Builder) FunctionNames() []string {
	names := []string{"now", "if", "coalesce"}
	for _, f := range slices.Concat(b.Functions, b.builtIns()) {
		names = append(names, f.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// overload calls the first of the functions that accepts the arguments.
func (b *Builder) overload(functions []*Function, args []*Expr) (*Expr, error) {
	accepts := func(arg *Expr, t tuple.Type) bool { return converts(arg.Type, t) }
	for _, f := range functions {
		if !slices.EqualFunc(args, f.Params, accepts) {
			continue
		}
		call := &Expr{Op: Call, Type: f.Result, Func: f, clock: new(b.Clock)}
		for i, arg := range args {
			call.Args = append(call.Args, cast(arg, f.Params[i]))
		}
		call.lowerLater()
		return call, nil
	}
	return nil, noOverload(functions, args)
}

// noOverload lists a function's forms: those for lists if it was given one, and else the others.
func noOverload(functions []*Function, args []*Expr) error {
	givenList := slices.ContainsFunc(args, (*Expr).IsList)
	unlike := func(f *Function) bool { return slices.ContainsFunc(f.Params, isList) != givenList }
	alike := slices.DeleteFunc(slices.Clone(functions), unlike)
	if len(alike) > 0 {
		functions = alike
	}
	var forms []string
	for _, f := range functions {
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
	return fmt.Errorf("%s takes %s, not %s%s", functions[0].Name, strings.Join(forms, " or "), signature(given), note)
}

func signature(types []tuple.Type) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = typeName(t)
	}
	return "(" + strings.Join(names, ", ") + ")"
}
