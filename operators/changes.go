package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Changes reports when things arrive, move and depart. A thing keeps its value
// until another value, or its absence, is likely enough to take over.
type Changes struct {
	// By identifies a thing, and Of is the column to watch. Neither is the time.
	By []int
	Of int
	// Threshold is the probability, over 0 and at most 1, that a change needs.
	// If it is 0, it is [DefaultThreshold].
	Threshold float64
	// Absence is how many periods in a row a thing must be absent to depart. If
	// it is 0, it is 1.
	Absence   int64
	Arguments []runtime.Parameter
}

// DefaultThreshold is far enough over a half that a thing which wavers between
// two values stays with one.
const DefaultThreshold = 0.6

// Schema returns the time, the By columns, the string "change" (arrived, moved
// or departed), "previous" (the old value) and the Of column (the new one).
func (c Changes) Schema(in tuple.Schema) tuple.Schema {
	return slices.Concat(in[:1], pick(in, c.By), tuple.Schema{
		{Name: "change", Type: tuple.String}, {Name: "previous", Type: in[c.Of].Type}, in[c.Of],
	})
}

// Spec implements [runtime.Plan].
func (c Changes) Spec() runtime.Spec {
	return eachPeriod("Changes", runtime.ManyToOne, c.Arguments, runtime.Extent{Unit: runtime.Carried})
}
