package check

import (
	"time"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/internal/endpoint"
	"github.com/surmise-spe/surmise/internal/inference"
	"github.com/surmise-spe/surmise/internal/scalar"
	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Diagram is a checked and compiled query diagram. It is immutable.
type Diagram struct {
	// Filename is the name given to Compile. Locations are relative to its folder.
	Filename string
	// Text is the diagram as UTF-8 with plain line feeds and with its passwords
	// hidden, so that it is fit to show and to store. It compiles to the same Graph.
	Text  string
	Graph *runtime.Graph
	// Inputs has the streams and tables, and Outputs the output statements, as written.
	Inputs  []Input
	Outputs []Output
	// Lateness is how long a live source's period waits for stragglers. Where
	// times are plain numbers, one unit counts as a second.
	Lateness time.Duration
	// LatenessSet tells "lateness 0s" from a diagram that does not say.
	LatenessSet bool
	// ByArrival means that periods follow the moment a tuple was stored.
	ByArrival bool
	// Partition is the column named by "partition by", or is empty.
	Partition string
	Externals []External
	Warnings  source.Faults
}

// An Input is a declared stream or table.
type Input struct {
	Name string
	// Relation is the one that the caller fills in: a Table or a stream's Readings.
	Relation runtime.ID
	// Source has an empty Location if the declaration has no "from".
	Source endpoint.Source
}

// An Output is one output statement.
type Output struct {
	Relation runtime.ID
	Sink     endpoint.Sink
}

// An External is a step that another program ran between declared streams.
type External struct {
	// Output and Inputs are Raw relations.
	Output runtime.ID
	Inputs []runtime.ID
	Spec   *inference.Spec
}

// Extensions adds a program's own functions and operators to the language.
// Names ignore letter case, and may not be those of built-in ones.
type Extensions struct {
	Functions []*scalar.Function
	Operators map[string]Operator
}

// An Operator checks one use of a custom operator, and returns its plan and the
// columns of its output, of which the first must be the time.
type Operator func(inputs []tuple.Schema, arguments []Argument) (runtime.Plan, tuple.Schema, error)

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
