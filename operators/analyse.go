package operators

import "github.com/surmise-spe/surmise/runtime"

// Analyse completes a graph whose nodes have all been added. It marks the
// relations that may hold estimates, and tells each operator what it may assume
// of its inputs. Without it, windows are as exact but slower.
func Analyse(g *runtime.Graph) {
	known := make([]Dependence, len(g.Relations))
	for _, node := range g.Clean {
		for _, id := range node.Outputs {
			known[id] = streamDependence(g, node)
		}
	}
	for i, node := range g.Query {
		var inputs []Dependence
		for _, id := range node.Inputs {
			inputs = append(inputs, known[id])
		}
		plan, result := Of(g, node).Analyse(inputs)
		g.Query[i].Plan = plan
		for _, id := range node.Outputs {
			known[id] = result
			g.Relations[id].MayEstimate = result.estimated
		}
	}
}

// A Dependence says what may be true of a relation's events. The zero value is
// for certain tuples.
type Dependence struct {
	uncertain    bool
	formulas     bool // an event combines source events
	rowsShare    bool // two tuples depend on each other
	periodsShare bool // two tuples of different periods do
	estimated    bool
}

func streamDependence(g *runtime.Graph, node runtime.Node) Dependence {
	merge, ok := node.Plan.(runtime.Merge)
	if !ok || merge.Exclusive != nil {
		return Dependence{uncertain: true, rowsShare: true}
	}
	hasProb := len(g.Relations[node.Inputs[0]].Schema) > len(g.Relations[node.Outputs[0]].Schema)
	return Dependence{uncertain: hasProb}
}

// with returns what may be true of either relation.
func (d Dependence) with(other Dependence) Dependence {
	d.uncertain = d.uncertain || other.uncertain
	d.formulas = d.formulas || other.formulas
	d.rowsShare = d.rowsShare || other.rowsShare
	d.periodsShare = d.periodsShare || other.periodsShare
	d.estimated = d.estimated || other.estimated
	return d
}

// together returns what may be true of any of some relations.
func together(inputs []Dependence) (all Dependence) {
	for _, in := range inputs {
		all = all.with(in)
	}
	return all
}

// repeated is for results that keep their tuples' events, and may repeat them.
func (d Dependence) repeated() Dependence {
	d.rowsShare = d.rowsShare || d.uncertain
	return d
}

// combined is for results whose events are formulas of their tuples'. Only
// formulas of formulas can be too hard to solve.
func (d Dependence) combined() Dependence {
	d.estimated = d.estimated || d.formulas
	d.formulas = d.formulas || d.uncertain
	return d.repeated()
}

// held is for results that use one tuple's event in several periods.
func (d Dependence) held() Dependence {
	d.periodsShare = d.periodsShare || d.uncertain
	return d
}
