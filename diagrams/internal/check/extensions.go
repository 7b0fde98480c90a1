package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

// Extensions adds a program's own functions and operators to the language.
// Names ignore letter case, and may not be reserved ones.
type Extensions struct {
	Functions []*scalar.Function
	Operators map[string]Operator
}

// An Operator checks one use of a custom operator, and returns its plan and the
// columns of its output, of which the first must be the time.
type Operator func(inputs []runtime.Relation, arguments []Argument) (runtime.Plan, tuple.Schema, error)

// An Argument is a named argument of a custom operator: a literal, a name or a
// list of them.
type Argument struct {
	Name string
	// Values has one element, unless the argument is a list.
	Values []Literal
	IsList bool
}

// A Literal is a constant as a diagram wrote it. A bare name is a String.
type Literal struct {
	// Type is Bool, Int, Float, String, Duration, or Unknown for null.
	Type tuple.Type
	// Value holds anything but a String.
	Value tuple.Value
	// Text is a String's content, or any other literal's spelling.
	Text string
}

func (x Extensions) validate() error {
	operatorNames := []string{"Raw", "Antennas"}
	for _, op := range builtIns() {
		if op.reserved {
			operatorNames = append(operatorNames, op.name)
		}
	}
	err := checkCustomNames("operator", slices.Sorted(maps.Keys(x.Operators)), operatorNames)
	if err != nil || x.Functions == nil {
		return err
	}
	var functions []string
	for _, f := range x.Functions {
		functions = append(functions, f.Name)
	}
	return checkCustomNames("function", functions, strings.Fields(reservedFunctions))
}

// reservedFunctions are the names that no custom function may have. The list never
// grows: a program's own function hides any other built-in one, so that a new
// function of the language breaks no program.
const reservedFunctions = `now if coalesce count sum avg variance chance
	len upper lower trim trimPrefix trimSuffix concat replace repeat indexOf lastIndexOf splitPart substring
	contains matches hasPrefix hasSuffix startsWith endsWith toBase64 fromBase64
	abs ceil floor round pow log2 log10 ln exp sqrt sin cos bitand bitor bitxor bitshl bitshr min max
	int float string year month day weekday hour minute second unix format date duration seconds`

func checkCustomNames(kind string, names, taken []string) error {
	for _, name := range names {
		if !syntax.IsPlain(name) {
			return fmt.Errorf("%q cannot name a custom %s: a name holds only letters, digits and _", name, kind)
		}
		if slices.ContainsFunc(taken, func(other string) bool { return source.Fold(other) == source.Fold(name) }) {
			return fmt.Errorf("%s cannot name a custom %s: the name is taken", name, kind)
		}
		taken = append(taken, name)
	}
	return nil
}

func customOperator(name string, build Operator) operator {
	return operator{
		name: name, usage: name + "(input, ..., name: value, ...)", inputs: several, open: true, tables: true,
		build: func(k *call) *result { return k.custom(build) },
	}
}

func (k *call) custom(build Operator) *result {
	arguments, ok := k.literalArguments()
	if !ok || !k.clockKnown {
		return nil
	}
	var inputs []runtime.Relation
	for _, in := range k.inputs {
		inputs = append(inputs, in.Relation)
	}
	plan, schema, err := build(inputs, arguments)
	switch {
	case err != nil:
		k.Errorf(k.at, "%s: %v", k.op.name, err)
	case plan == nil || len(schema) == 0 || schema[0].Type != k.graph.Clock.Type:
		k.Errorf(k.at, "the custom operator %s must return a plan, and columns of which the first is the time", k.op.name)
	default:
		for _, column := range schema {
			k.checkColumnName(column.Name, k.at)
		}
		return &result{plan: operators.Opaque{Plan: plan, Columns: len(schema)}, schema: schema}
	}
	return nil
}

func (k *call) literalArguments() (arguments []Argument, ok bool) {
	ok = true
	for _, a := range k.values {
		if a.Rows {
			k.Errorf(a.Span, "a custom operator takes no number of rows; write the number alone")
		}
		if a.Calendar != "" {
			k.Errorf(a.Span, "a custom operator takes no number of %ss; write a duration, or the number alone", a.Calendar)
		}
		argument := Argument{Name: source.Fold(a.Name.String()), IsList: a.Value.Kind == syntax.List}
		for _, e := range items(a.Value) {
			literal, found := k.literal(e)
			argument.Values = append(argument.Values, literal)
			ok = ok && found
		}
		arguments = append(arguments, argument)
	}
	return arguments, ok
}

func (c *checker) literal(e *syntax.Expr) (Literal, bool) {
	if e.Kind == syntax.Path {
		return Literal{Type: tuple.String, Text: strings.Join(pathOf(e), ".")}, true
	}
	value := c.constant(e)
	if value == nil {
		return Literal{}, false
	}
	return Literal{Type: value.Type, Value: value.Value, Text: e.Text}, true
}
