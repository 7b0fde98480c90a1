package operators

import (
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/runtime"
)

// A Source says how a column of a result comes from the columns of the inputs.
// The zero value is for one that comes from none, such as a count.
type Source struct {
	Kind SourceKind
	From []InputColumn
}

// An InputColumn is a column of one of an operator's inputs.
type InputColumn struct{ Input, Col int }

// A SourceKind says how closely a column follows those that it comes from.
type SourceKind uint8

// The kinds of source.
const (
	// Derived is a value that is worked out from them.
	Derived SourceKind = iota
	// Chosen is null, or the value that one of the tuples behind the result has.
	Chosen
	// Copied is the value that every tuple that the result was made from has. With
	// several columns, it is that of whichever input the tuple came from.
	Copied
)

// Sources says where each column of a node's result comes from.
func Sources(g *runtime.Graph, node runtime.Node) []Source {
	inputs := make([]runtime.Relation, len(node.Inputs))
	for i, id := range node.Inputs {
		inputs[i] = g.Relations[id]
	}
	return Of(g, node).Sources(inputs)
}

func derived(input, col int) Source { return Source{Derived, []InputColumn{{input, col}}} }

func chosen(input, col int) Source { return Source{Chosen, []InputColumn{{input, col}}} }

// copied returns the sources of some of an input's columns, passed on unchanged.
func copied(input int, cols ...int) []Source {
	sources := make([]Source, len(cols))
	for i, col := range cols {
		sources[i] = Source{Copied, []InputColumn{{input, col}}}
	}
	return sources
}

// copiedWhole is copied for every column of an input.
func copiedWhole(inputs []runtime.Relation, input int) (sources []Source) {
	for col := range inputs[input].Schema {
		sources = append(sources, copied(input, col)...)
	}
	return sources
}

// sourceOf returns the source of an expression over the first input. It may be nil.
func sourceOf(e *scalar.Expr) (source Source) {
	if e == nil {
		return source
	}
	if e.Op == scalar.Column {
		source.Kind = Copied
	}
	for _, col := range e.Columns(0) {
		source.From = append(source.From, InputColumn{0, col})
	}
	return source
}
