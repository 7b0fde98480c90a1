package model1

import "math"

// A gauge turns a measure of a read, such as its signal strength, into evidence
// that the tag is at the antenna's own place.
//
// It takes own and outside reads to be normal with one variance, so the log of
// the evidence is a straight line in the measure. It works in any unit, and the
// line always slopes upwards: an antenna hears its own place loudest.
type gauge struct {
	own, outside moments

	// Fixed for the period in hand:
	slope, midpoint float64
}

const (
	// priorGap is the assumed distance between the two means, in standard
	// deviations, and gapWeight the reads of each kind that it is worth.
	priorGap, gapWeight = 1.5, 10
	maxGap              = 4
	// temper discounts the evidence, since a fade lasts longer than a period and
	// so is seen more than once.
	temper = 0.65
	// maxEvidence bounds the log of the evidence of one read.
	maxEvidence = 12
	gaugeMemory = 5_000
)

// moments holds a weighted mean and the sum of squares about it.
type moments struct {
	weight, mean, squares float64
}

func (m *moments) add(x, weight float64) {
	if weight <= 0 {
		return
	}
	m.weight += weight
	step := x - m.mean
	m.mean += step * weight / m.weight
	m.squares += weight * step * (x - m.mean)
}

func (m *moments) limit(weight float64) {
	if m.weight > weight {
		m.squares = m.squares * weight / m.weight
		m.weight = weight
	}
}

// observe learns from a read that is an antenna's own with probability own. A
// read with no measure has NaN.
func (g *gauge) observe(x, own float64) {
	if !math.IsNaN(x) {
		g.own.add(x, own)
		g.outside.add(x, 1-own)
	}
}

// prepare fixes the line. The period's own measures give it a scale at the start.
func (g *gauge) prepare(period moments, priorGap float64) {
	g.own.limit(gaugeMemory)
	g.outside.limit(gaugeMemory)
	own := g.own
	outside := g.outside
	seen := own.weight + outside.weight
	if seen < gapWeight {
		g.slope = 0
		g.midpoint = period.mean
		if period.squares > 0 {
			g.slope = temper * priorGap / math.Sqrt(period.squares/period.weight)
		}
		return
	}
	// The spread is never taken to be so small that the gap would pass maxGap.
	gap := own.mean - outside.mean
	pairs := own.weight * outside.weight / seen
	trust := pairs / (pairs + gapWeight)
	spread := max(math.Sqrt((own.squares+outside.squares)/seen), gap/maxGap)
	if !(spread > 0) || math.IsInf(spread, 0) {
		g.slope = 0
		return
	}
	gap = trust*max(0, gap) + (1-trust)*priorGap*spread
	g.slope = temper * gap / spread / spread
	g.midpoint = own.mean - gap/2
}

// evidence returns the log of how much likelier a measure is for an own read.
func (g *gauge) evidence(x float64) float64 {
	if g.slope == 0 || math.IsNaN(x) {
		return 0
	}
	return g.slope * (x - g.midpoint)
}
