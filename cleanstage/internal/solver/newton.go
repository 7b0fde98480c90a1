package solver

// A Newton step solves (A·C·Aᵀ + damping)·step = −gradient over the rows that
// are free to move, where C holds each variable's curvature φ″(u). Conjugate
// gradients need only products with A, so a step costs no more memory than the
// component. The matrix is often singular: equations repeat one another, or
// conflict, and then the objective falls along a straight line. The damping
// (Levenberg and Marquardt's) makes such a step long but finite, and shrinks
// for as long as whole steps succeed.
//
// The matrix's diagonal is usually all the preconditioner that is needed. Along a
// chain of equations, though, news travels one link for each iteration. So once the
// iterations prove slow, a sparse factorisation (cholesky.go) takes its place.

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/surmise-spe/surmise/internal/core/reuse"
)

const (
	// The damping is this multiple of the residual, so it vanishes at the solution.
	firstDamping, leastDamping, mostDamping = 0.1, 1e-8, 1e4
	// dampingFloor keeps the matrix clear of rounding error.
	dampingFloor = 1e-13
	// forcing is the part of the gradient that a step may leave unexplained.
	forcing = 1e-2
	// refits is how often a step is solved again, with the rows that it took
	// past their limits held at them.
	refits = 8
	// slowIterations is how many the diagonal gets. A factorisation costs about as much.
	slowIterations = 100
)

type newton struct {
	damping   float64
	curvature []float64 // by variable
	headroom  []float64 // by variable: how far u falls before that curvature starts
	free      []int32   // the rows being solved for
	// By row: the damping, the matrix's diagonal, and the vectors of conjugate gradients.
	ridge, diagonal, remainder, preconditioned, direction, product []float64

	mayFactorise bool
	// factors is nil while the diagonal serves.
	factors *cholesky
}

func (d *dual) newtonStep(ctx context.Context, residual float64) {
	d.linearise(residual)
	clear(d.step)
	for range refits {
		d.conjugateGradients(ctx)
		released := d.release()
		held := d.holdAtLimits()
		if !released && !held {
			break
		}
	}
	t := d.lineSearch()
	if t == 1 {
		d.damping = max(d.damping/4, leastDamping)
	} else {
		d.damping = min(d.damping/max(t, 1.0/16), mostDamping)
	}
}

// linearise finds the curvatures, the free rows and their damping.
func (d *dual) linearise(residual float64) {
	d.curvature = append(d.curvature[:0], d.p...)
	d.headroom = zeroed(d.headroom, len(d.u))
	d.ridge = reuse.Resized(d.ridge, len(d.rows))
	d.diagonal = reuse.Resized(d.diagonal, len(d.rows))
	for v, u := range d.u {
		// A probability held at 1 has no curvature, unless it is about to leave.
		if u > residual {
			d.curvature[v] = 0
		}
	}
	d.free = d.free[:0]
	for i := range d.rows {
		if d.pinned(i) {
			continue
		}
		r := &d.rows[i]
		d.free = append(d.free, int32(i))
		d.ridge[i] = max(d.damping*residual, dampingFloor) * r.largest() * r.size
	}
}

// release gives curvature to the variables that the step takes down from 1, and
// reports whether there were any.
func (d *dual) release() (released bool) {
	d.spread(d.step, d.shift)
	for v, u := range d.u {
		if d.curvature[v] == 0 && u > 0 && u+d.shift[v] < 0 {
			d.curvature[v] = 1
			d.headroom[v] = u
			released = true
		}
	}
	return released
}

// holdAtLimits cuts the step back to the rows' limits, and reports whether any
// row thereby stopped being free.
func (d *dual) holdAtLimits() bool {
	before := len(d.free)
	free := d.free[:0]
	for _, i := range d.free {
		down, up := d.room(int(i))
		if d.step[i] < down || d.step[i] > up {
			d.step[i] = max(down, min(d.step[i], up))
		} else {
			free = append(free, i)
		}
	}
	d.free = free
	return len(free) < before
}

// conjugateGradients improves the free rows' step.
func (d *dual) conjugateGradients(ctx context.Context) {
	goal := d.startIterations()
	enough := 4*len(d.free) + 20 // len(free) would do, but for rounding
	if d.factors == nil && d.mayFactorise && enough > slowIterations {
		hasConverged := d.iterate(ctx, goal, slowIterations)
		if hasConverged {
			return
		}
		d.factors = newCholesky(d.rows, len(d.variables))
	}
	if d.factors != nil {
		d.factors.factorise(&d.newton)
	}
	d.iterate(ctx, goal, enough)
}

// startIterations finds the diagonal, and what the step leaves of the gradient. It
// returns how small that remainder has to become.
func (d *dual) startIterations() (goal float64) {
	d.remainder = zeroed(d.remainder, len(d.rows))
	d.product = zeroed(d.product, len(d.rows))
	d.multiplyByMatrix(d.step)
	for _, i := range d.free {
		r := &d.rows[i]
		d.remainder[i] = -d.gradient[i] - r.sum(d.headroom) - d.product[i]
		goal = max(goal, forcing*math.Abs(d.gradient[i])/r.size)
		d.diagonal[i] = d.ridge[i]
		for k, v := range r.variables {
			d.diagonal[i] += r.coefficient(k) * r.coefficient(k) * d.curvature[v]
		}
	}
	return max(goal, Tolerance/10)
}

// iterate runs at most so many iterations, and reports whether there is no call for more.
func (d *dual) iterate(ctx context.Context, goal float64, iterations int) bool {
	d.direction = zeroed(d.direction, len(d.rows))
	d.preconditioned = reuse.Resized(d.preconditioned, len(d.rows))
	previousNorm := math.Inf(1)
	for range iterations {
		if d.worstRemainder() <= goal || ctx.Err() != nil {
			return true
		}
		norm := d.precondition()
		for _, i := range d.free {
			d.direction[i] = d.preconditioned[i] + norm/previousNorm*d.direction[i]
		}
		d.multiplyByMatrix(d.direction)
		length := norm / floats.Dot(d.direction, d.product)
		floats.AddScaled(d.step, length, d.direction)
		floats.AddScaled(d.remainder, -length, d.product)
		previousNorm = norm
	}
	return false
}

func (d *dual) worstRemainder() float64 {
	worst := 0.0
	for _, i := range d.free {
		worst = max(worst, math.Abs(d.remainder[i])/d.rows[i].size)
	}
	return worst
}

// precondition solves roughly for the remainder, and returns the product of the two.
func (d *dual) precondition() (norm float64) {
	if d.factors != nil {
		copy(d.preconditioned, d.remainder)
		d.factors.solve(d.preconditioned)
		return floats.Dot(d.preconditioned, d.remainder)
	}
	for _, i := range d.free {
		d.preconditioned[i] = d.remainder[i] / d.diagonal[i]
		norm += d.remainder[i] * d.remainder[i] / d.diagonal[i]
	}
	return norm
}

// multiplyByMatrix sets the free rows' product to the damped matrix times a vector.
func (d *dual) multiplyByMatrix(vector []float64) {
	d.spread(vector, d.shift)
	floats.Mul(d.shift, d.curvature)
	for _, i := range d.free {
		d.product[i] = d.rows[i].sum(d.shift) + d.ridge[i]*vector[i]
	}
}
