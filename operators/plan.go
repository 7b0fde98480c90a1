package operators

import (
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/runtime"
)

// A Plan is an operator that says what it is. All that the rest of Surmise needs
// to know of an operator is asked here, and never found out from its type.
type Plan interface {
	runtime.Plan
	// Sources says where each column of the result comes from.
	Sources(inputs []runtime.Relation) []Source
	Partitioning() Partitioning
	// Analyse is told what may be true of its inputs' events. It returns the plan
	// to run, which may rely on that, and what may be true of its results' events.
	Analyse(inputs []Dependence) (Plan, Dependence)
	Linking() Linking
	// EventMemory is the most periods that an input's event can be held before it
	// is passed on.
	EventMemory() int64
	// ReadsP reports whether the probabilities of tuples decide which results there
	// are, or their values.
	ReadsP() bool
	Worlds() Worlds
}

// A Partitioning says which tuples an operator brings together.
type Partitioning struct {
	Scope Scope
	// Keys lists, for each input of an operator whose scope is ByKey, the columns in
	// which tuples must agree to meet. The lists are in step.
	Keys [][]int
	// Condition may equate more columns of the first two inputs.
	Condition *scalar.Expr
	// Option is the argument that names the keys, for messages.
	Option string
	// Ordered means that it counts rows, or settles ties by their order.
	Ordered bool
	// Obstacle says why no keys would let it run partition by partition.
	Obstacle string
	// AnswersForTable means that it has results for the rows of a table that no
	// tuple matches.
	AnswersForTable bool
}

// A Scope is how far apart the tuples can be that make one result.
type Scope uint8

// The scopes.
const (
	Anything  Scope = iota // nothing is known
	EachTuple              // a result is made from one tuple
	ByKey                  // from tuples with the same key
	AllTuples              // all make one result, whatever their order
)

// byColumns returns the partitioning of an operator with a "by" for each input.
func byColumns(keys ...[]int) Partitioning {
	return Partitioning{Scope: ByKey, Keys: keys, Option: "by"}
}

// A Linking says what an operator makes of a tracked stream, whose periods depend
// on each other in a way that events do not show.
type Linking struct {
	Joint Joint
	// Singly lists the inputs of which a result takes just one tuple.
	Singly []int
	// With returns the plan that uses the links between periods. It is nil if there
	// is none.
	With func(*Linkage) Plan
	// AnyKeys means that this plan does not need the thing to be among its keys.
	AnyKeys bool
}

// A Joint says which tuples' dependence on each other can change a result.
type Joint uint8

// The joints.
const (
	NoJoint Joint = iota
	WithinPeriod
	AcrossPeriods
)

// Worlds says how an operator is checked against possible worlds. The zero value
// is for results that exist in some worlds and not in others.
type Worlds struct {
	// Given says why it has no meaning in a single world, other than that it reads p.
	Given string
	// Figures lists the last columns of the result, if they are statistics over the
	// worlds. With returns the same operator with other figures. If it is nil, each
	// figure is just the mean of what it is in the worlds.
	Figures []Measure
	With    func(figures []Measure) Aggregate
	// Linkage is nil unless it uses the links between periods.
	Linkage *Linkage
	// Additive means that the results, or the figures, are the sum of those of each
	// tuple alone. With Terms, it is of each set of tuples that agree in those columns.
	Additive bool
	Terms    []int
}

// eachPeriod returns the spec of an operator that fires in every period.
func eachPeriod(name string, ratio runtime.Ratio, arguments []runtime.Parameter, windows ...runtime.Extent) runtime.Spec {
	return runtime.Spec{
		Operator: name, Windows: windows, Trigger: runtime.OnePeriod(), Ratio: ratio, Parameters: arguments,
	}
}

func lastPeriods(n int64) runtime.Extent { return runtime.Extent{Unit: runtime.Periods, Size: n} }

func wholeTable() runtime.Extent { return runtime.Extent{Unit: runtime.WholeTable} }

// pick returns the columns, or the values, at the given positions.
func pick[S ~[]E, E any](all S, cols []int) S {
	picked := make(S, len(cols))
	for i, c := range cols {
		picked[i] = all[c]
	}
	return picked
}
