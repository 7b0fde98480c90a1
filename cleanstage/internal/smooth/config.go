// Package smooth repairs measurements. It follows the true value of each thing
// through the readings of its sensors, and gives a few alternatives for it in each
// period. docs/measurement-model.md has the equations and the constants.
//
// A period takes these steps for each thing:
//
//  1. Readings that are out of range, stuck or drifting are set aside, and the rest
//     are sorted into groups that agree (evidence.go).
//  2. A filter weighs each way to explain them: one group is right, or none (filter.go).
//  3. Under hindsight, each explanation is tried on the later readings (hindsight.go).
//  4. What is left becomes alternatives (alternatives.go), and their links (links.go).
//  5. The thing's motion (motion.go) and its sensors (sensor.go, drift.go) are learned.
//
// Later readings never enter the state, so each is counted once.
package smooth

import (
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Config is a smooth statement. Columns are positions in the stream's schema.
type Config struct {
	Column int
	// By names a thing. It may be empty.
	By []int
	// Sensor is 0 if each thing has one sensor.
	Sensor int
	// Range is nil if none is stated.
	Range *Range
	// Rate is the most that the value can change in one period, or 0.
	Rate float64
	// Noise is a reading's standard deviation, or 0 to learn it.
	Noise float64
	// Forget is how many periods a gap is filled for, or 0 to learn it.
	Forget int64
}

// A Range holds every true value.
type Range struct{ Low, High float64 }

// MaxValue is the largest size of a value. It keeps products of variances finite.
const MaxValue = 1e50

// DefaultForget is the least that is learned for Forget.
const DefaultForget = 30

func (c *Config) limits() Range {
	if c.Range == nil {
		return Range{-MaxValue, MaxValue}
	}
	return *c.Range
}

func (r Range) clamp(x float64) float64 { return max(r.Low, min(x, r.High)) }

// sensorKey returns the columns that name a sensor.
func (c *Config) sensorKey() []int {
	key := append([]int{}, c.By...)
	if c.Sensor > 0 {
		key = append(key, c.Sensor)
	}
	return key
}

// An Env is the smoother's place in a graph.
type Env struct {
	Clock runtime.Clock
	Dict  *tuple.Dictionary
	// Cleaned has a Chain if links are wanted.
	Raw, Cleaned runtime.Relation
	// Sensors has the schema that [HealthSchema] gives.
	Sensors runtime.Relation
}
