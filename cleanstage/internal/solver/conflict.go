package solver

// An inclusion whose θ has reached the price prefers falling short to paying
// more. As the price grows, the solution tends, exponentially fast, to the one
// wanted: least total shortfall, and nearest the priors among those. Meanwhile θ
// runs off along a straight line, whose slope solves the dual of the linear
// programme for the least shortfall. So the slope between two prices both
// predicts θ at the next and, by complementary slackness, proves when to stop.

import (
	"context"
	"fmt"
)

const (
	// firstPrice lets an inclusion lift a prior of 1e-6 to 1 and never notice it.
	firstPrice  = 16
	priceGrowth = 4
	// lastPrice is where rounding in θ would begin to show in the probabilities.
	lastPrice = 1 << 34
	// slackness is the most that one variable or equation may add to the gap
	// between the shortfall and its proven lower bound.
	slackness = 100 * Tolerance
)

// resolveConflicts raises the price until the shortfall is none, or provably least.
func (d *dual) resolveConflicts(ctx context.Context) error {
	d.earlier = zeroed(d.earlier, len(d.rows))
	for rise := d.price; d.fallsShort(); {
		d.findSlope(rise)
		if d.shortfallIsLeast() {
			break
		}
		if d.price >= lastPrice {
			return fmt.Errorf("%w: the least shortfall of %d conflicting equations was not found", errNotConverged, len(d.rows))
		}
		copy(d.earlier, d.theta)
		rise = d.price * (priceGrowth - 1)
		d.price += rise
		d.advance(rise)
		if err := d.minimise(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *dual) fallsShort() bool {
	for i, r := range d.rows {
		if r.inclusion != none && d.gradient[i] < -Tolerance*r.size {
			return true
		}
	}
	return false
}

// findSlope sets the step to the change in θ for each unit of the price's last
// rise, kept within what the linear programme's dual allows.
func (d *dual) findSlope(rise float64) {
	for i := range d.rows {
		least, most := d.limits(&d.rows[i])
		slope := (d.theta[i] - d.earlier[i]) / rise
		d.step[i] = max(least/d.price, min(slope, most/d.price))
	}
	d.spread(d.step, d.shift)
}

// shortfallIsLeast checks complementary slackness between p and the slope.
func (d *dual) shortfallIsLeast() bool {
	for v, gain := range d.shift {
		if max(gain, 0)-gain*d.p[v] > slackness {
			return false
		}
	}
	for i, r := range d.rows {
		gap := d.step[i] * d.gradient[i]
		if r.inclusion != none {
			gap += max(-d.gradient[i], 0)
		}
		if gap > slackness*r.size {
			return false
		}
	}
	return true
}
