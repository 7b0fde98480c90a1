package solver

// A Newton step solves (A·C·Aᵀ + damping)·step = −gradient over the rows that
// are free to move, where C holds each variable's curvature φ″(u). Conjugate
// gradients need only products with A, so a step costs no more memory than the
// component. The matrix is often singular: equations repeat one another, or
// conflict, and then the objective falls along a straight line. The damping
// (Levenberg and Marquardt's) makes such a step long but finite, and shrinks
// for as long as whole steps succeed.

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
)

type newton struct {
	damping   float64
	curvature []float64 // by variable
	headroom  []float64 // by variable: how far u falls before that curvature starts
	free      []int32   // the rows being solved for
	// By row: the damping, the matrix's diagonal, and the vectors of conjugate gradients.
	ridge, diagonal, remainder, direction, product []float64
}

func (d *dual) newtonStep(ctx context.Context, residual float64) {
	d.linearise(residual)
	clear(d.step)
	for range refits {
		d.conjugateGradients(ctx)
		if released, held := d.release(), d.holdAtLimits(); !released && !held {
			break
		}
	}
	if t := d.search(); t == 1 {
		d.damping = max(d.damping/4, leastDamping)
	} else {
		d.damping = min(d.damping/max(t, 1.0/16), mostDamping)
	}
}

// linearise finds the curvatures, the free rows and their damping.
func (d *dual) linearise(residual float64) {
	m := len(d.rows)
	d.curvature, d.headroom = reuse.Resized(d.curvature, len(d.u)), zeroed(d.headroom, len(d.u))
	d.ridge, d.diagonal = reuse.Resized(d.ridge, m), reuse.Resized(d.diagonal, m)
	for v, u := range d.u {
		// A probability held at 1 has no curvature, unless it is about to leave.
		if d.curvature[v] = d.p[v]; u > residual {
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
			d.curvature[v], d.headroom[v], released = 1, u, true
		}
	}
	return released
}

// holdAtLimits cuts the step back to the rows' limits, and reports whether any
// row thereby stopped being free.
func (d *dual) holdAtLimits() bool {
	before, free := len(d.free), d.free[:0]
	for _, i := range d.free {
		if down, up := d.room(int(i)); d.step[i] < down || d.step[i] > up {
			d.step[i] = max(down, min(d.step[i], up))
		} else {
			free = append(free, i)
		}
	}
	d.free = free
	return len(free) < before
}

// conjugateGradients improves the free rows' step, preconditioned by the diagonal.
func (d *dual) conjugateGradients(ctx context.Context) {
	m := len(d.rows)
	d.remainder, d.direction, d.product = zeroed(d.remainder, m), zeroed(d.direction, m), zeroed(d.product, m)
	d.multiplyByMatrix(d.step)
	goal := 0.0
	for _, i := range d.free {
		r := &d.rows[i]
		d.remainder[i] = -d.gradient[i] - r.sum(d.headroom) - d.product[i]
		goal = max(goal, forcing*math.Abs(d.gradient[i])/r.size)
		d.diagonal[i] = d.ridge[i]
		for k, v := range r.variables {
			d.diagonal[i] += r.coefficient(k) * r.coefficient(k) * d.curvature[v]
		}
	}
	goal = max(goal, Tolerance/10)

	before := math.Inf(1)
	for range 4*len(d.free) + 20 { // len(free) would do, but for rounding
		norm, worst := 0.0, 0.0
		for _, i := range d.free {
			norm += d.remainder[i] * d.remainder[i] / d.diagonal[i]
			worst = max(worst, math.Abs(d.remainder[i])/d.rows[i].size)
		}
		if worst <= goal || ctx.Err() != nil {
			return
		}
		for _, i := range d.free {
			d.direction[i] = d.remainder[i]/d.diagonal[i] + norm/before*d.direction[i]
		}
		d.multiplyByMatrix(d.direction)
		length := norm / floats.Dot(d.direction, d.product)
		floats.AddScaled(d.step, length, d.direction)
		floats.AddScaled(d.remainder, -length, d.product)
		before = norm
	}
}

// multiplyByMatrix sets the free rows' product to the damped matrix times a vector.
func (d *dual) multiplyByMatrix(vector []float64) {
	d.spread(vector, d.shift)
	floats.Mul(d.shift, d.curvature)
	for _, i := range d.free {
		d.product[i] = d.rows[i].sum(d.shift) + d.ridge[i]*vector[i]
	}
}
