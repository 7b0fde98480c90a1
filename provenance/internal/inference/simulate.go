package inference

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/external"
)

// Arrivals simulates streams with given sampling times.
type Arrivals struct{ first, gaps tail }

// NewArrivals returns a simulator of streams that have been running for long before time 0.
func NewArrivals(sampling external.Distribution) Arrivals {
	gaps := atLeast(sampling)
	// The wait for the first tuple is α, whose chance of being a follows that of a gap above a.
	return Arrivals{atLeast(external.Distribution(gaps[1:])), gaps}
}

// Until returns the log of a random stream from time 0 up to end.
func (a Arrivals) Until(end int64, r *rand.Rand) *Log {
	log := new(Log)
	for time := a.first.draw(r); time < end; time += a.gaps.draw(r) {
		log.Add(time, 1)
	}
	return log
}

// A Run is a simulated output log with its ground truth.
type Run struct {
	Output *Log
	// Triggers has the true trigger of each output.
	Triggers []int64
}

// Simulate runs a step that time triggers, at a random phase, from time 0 up to end.
func Simulate(spec *external.Spec, end int64, r *rand.Rand) Run {
	type firing struct{ trigger, time int64 }
	var firings []firing
	delays := atLeast(spec.Delay)
	for trigger := r.Int64N(spec.Trigger.Size); trigger < end; trigger += spec.Trigger.Size {
		firings = append(firings, firing{trigger, trigger + delays.draw(r)})
	}
	slices.SortStableFunc(firings, func(a, b firing) int { return cmp.Compare(a.time, b.time) })

	run := Run{new(Log), make([]int64, len(firings))}
	for i, f := range firings {
		run.Output.Add(f.time, 1)
		run.Triggers[i] = f.trigger
	}
	return run
}
