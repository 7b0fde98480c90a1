package inference

// The tuple-state graph (the paper's section 5.3) follows a stream from tuple to
// tuple, past boundaries that lie a trigger apart. State jI is a tuple j units
// after a boundary, and not the first since; state aF is the first, a units after.
//
// Three things go beyond the paper. A gap may pass several boundaries, so a counts
// from the earliest of them, and the tuple is the first after each. The window's
// size plays no part, since windows start a trigger apart whatever their size.
// And the steady state is solved for, not iterated, so periodic chains have one too.

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/surmise-spe/surmise/internal/core/external"
)

// longestTrigger bounds the size of the graph. A longer trigger only adds
// intermediate states: it leaves α as it is.
const longestTrigger = 100

// stateGraph numbers state jI as j, and state aF as trigger + a.
type stateGraph struct {
	sampling external.Distribution
	trigger  int
}

func (g stateGraph) states() int { return g.trigger + g.sampling.Max() }

// position returns how long after the latest boundary a state's tuple comes.
func (g stateGraph) position(state int) int { return state % g.trigger }

// steadyState returns the long-run share of tuples in each state.
func (g stateGraph) steadyState() ([]float64, error) {
	// If every gap and the trigger share a factor, a stream keeps its position
	// modulo that factor for ever. Each such class is taken to be equally likely.
	classes := g.trigger
	for gap, p := range g.sampling {
		if p > 0 {
			classes = gcd(classes, gap)
		}
	}

	// Each row adds "what flows in equals what is here" to "the class sums to its share".
	n := g.states()
	a := mat.NewDense(n, n, nil)
	b := mat.NewVecDense(n, nil)
	add := func(row, column int, x float64) { a.Set(row, column, a.At(row, column)+x) }
	for from := range n {
		add(from, from, 1)
		for gap := 1; gap <= g.sampling.Max(); gap++ {
			add(g.position(from)+gap, from, -g.sampling[gap])
		}
		for other := from % classes; other < n; other += classes {
			add(from, other, 1)
		}
		b.SetVec(from, 1/float64(classes))
	}
	var steady mat.VecDense
	if err := steady.SolveVec(a, b); err != nil {
		return nil, fmt.Errorf("the sampling times have no steady state that can be computed: %w", err)
	}
	return steady.RawVector().Data, nil
}

// Alpha returns the distribution of α for a stream with the given sampling
// times. Where gaps are long it can exceed the window, which is then empty.
func Alpha(sampling external.Distribution, trigger int64) (external.Distribution, error) {
	g := stateGraph{sampling, int(min(trigger, longestTrigger))}
	steady, err := g.steadyState()
	if err != nil {
		return nil, err
	}
	alpha := make([]float64, sampling.Max())
	for earliest, share := range steady[g.trigger:] {
		for a := earliest; a >= 0; a -= g.trigger {
			alpha[a] += max(share, 0)
		}
	}
	return external.Normalise(alpha), nil
}

// Beta returns the distribution of β, given that of α. Its graph is α's with
// time run backwards, last tuples in place of first ones; and it counts from 1,
// because a window leaves out the moment of its trigger.
func Beta(alpha external.Distribution) external.Distribution {
	return append(external.Distribution{0}, alpha...)
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
