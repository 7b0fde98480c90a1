package solver

// A component's way into its own numbering, and back to the system's.

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
)

// load sets up the component that consists of some equations, with p at the priors.
func (d *dual) load(s *Solver, equations []int32) {
	count := 0
	d.rises = false
	for _, i := range equations {
		count += len(s.system.Variables(int(i)))
		d.rises = d.rises || s.system.equations[i].sense == AtLeast
	}
	d.rows, d.variables, d.p = d.rows[:0], d.variables[:0], d.p[:0]
	d.locals, d.coefficients = slices.Grow(d.locals[:0], count), slices.Grow(d.coefficients[:0], count)
	for _, i := range equations {
		e := &s.system.equations[i]
		t := s.system.terms(e)
		r := row{d.renumber(s, t), e.bound, max(math.Abs(e.bound), t.largest()), i, none}
		if e.sense == AtLeast {
			r.exclusion, r.inclusion = none, i
		}
		d.rows = append(d.rows, r)
	}
	if d.rises {
		d.mergeTwins()
	}
	m, n := len(d.rows), len(d.variables)
	d.theta, d.gradient, d.step = zeroed(d.theta, m), reuse.Resized(d.gradient, m), reuse.Resized(d.step, m)
	d.u, d.shift = reuse.Resized(d.u, n), reuse.Resized(d.shift, n)
}

// renumber returns terms in the component's numbering, without banned variables.
func (d *dual) renumber(s *Solver, t terms) terms {
	first, firstCoefficient, local := len(d.locals), len(d.coefficients), s.groups.local
	for k, v := range t.variables {
		if s.states[v] == banned {
			continue
		}
		if local[v] == none {
			local[v] = int32(len(d.variables))
			d.variables = append(d.variables, v)
			d.p = append(d.p, s.system.Priors[v])
		}
		d.locals = append(d.locals, local[v])
		if t.coefficients != nil {
			d.coefficients = append(d.coefficients, t.coefficients[k])
		}
	}
	if len(d.coefficients) == firstCoefficient {
		return terms{variables: d.locals[first:]}
	}
	return terms{d.locals[first:], d.coefficients[firstCoefficient:]}
}

// mergeTwins makes one row of "at most k" and "at least k" over the same
// variables. Apart, their scales could drift against each other for ever.
func (d *dual) mergeTwins() {
	if d.twins == nil || len(d.twins) > 4*len(d.rows) { // clearing costs as much as the map is large
		d.twins = map[uint64]int{}
	}
	clear(d.twins)
	kept := d.rows[:0]
	for _, r := range d.rows {
		if r.coefficients == nil {
			slices.Sort(r.variables)
			key := r.hash()
			if i, ok := d.twins[key]; ok && kept[i].absorb(r) {
				continue
			}
			d.twins[key] = len(kept)
		}
		kept = append(kept, r)
	}
	d.rows = kept
}

func (r *row) hash() uint64 {
	const prime = 1099511628211 // FNV's
	h := math.Float64bits(r.bound)
	for _, v := range r.variables {
		h = (h + uint64(v) + 1) * prime
	}
	return h
}

// absorb takes in a row that is the other half of an equality, if it is.
func (r *row) absorb(other row) bool {
	opposite := r.inclusion == none && other.exclusion == none || r.exclusion == none && other.inclusion == none
	if !opposite || r.bound != other.bound || !slices.Equal(r.variables, other.variables) {
		return false
	}
	r.exclusion, r.inclusion = max(r.exclusion, other.exclusion), max(r.inclusion, other.inclusion)
	return true
}

// store writes the component's part of the solution.
func (d *dual) store(solution *Solution) {
	for v, global := range d.variables {
		solution.P[global] = min(1, d.p[v])
	}
	for i, r := range d.rows {
		scale := math.Exp(d.theta[i])
		if r.exclusion != none {
			solution.Scales[r.exclusion] = min(1, scale)
		}
		if r.inclusion != none {
			solution.Scales[r.inclusion] = max(1, scale)
		}
	}
}
