package operators

import "github.com/surmise-spe/surmise/runtime"

// A Dependence says what may be true of a relation's events. The zero value is
// for certain tuples.
type Dependence struct {
	uncertain    bool
	formulas     bool // an event combines source events
	rowsShare    bool // two tuples depend on each other
	periodsShare bool // two tuples of different periods do
	estimated    bool
	// lag is how many periods after the end of the input it can still have tuples.
	lag int64
	tracking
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
	switch {
	case d.uncertain && other.uncertain:
		d.tracking = d.mixedWith(other.tracking)
	case other.uncertain:
		d.tracking = other.tracking
	}
	d.lag = max(d.lag, other.lag)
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
	d.own = false
	return d.repeated()
}

// held is for results that use one tuple's event in several periods.
func (d Dependence) held() Dependence {
	d.periodsShare = d.periodsShare || d.uncertain
	d.own = false
	return d
}

// overTime is for results whose events are formulas of tuples of several periods.
// If the periods are linked, each result gets an event of its own instead.
func (d Dependence) overTime(linkage *Linkage) Dependence {
	if linkage != nil {
		d.formulas = true
		d.rowsShare = true
		d.tracking = tracking{tracked: true, stream: d.stream, summarised: true}
		return d
	}
	d.estimated = d.estimated || d.periodsShare
	return d.combined().held()
}

// figures is for certain results.
func (d Dependence) figures(estimated bool) Dependence {
	return Dependence{estimated: estimated, lag: d.lag}
}

// delayed is for results that can come so many periods after the input has ended.
func (d Dependence) delayed(periods int64) Dependence {
	d.lag = min(forever, d.lag+periods)
	return d
}
