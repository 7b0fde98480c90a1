package inference

// An inferred window is the true one, shifted by δ less the offset. Shifted late
// by s, it loses the tuples of the true window's first s units (the paper's
// Failure 1) and gains those of the s units after its end (Failure 2). Shifted
// early, the same happens in mirror image. So the accuracy of any offset follows
// from the chance that such strips of time are empty.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/surmise-spe/surmise/runtime"

	"github.com/surmise-spe/surmise/internal/core/external"
)

// tie is the difference below which two probabilities count as equal.
const tie = 1e-9

// Accuracy is the chance that inferred inputs are right, on two measures.
type Accuracy struct {
	// Complete means that no true input is missing. It is the paper's measure.
	Complete float64 `json:"complete"`
	// Exact means that, besides, none is extra.
	Exact float64 `json:"exact"`
}

// Certain is the accuracy of an answer that cannot be wrong.
var Certain = Accuracy{1, 1}

// And returns the accuracy of two independent answers together.
func (a Accuracy) And(b Accuracy) Accuracy {
	return Accuracy{a.Complete * b.Complete, a.Exact * b.Exact}
}

// Add adds a share of another accuracy, towards a mean.
func (a *Accuracy) Add(b Accuracy, weight float64) {
	a.Complete += weight * b.Complete
	a.Exact += weight * b.Exact
}

func (a Accuracy) beats(b Accuracy) bool {
	if math.Abs(a.Complete-b.Complete) > tie {
		return a.Complete > b.Complete
	}
	return a.Exact > b.Exact+tie
}

// An Estimate predicts how well inference will do, before any data exists. It
// counts every trigger, those whose window is empty too.
type Estimate struct {
	// Alpha and Beta are those of the first source.
	Alpha external.Distribution `json:"alpha"`
	Beta  external.Distribution `json:"beta"`
	// Offset and Accuracy are the probabilistic method's.
	Offset int `json:"offset"`
	Accuracy
	Basic Accuracy `json:"basic"`
	// Aligned is reached once the output log is long enough to show the phase.
	Aligned Accuracy `json:"aligned"`
}

// EstimateStep predicts the accuracy of a step that time triggers. It needs the
// delay and the sampling times; sources are taken to be independent.
func EstimateStep(s *external.Spec) (Estimate, error) {
	var estimate Estimate
	shifts := slices.Repeat([]Accuracy{Certain}, s.Delay.Max()+1)
	for _, source := range s.Sources {
		if source.Sampling == nil {
			continue // a window of rows, which may leave it out
		}
		alpha, err := Alpha(source.Sampling, s.Trigger.Size)
		if err != nil {
			return Estimate{}, err
		}
		if estimate.Alpha == nil {
			estimate.Alpha = alpha
			estimate.Beta = Beta(alpha)
		}
		for shift, accuracy := range shiftAccuracies(source, alpha, len(shifts)) {
			shifts[shift] = shifts[shift].And(accuracy)
		}
	}
	shifted := func(shift int) Accuracy { return shifts[max(shift, -shift)] }
	estimate.Offset = bestOffset(s.Delay, shifted)
	estimate.Accuracy = expect(s.Delay, fixed(estimate.Offset), shifted)
	estimate.Basic = expect(s.Delay, fixed(0), shifted)
	estimate.Aligned = expect(s.Delay, snapped(s.Delay, s.Trigger.Size), shifted)
	return estimate, nil
}

// A policy gives the offset that a method uses for an output with some true delay.
type policy func(delay int) int

func fixed(offset int) policy { return func(int) int { return offset } }

// snapped is the aligned method's policy: the likeliest of the delays that the
// output log cannot tell from the true one. Those differ by whole triggers, or
// by less if the delays' pattern repeats within a trigger.
func snapped(delay external.Distribution, trigger int64) policy {
	folded := fold(delay, trigger)
	cycle := len(folded)
	for c := 1; c < cycle && int64(len(folded)) == trigger; c++ {
		if floats.EqualApprox(folded, slices.Concat(folded[c:], folded[:c]), tie) {
			cycle = c
		}
	}
	return func(actual int) int {
		best := actual % cycle
		for d := best; d < len(delay); d += cycle {
			if delay[d] > delay[best]+tie {
				best = d
			}
		}
		return best
	}
}

// fold returns the distribution of the delay modulo the trigger.
func fold(delay external.Distribution, trigger int64) []float64 {
	folded := make([]float64, min(int64(len(delay)), trigger))
	for d, p := range delay {
		folded[d%len(folded)] += p
	}
	return folded
}

// expect averages a policy's accuracy over the delays.
func expect(delay external.Distribution, offset policy, shifted func(int) Accuracy) Accuracy {
	var mean Accuracy
	for d, p := range delay {
		if p > 0 {
			mean.Add(shifted(d-offset(d)), p)
		}
	}
	const places = 1e12 // so that certainty comes out as 1
	return Accuracy{math.Round(mean.Complete*places) / places, math.Round(mean.Exact*places) / places}
}

// bestOffset returns the offset that is most often complete, as in the paper.
// Among equals it takes the one most often exact, and then the smallest.
func bestOffset(delay external.Distribution, shifted func(int) Accuracy) int {
	var best Accuracy
	chosen := 0
	for offset := range delay {
		if accuracy := expect(delay, fixed(offset), shifted); accuracy.beats(best) {
			best = accuracy
			chosen = offset
		}
	}
	return chosen
}

// shiftAccuracies returns the accuracy of the source's window when it is shifted
// by 0, 1, ... n−1 units, either way.
func shiftAccuracies(s external.Source, alpha external.Distribution, n int) []Accuracy {
	accuracies := make([]Accuracy, n)
	empty := atLeast(alpha)
	if s.Window.Unit == runtime.Rows {
		// Any tuple that enters a window of rows pushes another out.
		for shift := range n {
			accuracies[shift] = Accuracy{empty.at(shift), empty.at(shift)}
		}
		return accuracies
	}

	window := int(s.Window.Size)
	gaps := atLeast(s.Sampling)
	arrives := renewal(s.Sampling, max(window, n))
	for shift := range n {
		// The two strips are [0, width) and [second, second+width). Both are empty if
		// the first tuple comes after both; or if it comes between them, at a, and
		// some tuple, back units before the second strip, is followed by a gap that clears it.
		width := min(shift, window)
		second := max(shift, window)
		exact := empty.at(second + width)
		for a := width; a < min(second, len(alpha)); a++ {
			for back := 1; back <= second-a && back+width < len(gaps); back++ {
				exact += alpha[a] * arrives[second-back-a] * gaps[back+width]
			}
		}
		accuracies[shift] = Accuracy{empty.at(width), exact}
	}
	return accuracies
}

// renewal returns the chance of a tuple at each of 0, 1, ... n−1, given one at 0.
func renewal(sampling external.Distribution, n int) []float64 {
	backwards := slices.Clone(sampling[1:])
	slices.Reverse(backwards)
	lead := len(backwards)
	arrives := make([]float64, lead+n)
	arrives[lead] = 1
	for t := 1; t < n; t++ {
		arrives[lead+t] = floats.Dot(backwards, arrives[t:lead+t])
	}
	return arrives[lead:]
}
