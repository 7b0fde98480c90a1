package solver

import "math"

// settleSingles solves each violated equation that has its variables to itself
// so far, and puts it in the working set. It reports whether that is known to
// have settled the system: exclusions only lower probabilities, so they cannot
// violate one another.
func (s *Solver) settleSingles() (settled bool) {
	p := s.solution.P
	variables := s.system.variables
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
		sum := sumAt(p, own)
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
		s.settle(i, scale)
	}
	return settled
}

// settleInclusion solves a violated inclusion if it has a closed form: when it
// needs all that its variables can give, or its coefficients are all 1.
func (s *Solver) settleInclusion(i int, e *equation) {
	p := s.solution.P
	t := s.system.terms(e)
	if e.sense != AtLeast || s.system.excess(e, p) <= Tolerance {
		return
	}
	_, most := s.extremes(e)
	switch {
	case t.coefficients == nil && e.bound <= most && s.claim(t.variables):
		scale := waterFill(p, t.variables, e.bound)
		for _, v := range t.variables {
			p[v] = min(1, p[v]*scale)
		}
		s.settle(i, scale)
	case e.bound >= most && s.claim(t.variables):
		for k, v := range t.variables {
			p[v] = 0
			if t.coefficient(k) > 0 && s.states[v] != banned {
				p[v] = 1
			}
		}
		s.settle(i, math.Inf(1))
	}
}

// settle records the scale that a closed form has applied.
func (s *Solver) settle(equation int, scale float64) {
	s.working[equation] = true
	s.solution.Scales[equation] = scale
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

// waterFill returns the least scale at which Σ min(1, scale·x) reaches bound. The
// sum is concave in the scale, so each estimate falls short until no further
// variable fills up, and is then exact.
func waterFill(x []float64, variables []int32, bound float64) float64 {
	scale := 0.0
	fullBefore := -1
	for {
		full := 0
		rest := 0.0
		for _, v := range variables {
			if x[v]*scale >= 1 {
				full++
			} else {
				rest += x[v]
			}
		}
		if full == fullBefore || rest == 0 {
			return scale
		}
		scale = max(scale, (bound-float64(full))/rest)
		fullBefore = full
	}
}
