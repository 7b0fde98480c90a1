package operators

import (
	"context"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// A Grouping says which tuples an [Aggregate], [CountDistinct] or [Distinct]
// takes together. Their results begin with the time, then "window_start" and
// "window_end" if there is a time window, then the By columns.
type Grouping struct {
	// By does not include the time, column 0.
	By []int
	// Window is the zero value for one period at a time.
	Window Window
}

// A Window is a span of periods or of rows. Size and Every are at least 1.
//
// A time window closes with each period n for which n+1 is a multiple of Every,
// and its results have that period's start as their time. A row window's
// result has the time of the row that closed it.
type Window struct {
	// Unit is runtime.Periods or runtime.Rows.
	Unit        runtime.Unit
	Size, Every int64
	// SharesRows makes a row window count the whole stream's rows, and close for
	// all groups at once. Otherwise each group counts its own.
	SharesRows bool

	// separable is set by [Analyse] if no two of the window's periods, or rows,
	// can depend on the same source event.
	separable bool
}

func (w *Window) separate(in Dependence) {
	w.separable = !in.periodsShare && (w.Unit != runtime.Rows || !in.rowsShare)
}

// forever is more periods than any run has, and far from overflow.
const forever = math.MaxInt64 / 4

// periods returns the most periods that the window can span.
func (w *Window) periods() int64 {
	if w.Unit == runtime.Rows {
		return forever
	}
	return w.Size
}

// Partitioning implements [Plan].
func (g Grouping) Partitioning() Partitioning {
	byRows := g.Window.Unit == runtime.Rows
	if len(g.By) == 0 && !byRows {
		return Partitioning{Scope: AllTuples}
	}
	p := byColumns(g.By)
	p.Ordered = byRows
	if g.Window.SharesRows {
		p.Obstacle = "a Distinct counts the rows of the whole stream; give it a window of time"
	}
	return p
}

func (g Grouping) given() string {
	if g.Window.Unit == runtime.Rows {
		return "counts rows that may not exist"
	}
	return ""
}

func (g Grouping) sources() []Source {
	times := []Source{derived(0, 0)}
	if g.Window.Unit == runtime.Periods {
		times = slices.Repeat(times, 3)
	}
	return append(times, copied(0, g.By...)...)
}

func (g Grouping) schema(in tuple.Schema) tuple.Schema {
	schema := tuple.Schema{in[0]}
	if g.Window.Unit == runtime.Periods {
		schema = append(schema, tuple.Column{Name: "window_start", Type: in[0].Type})
		schema = append(schema, tuple.Column{Name: "window_end", Type: in[0].Type})
	}
	return append(schema, pick(in, g.By)...)
}

func (g Grouping) spec(operator string, arguments []runtime.Parameter) runtime.Spec {
	spec := eachPeriod(operator, runtime.ManyToOne, arguments, runtime.OnePeriod())
	w := g.Window
	if w.Unit != "" {
		spec.Windows[0] = runtime.Extent{Unit: w.Unit, Size: w.Size}
		spec.Trigger = runtime.Extent{Unit: w.Unit, Size: w.Every}
	}
	if g.Window.Unit == runtime.Rows && len(g.By) > 0 {
		// A group's last rows may lie any distance back in the stream.
		spec.Windows[0] = runtime.Extent{Unit: runtime.Carried}
	}
	return spec
}

// A reducer is what is particular to a grouping operator: how it boils a group's
// tuples down to a summary S, and a summary to a result.
type reducer[S any] interface {
	// Operands describes the columns that it needs, and Evaluate computes them.
	Operands() tuple.Schema
	Evaluate(*firing) ([][]tuple.Value, error)
	// Summarise takes rows, in ascending order, of a batch of its operands.
	Summarise(s *probops.Solver, b *tuple.Batch, rows []int32) S
	// Result appends the result's own values, and gives its event and margin.
	Result(dst []tuple.Value, summary S) ([]tuple.Value, probops.Event, float64)
	// NewHistory returns a history for panes that are independent of each other.
	NewHistory() history[S]
}

func startGrouping[S any](g Grouping, env runtime.Env, r reducer[S]) runtime.Operator {
	base := reduction[S]{reducer: r, groups: newGrouper(g.By), none: tuple.NewBatch(r.Operands(), env.Dict)}
	if len(g.By) == 0 {
		_, event, _ := r.Result(nil, r.Summarise(probops.NewSolver(context.Background()), base.none, nil))
		base.answersNothing = event.Possible()
	}
	switch {
	case g.Window.Unit == runtime.Periods:
		return start(env, &timeWindow[S]{window: newWindow(base, g, env), lastRunning: math.MinInt64})
	case g.Window.SharesRows:
		return start(env, &sharedRowWindow[S]{window: newWindow(base, g, env)})
	case g.Window.Unit == runtime.Rows:
		return start(env, &rowWindow[S]{window: newWindow(base, g, env)})
	default:
		return start(env, &periodic[S]{reduction: base})
	}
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
}

// begin groups the period's tuples, and returns their operands.
func (r *reduction[S]) begin(f *firing) (*tuple.Batch, error) {
	in := f.inputs[0]
	r.groups.group(in.Batch)
	r.out = f.newResult()
	cols, err := r.Evaluate(f)
	return withColumns(in.Batch, r.none.Schema, cols), err
}

// emit adds a group's result, if it can exist. Its first values are the times.
func (r *reduction[S]) emit(f *firing, times []tuple.Value, keys *tuple.Keys, group int, summary S, refs []runtime.Ref) {
	r.values = append(r.values[:0], times...)
	r.values = appendKey(r.values, keys.Columns(), group)
	values, event, margin := r.Result(r.values, summary)
	r.values = values
	if !event.Possible() {
		return
	}
	if f.Trace != nil {
		link := runtime.Link{Outputs: f.results(int32(r.out.Len)), Inputs: refs, Role: runtime.Input}
		if len(refs) == 0 {
			link.Detail = "there were no tuples"
		}
		f.Trace.Add(link)
	}
	r.out.add(values, event, margin)
}

// emitNothing adds the result for no tuples, if there is one.
func (r *reduction[S]) emitNothing(f *firing, times []tuple.Value) {
	if r.answersNothing {
		r.emit(f, times, r.groups.keys, 0, r.Summarise(f.solver, r.none, nil), nil)
	}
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
	times := []tuple.Value{f.Start}
	for group := range p.groups.Len() {
		rows := p.groups.Of(int32(group))
		var refs []runtime.Ref
		if f.Trace != nil {
			refs = f.inputs[0].refs(rows...)
		}
		p.emit(f, times, p.groups.keys, group, p.Summarise(f.solver, operands, rows), refs)
	}
	if operands.Len == 0 && f.Phase == runtime.Running {
		p.emitNothing(f, times)
	}
	return p.out.Batch, nil
}
