package solver

import "math"

// settleSingles solves each violated equation that has its variables to itself
// so far, and puts it in the working set. It reports whether that is known to
// have settled the system: exclusions only lower probabilities, so they cannot
// violate one another.
func (s *Solver) settleSingles() (settled bool) {
	p, variables := s.solution.P, s.system.variables
	settled = true
	for i := range s.system.equations {
		e := &s.system.equations[i]
		if e.sense == AtLeast || e.coefficients != allOnes {
			settled = false
			s.settleInclusion(i, e)
			continue
		}
		own := variables[e.first:e.end]
		if float64(len(own)) <= e.bound {
			continue
		}
		sum := total(p, own)
		if sum <= e.bound*(1+Tolerance) {
			continue
		}
		if !s.claim(own) {
			settled = false
			continue
		}
		scale := e.bound / sum
		for _, v := range own {
			p[v] *= scale
		}
		s.working[i], s.solution.Scales[i] = true, scale
	}
	return settled
}

// settleInclusion solves a violated inclusion if it has a closed form: when it
// needs all that its variables can give, or its coefficients are all 1.
func (s *Solver) settleInclusion(i int, e *equation) {
	p, t := s.solution.P, s.system.terms(e)
	if e.sense != AtLeast || s.system.excess(e, p) <= Tolerance {
		return
	}
	_, most := s.reach(e)
	switch {
	case t.coefficients == nil && e.bound <= most && s.claim(t.variables):
		scale := level(p, t.variables, e.bound)
		for _, v := range t.variables {
			p[v] = min(1, p[v]*scale)
		}
		s.working[i], s.solution.Scales[i] = true, scale
	case e.bound >= most && s.claim(t.variables):
		for k, v := range t.variables {
			p[v] = 0
			if t.coefficient(k) > 0 && s.states[v] != banned {
				p[v] = 1
			}
		}
		s.working[i], s.solution.Scales[i] = true, math.Inf(1)
	}
}

// claim takes variables for one closed form, unless another has any of them.
func (s *Solver) claim(variables []int32) bool {
	for _, v := range variables {
		if s.states[v] == claimed {
			return false
		}
	}
	for _, v := range variables {
		s.states[v] = max(s.states[v], claimed)
	}
	return true
}

// level returns the least scale at which Σ min(1, scale·x) reaches bound. The
// sum is concave in the scale, so each estimate falls short until no further
// variable fills up, and is then exact.
func level(x []float64, variables []int32, bound float64) float64 {
	scale, before := 0.0, -1
	for {
		full, rest := 0, 0.0
		for _, v := range variables {
			if x[v]*scale >= 1 {
				full++
			} else {
				rest += x[v]
			}
		}
		if full == before || rest == 0 {
			return scale
		}
		scale, before = max(scale, (bound-float64(full))/rest), full
	}
}
