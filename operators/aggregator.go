package operators

import (
	"context"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// partials has a partial for each measure of an [Aggregate].
type partials []partial

// An aggregator is the reducer of an [Aggregate].
type aggregator struct {
	plan Aggregate
	env  runtime.Env
	// operands has the measures' arguments, in order, and then the time if any needs that.
	operands  tuple.Schema
	arguments []expression
	needsTime bool
	// firstOperand holds, for each measure, where its arguments begin.
	firstOperand []int
	scratch      operand

	// With a table, rowBounds holds each measure's RowBound, and bounds its value for each row.
	over      *overTable
	rowBounds []expression
	bounds    [][]tuple.Value
	// clusters is that of each of the period's rows, if a window keeps them by cluster.
	clusters []int64
}

func newAggregator(plan Aggregate, env runtime.Env) *aggregator {
	n := len(plan.Measures)
	a := &aggregator{plan: plan, env: env, rowBounds: make([]expression, n), bounds: make([][]tuple.Value, n)}
	for i, m := range plan.Measures {
		a.firstOperand = append(a.firstOperand, len(a.operands))
		for _, argument := range m.arguments() {
			a.operands = append(a.operands, tuple.Column{Name: m.Name, Type: argument.Type})
			a.arguments = append(a.arguments, newExpression(argument))
		}
		if m.RowBound != nil {
			a.rowBounds[i] = newExpression(m.RowBound)
		}
		a.needsTime = a.needsTime || m.Chooses() || m.holistic()
	}
	if a.needsTime {
		a.operands = append(a.operands, env.Inputs[0].Schema[0])
	}
	if plan.Over != nil {
		a.over = &overTable{cols: plan.Over}
	}
	return a
}

func (a *aggregator) Operands() tuple.Schema { return a.operands }

func (a *aggregator) Evaluate(f *firing) (cols [][]tuple.Value, err error) {
	f.solver.Hasty = !a.plan.First
	in := f.inputs[0].Batch
	cols = make([][]tuple.Value, len(a.operands))
	for i, argument := range a.arguments {
		cols[i], err = argument.Eval(argument.over(in, 0, f.Period))
		if err != nil {
			return nil, err
		}
	}
	if a.needsTime {
		cols[len(cols)-1] = in.Cols[0]
	}
	if a.keepsClusters() {
		a.clusters = findClusters(a.clusters, f, a.plan.dependence.formulas)
	}
	for i, bound := range a.rowBounds {
		if bound.Evaluator == nil {
			continue
		}
		a.bounds[i], err = bound.Eval(bound.over(f.inputs[1].Batch, 0, f.Period))
		if err != nil {
			return nil, err
		}
	}
	return cols, nil
}

// columns returns what a numbered measure reads of a batch of operands.
func (a *aggregator) columns(measure int, b *tuple.Batch) (cols columns) {
	m := &a.plan.Measures[measure]
	if m.Value != nil {
		cols.values = b.Cols[a.firstOperand[measure]]
	}
	if m.Key != nil {
		cols.keys = b.Cols[a.firstOperand[measure]+1]
	}
	if a.needsTime {
		cols.times = b.Cols[len(b.Cols)-1]
	}
	return cols
}

func (a *aggregator) Summarise(s *probops.Solver, b *tuple.Batch, rows []int32) partials {
	summary := mergeable{a}.Summarise(s, b, rows)
	for i, m := range a.plan.Measures {
		if m.holistic() {
			values := newSample(m, a.env)
			values.add(0, b.Events, a.columns(i, b), rows)
			summary[i].answer = values.answer()
		}
	}
	return summary
}

// mergeable is an aggregator that leaves the holistic measures unanswered.
type mergeable struct{ *aggregator }

func (a mergeable) Summarise(s *probops.Solver, b *tuple.Batch, rows []int32) partials {
	summary := make(partials, len(a.plan.Measures))
	for i, m := range a.plan.Measures {
		cols := a.columns(i, b)
		a.scratch.load(m, cols, rows)
		summary[i] = m.summarise(s, b, cols, &a.scratch)
	}
	return summary
}

// Result gives the widest of the measures' margins, since a tuple has only one.
func (a *aggregator) Result(dst []tuple.Value, summary partials) ([]tuple.Value, probops.Event, float64) {
	widest := 0.0
	for i, m := range a.plan.Measures {
		if m.RowBound != nil {
			bound := a.bounds[i][a.over.row]
			if bound == tuple.Null {
				dst = append(dst, tuple.Null)
				continue
			}
			m.Bound = bound.Number(m.RowBound.Type)
		}
		value, margin := m.result(&summary[i])
		dst = append(dst, value)
		widest = max(widest, margin)
	}
	return dst, probops.Certain(), min(widest, math.MaxFloat64)
}

func (a *aggregator) Merge(earlier, later partials) partials {
	merged := make(partials, len(earlier))
	for i := range merged {
		merged[i] = a.plan.Measures[i].merge(&earlier[i], &later[i], a.env.Dict)
	}
	return merged
}

func (a *aggregator) Encode(e *snapshot.Encoder, summary partials) {
	e.Len(len(summary))
	for i, m := range a.plan.Measures {
		m.encode(e, &summary[i])
	}
}

func (a *aggregator) Decode(d *snapshot.Decoder) (summary partials) {
	if d.Len() != len(a.plan.Measures) {
		d.Fail(snapshot.ErrDamaged)
	}
	for _, m := range a.plan.Measures {
		summary = append(summary, m.decode(d))
	}
	return summary
}

// keepsClusters reports whether a window's rows depend on each other, but only within periods.
func (a *aggregator) keepsClusters() bool {
	plan := &a.plan
	return !plan.First && !plan.separable() && plan.needsDistribution() && !plan.dependence.periodsShare
}

func (a *aggregator) NewHistory(g Grouping, dict *tuple.Dictionary) history[partials] {
	var h history[partials]
	switch {
	case g.separable():
		h = &summaryHistory[partials]{merger: mergeable{a}}
	case a.keepsClusters():
		h = &converted{newClusterHistory(a, dict), a}
	case a.plan.First || a.plan.needsDistribution():
		h = newTupleHistory(mergeable{a}, a.operands, dict)
	default: // the figures are sums, which do not care how tuples depend on each other
		h = &converted{&summaryHistory[partials]{merger: mergeable{a}}, a}
	}
	if !slices.ContainsFunc(a.plan.Measures, Measure.holistic) {
		return h
	}
	sampled := &sampledHistory{history: h, aggregator: a}
	for i, m := range a.plan.Measures {
		if m.holistic() {
			sampled.measures = append(sampled.measures, i)
			sampled.samples = append(sampled.samples, newSample(m, a.env))
		}
	}
	return sampled
}

// converted is a history that in the first arithmetic kept its tuples.
type converted struct {
	history[partials]
	aggregator *aggregator
}

func (h *converted) Restore(d *snapshot.Decoder) {
	if d.Version != 1 {
		h.history.Restore(d)
		return
	}
	a := h.aggregator
	old := newTupleHistory(a, a.operands, a.env.Dict)
	old.Restore(d)
	if d.Err() != nil {
		return
	}
	a.clusters = reuse.Filled(a.clusters, old.tuples.Len, oneCluster)
	solver := probops.NewSolver(context.Background())
	for row, pane := range old.panes {
		h.Add(solver, pane, old.tuples.Batch, []int32{int32(row)})
	}
}

// A sampledHistory also keeps the values of the holistic measures.
type sampledHistory struct {
	history[partials]
	aggregator *aggregator
	measures   []int
	samples    []*sample
}

func (h *sampledHistory) Add(s *probops.Solver, pane int64, b *tuple.Batch, rows []int32) {
	h.history.Add(s, pane, b, rows)
	for i, values := range h.samples {
		values.add(pane, b.Events, h.aggregator.columns(h.measures[i], b), rows)
	}
}

func (h *sampledHistory) Expire(before int64) {
	h.history.Expire(before)
	for _, values := range h.samples {
		values.expire(before)
	}
}

func (h *sampledHistory) Total(s *probops.Solver) partials {
	total := slices.Clone(h.history.Total(s))
	for i, values := range h.samples {
		total[h.measures[i]].answer = values.answer()
	}
	return total
}

func (h *sampledHistory) Snapshot(e *snapshot.Encoder) {
	h.history.Snapshot(e)
	for _, values := range h.samples {
		values.snapshot(e)
	}
}

func (h *sampledHistory) Restore(d *snapshot.Decoder) {
	h.history.Restore(d)
	for _, values := range h.samples {
		values.restore(d)
	}
}
