package smooth

// Running estimates that take constant memory, and that no single reading can upset.

import "math"

const (
	// memory is about how many samples a settled estimate averages.
	memory = 200
	// longMemory is the same for one that must be steadier.
	longMemory = 1000
	// freshSamples is how many an estimate counts as having when it starts again.
	freshSamples = 4
	// outlying is the squared number of standard deviations at which a sample is cut off.
	outlying = 9
	// leastVariance keeps ratios finite.
	leastVariance = 1e-100
)

func square(x float64) float64 { return x * x }

// A scale estimates a variance from squared errors. It averages many of them, but
// starts again when the recent ones are all far too small or too large.
type scale struct {
	variance float64
	// seen counts all samples, and samples those since it last started again.
	seen, samples float64
	// recent is the mean ratio of the last few samples to the variance.
	recent float64
	last   float64
}

func (s *scale) isKnown() bool { return s.seen > 0 }

// add takes a squared error. The estimate stays above a floor.
func (s *scale) add(squared, floor float64) {
	const tooLarge = 5
	s.addSteadily(squared, floor)
	if s.recent > tooLarge {
		s.samples = min(s.samples, freshSamples)
	}
}

// addSteadily is add for a scale that a burst of large errors must not carry away.
func (s *scale) addSteadily(squared, floor float64) {
	const recentGain, tooSmall = 1.0 / 8, 0.1
	floor = max(floor, leastVariance)
	if !s.isKnown() {
		*s = scale{variance: max(squared, floor), seen: 1, samples: 1, recent: 1, last: squared}
		return
	}
	if s.seen <= 2*freshSamples {
		// It may have begun with a freak sample, which two others are enough to undo.
		const apart = 100
		s.variance = max(min(squared, s.last)/apart, min(s.variance, max(squared, s.last)*apart))
	}
	s.last = squared
	s.variance = max(s.variance, floor)
	ratio := min(squared/s.variance, outlying)
	s.recent += recentGain * (max(ratio, floor/s.variance) - s.recent)
	if s.recent < tooSmall {
		s.samples = min(s.samples, freshSamples)
	}
	s.seen++
	s.samples++
	gain := max(2/(s.samples+2), 1.0/memory)
	s.variance = max(s.variance*(1+gain*(ratio-1)), floor)
}

// sizeClasses is how many classes a histogram has. Each spans a factor of 4, and sizes
// that differ by 4 to this power share one.
const sizeClasses = 16

// A histogram tells how often rare events of each size have happened.
type histogram struct {
	counts [sizeClasses]float32
	// trials is the number of chances that they had.
	trials float32
}

// classOf returns the class of a size, and the width of that class.
func classOf(size float64) (class int, width float64) {
	_, exponent := math.Frexp(size)
	level := (exponent + 1) >> 1
	return level & (sizeClasses - 1), math.Ldexp(0.75, 2*level)
}

// try counts one chance.
func (h *histogram) try() {
	const mostTrials = 20_000
	h.trials++
	if h.trials < mostTrials {
		return
	}
	h.trials /= 2
	for class := range h.counts {
		h.counts[class] /= 2
	}
}

// add counts an event, and lets a little of it spill to the neighbouring sizes.
func (h *histogram) add(size float64) {
	class, _ := classOf(size)
	h.counts[class] += 0.8
	h.counts[(class+1)%sizeClasses] += 0.1
	h.counts[(class+sizeClasses-1)%sizeClasses] += 0.1
}

// density returns that of an event of this size and sign in the next trial.
func (h *histogram) density(size float64) float64 {
	const priorTrials = 20
	class, width := classOf(size)
	return float64(h.counts[class]/(h.trials+priorTrials)) / (2 * width)
}

// A level estimates where some values usually lie, and how widely. It changes slowly.
type level struct{ centre, variance, samples float64 }

// addDistance widens or narrows the level for a value at some distance from its centre.
// It returns how far the centre should move towards that value.
func (l *level) addDistance(distance, floor float64) float64 {
	const cutOff = 4
	l.samples++
	gain := 1 / min(l.samples, longMemory)
	l.variance = max(l.variance, floor)
	ratio := min(square(distance)/l.variance, cutOff)
	move := gain * math.Copysign(math.Sqrt(ratio*l.variance), distance)
	l.variance = max(l.variance*(1+gain*(ratio-1)), floor)
	return move
}

func (l *level) add(value, floor float64) {
	if l.samples == 0 {
		l.centre = value
	}
	l.centre += l.addDistance(value-l.centre, floor)
}

// logDensity is that of a Student's t with 3 degrees of freedom, but for a constant.
func (l *level) logDensity(value float64) float64 {
	return -2 * math.Log1p(square(value-l.centre)/(3*l.variance))
}

// An interval estimates the usual number of periods between two readings. It is 0 at first.
type interval float64

func (i *interval) add(periods int64) {
	if *i == 0 {
		*i = interval(periods)
		return
	}
	ratio := max(0.25, min(interval(periods) / *i, 2))
	*i = max(1, *i*(1+(ratio-1)/8))
}

func (i interval) periods() float64 { return max(1, float64(i)) }

// roughScale is a guess at how much a value varies, for when nothing else is known.
func roughScale(value float64) float64 {
	if value == 0 {
		return 1
	}
	return max(math.Abs(value)/10, 1/MaxValue)
}
