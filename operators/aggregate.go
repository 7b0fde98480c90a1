package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Aggregate gives one tuple for each group, whose values are figures over the worlds. It
// is certain, unless it is a session.
type Aggregate struct {
	Grouping
	Measures []Measure
	// With Over, the groups are the rows of a table, which is the second input. It lists
	// the table's columns that match By.
	Over []int
	// First keeps to the first arithmetic.
	First     bool
	Arguments []runtime.Parameter
}

// Schema returns the columns that [Grouping] describes, then the measures.
func (a Aggregate) Schema(in tuple.Schema) tuple.Schema {
	schema := a.schema(in)
	for _, m := range a.Measures {
		t, _ := m.Type()
		schema = append(schema, tuple.Column{Name: m.Name, Type: t})
	}
	return schema
}

// Spec implements [runtime.Plan].
func (a Aggregate) Spec() runtime.Spec {
	spec := a.spec("Aggregate", a.Arguments)
	if a.Over != nil {
		spec.Windows = append(spec.Windows, wholeTable())
	}
	return spec
}

// Sources implements [Plan].
func (a Aggregate) Sources([]runtime.Relation) []Source {
	sources := a.sources()
	by := sources[len(sources)-len(a.By):]
	for i, col := range a.Over {
		by[i].From = append(by[i].From, InputColumn{1, col})
	}
	for _, m := range a.Measures {
		sources = append(sources, m.source())
	}
	return sources
}

func (m Measure) source() Source {
	source := sourceOf(m.Value)
	if source.Kind == Copied && (m.Chooses() || m.Function == Quantile) {
		return Source{Chosen, source.From}
	}
	from := slices.Concat(source.From, sourceOf(m.Key).From)
	for _, c := range sourceOf(m.RowBound).From {
		from = append(from, InputColumn{1, c.Col})
	}
	return Source{Derived, from}
}

// Partitioning implements [Plan].
func (a Aggregate) Partitioning() Partitioning {
	if a.Over == nil {
		return a.Grouping.Partitioning()
	}
	p := byColumns(a.By, a.Over)
	p.AnswersForTable = true
	return p
}

// Analyse implements [Plan].
func (a Aggregate) Analyse(inputs []Dependence) (Plan, Dependence) {
	in := inputs[0]
	a.dependence = in
	result := in.figures(in.estimated)
	if a.Window.isSession() {
		result = in.overTime(a.linkage)
	}
	result.estimated = result.estimated || in.formulas && a.needsDistribution()
	return a, result.delayed(a.Window.lag())
}

// Linking implements [Plan].
func (a Aggregate) Linking() Linking {
	switch {
	case a.Window.isSession() && a.linkage == nil:
		return a.linking(func(l *Linkage) Plan {
			a.linkage = l
			return a
		})
	case !a.needsDistribution():
		return Linking{Joint: NoJoint}
	case a.Window.periods() > 1:
		return Linking{Joint: AcrossPeriods}
	}
	return Linking{Joint: WithinPeriod}
}

// EventMemory implements [Plan].
func (a Aggregate) EventMemory() int64 {
	if a.Window.isSession() {
		return a.openMemory()
	}
	return 0
}

// ReadsP implements [Plan].
func (a Aggregate) ReadsP() bool {
	return slices.ContainsFunc(a.Measures, func(m Measure) bool { return slices.ContainsFunc(m.arguments(), readsP) })
}

// Worlds implements [Plan].
func (a Aggregate) Worlds() Worlds {
	w := a.worlds()
	w.Figures = a.Measures
	w.With = func(figures []Measure) Aggregate {
		a.Measures = figures
		return a
	}
	w.Additive = !a.needsDistribution() && a.Over == nil && !a.Window.isSession()
	return w
}

func (a Aggregate) needsDistribution() bool {
	return slices.ContainsFunc(a.Measures, Measure.needsDistribution)
}

// Start implements [runtime.Plan].
func (a Aggregate) Start(env runtime.Env) runtime.Operator {
	r := newAggregator(a, env)
	if a.Window.isSession() {
		return start(env, newSessions(r, env))
	}
	return start(env, newReduction(a.Grouping, env, r, r.over).worker(a.Grouping, env))
}
