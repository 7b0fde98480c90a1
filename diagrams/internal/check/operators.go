package check

import (
	"maps"
	"slices"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
)

// An operator says what may be written in its brackets, and builds its plan.
type operator struct {
	name, usage string
	// inputs is how many of the first arguments are relations, and values how many
	// more have no name. Either may be several.
	inputs, values int
	// value is what the spec calls an argument that has no name.
	value   string
	options []string
	// lateOptions are options too, unless their value is a call. Then they name a new
	// column, as they did before they were options.
	lateOptions []string
	// open admits any other name, as that of a new column.
	open bool
	// tables says whether an input may be a table.
	tables bool
	// reserved means that a custom operator may not have its name. Otherwise the
	// custom one wins, so that a new operator breaks no program.
	reserved bool
	// beforeCleaning means that the clean block may name its result.
	beforeCleaning bool
	// build returns nil if the columns of the result cannot be known.
	build func(*call) *result
}

const several = -1

// takes reports whether a named argument is one of the operator's options.
func (op operator) takes(a syntax.Argument) bool {
	name := source.Fold(a.Name.String())
	return slices.Contains(op.options, name) || slices.Contains(op.lateOptions, name) && a.Value.Kind != syntax.Call
}

// builtIns is the table of operators.
func builtIns() []operator {
	return []operator{
		{
			name: "Read", usage: "Read(stream, table, on: [columns])", build: (*call).read,
			inputs: 2, tables: true, options: []string{"on"}, reserved: true, beforeCleaning: true,
		},
		{
			name: "Filter", usage: "Filter(input, condition)", build: (*call).filter,
			inputs: 1, values: 1, value: "condition", reserved: true, beforeCleaning: true,
		},
		{
			name: "Map", usage: "Map(input, name: expression, ...)", build: (*call).mapping,
			inputs: 1, values: several, value: "column", open: true, reserved: true, beforeCleaning: true,
		},
		{
			name: "Union", usage: "Union(a, b, ...)", build: (*call).union,
			inputs: several, reserved: true, beforeCleaning: true,
		},
		{
			name: "Join", usage: "Join(a, b, on: [columns])", build: (*call).join,
			inputs: 2, tables: true, options: []string{"on", "within"}, reserved: true,
		},
		{
			name: "Distinct", usage: "Distinct(input, by: [columns])", build: (*call).distinct,
			inputs: 1, options: []string{"by", "window", "every"}, reserved: true,
		},
		{
			name: "Except", usage: "Except(a, b, by: [columns])", build: (*call).except,
			inputs: 2, tables: true, options: []string{"by", "before", "after"}, reserved: true,
		},
		{
			name: "Likeliest", usage: "Likeliest(input, by: [columns])", build: (*call).likeliest,
			inputs: 1, options: []string{"by"}, reserved: true,
		},
		{
			name: "Changes", usage: "Changes(input, by: [columns], of: column)", build: (*call).changes,
			inputs: 1, options: []string{"by", "of", "threshold", "absence", "shortest"}, reserved: true,
		},
		{
			name: "CountDistinct", usage: "CountDistinct(input, column)", build: (*call).countDistinct,
			inputs: 1, values: 1, value: "column", options: []string{"by", "window", "every"}, reserved: true,
		},
		{
			name: "Aggregate", usage: "Aggregate(input, name: count(), ...)", build: (*call).aggregate,
			inputs: 1, options: []string{"by", "window", "every"}, lateOptions: []string{"gap", "over"},
			open: true, reserved: true,
		},
		{
			name: "Visits", usage: "Visits(input, by: [columns], of: column)", build: (*call).visits,
			inputs: 1, options: []string{"by", "of", "threshold", "absence", "shortest"},
		},
		{
			name: "Sequence", usage: "Sequence(a, b, ..., by: [columns], within: span)", build: (*call).sequence,
			inputs: several, options: []string{"by", "within", "unless", "where"},
		},
		{
			name: "Sustained", usage: "Sustained(input, by: [columns], for: span)", build: (*call).sustained,
			inputs: 1, options: []string{"by", "for"},
		},
		{
			name: "Hold", usage: "Hold(input, by: [columns], for: span)", build: (*call).hold,
			inputs: 1, options: []string{"by", "for"},
		},
	}
}

// operator finds a custom or a built-in operator.
func (c *checker) operator(name *syntax.Name) (operator, bool) {
	customs := slices.Sorted(maps.Keys(c.extensions.Operators))
	for _, custom := range customs {
		if same(custom, name.String()) {
			return customOperator(custom, c.extensions.Operators[custom]), true
		}
	}
	var names []string
	for _, op := range builtIns() {
		if same(op.name, name.String()) {
			return op, true
		}
		names = append(names, op.name)
	}
	names = slices.Concat(names, customs, []string{"Raw", "Antennas", "Sensors"})
	c.Errorf(name.Span(), "unknown operator %s%s", name, hint(name.String(), names, "the operators are"))
	return operator{}, false
}
