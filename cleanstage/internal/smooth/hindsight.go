package smooth

// Under hindsight, each of a period's hypotheses is run on over the next few periods with
// readings. How well it explains them weighs it, and what they say of its target refines
// its value. The number of periods is bounded, so a long hindsight costs no more than a
// short one.

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	// maxLookahead is the most periods with readings that are tried.
	maxLookahead = 8
	// fading is the squared correlation with the target below which they say nothing more of it.
	fading = 0.1
	// settled is the weight from which a hypothesis has won.
	settled = 0.999
)

// An estimate is a period's value under one hypothesis.
type estimate struct {
	weight, mean, variance float64
	// cut is what a stated rate has taken off the believed readings.
	cut       float64
	isUnknown bool
}

// A lookahead holds the memory for trying hypotheses on later readings.
type lookahead struct {
	filter
	evidence evidence
	// futures holds, for each hypothesis, what has become of it.
	futures    [maxHypotheses][]hypothesis
	logWeights []float64
	estimates  []estimate
	// used is how many of the thing's coming readings were tried.
	used int
}

// estimate returns an estimate for each of a thing's hypotheses, until the next call.
func (l *lookahead) estimate(t *thing, looksAhead bool) []estimate {
	l.logWeights = l.logWeights[:0]
	l.estimates = l.estimates[:0]
	l.used = 0
	for i := range t.hypotheses {
		l.futures[i] = append(l.futures[i][:0], t.hypotheses[i])
		l.futures[i][0].weight = 1
		l.futures[i][0].aim()
		l.estimates = append(l.estimates, estimate{weight: t.hypotheses[i].weight})
	}
	last := t.period
	for tried := range maxLookahead {
		if !looksAhead || l.used == len(t.coming) || l.isSettled(t, tried) {
			break
		}
		last = l.tryNextPeriod(t, last)
	}
	for i := range l.estimates {
		l.estimates[i].combine(t, l.futures[i])
		l.estimates[i].cut += t.hypotheses[i].cut()
	}
	return l.estimates
}

// cut returns what a stated rate took off the readings that the hypothesis believes now.
func (h *hypothesis) cut() float64 {
	if h.group == none {
		return 0
	}
	return h.step.cut
}

// tryNextPeriod takes the last period that was tried, and returns the next.
func (l *lookahead) tryNextPeriod(t *thing, last int64) int64 {
	if l.used == 0 {
		for _, e := range l.estimates {
			l.logWeights = append(l.logWeights, math.Log(e.weight))
		}
	}
	first := l.used
	period := t.coming[first].period
	for l.used < len(t.coming) && t.coming[l.used].period == period {
		l.used++
	}
	const fewReadings = 64 // in which a sensor's last is looked for
	l.evidence.gatherAhead(t, t.coming[first:l.used], t.coming[max(0, first-fewReadings):first])
	for i := range l.logWeights {
		var logDensity float64
		l.futures[i], logDensity = l.advance(t, l.futures[i], &l.evidence, period-last)
		l.logWeights[i] += logDensity
	}
	if len(l.logWeights) > 1 {
		logSum := floats.LogSumExp(l.logWeights)
		for i, logWeight := range l.logWeights {
			l.estimates[i].weight = math.Exp(logWeight - logSum)
		}
	}
	return period
}

// isSettled reports whether, after some periods have been tried, later ones can change little.
func (l *lookahead) isSettled(t *thing, tried int) bool {
	const fewest = 3 // since a fault may last
	for i := range l.estimates {
		h := &l.futures[i][0]
		if l.estimates[i].weight < settled || h.weight < settled {
			continue
		}
		isOnlyAccount := len(l.estimates) == 1
		if !isOnlyAccount && tried < fewest {
			return false
		}
		if isOnlyAccount && t.hypotheses[0].group != none && t.isLone() {
			return t.config.Rate == 0 || tried > 0 // the reading stands, unless the next one cuts it
		}
		return h.target.isPast && square(h.target.covariance) <= fading*h.target.variance*h.variance
	}
	return false
}

// combine sets an estimate to the moments of some hypotheses' targets.
func (e *estimate) combine(t *thing, futures []hypothesis) {
	var weight float64
	for i := range futures {
		h := &futures[i]
		if h.target.isUnknown {
			continue
		}
		variance := h.target.variance
		if !h.target.isPast && h.target.age > 0 {
			variance += t.calmVariance(h, h.target.age)
		}
		weight += h.weight
		share := h.weight / weight
		gap := h.target.mean - e.mean
		e.mean += share * gap
		e.variance += share*(variance-e.variance) + share*(1-share)*gap*gap
		e.cut += share * (h.target.cut - e.cut)
	}
	e.isUnknown = weight < 0.5
}
