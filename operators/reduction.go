package operators

import (
	"context"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// A summariser boils tuples down to a summary S.
type summariser[S any] interface {
	// Summarise takes rows, in ascending order, of a batch of its operands.
	Summarise(s *probops.Solver, b *tuple.Batch, rows []int32) S
}

// A reducer is what is particular to a grouping operator: how it summarises a group's
// tuples, and makes a result of that.
type reducer[S any] interface {
	summariser[S]
	// Operands describes the columns that it needs, and Evaluate computes them.
	Operands() tuple.Schema
	Evaluate(*firing) ([][]tuple.Value, error)
	// Result appends the result's own values, and gives its event and margin.
	Result(dst []tuple.Value, summary S) ([]tuple.Value, probops.Event, float64)
	// NewHistory returns what a window keeps of one group.
	NewHistory(Grouping, *tuple.Dictionary) history[S]
}

// A reduction is what every grouping operator does, with a window or without.
type reduction[S any] struct {
	reducer[S]
	groups *grouper
	none   *tuple.Batch // of no operands
	out    *builder
	values []tuple.Value
	// answersNothing means that there is a result even when there are no tuples.
	answersNothing bool
	// over is nil unless the groups are the rows of a table.
	over *overTable
}

func newReduction[S any](g Grouping, env runtime.Env, r reducer[S], over *overTable) reduction[S] {
	base := reduction[S]{reducer: r, groups: newGrouper(g.By), none: tuple.NewBatch(r.Operands(), env.Dict), over: over}
	if over != nil {
		base.answersNothing = true
	} else if len(g.By) == 0 {
		_, event, _ := r.Result(nil, r.Summarise(probops.NewSolver(context.Background()), base.none, nil))
		base.answersNothing = event.Possible()
	}
	return base
}

// worker returns the operator that takes the groups period by period, or in windows.
func (r reduction[S]) worker(g Grouping, env runtime.Env) worker {
	switch {
	case g.Window.Unit == runtime.Periods:
		return &timeWindow[S]{window: newWindow(r, g, env), schedule: newSchedule(g.Window, env.Clock)}
	case g.Window.SharesRows:
		return &sharedRowWindow[S]{window: newWindow(r, g, env)}
	case g.Window.Unit == runtime.Rows:
		return &rowWindow[S]{window: newWindow(r, g, env)}
	}
	return &periodic[S]{reduction: r}
}

// begin groups the period's tuples, and returns their operands.
func (r *reduction[S]) begin(f *firing) (*tuple.Batch, error) {
	in := f.inputs[0]
	r.groups.group(in.Batch)
	r.out = f.newResult()
	cols, err := r.Evaluate(f)
	return withColumns(in.Batch, r.none.Schema, cols), err
}

// contents gives the summary of a numbered group and, if tracing, its tuples.
type contents[S any] func(group int) (S, []runtime.Ref)

// emitAll adds the results for n groups with the given keys. Their first values are the times.
func (r *reduction[S]) emitAll(f *firing, times []tuple.Value, keys *tuple.Keys, n int, of contents[S]) {
	if r.over != nil {
		r.emitOver(f, times, keys, of)
		return
	}
	for group := range n {
		summary, refs := of(group)
		r.emit(f, times, keys.Columns(), group, summary, refs)
	}
	if n == 0 && r.answersNothing {
		r.emit(f, times, nil, 0, r.Summarise(f.solver, r.none, nil), nil)
	}
}

// emit adds a result, if it can exist, with one row of some key columns.
func (r *reduction[S]) emit(f *firing, times []tuple.Value, keys [][]tuple.Value, row int, summary S, refs []runtime.Ref) {
	r.values = append(r.values[:0], times...)
	r.values = appendKey(r.values, keys, row)
	values, event, margin := r.Result(r.values, summary)
	r.values = values
	if !event.Possible() {
		return
	}
	f.linkGroup(refs, int32(r.out.Len))
	r.out.add(values, event, margin)
}

// linkGroup records, if tracing, that a result was made from a group of tuples.
func (f *firing) linkGroup(refs []runtime.Ref, row int32) {
	if f.Trace == nil {
		return
	}
	link := runtime.Link{Outputs: f.results(row), Inputs: refs, Role: runtime.Input}
	if len(refs) == 0 {
		link.Detail = "there were no tuples"
	}
	f.Trace.Add(link)
}

// A periodic operator has no window.
type periodic[S any] struct {
	runtime.Stateless
	reduction[S]
}

func (p *periodic[S]) Due(from int64, phase runtime.Phase) int64 {
	if p.answersNothing && phase == runtime.Running {
		return from
	}
	return runtime.Never
}

func (p *periodic[S]) work(f *firing) (*tuple.Batch, error) {
	operands, err := p.begin(f)
	if err != nil {
		return nil, err
	}
	if operands.Len == 0 && f.Phase != runtime.Running {
		return p.out.Batch, nil
	}
	p.emitAll(f, []tuple.Value{f.Start}, p.groups.keys, p.groups.Len(), func(group int) (S, []runtime.Ref) {
		rows := p.groups.Of(int32(group))
		var refs []runtime.Ref
		if f.Trace != nil {
			refs = f.inputs[0].refs(rows...)
		}
		return p.Summarise(f.solver, operands, rows), refs
	})
	return p.out.Batch, nil
}
