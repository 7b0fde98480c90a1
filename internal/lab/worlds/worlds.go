// Package worlds checks a run against the enumeration of possible worlds.
//
// Each operator is checked on its own. In every world of the source events behind
// its input, it is run afresh on just the tuples that exist there, made certain.
// That must give exactly those of its real results whose events hold in the
// world, and each result's probability must be the weight of those worlds. By
// induction the diagram as a whole is then right, and only the periods that an
// operator's spec says it reads need be enumerated together.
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

	"github.com/surmise-spe/surmise/internal/core/scalar"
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
	maxWorlds        = 1 << 18
	maxMismatches    = 20
	defaultTolerance = 1e-9
)

// Check verifies every operator's results in the periods, which are all those of
// one run of g, in order, after the engine has stepped them.
func Check(ctx context.Context, g *runtime.Graph, periods []*runtime.Period, options Options) (Report, error) {
	var report Report
	periods = slices.DeleteFunc(slices.Clone(periods), func(p *runtime.Period) bool { return p.Phase == runtime.History })
	for _, node := range g.Query {
		c := checker{ctx: ctx, graph: g, node: node, tolerance: cmp.Or(options.Tolerance, defaultTolerance), report: &report}
		check := c.checkSpans
		if why := whyGiven(node, periods, options.Given); why != "" {
			report.Given, check = append(report.Given, node.Name+" "+why), c.checkGiven
		}
		if err := check(periods); err != nil {
			return report, err
		}
	}
	return report, nil
}

// whyGiven says why a node cannot be run in a single world, if it cannot.
func whyGiven(node runtime.Node, periods []*runtime.Period, named []string) string {
	uncertain := slices.ContainsFunc(eventsOf(periods, node.Inputs), func(e probops.Event) bool { return e.P() > 0 && e.P() < 1 })
	switch {
	case slices.ContainsFunc(named, func(name string) bool { return strings.EqualFold(name, node.Name) }):
		return "was named as given"
	case !uncertain:
		return ""
	case node.Plan.Spec().Trigger.Unit == runtime.Rows:
		return "counts rows that may not exist"
	case readsP(node.Plan):
		return "reads its tuples' probabilities"
	}
	return ""
}

func readsP(plan runtime.Plan) bool {
	reads := func(e *scalar.Expr) bool { return e != nil && e.Uses(scalar.Prob) }
	switch plan := plan.(type) {
	case operators.Likeliest, operators.Changes:
		return true
	case operators.Filter:
		return reads(plan.Condition)
	case operators.Join:
		return reads(plan.Condition)
	case operators.Map:
		return slices.ContainsFunc(plan.Columns, func(c operators.Computed) bool { return reads(c.Value) })
	case operators.Aggregate:
		return slices.ContainsFunc(plan.Measures, func(m operators.Measure) bool { return reads(m.Value) })
	}
	return false
}

// eventsOf returns the events of some relations' tuples, leaving out batches
// that are certain.
func eventsOf(periods []*runtime.Period, relations []runtime.ID) (events []probops.Event) {
	for _, p := range periods {
		for _, id := range relations {
			for row := range p.Batches[id].Events.Probabilities() {
				events = append(events, p.Batches[id].Events.At(row))
			}
		}
	}
	return events
}
