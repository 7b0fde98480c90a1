package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/runtime"
)

// Analyse completes a graph whose nodes have all been added. It marks the
// relations that may hold estimates, and tells each window whether it may
// summarise its periods apart. Without it, windows are as exact but slower.
func Analyse(g *runtime.Graph) {
	known := make([]traits, len(g.Relations))
	for _, node := range g.Clean {
		for _, id := range node.Outputs {
			known[id] = sourceTraits(g, node)
		}
	}
	for i, node := range g.Query {
		var in traits
		for _, id := range node.Inputs {
			in = in.with(known[id])
		}
		oneCertain := slices.ContainsFunc(node.Inputs, func(id runtime.ID) bool { return !known[id].uncertain })
		g.Query[i].Plan = withSeparation(node.Plan, in)
		for _, id := range node.Outputs {
			known[id] = in.through(node.Plan, oneCertain)
			g.Relations[id].MayEstimate = known[id].estimated
		}
	}
}

// The traits of a relation say what may be true of its events. The zero value
// is for certain tuples.
type traits struct {
	uncertain   bool
	formulas    bool // an event combines source events
	rowsShare   bool // two tuples depend on each other
	periodShare bool // two tuples of different periods do
	estimated   bool
}

func (t traits) with(u traits) traits {
	return traits{
		t.uncertain || u.uncertain, t.formulas || u.formulas, t.rowsShare || u.rowsShare,
		t.periodShare || u.periodShare, t.estimated || u.estimated,
	}
}

func sourceTraits(g *runtime.Graph, node runtime.Node) traits {
	merge, ok := node.Plan.(runtime.Merge)
	if !ok || merge.Exclusive != nil {
		return traits{uncertain: true, rowsShare: true}
	}
	hasProb := len(g.Relations[node.Inputs[0]].Schema) > len(g.Relations[node.Outputs[0]].Schema)
	return traits{uncertain: hasProb}
}

// through returns the traits of an operator's result, given those of its inputs
// and whether one of them is certain.
func (t traits) through(plan runtime.Plan, oneCertain bool) traits {
	// Only formulas can be too hard to solve: source events never are.
	combined := t.with(traits{formulas: t.uncertain, rowsShare: t.uncertain, estimated: t.formulas})
	switch plan := plan.(type) {
	case Filter, Map, Likeliest:
		return t
	case Read, Union:
		return t.with(traits{rowsShare: t.uncertain})
	case Except, Changes:
		return combined
	case Join:
		if oneCertain { // pairs keep the other input's events
			combined = t.with(traits{rowsShare: t.uncertain})
		}
		return combined.with(traits{periodShare: t.uncertain && plan.Within > 0})
	case Distinct:
		return combined.with(traits{periodShare: t.uncertain && plan.Window.Unit != ""})
	case CountDistinct:
		return traits{estimated: combined.estimated}
	case Aggregate:
		return traits{estimated: t.estimated || t.formulas && slices.ContainsFunc(plan.Measures, Measure.needsDistribution)}
	}
	// Another's operator may do anything.
	return traits{uncertain: true, formulas: true, rowsShare: true, periodShare: true, estimated: combined.estimated}
}

func withSeparation(plan runtime.Plan, in traits) runtime.Plan {
	switch plan := plan.(type) {
	case Distinct:
		plan.Window.separate(in)
		return plan
	case CountDistinct:
		plan.Window.separate(in)
		return plan
	case Aggregate:
		plan.Window.separate(in)
		return plan
	}
	return plan
}

func (w *Window) separate(in traits) {
	w.separable = !in.periodShare && (w.Unit != runtime.Rows || !in.rowsShare)
}
