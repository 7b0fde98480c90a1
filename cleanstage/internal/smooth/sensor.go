package smooth

import (
	"math"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	// stuckEvidence is how unlikely a run of equal readings must be, for a sound sensor.
	stuckEvidence = 1e-8
	// stickingChance is that of a sensor's sticking at any one reading.
	stickingChance = 1e-4
	// spikyShare is the share of disbelieved readings from which a sensor is spiky.
	spikyShare = 0.02
)

// A sensor is what has been learned of one.
type sensor struct {
	thing *thing
	name  tuple.Value
	// bit stands for it in a hypothesis's faults. It is 0 until its first reading's period.
	bit      uint64
	lastRead int64
	interval interval

	// noisiness is the variance of its noise, as a multiple of the thing's ordinary one.
	noisiness float64
	spikes    histogram
	// spikeShare is the share of its recent readings that were wild.
	spikeShare float64

	repetition
	drift
}

func newSensor(t *thing, name tuple.Value) sensor {
	return sensor{thing: t, name: name, noisiness: 1, repetition: repetition{runChance: 1}}
}

// repetition watches for a sensor that sticks at one value.
type repetition struct {
	last     float64
	hasValue bool
	// resolution is the least change that it has shown, or 0 if it has shown none.
	resolution float64
	// run counts the repeats of last, and runChance is how likely they are if it is sound.
	run, runChance float64
	longestRun     float64
	isStuck        bool
	habit          habit
}

// A habit counts how often readings have repeated and changed, in runs that have ended.
type habit struct{ repeats, changes float64 }

func (h *habit) addRun(repeats float64) {
	h.repeats += repeats
	h.changes++
	kept := min(1, memory/(h.repeats+h.changes))
	h.repeats *= kept
	h.changes *= kept
}

// chanceOfRepeat is Laplace's rule of succession, after a run of some length.
func (h habit) chanceOfRepeat(run float64) float64 {
	return (h.repeats + run + 1) / (h.repeats + h.changes + run + 2)
}

// see takes the sensor's next value that is in range, and reports whether it is a repeat.
func (s *sensor) see(value float64) (isRepeat bool) {
	const shortestRun = 4
	if !s.hasValue || value != s.last {
		s.startRun(value)
		return false
	}
	habit := s.habit
	if s.resolution == 0 {
		habit = s.thing.habit // one that has never moved is held to its fellows' ways
	}
	s.runChance *= habit.chanceOfRepeat(s.run)
	s.run++
	isUnusual := s.run >= shortestRun && s.run > 1.5*s.longestRun
	s.isStuck = s.isStuck || isUnusual && s.runChance < stuckEvidence
	return true
}

func (s *sensor) startRun(value float64) {
	if s.hasValue {
		if s.resolution == 0 {
			// The first change may be a spike, and far larger than the sensor's step.
			s.resolution = min(roughScale(value), roughScale(s.last))
		}
		s.resolution = max(min(s.resolution, math.Abs(value-s.last)), 1/MaxValue)
		if !s.isStuck {
			s.habit.addRun(s.run)
			s.thing.habit.addRun(s.run)
		}
		// With no fellow to say otherwise, a flat stretch that has ended may have been true.
		if !s.isStuck || len(s.thing.sensors) == 1 {
			s.longestRun = max(s.longestRun, s.run)
		}
	}
	s.last = value
	s.hasValue = true
	s.run = 0
	s.runChance = 1
	s.isStuck = false
}

// stuckChance returns the probability that the present run is a fault.
func (s *sensor) stuckChance() float64 {
	prior := stickingChance * s.run
	return prior / (prior + s.runChance)
}

// quantum returns the sensor's resolution, or a guess at it.
func (s *sensor) quantum() float64 {
	if s.resolution == 0 {
		return roughScale(s.last)
	}
	return s.resolution
}

// countReading notes whether one more reading was wild.
func (s *sensor) countReading(wasWild bool) {
	s.spikes.try()
	s.spikeShare -= s.spikeShare / memory
	if wasWild {
		s.spikeShare += 1.0 / memory
	}
}

func (s *sensor) isSilent(now int64) bool {
	const missed = 3
	return float64(now-s.lastRead) > missed*max(s.interval.periods(), s.thing.motion.interval.periods())
}
