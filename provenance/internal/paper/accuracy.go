package paper

import (
	"math/rand/v2"

	"github.com/surmise-spe/surmise/internal/core/external"
	"github.com/surmise-spe/surmise/provenance/internal/inference"
	"github.com/surmise-spe/surmise/runtime"
)

// windows is how many firings a simulation has. The paper's 1,000 to 2,000 leave
// an error of two points; this many, a quarter of a point.
const windows = 100_000

// A testCase is a row of Table 2.
type testCase struct {
	window, trigger         int64
	meanSampling, meanDelay float64
	maxSampling, maxDelay   int
	// The paper's accuracies, in per cent.
	basic, adaptive, probabilistic int
}

func testCases() []testCase {
	return []testCase{
		{5, 5, 2, 1, 3, 2, 36, 83, 83},
		{10, 5, 2, 1, 3, 2, 40, 83, 83},
		{10, 10, 2, 1, 3, 2, 39, 85, 83},
		{10, 10, 3, 1, 5, 2, 53, 87, 87},
		{10, 10, 3, 2, 5, 3, 41, 75, 74},
		{10, 10, 4, 1, 6, 2, 61, 92, 92},
	}
}

func (c testCase) spec() *external.Spec {
	return &external.Spec{
		Sources: []external.Source{{
			Window:   runtime.Extent{Unit: runtime.Periods, Size: c.window},
			Sampling: external.Poisson(c.meanSampling, c.maxSampling),
		}},
		Trigger: runtime.Extent{Unit: runtime.Periods, Size: c.trigger},
		Delay:   external.Poisson(c.meanDelay, c.maxDelay),
	}
}

// workedExample is the step of the paper's section 5.2, on which Table 1 rests.
func workedExample() *external.Spec {
	spec := testCases()[0].spec()
	spec.Sources[0].Sampling = external.Distribution{0, 0.37, 0.39, 0.24}
	spec.Delay = external.Distribution{0, 0.68, 0.32}
	return spec
}

// An experiment is a simulated run of a step with one source.
type experiment struct {
	inference.Run
	spec  *external.Spec
	input *inference.Log
}

func simulate(spec *external.Spec, end int64, seed uint64) experiment {
	r := rand.New(rand.NewPCG(seed, 0))
	return experiment{inference.Simulate(spec, end, r), spec, inference.NewArrivals(spec.Sources[0].Sampling).Until(end, r)}
}

// edges returns what the explicit method records for an output: the ground truth.
func (e experiment) edges(output int) inference.Span {
	return e.input.Window(e.spec.Sources[0].Window, e.Triggers[output])
}

// achieved returns the share of outputs that a method gets right from the logs alone.
func (e experiment) achieved(method external.Method) (inference.Accuracy, error) {
	spec := *e.spec
	spec.Method = method
	step, err := inference.NewStep(&spec, inference.Logs{Inputs: []*inference.Log{e.input}, Output: e.Output})
	if err != nil {
		return inference.Accuracy{}, err
	}
	var mean inference.Accuracy
	for output := range e.Triggers {
		mean.Add(inference.Judge(step.Inputs(output).Inputs[0], e.edges(output)), 1/float64(len(e.Triggers)))
	}
	return mean, nil
}

// alphas returns Table 1's α, as observed and as the tuple-state graph gives it.
func alphas(seed uint64) (observed, model external.Distribution, err error) {
	spec := workedExample()
	e := simulate(spec, 10*windows*spec.Trigger.Size, seed)
	observed, _ = inference.Observe(e.input, spec.Sources[0].Window, e.Triggers[1:]) // the first window starts before the stream
	model, err = inference.Alpha(spec.Sources[0].Sampling, spec.Trigger.Size)
	return observed, model, err
}

// accuracies are the results of one test case.
type accuracies struct {
	estimate inference.Estimate
	achieved map[external.Method]inference.Accuracy
}

func (c testCase) measure(seed uint64) (accuracies, error) {
	e := simulate(c.spec(), windows*c.trigger, seed)
	estimate, err := inference.EstimateStep(e.spec)
	if err != nil {
		return accuracies{}, err
	}
	results := accuracies{estimate, map[external.Method]inference.Accuracy{}}
	for _, method := range []external.Method{external.Basic, external.Adaptive, external.Probabilistic, external.Aligned} {
		if results.achieved[method], err = e.achieved(method); err != nil {
			return accuracies{}, err
		}
	}
	return results, nil
}
