package operators

import "github.com/surmise-spe/surmise/runtime"

// Opaque is another program's operator. It declares nothing, so it is taken to do
// anything.
type Opaque struct {
	runtime.Plan
	// Columns is how many its result has.
	Columns int
}

// Of returns the plan of one of a graph's operators.
func Of(g *runtime.Graph, node runtime.Node) Plan {
	if plan, ok := node.Plan.(Plan); ok {
		return plan
	}
	return Opaque{Plan: node.Plan, Columns: len(g.Relations[node.Outputs[0]].Schema)}
}

// Sources implements [Plan].
func (o Opaque) Sources(inputs []runtime.Relation) []Source {
	var all []InputColumn
	for input, r := range inputs {
		for col := range r.Schema {
			all = append(all, InputColumn{input, col})
		}
	}
	sources := make([]Source, o.Columns)
	for i := range sources {
		sources[i] = Source{From: all}
	}
	return sources
}

// Partitioning implements [Plan].
func (Opaque) Partitioning() Partitioning { return Partitioning{Scope: Anything} }

// Analyse implements [Plan].
func (o Opaque) Analyse(inputs []Dependence) (Plan, Dependence) {
	anything := Dependence{uncertain: true, formulas: true, rowsShare: true, periodsShare: true}
	return o, anything.with(together(inputs).combined()).delayed(o.EventMemory())
}

// Linking implements [Plan].
func (o Opaque) Linking() Linking {
	if o.EventMemory() > 1 {
		return Linking{Joint: AcrossPeriods}
	}
	return Linking{Joint: WithinPeriod}
}

// EventMemory implements [Plan].
func (o Opaque) EventMemory() (periods int64) {
	for _, window := range o.Spec().Windows {
		periods = max(periods, window.Size)
	}
	return periods
}

// ReadsP implements [Plan]. If it does, its author says so to the check.
func (Opaque) ReadsP() bool { return false }

// Worlds implements [Plan].
func (Opaque) Worlds() Worlds { return Worlds{} }
