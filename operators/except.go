package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// Except gives each tuple of its first input, which exists as far as no tuple of
// the second matches it in that period. Null matches nothing. One input may be
// a table.
type Except struct {
	// By lists, for each input, the columns to match, in pairs of the same type.
	// If there are none, every tuple matches.
	By [2][]int
	// Table says which input is a table, if one is.
	Table     [2]bool
	Arguments []runtime.Parameter
}

// Schema returns the first input's columns, after the second's time if the
// first is a table.
func (e Except) Schema(first, second tuple.Schema) tuple.Schema {
	if e.Table[0] {
		return slices.Concat(second[:1], first)
	}
	return first
}

// Spec implements [runtime.Plan].
func (e Except) Spec() runtime.Spec {
	windows := []runtime.Extent{runtime.OnePeriod(), runtime.OnePeriod()}
	for side, table := range e.Table {
		if table {
			windows[side] = wholeTable()
		}
	}
	return eachPeriod("Except", runtime.ManyToMany, e.Arguments, windows...)
}

// Sources implements [Plan].
func (e Except) Sources(inputs []runtime.Relation) []Source {
	if e.Table[0] {
		return append([]Source{derived(1, 0)}, copiedWhole(inputs, 0)...)
	}
	return copiedWhole(inputs, 0)
}

// Partitioning implements [Plan].
func (e Except) Partitioning() Partitioning {
	p := byColumns(e.By[:]...)
	p.AnswersForTable = e.Table[0]
	return p
}

// Analyse implements [Plan].
func (e Except) Analyse(inputs []Dependence) (Plan, Dependence) {
	result := together(inputs).combined()
	if !inputs[1].uncertain {
		result.tracking = inputs[0].tracking // the tuples that are left keep their events
	}
	return e, result
}

// Linking implements [Plan].
func (Except) Linking() Linking { return Linking{Joint: WithinPeriod, Singly: []int{0}} }

// EventMemory implements [Plan].
func (Except) EventMemory() int64 { return 0 }

// ReadsP implements [Plan].
func (Except) ReadsP() bool { return false }

// Worlds implements [Plan].
func (Except) Worlds() Worlds { return Worlds{} }

// Start implements [runtime.Plan].
func (e Except) Start(env runtime.Env) runtime.Operator {
	return start(env, &excepter{plan: e, second: newIndex(e.By[1])})
}

type excepter struct {
	runtime.Stateless
	plan   Except
	second *index
}

// Due is every period if the first input is a table, whose rows may all be missing.
func (e *excepter) Due(from int64, phase runtime.Phase) int64 {
	if e.plan.Table[0] && phase == runtime.Running {
		return from
	}
	return runtime.Never
}

func (e *excepter) work(f *firing) (*tuple.Batch, error) {
	first := f.inputs[0]
	second := f.inputs[1]
	if first.table && f.Phase == runtime.Draining && second.Len == 0 {
		return f.env.NewBatch(), nil
	}
	e.second.update(second.Batch)
	groups := e.second.find(first.Batch, e.plan.By[0])
	absences := make(map[int32]existence) // that a group of the second input has no tuple
	out := f.newResult()
	var kept []int32
	for row, group := range groups {
		none, ok := absences[group]
		if !ok {
			none = existenceOf(f.solver, second.Batch, e.second.rows(group))
			none.event = probops.Not(none.event)
			absences[group] = none
		}
		event := f.solver.And(first.Events.At(row), none.event)
		if event.Possible() {
			kept = append(kept, int32(row))
			out.addEvent(event, max(none.margin, widestMargin(first.Batch, int32(row))))
		}
	}
	out.Cols = out.Cols[:0]
	if first.table {
		out.Cols = append(out.Cols, tuple.Repeat(f.Start, out.Len))
	}
	for _, column := range first.Cols {
		out.Cols = append(out.Cols, tuple.Gather(column, kept))
	}
	if f.Trace != nil {
		e.trace(f, kept, tuple.Gather(groups, kept))
	}
	return out.Batch, nil
}

func (e *excepter) trace(f *firing, kept, groups []int32) {
	f.linkEach(f.inputs[0], kept)
	var results tuple.Groups
	results.Fill(groups, e.second.Len())
	for group := range int32(results.Len()) {
		f.link(runtime.Absent, f.inputs[1].refs(e.second.rows(group)...), results.Of(group)...)
	}
}
