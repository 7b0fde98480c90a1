package inference

// Through a chain of steps, accuracies do not simply multiply: a reading that
// one window loses, its neighbour may gain, and both may feed the same result.
// So a chain is estimated by simulating it many times, from a fixed seed, with
// every step at a random phase, and following one last output back each time.

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/external"
)

const (
	// MaxChain is the most steps in a chain.
	MaxChain = 20
	// A chain is simulated as often as this many tuples allow, within these limits.
	chainBudget             = 50_000_000
	leastTrials, mostTrials = 1000, 40_000
)

// A ChainEstimate predicts the accuracy of following a chain's last outputs
// back to its first inputs. Its Alpha, Beta and Offset are the first step's.
type ChainEstimate struct {
	Estimate
	// Offsets has the probabilistic method's offset for each step.
	Offsets []int `json:"offsets"`
	// Margin is how far simulation may be off, 19 times in 20. It is 0 for a
	// single step, which is computed.
	Margin float64 `json:"margin"`
}

// EstimateChain predicts the accuracy of steps with time windows and triggers.
// Each step after the first has one source: the step before it.
func EstimateChain(chain []*external.Spec) (ChainEstimate, error) {
	first, err := EstimateStep(chain[0])
	estimate := ChainEstimate{Estimate: first, Offsets: []int{first.Offset}}
	if err != nil || len(chain) == 1 {
		return estimate, err
	}
	for i, spec := range chain[1:] {
		estimate.Offsets = append(estimate.Offsets, offsetAfter(chain[i], spec))
	}

	c := newChainSimulator(chain)
	trials := min(mostTrials, int(chainBudget/c.tuples))
	if trials < leastTrials {
		return ChainEstimate{}, errors.New("the chain spans too many tuples to simulate: estimate its steps one at a time")
	}
	var basic, probabilistic, aligned []policy
	for i, spec := range chain {
		basic = append(basic, fixed(0))
		probabilistic = append(probabilistic, fixed(estimate.Offsets[i]))
		aligned = append(aligned, snapped(spec.Delay, spec.Trigger.Size))
	}
	means := c.run(trials, basic, probabilistic, aligned)
	estimate.Basic = means[0]
	estimate.Accuracy = means[1]
	estimate.Aligned = means[2]
	estimate.Margin = 1 / math.Sqrt(float64(trials))
	return estimate, nil
}

// offsetAfter returns the best offset for a step that reads another's outputs,
// whose gaps are its trigger plus the difference of two delays.
func offsetAfter(before, step *external.Spec) int {
	trigger := int(before.Trigger.Size)
	gaps := make(external.Distribution, trigger+len(before.Delay))
	for a, p := range before.Delay {
		for b, q := range before.Delay {
			gaps[max(trigger+a-b, b-a-trigger)] += p * q
		}
	}
	empty := atLeast(external.Normalise(atLeast(gaps)[1:]))
	return bestOffset(step.Delay, func(shift int) Accuracy {
		return Accuracy{Complete: empty.at(min(max(shift, -shift), int(step.Sources[0].Window.Size)))}
	})
}

type chainSimulator struct {
	chain    []*external.Spec
	arrivals []Arrivals
	// The output followed is that of the first trigger from warm on. By then, no
	// window that it leads to reaches back before time 0; and none reaches end.
	warm, end int64
	tuples    float64 // about how many one trial makes

	inputs []*Log
	runs   []Run
}

func newChainSimulator(chain []*external.Spec) *chainSimulator {
	c := &chainSimulator{chain: chain}
	for _, spec := range chain {
		longest := int64(0)
		for _, source := range spec.Sources {
			longest = max(longest, source.Window.Size)
		}
		c.warm += longest + 2*int64(spec.Delay.Max())
		c.end += int64(spec.Delay.Max())
	}
	c.end += c.warm + chain[len(chain)-1].Trigger.Size
	for _, spec := range chain {
		c.tuples += float64(c.end/spec.Trigger.Size + int64(len(spec.Delay)))
	}
	for _, source := range chain[0].Sources {
		c.arrivals = append(c.arrivals, NewArrivals(source.Sampling))
		c.tuples += float64(c.end) / source.Sampling.Mean()
	}
	return c
}

// run returns the mean accuracy of some methods, each a policy for every step.
func (c *chainSimulator) run(trials int, methods ...[]policy) []Accuracy {
	r := rand.New(rand.NewPCG(1, 1))
	truthful := slices.Repeat([]policy{func(delay int) int { return delay }}, len(c.chain))
	sums := make([]Accuracy, len(methods))
	for range trials {
		c.inputs = c.inputs[:0]
		c.runs = c.runs[:0]
		for _, arrivals := range c.arrivals {
			c.inputs = append(c.inputs, arrivals.Until(c.end, r))
		}
		for _, spec := range c.chain {
			c.runs = append(c.runs, Simulate(spec, c.end, r))
		}
		truth := c.follow(truthful)
		for m, method := range methods {
			sums[m].Add(judgeMarks(c.follow(method), truth), 1)
		}
	}
	for m, sum := range sums {
		sums[m] = Accuracy{sum.Complete / float64(trials), sum.Exact / float64(trials)}
	}
	return sums
}

// follow marks the first inputs, source after source, that a method reaches from the last output.
func (c *chainSimulator) follow(method []policy) []bool {
	last := len(c.chain) - 1
	marks := make([]bool, len(c.runs[last].Triggers))
	for o, trigger := range c.runs[last].Triggers {
		marks[o] = c.warm <= trigger && trigger < c.warm+c.chain[last].Trigger.Size
	}
	for i := last; i > 0; i-- {
		marks = c.markInputs(i, 0, c.runs[i-1].Output, marks, method[i])
	}
	var all []bool
	for source, log := range c.inputs {
		all = append(all, c.markInputs(0, source, log, marks, method[0])...)
	}
	return all
}

// markInputs marks the tuples of a step's source that are in the windows of its marked outputs.
func (c *chainSimulator) markInputs(step, source int, log *Log, outputs []bool, offset policy) []bool {
	run := c.runs[step]
	window := c.chain[step].Sources[source].Window
	opened := make([]int, log.Len()+1) // windows that start at each tuple, less those that end
	for o, marked := range outputs {
		if marked {
			time := run.Output.Time(o)
			span := log.Window(window, time-int64(offset(int(time-run.Triggers[o]))))
			opened[span.First]++
			opened[span.End]--
		}
	}
	marks := make([]bool, log.Len())
	open := 0
	for i := range marks {
		open += opened[i]
		marks[i] = open > 0
	}
	return marks
}

func judgeMarks(inferred, truth []bool) Accuracy {
	missing := false
	extra := false
	for i := range truth {
		missing = missing || truth[i] && !inferred[i]
		extra = extra || inferred[i] && !truth[i]
	}
	return verdict(!missing, !extra)
}
