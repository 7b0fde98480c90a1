package solver

// One component is solved through its dual. With θ the logarithm of each
// equation's scale, and u = log q + Σ coefficient·θ for each variable:
//
//	minimise Σ φ(u) − Σ bound·θ,   φ(u) = eᵘ up to u = 0, and 1 + u beyond
//
// with θ ≤ 0 for an exclusion and 0 ≤ θ ≤ price for an inclusion. Then p = φ′(u)
// = min(1, eᵘ), and the gradient is each equation's sum less its bound. The
// price is what a unit of shortfall costs; conflict.go raises it as far as needed.
//
// Coordinate sweeps (sweep.go) are cheap and usually enough. Where they crawl,
// because equations are tightly coupled or scales diverge, they alternate with
// Newton steps (newton.go).

import (
	"context"
	"fmt"
	"math"
)

// maxSteps bounds the Newton steps at one price. Hard systems take tens.
const maxSteps = 2000

// A row is an equation in a component's own numbering. An exclusion and an
// inclusion with the same terms and bound are one row, whose θ takes either sign.
type row struct {
	terms
	bound                float64
	size                 float64 // what Tolerance is relative to
	exclusion, inclusion int32   // its equations, or none
}

type dual struct {
	rows         []row
	variables    []int32 // each one's number in the system
	hasInclusion bool
	price        float64

	theta, gradient []float64 // by row
	u, p            []float64 // by variable

	step  []float64 // by row: a proposed change in θ
	shift []float64 // by variable: the change in u that it makes

	sweeper
	newton
	earlier []float64 // θ at the previous price

	// Memory behind the rows.
	locals       []int32
	coefficients []float64
	byHash       map[uint64]int
}

// limits returns the least and the most that a row's θ may be.
func (d *dual) limits(r *row) (least, most float64) {
	if r.exclusion != none {
		least = math.Inf(-1)
	}
	if r.inclusion != none {
		most = d.price
	}
	return least, most
}

func (d *dual) solve(ctx context.Context) error {
	d.price = firstPrice
	if !d.hasInclusion && d.sweepExclusions(ctx) {
		return nil
	}
	for v, q := range d.p {
		d.u[v] = math.Log(q)
	}
	if err := d.minimise(ctx); err != nil {
		return err
	}
	return d.resolveConflicts(ctx)
}

// minimise solves the dual at the current price. It returns nil only when it
// has measured every residual to be within Tolerance.
func (d *dual) minimise(ctx context.Context) error {
	d.damping = firstDamping
	residual := d.measure()
	for steps := 0; !(residual <= Tolerance); steps++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if steps == maxSteps {
			return fmt.Errorf("%w: %d equations over %d tuples are still off by %.1g",
				errNotConverged, len(d.rows), len(d.variables), residual)
		}
		d.proposeSweeps(ctx)
		d.lineSearch()
		residual = d.measure()
		if residual > Tolerance {
			d.newtonStep(ctx, residual)
			residual = d.measure()
		}
	}
	return nil
}

// measure computes p and the gradient from u, and returns the largest residual
// among the rows that are free to reduce theirs.
func (d *dual) measure() float64 {
	for v, u := range d.u {
		d.p[v] = probability(u)
	}
	worst := 0.0
	for i := range d.rows {
		r := &d.rows[i]
		d.gradient[i] = r.sum(d.p) - r.bound
		if !d.pinned(i) {
			worst = max(worst, math.Abs(d.gradient[i])/r.size)
		}
	}
	return worst
}

func probability(u float64) float64 {
	switch {
	case u >= 0:
		return 1
	case u < -farOut:
		return 0
	}
	return math.Exp(u)
}

// pinned reports whether a row's θ is at a limit that the gradient presses it against.
func (d *dual) pinned(i int) bool {
	least, most := d.limits(&d.rows[i])
	return d.theta[i] <= least && d.gradient[i] > 0 || d.theta[i] >= most && d.gradient[i] < 0
}

// spread sets each variable's x to the sum of coefficient·amount over its rows.
func (d *dual) spread(amounts, x []float64) {
	clear(x)
	for i, amount := range amounts {
		if amount != 0 {
			d.rows[i].spread(amount, x)
		}
	}
}

// lineSearch takes the longest of the step, its half, its quarter... that lowers the
// objective enough (Armijo's rule), and returns that fraction, or 0.
func (d *dual) lineSearch() float64 {
	const (
		enough   = 1e-4 // of the fall that the slope promises
		shortest = 1e-9
	)
	slope := 0.0
	for i, step := range d.step {
		slope += step * d.gradient[i]
	}
	if !(slope < 0) {
		return 0
	}
	d.spread(d.step, d.shift)
	for t := 1.0; t > shortest; t /= 2 {
		if d.aboveTangent(t) <= -(1-enough)*t*slope {
			d.advance(t)
			return t
		}
	}
	return 0
}

// aboveTangent returns how far the objective lies above its tangent after a fraction t
// of the step. Near the solution, a difference of two objectives would be all rounding.
func (d *dual) aboveTangent(t float64) float64 {
	const tiny = 1e-4 // below it, eˢ − 1 − s is s²/2 to four places
	sum := 0.0
	for v, u := range d.u {
		p := d.p[v]
		shift := t * d.shift[v]
		// φ is curved only below 0, and straight beyond.
		from := min(u, 0)
		to := min(u+shift, 0)
		curved := to - from
		beyond := max(u+shift, 0)
		switch {
		case shift == 0 || from == 0 && to == 0:
		case math.Abs(curved) < tiny:
			sum += p * (curved*curved/2 + curved*beyond)
		default:
			next := probability(to)
			sum += next - p - p*curved + (next-p)*beyond
		}
	}
	return sum
}

// advance moves by a fraction t of the step. It never recomputes u from θ,
// which in a conflict is a small difference of large numbers.
func (d *dual) advance(t float64) {
	const snap = 1e-13 // θ this near a limit, relatively, is there but for rounding
	for v, shift := range d.shift {
		d.u[v] += t * shift
	}
	for i, step := range d.step {
		least, most := d.limits(&d.rows[i])
		near := snap * (1 + math.Abs(d.theta[i]))
		d.theta[i] += t * step
		switch {
		case d.theta[i] < least+near:
			d.theta[i] = least
		case d.theta[i] > most-near:
			d.theta[i] = most
		}
	}
}
