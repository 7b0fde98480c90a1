package solver

// A sweep gives each row in turn the scale that is best while the others stay
// put: dual coordinate ascent, or iterative scaling. It works on x = eᵘ, so a
// row whose coefficients are all 1 costs a sum and a product, and no logarithm.

import (
	"context"
	"math"

	"github.com/surmise-spe/surmise/internal/core/reuse"
)

const (
	// farOut bounds |u| as sweeps see it, so that x stays in range.
	farOut = 300
	// stride bounds how far one run of sweeps moves a θ.
	stride = 40
	// Sweeps go on while each patience of them cuts the residual to headway of
	// what it was. Slower than that, Newton steps are cheaper.
	patience = 4
	headway  = 0.5
)

type sweeper struct {
	x []float64
	// By row: its scale since these sweeps began, and that scale's limits.
	scale, lowest, highest []float64
}

// sweepExclusions tries to solve a component with no inclusion by sweeps alone.
// Its probabilities never pass their priors, so none needs capping at 1.
func (d *dual) sweepExclusions(ctx context.Context) bool {
	d.x = append(d.x[:0], d.p...)
	d.scale = reuse.Resized(d.scale, len(d.rows))
	for i, r := range d.rows {
		if r.coefficients != nil {
			return false
		}
		d.scale[i] = 1
	}
	if !repeat(ctx, d.lowerAll) {
		return false
	}
	copy(d.p, d.x)
	for i, scale := range d.scale {
		d.theta[i] = math.Log(scale)
	}
	return true
}

// lowerAll is a sweep over exclusions. It leaves alone the rows that are within
// Tolerance, so a sweep that returns no more has measured the final residuals.
func (d *dual) lowerAll() (worst float64) {
	x := d.x
	for i := range d.rows {
		r := &d.rows[i]
		scale := d.scale[i]
		sum := sumAt(x, r.variables)
		residual := math.Abs(sum - r.bound)
		if residual <= Tolerance*r.size || scale == 1 && sum < r.bound {
			continue
		}
		if residual > worst*r.size {
			worst = residual / r.size
		}
		factor := r.bound / sum
		d.scale[i] *= factor
		if d.scale[i] > 1 {
			factor = 1 / scale
			d.scale[i] = 1
		}
		for _, v := range r.variables {
			x[v] *= factor
		}
	}
	return worst
}

// repeat sweeps while that makes headway, and reports whether it converged.
func repeat(ctx context.Context, sweep func() float64) bool {
	for before := math.Inf(1); ctx.Err() == nil; {
		var residual float64
		for range patience {
			residual = sweep()
			if residual == 0 {
				return true
			}
		}
		if !(residual < headway*before) {
			break
		}
		before = residual
	}
	return false
}

// proposeSweeps sets the step to where some sweeps lead.
func (d *dual) proposeSweeps(ctx context.Context) {
	d.x = reuse.Resized(d.x, len(d.u))
	d.scale = reuse.Filled(d.scale, len(d.rows), 1)
	d.lowest = reuse.Resized(d.lowest, len(d.rows))
	d.highest = reuse.Resized(d.highest, len(d.rows))
	for v, u := range d.u {
		d.x[v] = d.p[v]
		if u > 0 || u < -farOut {
			d.x[v] = math.Exp(max(-farOut, min(u, farOut)))
		}
	}
	for i := range d.rows {
		down, up := d.room(i)
		d.lowest[i] = math.Exp(max(down, -stride))
		d.highest[i] = math.Exp(min(up, stride))
	}
	repeat(ctx, d.sweep)
	for i, scale := range d.scale {
		d.step[i] = math.Log(scale)
	}
}

// room returns how far a row's θ may move down and up.
func (d *dual) room(i int) (down, up float64) {
	least, most := d.limits(&d.rows[i])
	return least - d.theta[i], most - d.theta[i]
}

// sweep is a sweep over rows of any kind. It returns the largest residual that it acted on.
func (d *dual) sweep() (worst float64) {
	const margin = 0.5 // aim inside Tolerance, since u will differ from x by rounding
	for i := range d.rows {
		r := &d.rows[i]
		scale := d.scale[i]
		residual := (r.cappedSum(d.x) - r.bound) / r.size
		isAtLimit := residual > 0 && scale == d.lowest[i] || residual < 0 && scale == d.highest[i]
		if math.Abs(residual) <= margin*Tolerance || isAtLimit {
			continue
		}
		worst = max(worst, math.Abs(residual))
		d.scale[i] = max(d.lowest[i], min(scale*d.bestFactor(i), d.highest[i]))
		r.multiply(d.x, d.scale[i]/scale)
	}
	return worst
}

// bestFactor returns the change in a row's scale that would meet its bound.
func (d *dual) bestFactor(i int) float64 {
	r := &d.rows[i]
	switch {
	case r.coefficients != nil:
		down := math.Log(d.lowest[i] / d.scale[i])
		up := math.Log(d.highest[i] / d.scale[i])
		return math.Exp(r.root(d.x, down, up))
	case r.bound > float64(len(r.variables)):
		return math.Inf(1)
	}
	return waterFill(d.x, r.variables, r.bound)
}

// root returns the change in θ, from down to up, that comes nearest to meeting
// the bound: Newton's method, falling back on bisection.
func (r *row) root(x []float64, down, up float64) float64 {
	const tries = 60
	at := 0.0
	hasTriedLimit := false
	for range tries {
		residual, slope := r.residualAt(x, at)
		if residual > 0 {
			up = at
		} else {
			down = at
		}
		if math.Abs(residual) <= Tolerance/4*r.size || down >= up {
			break
		}
		at -= residual / slope
		if !hasTriedLimit && (at < down || at > up) {
			at = max(down, min(at, up)) // the limit itself may be the answer
			hasTriedLimit = true
		} else if !(at > down && at < up) {
			at = (down + up) / 2
		}
	}
	return at
}

// residualAt returns the row's sum less its bound after a change in θ, and the slope of that.
func (r *row) residualAt(x []float64, change float64) (residual, slope float64) {
	residual = -r.bound
	for k, v := range r.variables {
		a := r.coefficients[k]
		p := min(1, x[v]*math.Exp(a*change))
		residual += a * p
		if p < 1 {
			slope += a * a * p
		}
	}
	return residual, slope
}

// cappedSum returns Σ coefficient·min(1, x).
func (t terms) cappedSum(x []float64) float64 {
	sum := 0.0
	for k, v := range t.variables {
		p := x[v]
		if p > 1 {
			p = 1
		}
		sum += t.coefficient(k) * p
	}
	return sum
}

// multiply scales each variable's x by factor^coefficient, keeping it in range.
func (t terms) multiply(x []float64, factor float64) {
	const least, most = 1e-140, 1e140 // just beyond e^±farOut
	for k, v := range t.variables {
		next := x[v] * factor
		a := t.coefficient(k)
		if a != 1 {
			next = x[v] * math.Pow(factor, a)
		}
		if next < least || next > most {
			next = max(least, min(next, most))
		}
		x[v] = next
	}
}
