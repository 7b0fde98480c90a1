package smooth

import (
	"cmp"
	"math"
	"slices"
)

// agreement is the squared number of standard deviations by which two readings may differ.
const agreement = 16

// maxGroups is how many groups of one period's readings may be the right one: the largest.
const maxGroups = 3

// restChance is the chance that a value has come to rest exactly, as a flow does at 0.
const restChance = 0.3

// A fault is why a reading is disbelieved.
type fault uint8

const (
	sound fault = iota
	outOfRange
	stuck
	drifting
	tooFast
	spike
)

// A reading is one tuple of the stream that has a value.
type reading struct {
	sensor       *sensor
	period       int64
	row          int32
	value, prior float64
}

// An observation is a reading as the filter takes it.
type observation struct {
	reading
	// corrected is the value less the sensor's offset, and noise is its variance.
	corrected, noise float64
	isRepeat         bool
	// fault is set beforehand for a reading that is set aside, and afterwards for the rest.
	fault fault
	// group is its place among the groups, or none.
	group int
	// belief is the probability that it is right.
	belief float64
}

const none = -1

// A group is some observations that agree, fused into one.
type group struct {
	mean, variance float64
	// logFit is the log density of their differences, and of their being read at all.
	logFit float64
	// flat is the density of a lone reading's exact repeat, if it is one and the value is at rest.
	flat float64
	// first and end are their stretch of the usable observations.
	first, end int
}

func (g *group) size() int { return g.end - g.first }

// evidence is one period's readings of a thing.
type evidence struct {
	observations []observation
	// usable lists those that are not set aside, in order of value.
	usable []*observation
	groups []group
	// flatLine is nil unless the period rests on a stuck sensor.
	flatLine *observation
}

// isOfOneSensor reports whether no two of some observations are from different sensors.
func isOfOneSensor(observations []*observation) bool {
	return !slices.ContainsFunc(observations, func(o *observation) bool { return o.sensor != observations[0].sensor })
}

// observe returns a reading with what is known of its sensor.
func (t *thing) observe(r reading) observation {
	s := r.sensor
	o := observation{reading: r, corrected: r.value - s.offset, noise: s.noiseVariance(), group: none}
	limits := t.config.limits()
	// Noise may carry a reading a little beyond a value at the limit.
	if square(o.value-limits.clamp(o.value)) > outlying*o.noise {
		o.fault = outOfRange
	}
	return o
}

// gatherNow collects the period's readings, and shows them to their sensors.
func (e *evidence) gatherNow(t *thing, readings []reading) {
	e.observations = e.observations[:0]
	for _, r := range readings {
		o := t.observe(r)
		if o.fault == sound {
			o.isRepeat = r.sensor.see(r.value)
			o.noise = r.sensor.noiseVariance()
		}
		e.observations = append(e.observations, o)
	}
	e.sort()
	if t.isLone() && len(e.usable) > 1 {
		e.guessNoise(t)
	}
	e.formGroups(t)
	e.flatLine = t.findFlatLine(e)
}

// gatherAhead collects a later period's readings, which their sensors must not see yet.
func (e *evidence) gatherAhead(t *thing, readings []reading, earlier []reading) {
	e.observations = e.observations[:0]
	for _, r := range readings {
		o := t.observe(r)
		o.isRepeat = r.sensor.hasValue && r.value == r.sensor.last
		for _, before := range slices.Backward(earlier) {
			if before.sensor == r.sensor {
				o.isRepeat = r.value == before.value
				break
			}
		}
		e.observations = append(e.observations, o)
	}
	e.sort()
	e.formGroups(t)
}

// sort sets aside the readings of stuck and drifting sensors, and puts the rest in order.
// A drifting sensor serves if no other does.
func (e *evidence) sort() {
	hasSound := false
	for i := range e.observations {
		o := &e.observations[i]
		if o.fault == sound && o.isRepeat && o.sensor.isStuck {
			o.fault = stuck
		}
		hasSound = hasSound || o.fault == sound && !o.sensor.isDrifting
	}
	e.usable = e.usable[:0]
	for i := range e.observations {
		o := &e.observations[i]
		if o.fault == sound && o.sensor.isDrifting && hasSound {
			o.fault = drifting
		}
		if o.fault == sound {
			e.usable = append(e.usable, o)
		}
	}
	slices.SortStableFunc(e.usable, func(a, b *observation) int { return cmp.Compare(a.corrected, b.corrected) })
}

// guessNoise takes the noise of readings that have nothing else to go by from the least
// span that holds over half of them. The series so far limits it.
func (e *evidence) guessNoise(t *thing) {
	half := len(e.usable) / 2
	span := math.Inf(1)
	for i, o := range e.usable[half:] {
		span = min(span, o.corrected-e.usable[i].corrected)
	}
	guess := 2 * square(span)
	if t.motion.errors.seen >= fewErrors {
		guess = min(guess, t.motion.errors.variance+t.hypotheses[0].activity)
	}
	for _, o := range e.usable {
		o.noise = max(o.noise, guess)
	}
}

// formGroups cuts the usable observations wherever two neighbours disagree.
func (e *evidence) formGroups(t *thing) {
	apart := float64(agreement)
	if t.config.Noise == 0 && !isOfOneSensor(e.usable) {
		const leniency = 12 // for noise that rests on few samples
		apart *= 1 + leniency/(1+t.noise.seen)
	}
	e.groups = e.groups[:0]
	first := 0
	for i, o := range e.usable {
		if i+1 < len(e.usable) {
			next := e.usable[i+1]
			if square(next.corrected-o.corrected) <= apart*(o.noise+next.noise) {
				continue
			}
		}
		e.groups = append(e.groups, e.fuse(first, i+1))
		first = i + 1
	}
	if len(e.groups) > maxGroups {
		slices.SortStableFunc(e.groups, func(a, b group) int { return b.size() - a.size() })
		e.groups = e.groups[:maxGroups]
	}
	for number, g := range e.groups {
		for _, o := range e.usable[g.first:g.end] {
			o.group = number
		}
	}
}

// fuse weighs some observations by their precision.
func (e *evidence) fuse(first, end int) group {
	lead := e.usable[first]
	g := group{mean: lead.corrected, variance: lead.noise, first: first, end: end}
	if lead.isRepeat && len(e.usable) == 1 {
		g.flat = restChance / lead.sensor.quantum()
	}
	for i, o := range e.usable[first:end] {
		if o.prior < 1 {
			g.logFit += math.Log(o.prior)
		}
		if i == 0 {
			continue
		}
		distance := o.corrected - g.mean
		variance := g.variance + o.noise
		g.logFit -= (square(distance)/variance + math.Log(2*math.Pi*variance)) / 2
		g.mean += distance * g.variance / variance
		g.variance *= o.noise / variance
	}
	return g
}
