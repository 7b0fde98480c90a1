// Package worlds checks a run against the enumeration of possible worlds.
//
// Each operator is checked on its own. In every world of the source events behind
// its input, it is run afresh on just the tuples that exist there, made certain.
// That must give exactly those of its real results whose events hold in the
// world, and each result's probability must be the weight of those worlds. By
// induction the diagram as a whole is then right, and only the periods that an
// operator's spec says it reads need be enumerated together. Where even those have
// many worlds, tuples that the operator never brings together are enumerated apart.
//
// An aggregate's results are instead compared with the statistics of its results
// in the worlds. They are certain, so what follows takes them as given.
//
// An operator that chooses by probability has no meaning in a single world. Its
// choice is taken as given, and only its results' probabilities are checked.
package worlds

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// Options adjust a check. The zero value is ready.
type Options struct {
	// Tolerance is how far a figure may be from the worlds' answer, beyond its
	// own margin. If it is 0, it is 1e-9.
	Tolerance float64
	// Given names nodes whose results depend on probabilities, so that they have
	// no meaning in a single world. Built-in operators need not be named.
	Given []string
}

// A Report is the outcome of a check.
type Report struct {
	// Worlds counts the worlds that were evaluated.
	Worlds int
	// Mismatches describes each disagreement, and is empty if the run is right.
	Mismatches []string
	// Given describes each node whose choice of tuples was taken as given, and why.
	Given []string
}

// ErrTooLarge is what [Check] wraps if a result depends on too many uncertain tuples.
var ErrTooLarge = errors.New("too many possible worlds")

const (
	// maxWorlds is the most worlds that one period's results may depend on.
	maxWorlds = 1 << 18
	// Up to fewWorlds are enumerated together, with no trust in what a plan declares.
	fewWorlds        = 1 << 12
	maxMismatches    = 20
	defaultTolerance = 1e-9
)

// Check verifies every operator's results in the periods, which are all those of
// one run of g, in order, after the engine has stepped them. A node with too many
// worlds is an error, but does not keep the others from being checked.
func Check(ctx context.Context, g *runtime.Graph, periods []*runtime.Period, options Options) (Report, error) {
	var report Report
	var tooLarge []error
	periods = slices.DeleteFunc(slices.Clone(periods), func(p *runtime.Period) bool { return p.Phase == runtime.History })
	for _, node := range g.Operators() {
		c := checker{
			ctx: ctx, graph: g, node: node, plan: operators.Of(g, node),
			tolerance: cmp.Or(options.Tolerance, defaultTolerance), report: &report,
		}
		check := c.checkSpans
		why := c.whyGiven(periods, options.Given)
		if why != "" {
			report.Given = append(report.Given, node.Name+" "+why)
			check = c.checkGiven
		}
		for _, m := range c.plan.Worlds().Figures {
			if m.Weighs() && why == "" {
				report.Given = append(report.Given, node.Name+"."+m.Name+" takes probabilities as weights")
			}
		}
		err := check(periods)
		if errors.Is(err, ErrTooLarge) {
			tooLarge = append(tooLarge, err)
		} else if err != nil {
			return report, err
		}
	}
	return report, errors.Join(tooLarge...)
}

// whyGiven says why the node cannot be run in a single world, if it cannot.
func (c *checker) whyGiven(periods []*runtime.Period, named []string) string {
	doubtful := func(e probops.Event) bool { return e.P() > 0 && e.P() < 1 }
	switch {
	case slices.ContainsFunc(named, func(name string) bool { return strings.EqualFold(name, c.node.Name) }):
		return "was named as given"
	case !slices.ContainsFunc(c.inputOf(periods).events(), doubtful):
		return ""
	case c.plan.Worlds().Given != "":
		return c.plan.Worlds().Given
	case c.plan.ReadsP():
		return "reads its tuples' probabilities"
	}
	return ""
}
