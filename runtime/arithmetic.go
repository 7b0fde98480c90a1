package runtime

// An Arithmetic gives the version of each part whose results have changed
// between releases. A stored period is replayed with the versions that made it,
// so the code of each stays, frozen.
type Arithmetic struct {
	Tracker     int `json:"tracker"`
	Constraints int `json:"constraints"`
	Operators   int `json:"operators"`
	Expressions int `json:"expressions"`
	Smoother    int `json:"smoother"`
}

// FirstArithmetic returns the versions behind every store of format 1.
func FirstArithmetic() Arithmetic {
	return Arithmetic{Tracker: 1, Constraints: 1, Operators: 1, Expressions: 1, Smoother: 1}
}

// PresentArithmetic returns the versions that new periods get.
func PresentArithmetic() Arithmetic {
	return Arithmetic{Tracker: 2, Constraints: 2, Operators: 2, Expressions: 2, Smoother: 1}
}
