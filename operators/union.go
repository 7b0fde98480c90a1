package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Union gives the tuples of all its inputs, duplicates too, in order of time
// and then of input.
type Union struct {
	// Columns lists, for each input, the column that fills each of the result's,
	// beginning with the time. Those that fill the same one have one type, except
	// that ints may mix with floats, and a bare null with anything.
	Columns   [][]int
	Arguments []runtime.Parameter
}

// Schema returns the columns under the first input's names. Where ints mix with
// floats, the column is a float.
func (u Union) Schema(in ...tuple.Schema) tuple.Schema {
	schema := pick(in[0], u.Columns[0])
	for i, cols := range u.Columns {
		for c, col := range cols {
			if t := in[i][col].Type; t == tuple.Float || schema[c].Type == tuple.Unknown {
				schema[c].Type = t
			}
		}
	}
	return schema
}

// Spec implements [runtime.Plan].
func (u Union) Spec() runtime.Spec {
	windows := slices.Repeat([]runtime.Extent{runtime.OnePeriod()}, len(u.Columns))
	return eachPeriod("Union", runtime.OneToOne, u.Arguments, windows...)
}
