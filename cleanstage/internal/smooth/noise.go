package smooth

// Sensors that report in one period show their noise by how they differ. That tells the sum of two
// sensors' variances well, and how it is divided hardly at all. So the thing has one scale
// of noise, and each sensor a multiple of it that leaves 1 only slowly.

import (
	"math"
	"slices"
)

// noiseVariance returns that of an ordinary sensor's reading about the true value.
func (t *thing) noiseVariance() float64 {
	const caution = 3 // for a scale that rests on few samples
	switch {
	case t.config.Noise > 0:
		return square(t.config.Noise)
	case t.noise.isKnown():
		return t.noise.variance * (1 + caution/t.noise.seen)
	}
	return t.motion.noise()
}

// noiseVariance returns that of the sensor's reading, once corrected for its offset.
func (s *sensor) noiseVariance() float64 {
	variance := s.thing.noiseVariance()
	if s.thing.config.Noise > 0 {
		return variance
	}
	const precision = 1e-12 // of the arithmetic, relative to a value
	return max(variance*s.noisiness, s.roundingNoise(), square(precision*s.last), leastVariance)
}

// roundingNoise returns the variance that the resolution alone gives a reading.
func (s *sensor) roundingNoise() float64 { return square(s.resolution) / 12 }

// learnNoise takes a period in which some readings are believed.
func (t *thing) learnNoise(e *evidence, best *hypothesis) {
	const fewSamples, oftenWild, mostlyWild = 20, 0.1, 0.25
	if isOfOneSensor(e.usable) {
		// With nothing to compare, the errors of prediction still limit it.
		if t.motion.errors.seen >= fewSamples {
			limit := 2 * float64(len(t.sensors)) * t.motion.errors.variance
			t.noise.variance = min(t.noise.variance, limit)
		}
		return
	}
	g := &e.groups[best.group]
	compared := e.usable[g.first:g.end]
	// While the scale may be far too small, readings that seem to disagree count too.
	isYoung := t.noise.isKnown() && t.noise.seen < fewSamples
	hasSteadySensor := slices.ContainsFunc(e.usable, func(o *observation) bool { return o.sensor.spikeShare < oftenWild })
	if isYoung || !hasSteadySensor || e.areAllFarOut(best) {
		compared = e.usable
	}
	variance, finest, n := scatter(compared)
	if n > 1 {
		t.noise.add(variance, finest)
	}
	for _, o := range e.usable {
		isBelieved := o.group == best.group
		if isBelieved && n > 1 && best.step.cut == 0 || o.sensor.spikeShare > mostlyWild {
			o.sensor.learnNoisiness(square(o.corrected-best.mean)/o.noise + best.variance/o.noise)
		}
	}
}

// areAllFarOut reports whether even the believed readings are far from the prediction, and
// the others not much further. That looks like more noise, and not like one faulty sensor.
func (e *evidence) areAllFarOut(best *hypothesis) bool {
	const muchFurther = 5
	distance := math.Abs(best.step.distance)
	span := e.usable[len(e.usable)-1].corrected - e.usable[0].corrected
	isChanging := !slices.ContainsFunc(e.usable, func(o *observation) bool { return o.isRepeat })
	return isChanging && square(distance) > agreement*e.groups[best.group].variance && span < muchFurther*distance
}

// scatter returns the variance of some readings about their weighted mean, for a noisiness of 1.
// It leaves out sensors that have never changed, which may be dead. Of the others, it
// returns the number and the least noise of rounding.
func scatter(observations []*observation) (variance, finest float64, n int) {
	var weights, mean, squares float64
	finest = math.Inf(1)
	for _, o := range observations {
		if o.sensor.resolution == 0 {
			continue
		}
		n++
		finest = min(finest, o.sensor.roundingNoise())
		weight := 1 / o.sensor.noisiness
		weights += weight
		distance := o.corrected - mean
		mean += distance * weight / weights
		squares += weight * distance * (o.corrected - mean)
	}
	return max(squares, 0) / float64(max(1, n-1)), finest, n
}

// learnNoisiness takes the expected square of a reading's error, as a multiple of its variance.
// It is a step of expectation-maximisation, with a weak pull towards 1.
func (s *sensor) learnNoisiness(ratio float64) {
	const gain, pull = 1.0 / 64, 0.02
	towardsOne := pull * (1 - s.noisiness) / (1 + s.noisiness)
	s.noisiness *= 1 + gain*(min(ratio, outlying)-1+towardsOne)
}
