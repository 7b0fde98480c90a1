package operators

import (
	"github.com/surmise-spe/surmise/internal/scalar"
	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Join pairs the tuples of two inputs, side 0 and side 1, of which one may be a
// table. A pair exists when both its tuples do. It appears in the later tuple's
// period, with the later time.
type Join struct {
	// On lists, for each side, columns that must be equal and not null, in pairs
	// of the same type.
	On [2][]int
	// Condition may be nil. Equalities between the sides are hashed, as On is.
	Condition *scalar.Expr
	// Within is the most, in periods, by which a pair's times may differ. If it
	// is 0, tuples pair within their period. It must be 0 if a side is a table.
	Within int64
	// Table says which side is a table, if one is.
	Table [2]bool
	// Columns lists the result's columns after the time. A side's own time may
	// be among them.
	Columns   []Joined
	Arguments []runtime.Parameter
}

// A Joined is one column of a [Join], and where it comes from.
type Joined struct {
	Name      string
	Side, Col int
}

// Schema returns the time, named as in the first stream, and then Columns.
func (j Join) Schema(left, right tuple.Schema) tuple.Schema {
	sides := [2]tuple.Schema{left, right}
	schema := tuple.Schema{left[0]}
	if j.Table[0] {
		schema[0] = right[0]
	}
	for _, c := range j.Columns {
		schema = append(schema, tuple.Column{Name: c.Name, Type: sides[c.Side][c.Col].Type})
	}
	return schema
}

// Spec implements [runtime.Plan].
func (j Join) Spec() runtime.Spec {
	windows := make([]runtime.Extent, len(j.Table))
	for side, table := range j.Table {
		windows[side] = runtime.Extent{Unit: runtime.Periods, Size: j.Within + 1}
		if table {
			windows[side] = wholeTable()
		}
	}
	return eachPeriod("Join", runtime.ManyToMany, j.Arguments, windows...)
}
