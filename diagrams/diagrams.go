// Package diagrams compiles the text of a query diagram to a graph of operators.
//
// The work is done in phases, each an internal package: source decodes the text
// and places faults in it, syntax parses and formats it, and check resolves
// names, checks types and builds the plans. docs/language.md describes the language.
//
// This package may change in any release: programs use package surmise.
package diagrams

import (
	"slices"

	"github.com/surmise-spe/surmise/diagrams/internal/check"
	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/runtime"
)

// MaxSize is the most bytes that a diagram may have.
const MaxSize = source.MaxSize

type (
	// A Diagram is a checked and compiled query diagram: its Text, its Graph, its
	// Inputs and Outputs, its settings and its Warnings. It is immutable.
	Diagram = check.Diagram
	// An Input is a declared stream or table.
	Input = check.Input
	// An Output is one output statement.
	Output = check.Output

	// Extensions adds a program's own Functions and Operators to the language.
	Extensions = check.Extensions
	// An Operator checks one use of a custom operator, and returns its plan and columns.
	Operator = check.Operator
	// An Argument is a named argument of a custom operator.
	Argument = check.Argument
	// A Literal is a constant in an [Argument].
	Literal = check.Literal

	// A Fault is an error or a warning at one place in a diagram.
	Fault = source.Fault
	// Faults is the error that lists all that is wrong with a diagram.
	Faults = source.Faults
)

// Compile checks a diagram and builds its graph. It reads no data and no
// environment. What is wrong with the text comes back as [Faults].
func Compile(filename string, text []byte, extensions Extensions) (*Diagram, error) {
	return Recompile(filename, text, extensions, runtime.PresentArithmetic())
}

// Recompile is [Compile] for a stored diagram, with the arithmetic that it ran under.
func Recompile(filename string, text []byte, extensions Extensions, arithmetic runtime.Arithmetic) (*Diagram, error) {
	file := source.NewFile(filename, text)
	return check.Check(file, syntax.Parse(file), extensions, arithmetic)
}

// SameText reports whether two diagrams differ only in comments, layout and the
// letter case of names.
func SameText(a, b string) bool { return slices.Equal(syntax.Words(a), syntax.Words(b)) }

// Format returns a diagram in its standard form, with every comment kept. The
// diagram need only parse; if it does not, the error is [Faults].
func Format(filename string, text []byte) ([]byte, error) {
	file := source.NewFile(filename, text)
	tree := syntax.Parse(file)
	if file.Failed() {
		return nil, file.Err()
	}
	return []byte(syntax.Format(tree)), nil
}
