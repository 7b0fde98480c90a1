package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Except gives each tuple of its first input, which exists as far as no tuple of
// the second matches it in that period. Null matches nothing. One input may be
// a table.
type Except struct {
	// By lists, for each input, the columns to match, in pairs of the same type.
	// If there are none, every tuple matches.
	By [2][]int
	// Table says which input is a table, if one is.
	Table     [2]bool
	Arguments []runtime.Parameter
}

// Schema returns the first input's columns, after the second's time if the
// first is a table.
func (e Except) Schema(first, second tuple.Schema) tuple.Schema {
	if e.Table[0] {
		return slices.Concat(second[:1], first)
	}
	return first
}

// Spec implements [runtime.Plan].
func (e Except) Spec() runtime.Spec {
	windows := []runtime.Extent{runtime.OnePeriod(), runtime.OnePeriod()}
	for side, table := range e.Table {
		if table {
			windows[side] = wholeTable()
		}
	}
	return eachPeriod("Except", runtime.ManyToMany, e.Arguments, windows...)
}
