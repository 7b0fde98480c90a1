// Package worlds checks a run against the enumeration of possible worlds.
package worlds

import (
	"context"
	"errors"

	"github.com/surmise-spe/surmise/runtime"
)

// Options adjust a check. The zero value is ready.
type Options struct {
	// Tolerance is how far a figure may be from the worlds' answer, beyond its
	// own margin. If it is 0, it is 1e-9.
	Tolerance float64
	// Given names nodes whose results depend on probabilities, so that they have
	// no meaning in a single world. Built-in operators need not be named.
	Given []string
}

// A Report is the outcome of a check.
type Report struct {
	// Worlds counts the worlds that were evaluated.
	Worlds int
	// Mismatches describes each disagreement, and is empty if the run is right.
	Mismatches []string
	// Given describes each node whose choice of tuples was taken as given, and why.
	Given []string
}

// ErrTooLarge is what [Check] wraps if a result depends on too many uncertain tuples.
var ErrTooLarge = errors.New("too many possible worlds")

// Check verifies every operator's results in the periods, which are all those of
// one run of g, in order, after the engine has stepped them.
func Check(context.Context, *runtime.Graph, []*runtime.Period, Options) (Report, error) {
	return Report{}, errors.New("possible worlds are not implemented yet")
}
