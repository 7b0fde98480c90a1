package smooth

// Sensors of one thing show how they differ, but not which is right. Each has an offset,
// which follows its difference from the others and is taken off its readings. The offsets
// are then moved together, so that those of the sensors that are trusted average zero.
//
// A sensor is drifting if its offset is far from that of a majority. With no majority, as
// between two, it is the one whose readings have left the thing's usual values while the
// other's have kept to them. Where that does not settle it, they are in dispute, and the
// doubt about the value covers them all.

import (
	"cmp"
	"math"
	"slices"
)

const (
	offsetGain = 1.0 / 16
	// outvotedFor is after how many readings in a row a disagreement is taken for an offset.
	outvotedFor = 8
	// clearLead is the lead in mean log density that settles a dispute: odds of 20.
	clearLead = 3
	// fewestUsual is how many values it takes to know what is usual.
	fewestUsual = 30
)

type drift struct {
	offset float64
	// outvoted counts the readings in a row that were off to one side, by so much the last time.
	outvoted       int32
	lastOutvotedBy float64
	// fit is the mean log density of its recent readings among the thing's usual values.
	fit        float64
	isDrifting bool
}

// learnOffsets compares each sensor with the believed group, if that has another in it.
// Sensors that report in turn are compared with the value that the last one left.
func (t *thing) learnOffsets(e *evidence, best *hypothesis) {
	g := &e.groups[best.group]
	members := e.usable[g.first:g.end]
	shortestRun := math.Inf(1)
	hasSeveral := !isOfOneSensor(members)
	for _, m := range members {
		shortestRun = min(shortestRun, m.sensor.run)
	}
	for i := range e.observations {
		o := &e.observations[i]
		s := o.sensor
		residual := o.corrected - g.mean
		switch {
		case o.fault != sound && o.fault != drifting:
		case o.group != best.group && s != members[0].sensor && square(residual) > agreement*(o.noise+g.variance):
			s.outvote(residual, shortestRun)
		case hasSeveral || s != members[0].sensor:
			s.agree(residual)
		case len(e.observations) == 1 && s.bit != t.lastBelieved && !best.step.isSurprising():
			s.agree(best.step.distance / 2)
		default:
			s.outvoted = 0
		}
	}
}

func (s *sensor) agree(residual float64) {
	s.offset += offsetGain * residual
	s.outvoted = 0
}

// outvote takes a reading's difference from others that were believed, and for how many
// readings the liveliest of those has not changed. A difference that lasts is a fault.
func (s *sensor) outvote(residual, theirRun float64) {
	if residual*s.lastOutvotedBy < 0 {
		s.outvoted = 0
	}
	s.lastOutvotedBy = residual
	s.outvoted++
	if s.outvoted < outvotedFor {
		return
	}
	s.outvoted = 0
	if s.run+1 >= outvotedFor && s.run > theirRun {
		s.isStuck = true
		return
	}
	s.offset += residual
	s.isDrifting = s.isDrifting || theirRun < outvotedFor
}

// comparisonNoise is the variance that blurs a comparison of sensors. For those that
// never report together, it includes the value's own moves.
func (t *thing) comparisonNoise() float64 {
	if t.isLone() {
		return max(t.motion.errors.variance, leastVariance)
	}
	return max(t.noiseVariance(), leastVariance)
}

// tolerance returns how far apart two sensors may read before one of them is wrong.
func (t *thing) tolerance() float64 {
	return 4*math.Sqrt(t.comparisonNoise()) + math.Sqrt(t.usual.variance)/4
}

// judgeOffsets decides which sensors drift, and centres the offsets on the others. It
// uses voters for scratch.
func (t *thing) judgeOffsets(now int64, voters []*sensor) []*sensor {
	voters = voters[:0]
	for _, s := range t.sensors {
		if s.hasValue && !s.isStuck && now-s.lastRead <= t.forget() {
			voters = append(voters, s)
		}
	}
	t.isDisputed = false
	if len(voters) < 2 {
		// What was learned by comparison with a sensor that proves stuck is void.
		if slices.ContainsFunc(t.sensors, func(s *sensor) bool { return s.isStuck }) {
			t.centreOffsets(voters)
		}
		return voters
	}
	slices.SortStableFunc(voters, func(a, b *sensor) int { return cmp.Compare(a.offset, b.offset) })
	tolerance := t.tolerance()
	t.disagreement = (voters[len(voters)-1].offset - voters[0].offset) / tolerance

	anchor := t.anchor(voters, tolerance)
	t.isDisputed = anchor == nil
	for _, s := range voters {
		s.isDrifting = anchor != nil && s.isApartFrom(anchor, tolerance)
	}
	t.centreOffsets(voters)
	return voters
}

// isApartFrom asks less of a sensor that is drifting already, so that its status does not flap.
func (s *sensor) isApartFrom(anchor *sensor, tolerance float64) bool {
	if s.isDrifting {
		tolerance /= 2
	}
	return math.Abs(s.offset-anchor.offset) > tolerance
}

// anchor returns a sensor that can be trusted, or nil. The voters are in order of offset.
func (t *thing) anchor(voters []*sensor, tolerance float64) *sensor {
	median := voters[len(voters)/2]
	if median.isDrifting {
		median = voters[(len(voters)-1)/2]
	}
	agreeing := 0
	for _, s := range voters {
		if !s.isApartFrom(median, tolerance) {
			agreeing++
		}
	}
	if 2*agreeing > len(voters) {
		return median
	}
	best := slices.MaxFunc(voters, func(a, b *sensor) int { return cmp.Compare(a.standing(), b.standing()) })
	hasRival := slices.ContainsFunc(voters, func(s *sensor) bool {
		return !s.isDrifting && s.isApartFrom(best, tolerance) && (best.fit-s.fit < clearLead || best.mayBeStuck())
	})
	if hasRival {
		return nil
	}
	return best
}

// standing ranks a sensor as an anchor. A verdict of drift stands until the sensors agree again.
func (s *sensor) standing() float64 {
	if s.isDrifting {
		return math.Inf(-1)
	}
	return s.fit
}

// mayBeStuck reports whether a sensor keeps to the usual values only by never changing.
func (s *sensor) mayBeStuck() bool { return s.run >= 2*outvotedFor }

// centreOffsets moves the offsets, and the value with them, and finds the doubt that they leave.
func (t *thing) centreOffsets(voters []*sensor) {
	var n, weights, sum, squares float64
	for _, s := range voters {
		if !s.isDrifting {
			n++
			weights += 1 / s.noisiness
			sum += s.offset / s.noisiness
			squares += square(s.offset) / s.noisiness
		}
	}
	if n == 0 {
		return
	}
	mean := sum / weights
	for _, s := range t.sensors {
		s.offset -= mean
	}
	for i := range t.hypotheses {
		t.hypotheses[i].mean += mean
	}
	// Noise alone leaves the offsets about this far apart, which is no cause for doubt.
	byChance := offsetGain * t.comparisonNoise()
	spread := max(0, squares/weights-square(mean)-byChance)
	t.offsetDoubt = spread / max(1, n-1)
	if t.isDisputed {
		t.offsetDoubt = spread
	}
}

// learnUsual notes where the value lies while its sensors agree, and once they begin to
// part, how well each keeps to that.
func (t *thing) learnUsual(value float64, observations []observation) {
	const parting, parted, fitGain = 0.25, 0.5, 1.0 / 64
	floor := t.comparisonNoise()
	if t.disagreement < parted {
		t.usual.add(value, floor)
	}
	nearest := math.Inf(1)
	for i := range observations {
		o := &observations[i]
		switch {
		case t.disagreement < parting || t.usual.samples < fewestUsual:
			o.sensor.fit = 0
		case o.fault == sound:
			o.sensor.fit += fitGain * (t.usual.logDensity(o.value) - o.sensor.fit)
			nearest = min(nearest, math.Abs(o.value-t.usual.centre))
		}
	}
	// If even the nearest sensor wanders, so does the thing.
	if t.disagreement >= parted && !math.IsInf(nearest, 1) {
		t.usual.addDistance(nearest, floor)
	}
}
