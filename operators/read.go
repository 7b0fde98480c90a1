package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Read adds a table's columns to a stream. Its inputs are the stream and then
// the table. A tuple gives one result for each row that it matches, or one with
// nulls if it matches none. Null matches nothing.
type Read struct {
	// On and TableOn list the columns to match, in pairs of the same type.
	On, TableOn []int
	Arguments   []runtime.Parameter
}

// Schema returns the stream's columns, then the table's without TableOn.
func (r Read) Schema(stream, table tuple.Schema) tuple.Schema {
	return slices.Concat(stream, pick(table, r.added(table)))
}

func (r Read) added(table tuple.Schema) []int {
	var cols []int
	for c := range table {
		if !slices.Contains(r.TableOn, c) {
			cols = append(cols, c)
		}
	}
	return cols
}

// Spec implements [runtime.Plan].
func (r Read) Spec() runtime.Spec {
	return eachPeriod("Read", runtime.ManyToMany, r.Arguments, runtime.OnePeriod(), wholeTable())
}
