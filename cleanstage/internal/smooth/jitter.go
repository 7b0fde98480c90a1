package smooth

// A lone sensor's noise shows as jitter. It is measured on the bends of the series, its
// second differences, from which any steady trend has gone. With steps of variance q and
// noise r, bends have the variance 2q + 6r, and neighbours the covariance −q − 4r.

import "math"

type jitter struct {
	// last is the latest value, change its difference and bend the difference of that.
	last, change, bend float64
	// run counts the values since the last surprise, up to the three that a bend takes.
	run   int32
	bends scale
	// share is the noise as a share of the bends' variance.
	share float64
}

// add takes the next reading that was believed.
func (j *jitter) add(value, floor float64) {
	change := value - j.last
	bend := change - j.change
	if j.run >= 2 {
		j.bends.addSteadily(square(bend), floor)
	}
	isOrdinary := max(square(bend), square(j.bend)) <= agreement*j.bends.variance
	if j.run >= 3 && isOrdinary {
		noise := -(square(bend)+square(j.bend))/4 - bend*j.bend
		gain := max(1/(j.bends.seen+fewBends), 1.0/longMemory)
		j.share += gain * (noise/j.bends.variance - j.share)
	}
	j.last = value
	j.change = change
	j.bend = bend
	j.run = min(j.run+1, 3)
}

// noise returns the variance of the readings about the true value.
func (j *jitter) noise() float64 {
	if j.bends.seen < fewBends {
		return 0
	}
	// The share cannot be negative, so one that is lost in its own error is likely above 0.
	errorVariance := 3 / min(j.bends.seen, 2*longMemory)
	share := (j.share + math.Sqrt(square(j.share)+errorVariance)) / 2
	return min(share, 1.0/6) * j.bends.variance
}

// fewBends is how many it takes to say anything.
const fewBends = 8
