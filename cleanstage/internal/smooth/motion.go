package smooth

// How a thing's value moves. Most steps are calm: the value is a random walk, whose
// steps widen for a while after a large one. A few are jumps, with a tail that falls off
// as a power of their size, and more weight at the sizes that have proved real before.
//
// The calm walk is learned as exponential smoothing would be. With S the
// variance of the errors of prediction and K the gain that leaves them uncorrelated, the
// walk's steps have the variance K²·S, and the readings' noise has (1 − K)·S.

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// jumpChance is the weight of the tail in one usual interval.
	jumpChance = 0.05
	// rateChance is that of a step of any size up to a stated rate.
	rateChance = 0.01
	// afterglow is the share of the activity that outlasts a step.
	afterglow = 0.35
	// lullChance is that of the activity's ending at once.
	lullChance = 0.2
	leastGain  = 0.01
	// trendSpan is over how many usual intervals the trend is measured.
	trendSpan = 8
)

type motion struct {
	interval interval
	errors   scale
	gain     float64
	// echo sums the recent errors, as far as they still bear on the prediction.
	echo   float64
	jumps  histogram
	jitter jitter

	// wander is the scale of the change over trendSpan, which began at this value and period.
	wander     scale
	spanValue  float64
	spanPeriod int64
}

func newMotion() motion { return motion{gain: 1} }

// noise returns the variance of a lone sensor's readings about the walk.
func (m *motion) noise() float64 { return (1 - m.gain) * m.errors.variance }

// calmVariance returns that of the change over some periods after a hypothesis's last belief.
func (t *thing) calmVariance(h *hypothesis, periods int64) float64 {
	_, stirred := t.walkVariances(h, periods)
	return stirred
}

// walkVariances returns that variance without and with what the recent moves have stirred up.
func (t *thing) walkVariances(h *hypothesis, periods int64) (quiet, stirred float64) {
	m := &t.motion
	intervals := float64(periods) / m.interval.periods()
	step := square(m.gain) * m.errors.variance
	switch {
	case !m.errors.isKnown():
		step = square(roughScale(h.mean))
	case !t.isLone():
		step = max(step, m.errors.variance-3*t.noiseVariance()) // what known noise cannot explain
	}
	quiet = step * intervals
	if intervals > 1 {
		// A value that keeps its direction strays further than a random walk would.
		trend := max(0, m.wander.variance-trendSpan*step) / (trendSpan * (trendSpan - 1))
		quiet += trend * intervals * (intervals - 1)
	}
	stirred = max(quiet, (h.activity-step)*min(intervals, 2))
	if t.config.Rate == 0 {
		return quiet, stirred
	}
	limit := square(t.config.Rate * float64(periods) / 2)
	return min(quiet, limit), min(stirred, limit)
}

// A forecast is what a hypothesis makes of the distance to a group.
type forecast struct {
	density float64
	// expected is the variance of the distance, if it is calm.
	expected float64
	// walk is the variance of the value's step, now that the distance is known.
	walk float64
	// isLull means that the activity has probably ended.
	isLull bool
}

func (t *thing) forecast(h *hypothesis, g *group) forecast {
	distance := g.mean - h.mean
	quietWalk, walk := t.walkVariances(h, h.age)
	expected := h.variance + walk + g.variance
	chance, jump := t.jumpDensity(math.Abs(distance), expected, h.age)

	calm := (1 - chance) * normalDensity(distance, expected)
	var lull float64
	if walk > quietWalk {
		calm *= 1 - lullChance
		lull = (1 - chance) * lullChance * normalDensity(distance, h.variance+quietWalk+g.variance)
	}
	if h.faultRun == 0 {
		calm += g.flat
	}
	density := calm + lull + jump
	walk -= lull / density * (walk - quietWalk)
	walk += square(distance * jump / density) // as far as it was a jump, its variance was its own square
	return forecast{density: density, expected: expected, walk: walk, isLull: lull > density/2}
}

func normalDensity(x, variance float64) float64 {
	return distuv.UnitNormal.Prob(x/math.Sqrt(variance)) / math.Sqrt(variance)
}

// jumpDensity returns the chance of a jump within some periods, and the density of one of
// a given size, where a calm step would have the given variance.
func (t *thing) jumpDensity(size, variance float64, periods int64) (chance, density float64) {
	m := &t.motion
	intervals := max(1, float64(periods)/m.interval.periods())
	ignorance := 1 / (m.errors.seen + 2)
	chance = min(0.5, jumpChance*intervals+ignorance)
	deviation := math.Sqrt(variance)

	density = chance / (2 * (deviation + size)) * (deviation / (deviation + size))
	if square(size) > outlying*variance {
		density += intervals * m.jumps.density(size)
	}
	if t.config.Rate > 0 {
		density += rateChance / (2 * (t.config.Rate*float64(periods) + deviation))
	}
	return chance, max(density, leastVariance)
}

// learn takes the step by which the likeliest hypothesis came to believe a group.
func (m *motion) learn(h *hypothesis, period int64, resolution float64) {
	s := &h.step
	floor := square(resolution) / 6
	m.jumps.try()
	intervals := float64(s.periods) / m.interval.periods()
	m.errors.add(square(s.distance)/(1+square(m.gain)*max(0, intervals-1)), floor)
	m.learnGain(s)

	span := float64(period-m.spanPeriod) / m.interval.periods()
	if span < trendSpan {
		return
	}
	if span < 2*trendSpan {
		m.wander.add(square(h.mean-m.spanValue)*trendSpan/span, floor)
	}
	m.startSpan(h.mean, period)
}

func (m *motion) startSpan(value float64, period int64) {
	m.spanValue = value
	m.spanPeriod = period
}

// learnGain takes one step of the recursive prediction error method. An error that the
// earlier ones foretold calls for a higher gain, and one that undoes them for a lower.
func (m *motion) learnGain(s *step) {
	const haste, firstSamples = 4, 10
	if square(s.distance) > outlying*min(s.variance, 2*m.errors.variance) {
		m.echo = 0
		return
	}
	standardised := s.distance / math.Sqrt(s.variance)
	rate := haste / min(m.errors.seen+firstSamples, 2*longMemory)
	m.gain += rate * standardised * m.echo * m.gain * (2 - m.gain)
	m.gain = max(leastGain, min(m.gain, 1))
	m.echo = standardised + (1-s.gain)*m.echo
}
