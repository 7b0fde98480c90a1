package smooth

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// With calm readings and known variances, the filter and its lookahead must give what
// conditioning one joint normal distribution on all the readings gives.
func TestCalmEstimatesAreThoseOfAJointNormal(t *testing.T) {
	const walk, noise, start = 0.25, 1.0, 0.5
	times := []int64{1, 2, 5, 6, 7, 8}
	values := []float64{0.3, -0.2, 0.9, 0.4, 1.1, 0.6}
	for _, now := range []int64{2, 3, 4, 5} {
		thing := &thing{config: &Config{Noise: math.Sqrt(noise)}, hypotheses: []hypothesis{{weight: 1, variance: start}}}
		thing.motion = motion{gain: 0.5, errors: scale{variance: 4 * walk, seen: 1e6}}
		s := new(newSensor(thing, 0))
		var f filter
		var e evidence
		for i, period := range times {
			thing.coming = append(thing.coming, reading{sensor: s, period: period, value: values[i], prior: 1})
		}
		past := 0
		for thing.period < now {
			thing.period++
			var readings []reading
			if thing.coming[0].period == thing.period {
				readings = thing.coming[:1]
				thing.coming = thing.coming[1:]
				past++
			}
			e.gatherAhead(thing, readings, nil)
			thing.hypotheses, _ = f.advance(thing, thing.hypotheses, &e, 1)
		}
		var l lookahead
		got := l.estimate(thing, true)[0]

		n := past + l.used
		joint := mat.NewDense(n, n, nil)
		withTarget := mat.NewVecDense(n, nil)
		for i, a := range times[:n] {
			for j, b := range times[:n] {
				joint.Set(i, j, start+walk*float64(min(a, b)))
			}
			joint.Set(i, i, joint.At(i, i)+noise)
			withTarget.SetVec(i, start+walk*float64(min(a, now)))
		}
		var weights mat.VecDense
		if err := weights.SolveVec(joint, withTarget); err != nil {
			t.Fatal(err)
		}
		mean := mat.Dot(&weights, mat.NewVecDense(n, values[:n]))
		variance := start + walk*float64(now) - mat.Dot(&weights, withTarget)
		// The chance of a jump accounts for what is left.
		if l.used == 0 || math.Abs(got.mean-mean) > 2e-3 || math.Abs(got.variance-variance) > 2e-3 {
			t.Errorf("period %d, with %d later readings: got %+v, want %g and %g", now, l.used, got, mean, variance)
		}
	}
}
