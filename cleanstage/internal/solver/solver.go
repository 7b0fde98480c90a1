// Package solver finds the probabilities nearest to their priors q that satisfy
// a system of linear inequalities, the I-projection:
//
//	minimise Σ p·log(p/q) − p + q   subject to the equations and 0 ≤ p ≤ 1
//
// Where the inclusions cannot all be met, it minimises their total shortfall
// first. The answer is p = min(1, q·Π scale^coefficient), one scale an equation.
//
// Most equations of a period are slack, and most of the others share no
// variable, so the work follows the violations:
//
//  1. One pass settles, in closed form, each violated equation that shares no
//     variable with an earlier one (single.go). Usually that is all.
//  2. The equations still violated join those in a working set, whose connected
//     components are solved side by side (components.go), each through its dual
//     (dual.go).
//  3. That may violate equations outside the set. They join it, and step 2 repeats.
package solver

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/surmise-spe/surmise/internal/core/reuse"
)

const (
	// Tolerance is how far a solved equation may miss its bound, relative to
	// the larger of that bound and its largest coefficient.
	Tolerance = 1e-9
	// leastShortfall is the smallest shortfall reported. Less is rounding in the
	// history that the bound was computed from.
	leastShortfall = 1e-6
	// leastPrior is the smallest prior that differs from 0. It keeps scales finite.
	leastPrior = 1e-100
	// cautiousRounds is how often the working set grows by the violated
	// equations alone. Then all join, lest a chain take a round for each link.
	cautiousRounds = 3
)

// errNotConverged reports that the solver gave up before reaching Tolerance.
var errNotConverged = errors.New("the probabilities did not converge")

// A Solution is the answer to a System.
type Solution struct {
	// P has each variable's probability.
	P []float64
	// Scales has each equation's scale: a probability is min(1, prior·Π scale^coefficient).
	// It is exactly 1 for an equation that moved nothing, less for an exclusion
	// that did, and more for an inclusion. It is 0 or +Inf, or tends there, for
	// an equation that left its variables no choice.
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
type Solver struct {
	// DiagonalOnly keeps Newton steps from factorising their matrix, so that a long
	// chain takes quadratic time. It is for reproducing results to the last bit.
	DiagonalOnly bool

	system   *System
	solution Solution

	states   []state // by variable
	working  []bool  // by equation: whether it is in the working set
	violated []int32 // the equations that have just joined it
	groups   components
	duals    []dual // one for each goroutine
}

// A state says what the first pass did with a variable.
type state uint8

const (
	untouched state = iota
	claimed         // a closed form set it
	banned          // it is 0 whatever else holds
)

// Solve returns the solution, which is valid until the next call. The same
// system always gives the same bits, however many processors there are.
func (s *Solver) Solve(ctx context.Context, system *System) (*Solution, error) {
	if err := errors.Join(ctx.Err(), s.start(system)); err != nil {
		return nil, err
	}
	isSettled := s.settleSingles()
	if isSettled {
		return &s.solution, nil
	}
	for round := 0; s.findViolated(); round++ {
		s.widen(round >= cautiousRounds)
		if err := s.solveComponents(ctx); err != nil {
			return nil, err
		}
	}
	s.findShortfalls()
	return &s.solution, nil
}

// start checks the system, and sets every variable to its prior or, if an
// exclusion bans it, to 0.
func (s *Solver) start(system *System) error {
	s.system = system
	s.solution.P = append(s.solution.P[:0], system.Priors...)
	s.solution.Scales = reuse.Resized(s.solution.Scales, len(system.equations))
	s.solution.Shortfalls = s.solution.Shortfalls[:0]
	s.states = zeroed(s.states, len(system.Priors))
	s.working = zeroed(s.working, len(system.equations))

	for v, q := range system.Priors {
		if q >= leastPrior && q <= 1 {
			continue
		}
		if !(q >= 0 && q <= 1) {
			return fmt.Errorf("variable %d has the prior %v, which is not a probability", v, q)
		}
		s.ban(int32(v))
	}
	for i := range system.equations {
		e := &system.equations[i]
		s.solution.Scales[i] = 1
		if e.bound > 0 && e.bound <= math.MaxFloat64 && e.coefficients == allOnes {
			continue
		}
		if !system.valid(e) {
			return fmt.Errorf("equation %d has a bound or a coefficient that is out of range", i)
		}
		if e.sense == AtMost && e.bound == 0 {
			s.banAll(i)
		}
	}
	return nil
}

func (s *Solver) banAll(equation int) {
	for _, v := range s.system.Variables(equation) {
		if s.system.Priors[v] > 0 {
			s.solution.Scales[equation] = 0
		}
		s.ban(v)
	}
}

func (s *Solver) ban(v int32) {
	s.solution.P[v] = 0
	s.states[v] = banned
}

// findViolated moves the violated equations into the working set, and reports
// whether there were any.
func (s *Solver) findViolated() bool {
	s.violated = s.violated[:0]
	for i, working := range s.working {
		if !working && s.system.excess(&s.system.equations[i], s.solution.P) > Tolerance {
			s.working[i] = true
			s.violated = append(s.violated, int32(i))
		}
	}
	return len(s.violated) > 0
}

// widen adds to the working set the inclusions that are only just met, since
// any exclusion that touches them will violate them; or else all equations.
func (s *Solver) widen(all bool) {
	for i, working := range s.working {
		e := &s.system.equations[i]
		if !working && (all || e.sense == AtLeast && s.system.excess(e, s.solution.P) > -Tolerance) {
			s.working[i] = s.canBind(e)
		}
	}
}

// canBind reports whether any probabilities at all violate an equation.
func (s *Solver) canBind(e *equation) bool {
	least, most := s.extremes(e)
	if e.sense == AtMost {
		return most > e.bound
	}
	return least < e.bound
}

// extremes returns the least and the most that an equation's sum can be.
func (s *Solver) extremes(e *equation) (least, most float64) {
	t := s.system.terms(e)
	for k, v := range t.variables {
		a := t.coefficient(k)
		switch {
		case s.states[v] == banned:
		case a < 0:
			least += a
		default:
			most += a
		}
	}
	return least, most
}

func (s *Solver) findShortfalls() {
	for i, working := range s.working {
		e := &s.system.equations[i]
		if !working || e.sense != AtLeast {
			continue
		}
		by := e.bound - s.system.terms(e).sum(s.solution.P)
		if by > leastShortfall*max(1, e.bound) {
			s.solution.Shortfalls = append(s.solution.Shortfalls, Shortfall{i, by})
		}
	}
}

// zeroed is reuse.Resized with zero contents.
func zeroed[T any](s []T, n int) []T {
	s = reuse.Resized(s, n)
	clear(s)
	return s
}
