package solver

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"
)

var seeds = flag.Uint64("seeds", 1000, "how many random systems of each kind to solve")

// checkConditions checks the Karush-Kuhn-Tucker conditions, and returns the total shortfall.
func checkConditions(s *System, solution *Solution) (float64, error) {
	const loose = 1e-6
	logs := make([]float64, len(s.Priors))
	shortfall := 0.0
	reported := map[int]float64{}
	for _, short := range solution.Shortfalls {
		reported[short.Equation] = short.By
	}
	for i, e := range s.equations {
		t := s.terms(&e)
		theta := math.Log(solution.Scales[i])
		miss := float64(e.sense) * (e.bound - t.sum(solution.P))
		near := 2 * loose * max(1, e.bound)
		switch {
		case e.sense == AtMost && miss > 2*Tolerance*max(1, e.bound):
			return 0, fmt.Errorf("exclusion %d is exceeded by %g", i, miss)
		case math.Abs(max(miss, 0)-reported[i]) > near:
			return 0, fmt.Errorf("equation %d is short by %g, reported as %g", i, miss, reported[i])
		case !(theta*float64(e.sense) >= 0), theta != 0 && miss < -near:
			return 0, fmt.Errorf("equation %d has scale %g and slack %g", i, solution.Scales[i], -miss)
		}
		if math.Abs(theta) > 700 {
			theta = math.NaN() // too far out for a float64 scale to say
		}
		t.spread(theta, logs)
		shortfall += max(miss, 0)
	}
	for v, p := range solution.P {
		want := min(1, s.Priors[v]*math.Exp(logs[v]))
		if !(p >= 0 && p <= 1) || s.Priors[v] == 0 && p != 0 || math.Abs(p-want) > loose {
			return 0, fmt.Errorf("variable %d is %g, but its scales give %g", v, p, want)
		}
	}
	return shortfall, nil
}

// simplex returns the least value of costs·p + price·(total shortfall) over all
// p that meet the exclusions.
func simplex(s *System, costs []float64, price float64) (float64, error) {
	// The columns are p, its distance from 1, and each equation's surplus and deficit.
	n := len(s.Priors)
	rows := n + len(s.equations)
	a := mat.NewDense(rows, 2*rows, nil)
	b := make([]float64, rows)
	c := make([]float64, 2*rows)
	var basis []int
	for v, q := range s.Priors {
		a.Set(v, v, 1)
		a.Set(v, n+v, 1)
		b[v] = math.Ceil(q)
		c[v] = costs[v]
		basis = append(basis, n+v)
	}
	for i, e := range s.equations {
		t := s.terms(&e)
		surplus := 2 * (n + i)
		deficit := surplus + 1
		for k, v := range t.variables {
			a.Set(n+i, int(v), t.coefficient(k))
		}
		a.Set(n+i, deficit, 1)
		a.Set(n+i, surplus, 1) // an exclusion can have no surplus
		if e.sense == AtLeast {
			a.Set(n+i, surplus, -1)
			c[deficit] = price
		}
		b[n+i] = e.bound
		if e.bound < 0 {
			basis = append(basis, surplus)
		} else {
			basis = append(basis, deficit)
		}
	}
	// Unequal nudges keep the simplex method from cycling among tied corners.
	for i := range b {
		b[i] += math.Copysign(1e-12*(1+math.Sqrt(float64(i+2))), b[i])
	}
	least, _, err := lp.Simplex(c, a, b, 1e-9+1e-11*price, basis) // rounding grows with the price
	return least, err
}

// checkAgainstSimplex checks, without the scales, that no p has less shortfall,
// and that none with as little lies downhill.
func checkAgainstSimplex(s *System, p []float64, shortfall float64) error {
	gradient := make([]float64, len(p))
	least, err := simplex(s, gradient, 1)
	if err != nil || math.Abs(least-shortfall) > 1e-6 {
		return fmt.Errorf("the shortfall is %g, but the least is %g (error: %w)", shortfall, least, err)
	}
	for v, q := range s.Priors {
		if q > 0 {
			gradient[v] = math.Log(max(p[v], 1e-30) / q)
		}
	}
	const price = 1e6
	lowest, err := simplex(s, gradient, price)
	fall := floats.Dot(gradient, p) + price*least - lowest
	if err != nil || fall > 1e-3 {
		return fmt.Errorf("the objective could still fall at a rate of %g (error: %w)", fall, err)
	}
	return nil
}

func TestRandomSystemsAreOptimal(t *testing.T) {
	var solver Solver
	for _, size := range []int{5, 12, 80} {
		conflicts := 0
		for seed := range *seeds * 5 / uint64(size) {
			for _, feasible := range []bool{true, false} {
				shortfall, err := solveAndCheck(t, &solver, tangle(seed, size, feasible))
				if err != nil || feasible && shortfall > 1e-6 {
					t.Errorf("tangle(%d, %d, %v): shortfall %g: %v", seed, size, feasible, shortfall, err)
				}
				if shortfall > 1e-6 {
					conflicts++
				}
			}
		}
		if conflicts == 0 {
			t.Errorf("no system of size %d had a conflict", size)
		}
	}
}

func TestRandomSumsAreOptimal(t *testing.T) {
	var solver Solver
	for _, size := range []int{5, 12, 80} {
		for _, spread := range []float64{10, 1000} {
			for seed := range *seeds * 2 / uint64(size) {
				if _, err := solveAndCheck(t, &solver, loads(seed, size, spread)); err != nil {
					t.Errorf("loads(%d, %d, %g): %v", seed, size, spread, err)
				}
			}
		}
	}
}

func solveAndCheck(t *testing.T, solver *Solver, s *System) (shortfall float64, err error) {
	solution, err := solver.Solve(t.Context(), s)
	if err != nil {
		return 0, err
	}
	shortfall, err = checkConditions(s, solution)
	if err != nil || len(s.Priors)+len(s.equations) > 24 {
		return shortfall, err
	}
	return shortfall, checkAgainstSimplex(s, solution.P, shortfall)
}

func TestLargeSystemsAreOptimal(t *testing.T) {
	for name, test := range map[string]struct {
		system    *System
		shortfall float64
	}{
		"figure 6, heavy":   {exclusions(1, 100, 20, 40), 0},
		"figure 6, light":   {exclusions(1, 100, 20, 2000), 0},
		"usual period":      {usualPeriod(5000), 0},
		"chain":             {leaning(3000), 0},
		"a row of spots":    {parking(1, 3000, 2, false), 0},
		"five readers":      {parking(1, 3000, 5, false), 0},
		"a full row":        {parking(1, 1000, 2, true), 0},
		"a square lot":      {parking(70, 70, 2, false), 0},
		"a little room":     {library(1, 2000, 40, 1.01), 0},
		"no room to spare":  {library(1, 2000, 40, 1), 0},
		"a little too full": {library(1, 2000, 40, 0.999), 2},
		"much too full":     {library(1, 2000, 40, 0.7), 600},
	} {
		shortfall, err := solveAndCheck(t, new(Solver), test.system)
		if err != nil || math.Abs(shortfall-test.shortfall) > 1e-4 {
			t.Errorf("%s: shortfall %g, want %g: %v", name, shortfall, test.shortfall, err)
		}
	}
}

// Conflicts too slight to report, and numbers of very different sizes, are where
// an iteration stalls.
func TestExtremeSystemsConverge(t *testing.T) {
	var solver Solver
	for seed := range *seeds / 2 {
		s := tangle(seed, 15, true)
		r := random(seed)
		for i := range s.equations {
			e := &s.equations[i]
			e.bound += float64(e.sense) * math.Pow(10, -4-7*r.Float64())
			if e.sense == AtMost {
				e.bound = max(e.bound, 0)
			}
		}
		s.Priors[r.IntN(len(s.Priors))] = math.Pow(10, -60*r.Float64())
		i := slices.IndexFunc(s.coefficients, func(a float64) bool { return a < 0 })
		if i >= 0 {
			s.coefficients[i] = -math.Pow(10, 2-9*r.Float64())
		}
		solution, err := solver.Solve(t.Context(), s)
		if err == nil {
			_, err = checkConditions(s, solution)
		}
		if err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}
