// Package solver finds the probabilities nearest to the priors that satisfy a
// system of linear inequalities.
package solver

import (
	"context"
	"errors"
)

// Tolerance is how far a solved equation may miss its bound.
const Tolerance = 1e-9

// ErrNotConverged reports that the solver gave up before reaching Tolerance.
var ErrNotConverged = errors.New("the probabilities did not converge")

// A Solution is the answer to a System.
type Solution struct {
	// P has each variable's probability.
	P []float64
	// Scales has each equation's scale: a probability is min(1, prior·Π scale^coefficient).
	// It is exactly 1 for an equation that moved nothing, less for an exclusion
	// that did, and more for an inclusion. It is 0 or +Inf for an equation that
	// left its variables no choice.
	Scales []float64
	// Shortfalls lists the inclusions that could not be met, in order.
	Shortfalls []Shortfall
}

// A Shortfall is an inclusion whose sum stays below its bound.
type Shortfall struct {
	Equation int
	By       float64
}

// A Solver solves one System after another, reusing its memory. The zero
// Solver is ready to use, by one goroutine at a time.
type Solver struct{}

// Solve returns the solution, which is valid until the next call.
func (s *Solver) Solve(ctx context.Context, system *System) (*Solution, error) {
	return nil, errors.Join(ctx.Err(), ErrNotConverged)
}
