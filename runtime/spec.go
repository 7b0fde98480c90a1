package runtime

// A Spec is an operator's coarse-grained provenance (Huq, Apers and Wombacher,
// section 3.1): all that is needed to find the inputs behind any of its results.
type Spec struct {
	// Operator is the operator's name in the diagram language.
	Operator string `json:"operator"`
	// Windows holds, for each input in order, how much of it one firing reads.
	Windows []Extent `json:"windows"`
	// Trigger says how often the operator fires. By periods, it fires in each
	// period n for which n+1 is a multiple of the size.
	Trigger Extent `json:"trigger"`
	Ratio   Ratio  `json:"ratio"`
	// Timeout is the longest timer, in periods, that carried state can hold: how
	// long a silence must last before the operator has said all that it will.
	Timeout int64 `json:"-"`
	// Parameters are the operator's other arguments, as the diagram wrote them.
	Parameters []Parameter `json:"parameters,omitempty"`
}

// An Extent is an amount of a stream, ending with the current period or row.
type Extent struct {
	Unit Unit  `json:"unit"`
	Size int64 `json:"size,omitempty"`
}

// A Unit is what an [Extent] counts.
type Unit string

// The units.
const (
	Periods    Unit = "periods"
	Rows       Unit = "rows"
	WholeTable Unit = "table" // the current version of a table
	Carried    Unit = "state" // everything so far, through state that carries over
)

// OnePeriod returns the extent of the current period alone.
func OnePeriod() Extent { return Extent{Unit: Periods, Size: 1} }

// NextTrigger returns the first period, not before from, in which an operator
// fires that does so every given number of periods.
func NextTrigger(from, every int64) int64 { return FloorDiv(from, every)*every + every - 1 }

// A Ratio says how many input tuples make how many output tuples.
type Ratio string

// The ratios.
const (
	OneToOne   Ratio = "1:1"
	ManyToOne  Ratio = "n:1"
	ManyToMany Ratio = "n:m"
)

// A Parameter is one argument of an operator.
type Parameter struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}
