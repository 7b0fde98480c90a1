package inference

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/surmise-spe/surmise/runtime"

	"github.com/surmise-spe/surmise/internal/core/external"
)

func random(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func expectNear(t *testing.T, what string, got, want Accuracy, within float64) {
	t.Helper()
	if !(math.Abs(got.Complete-want.Complete) <= within && math.Abs(got.Exact-want.Exact) <= within) {
		t.Errorf("%s: %.4f / %.4f, want %.4f / %.4f", what, got.Complete, got.Exact, want.Complete, want.Exact)
	}
}

// Renewal theory gives α in closed form, which the graph must agree with, also
// where gaps outlast the trigger and where the chain is periodic or falls apart.
func TestAlphaIsTheWaitOfARenewalProcess(t *testing.T) {
	r := random(1)
	for range 300 {
		weights := make([]float64, 40)
		factor := 1 + r.IntN(3)
		for range 1 + r.IntN(4) {
			weights[factor*(1+r.IntN(12))] = 0.01 + r.Float64()
		}
		sampling := external.Normalise(weights)
		trigger := []int64{1, 2, 3, 4, 6, 12, 25, external.MaxSize}[r.IntN(8)]
		alpha, err := Alpha(sampling, trigger)
		if err != nil || len(alpha) != sampling.Max() {
			t.Fatal(sampling, trigger, alpha, err)
		}
		for a, p := range alpha {
			if want := atLeast(sampling)[a+1] / sampling.Mean(); math.Abs(p-want) > 1e-9 {
				t.Fatalf("sampling %v, trigger %d: alpha %d is %v, want %v", sampling, trigger, a, p, want)
			}
		}
	}
}

func TestBetaIsWhatIsObserved(t *testing.T) {
	spec := declare(t, periods(3), []runtime.Extent{periods(8)}, "sampling=1:1,2:3,7:2", "delay=1")
	log := NewArrivals(spec.Sources[0].Sampling).Until(300_000, random(1))
	run := Simulate(spec, 300_000, random(2))
	_, observed := Observe(log, periods(8), run.Triggers[5:])
	estimate, err := EstimateStep(spec)
	if err != nil || len(observed) != len(estimate.Beta) {
		t.Fatal(observed, estimate.Beta, err)
	}
	for b, p := range estimate.Beta {
		if math.Abs(p-observed[b]) > 0.005 {
			t.Errorf("beta %d is %.3f, observed %.3f", b, p, observed[b])
		}
	}
}

// achieve runs a step many times, and returns the accuracy of its answers and
// the mean of what they claimed.
func achieve(t *testing.T, spec *external.Spec, method external.Method) (achieved, claimed Accuracy) {
	const runs, outputs, skipped = 300, 60, 20
	r := random(1)
	end := (outputs + 2*skipped) * spec.Trigger.Size
	spec.Method = method
	for range runs {
		run := Simulate(spec, end, r)
		logs := Logs{Output: run.Output}
		for _, source := range spec.Sources {
			logs.Inputs = append(logs.Inputs, NewArrivals(source.Sampling).Until(end, r))
		}
		step, err := NewStep(spec, logs)
		if err != nil {
			t.Fatal(err)
		}
		for o := skipped; o < skipped+outputs; o++ {
			answer := step.Inputs(o)
			verdict := Certain
			for i, source := range spec.Sources {
				verdict = verdict.And(Judge(answer.Inputs[i], logs.Inputs[i].Window(source.Window, run.Triggers[o])))
			}
			achieved.Add(verdict, 1.0/runs/outputs)
			claimed.Add(answer.Accuracy, 1.0/runs/outputs)
		}
	}
	return achieved, claimed
}

func TestEstimatesAndAnswersAreCalibrated(t *testing.T) {
	for name, spec := range map[string]*external.Spec{
		"gaps outlast the trigger": declare(t, periods(3), []runtime.Extent{periods(4)}, "sampling=1:2,2:1,9:1", "delay=1:2,2:1"),
		"periodic":                 declare(t, periods(7), []runtime.Extent{periods(6)}, "sampling=3", "delay=0:1,1:3,3:2"),
		"window below the trigger": declare(t, periods(10), []runtime.Extent{periods(2)}, "sampling=poisson:4:7", "delay=1:3,5:1"),
		"delays outlast triggers":  declare(t, periods(2), []runtime.Extent{periods(6)}, "sampling=poisson:3:6", "delay=1:6,2:1,3:2"),
		"window of rows":           declare(t, periods(5), []runtime.Extent{rows(4)}, "sampling=poisson:2:3", "delay=poisson:1:2"),
		"two sources": declare(t, periods(5), []runtime.Extent{periods(5), periods(8)},
			"sampling_a=poisson:2:3", "sampling_b=poisson:4:6", "delay=poisson:2:3"),
	} {
		t.Run(name, func(t *testing.T) {
			estimate, err := EstimateStep(spec)
			if err != nil {
				t.Fatal(err)
			}
			for method, want := range map[external.Method]Accuracy{
				external.Basic: estimate.Basic, external.Probabilistic: estimate.Accuracy, external.Aligned: estimate.Aligned,
			} {
				achieved, claimed := achieve(t, spec, method)
				expectNear(t, string(method)+", achieved", achieved, want, 0.015)
				expectNear(t, string(method)+", claimed", claimed, achieved, 0.015)
			}
		})
	}
}

// reach returns the first inputs behind an output of a chain's last step, given
// the span that each step's output reads.
func reach(step, output int, inputs func(step, output int) Span, found map[int]bool) map[int]bool {
	for i, end := inputs(step, output).First, inputs(step, output).End; i < end; i++ {
		if step == 0 {
			found[i] = true
		} else {
			reach(step-1, i, inputs, found)
		}
	}
	return found
}

func subset(a, b map[int]bool) bool {
	for i := range a {
		if !b[i] {
			return false
		}
	}
	return true
}

func TestChainEstimateIsWhatInferenceAchieves(t *testing.T) {
	// The triggers share no factor, so one long run meets every pairing of phases.
	chain := []*external.Spec{
		declare(t, periods(5), []runtime.Extent{periods(5)}, "sampling=poisson:2:3", "delay=poisson:1:2"),
		declare(t, periods(12), []runtime.Extent{periods(15)}, "sampling=4:2,5:5,6:2", "delay=poisson:2:3"),
	}
	estimate, err := EstimateChain(chain)
	if err != nil {
		t.Fatal(err)
	}
	const end = 400_000
	r := random(3)
	runs := []Run{Simulate(chain[0], end, r), Simulate(chain[1], end, r)}
	logs := []*Log{NewArrivals(chain[0].Sources[0].Sampling).Until(end, r), runs[0].Output}
	for method, want := range map[external.Method]Accuracy{
		external.Basic: estimate.Basic, external.Probabilistic: estimate.Accuracy, external.Aligned: estimate.Aligned,
	} {
		steps := make([]*Step, len(chain))
		for i, spec := range chain {
			spec.Method = method
			if steps[i], err = NewStep(spec, Logs{Inputs: logs[i : i+1], Output: runs[i].Output}); err != nil {
				t.Fatal(err)
			}
		}
		var achieved Accuracy
		for o := range runs[1].Triggers {
			inferred := reach(1, o, func(s, o int) Span { return steps[s].Inputs(o).Inputs[0] }, map[int]bool{})
			truth := reach(1, o, func(s, o int) Span { return logs[s].Window(chain[s].Sources[0].Window, runs[s].Triggers[o]) }, map[int]bool{})
			achieved.Add(verdict(subset(truth, inferred), subset(inferred, truth)), 1/float64(len(runs[1].Triggers)))
		}
		expectNear(t, string(method), achieved, want, 0.01)
	}
}

func TestRefusesAChainTooLongToSimulate(t *testing.T) {
	step := declare(t, periods(1), []runtime.Extent{periods(external.MaxSize)}, "sampling=1", "delay=1")
	if _, err := EstimateChain([]*external.Spec{step, step}); err == nil {
		t.Error("no error")
	}
}
