package smooth

import (
	"math"
	"math/bits"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	// forgetIntervals is how many usual intervals a gap is filled for, unless that is stated.
	forgetIntervals = 10
	// remembered is how many times that long a silent thing or sensor keeps what was learned.
	remembered = 100
	// fewErrors is before how many errors of prediction a wild reading may pass for noise.
	fewErrors = 4
	// sure is the weight from which a hypothesis is learned from as a fact.
	sure = 0.9
)

// A thing is what some sensors measure. It is live, and has tuples, from a reading
// until it is forgotten.
type thing struct {
	config *Config
	// name has a value for each column of By.
	name []tuple.Value
	// sensors is in order of first reading. It is empty while all of them lie ahead.
	sensors []*sensor
	// period is the last in which it was stepped.
	period, lastRead int64
	// hypotheses is empty unless it is live. The likeliest is first.
	hypotheses []hypothesis

	motion motion
	habit  habit
	// noise is that of an ordinary sensor. It is not known until two sensors have been compared.
	noise scale
	usual level
	// disagreement is the span of the offsets, in tolerances, and offsetDoubt the variance that they leave.
	disagreement, offsetDoubt float64
	isDisputed                bool

	// lastBelieved is the bit of the sensor whose reading was believed last.
	lastBelieved uint64

	// values has the alternatives of the last period, in order, if links are wanted.
	values []tuple.Value
	// likeliest names the likeliest of them. Its row is -1 if there was none.
	likeliest runtime.Ref

	// readings has those of the period in hand, and coming the later ones that are in sight.
	readings, coming []reading
}

func (t *thing) isLive() bool { return len(t.hypotheses) > 0 }

// isLone reports whether nothing but the series itself says how noisy its readings are.
// A reading that is believed then stands as it is.
func (t *thing) isLone() bool { return !t.noise.isKnown() && t.config.Noise == 0 }

// forget returns for how many periods a gap is filled.
func (t *thing) forget() int64 {
	if t.config.Forget > 0 {
		return t.config.Forget
	}
	return max(DefaultForget, int64(forgetIntervals*min(t.motion.interval.periods(), 1<<40)))
}

// isDue reports whether a live thing is stepped in a period even with no reading.
func (t *thing) isDue(period int64) bool { return period-t.lastRead <= t.forget() }

// isStale reports whether what was last read in some period is to be learned anew.
func (t *thing) isStale(lastRead, now int64) bool { return (now-lastRead)/remembered > t.forget() }

// start makes the value unknown, with some reading as a landmark.
func (t *thing) start(landmark float64) {
	landmark = t.config.limits().clamp(landmark)
	t.hypotheses = append(t.hypotheses[:0], hypothesis{weight: 1, isUnknown: true, mean: landmark})
}

// hear notes a reading of the period in hand.
func (t *thing) hear(r reading) {
	s := r.sensor
	if len(t.readings) == 0 {
		t.dropStaleSensors(r.period)
	}
	switch {
	case len(t.sensors) == 0:
		t.reset()
	case r.period > t.lastRead:
		t.motion.interval.add(r.period - t.lastRead)
	}
	switch {
	case s.bit == 0:
		t.adopt(s)
	case r.period > s.lastRead:
		s.interval.add(r.period - s.lastRead)
	}
	s.lastRead = r.period
	t.lastRead = r.period
	t.readings = append(t.readings, r)
}

// reset forgets all that was learned.
func (t *thing) reset() {
	*t = thing{config: t.config, name: t.name, coming: t.coming, motion: newMotion()}
}

// adopt gives a new sensor a bit that is free. Past 64 sensors, they share.
func (t *thing) adopt(s *sensor) {
	const width = 64
	place := len(t.sensors) % width
	if len(t.sensors) < width {
		var taken uint64
		for _, other := range t.sensors {
			taken |= other.bit
		}
		place = bits.TrailingZeros64(^taken)
	}
	s.bit = 1 << place
	t.sensors = append(t.sensors, s)
}

func (t *thing) dropStaleSensors(now int64) {
	t.sensors = slices.DeleteFunc(t.sensors, func(s *sensor) bool {
		if !t.isStale(s.lastRead, now) {
			return false
		}
		*s = newSensor(t, s.name)
		return true
	})
}

// findFlatLine returns a stuck sensor's reading if it is at the value, and no other is usable.
// The value may really be at rest, so it stays there, with the doubt of a gap.
func (t *thing) findFlatLine(e *evidence) *observation {
	best := &t.hypotheses[0]
	if len(e.usable) > 0 || best.isUnknown {
		return nil
	}
	for i := range e.observations {
		o := &e.observations[i]
		variance := best.variance + t.calmVariance(best, 1) + o.noise
		if o.fault == stuck && square(o.corrected-best.mean) <= agreement*variance {
			return o
		}
	}
	return nil
}

// giveUpIfLost starts again if the likeliest hypothesis has believed nothing for too long.
// A flat line keeps it, at that much doubt.
func (t *thing) giveUpIfLost(e *evidence, periods int64) {
	best := &t.hypotheses[0]
	if best.isUnknown || best.age+periods <= t.forget() || len(e.observations) == 0 {
		return
	}
	switch {
	case e.flatLine != nil:
		best.age = t.forget() - periods
	case best.age >= t.forget():
		t.start(e.observations[0].value)
	}
}

// learn takes what the likeliest hypothesis makes of a period's readings.
func (t *thing) learn(e *evidence) {
	best := &t.hypotheses[0]
	t.countFaults(e, best)
	if best.group == none {
		return
	}
	g := &e.groups[best.group]
	lead := e.usable[g.first]
	const doubtful = 0.01
	switch {
	case best.step.periods == 0:
		t.motion.startSpan(best.mean, t.period)
		t.motion.jitter.run = 0
	case !lead.isRepeat || lead.sensor.stuckChance() < doubtful:
		t.motion.learn(best, t.period, lead.sensor.quantum())
		if t.isLone() {
			t.motion.jitter.add(g.mean, square(lead.sensor.quantum())/6)
		}
	}
	t.learnNoise(e, best)
	if len(t.sensors) > 1 && best.weight > sure && t.motion.errors.seen >= fewErrors {
		t.learnOffsets(e, best)
		t.learnUsual(best.mean, e.observations)
	}
	t.lastBelieved = lead.sensor.bit
}

// countFaults learns how often readings are wild, and how often jumps are real. A reading
// that others outvote is counted at once, and a surprise once later readings have spoken.
func (t *thing) countFaults(e *evidence, best *hypothesis) {
	const patience = 3
	isSure := best.weight > sure
	isResolved := isSure && best.surprise.size > 0 && best.surprise.age >= patience && best.group != none
	for i := range e.observations {
		o := &e.observations[i]
		isOutvoted := isSure && o.fault == sound && best.group != none && o.group != best.group
		isFresh := o.sensor.outvoted < 2
		wasWild := isResolved && best.surprise.wasWild
		o.sensor.countReading(isOutvoted || wasWild || o.fault == outOfRange)
		if isOutvoted && isFresh {
			o.sensor.spikes.add(math.Abs(o.corrected - best.mean))
		}
		if wasWild {
			o.sensor.spikes.add(best.surprise.size)
		}
	}
	if !isResolved {
		return
	}
	if !best.surprise.wasWild {
		t.motion.jumps.add(best.surprise.size)
	}
	for i := range t.hypotheses {
		t.hypotheses[i].surprise = surprise{}
	}
}
