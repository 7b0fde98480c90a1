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
	d.hasInclusion = false
	for _, i := range equations {
		count += len(s.system.Variables(int(i)))
		d.hasInclusion = d.hasInclusion || s.system.equations[i].sense == AtLeast
	}
	d.rows = d.rows[:0]
	d.variables = d.variables[:0]
	d.p = d.p[:0]
	// The rows point into these, so they must not move as they fill.
	d.locals = slices.Grow(d.locals[:0], count)
	d.coefficients = slices.Grow(d.coefficients[:0], count)
	for _, i := range equations {
		d.addRow(s, i)
	}
	if d.hasInclusion {
		d.mergeEqualities()
	}
	d.theta = zeroed(d.theta, len(d.rows))
	d.gradient = reuse.Resized(d.gradient, len(d.rows))
	d.step = reuse.Resized(d.step, len(d.rows))
	d.u = reuse.Resized(d.u, len(d.variables))
	d.shift = reuse.Resized(d.shift, len(d.variables))
	d.mayFactorise = !s.DiagonalOnly
	d.factors = nil
}

func (d *dual) addRow(s *Solver, equation int32) {
	e := &s.system.equations[equation]
	t := s.system.terms(e)
	r := row{
		terms:     d.renumber(s, t),
		bound:     e.bound,
		size:      max(math.Abs(e.bound), t.largest()),
		exclusion: none,
		inclusion: none,
	}
	if e.sense == AtLeast {
		r.inclusion = equation
	} else {
		r.exclusion = equation
	}
	d.rows = append(d.rows, r)
}

// renumber returns terms in the component's numbering, without banned variables.
func (d *dual) renumber(s *Solver, t terms) terms {
	first := len(d.locals)
	firstCoefficient := len(d.coefficients)
	local := s.groups.local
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

// mergeEqualities makes one row of "at most k" and "at least k" over the same
// terms. Apart, their scales could drift against each other for ever.
func (d *dual) mergeEqualities() {
	if d.byHash == nil || len(d.byHash) > 4*len(d.rows) { // clearing costs as much as the map is large
		d.byHash = map[uint64]int{}
	}
	clear(d.byHash)
	kept := d.rows[:0]
	for _, r := range d.rows {
		if r.coefficients == nil {
			slices.Sort(r.variables) // those with coefficients come in the system's order
		}
		hash := r.hash(r.bound)
		if i, ok := d.byHash[hash]; ok && kept[i].isOtherHalfOf(r) {
			kept[i].exclusion = max(kept[i].exclusion, r.exclusion)
			kept[i].inclusion = max(kept[i].inclusion, r.inclusion)
			continue
		}
		d.byHash[hash] = len(kept)
		kept = append(kept, r)
	}
	d.rows = kept
}

// isOtherHalfOf reports whether two rows together make an equality.
func (r *row) isOtherHalfOf(other row) bool {
	areOpposite := r.inclusion == none && other.exclusion == none || r.exclusion == none && other.inclusion == none
	return areOpposite && r.bound == other.bound && r.equal(other.terms)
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
