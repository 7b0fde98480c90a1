package operators

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// A firing is one operator's work in one period.
type firing struct {
	*runtime.Step
	env    *runtime.Env
	solver *probops.Solver
	inputs []input
	// firstLink is where its own links begin in the trace.
	firstLink int
	// picked holds, for a result that is a choice of the input's tuples, the row of each.
	// It is nil if they are all there, in order.
	picked []int32
}

// An input is a batch without its impossible tuples, which can name the others.
type input struct {
	*tuple.Batch
	relation runtime.ID
	period   int64
	table    bool
	original []int32 // each tuple's row in the whole batch, or nil if none is missing
}

func (in input) ref(row int32) runtime.Ref {
	if in.original != nil {
		row = in.original[row]
	}
	return runtime.Ref{Relation: in.relation, Period: in.period, Row: row}
}

func (in input) refs(rows ...int32) []runtime.Ref {
	refs := make([]runtime.Ref, len(rows))
	for i, row := range rows {
		refs[i] = in.ref(row)
	}
	return refs
}

// role returns how the input's tuples bear on results that are made from them.
func (in input) role() runtime.Role {
	if in.table {
		return runtime.Lookup
	}
	return runtime.Input
}

// A worker is what is particular to an operator: its state, and its firing.
type worker interface {
	// work returns the period's result. Its Margins need cover only what it
	// inherits, for those of its events are added.
	work(*firing) (*tuple.Batch, error)
	Due(from int64, phase runtime.Phase) int64
	Snapshot(*snapshot.Encoder)
	Restore(*snapshot.Decoder)
}

// An operator is a worker with what all of them do before and after a firing.
type operator struct {
	worker
	env runtime.Env
}

func start(env runtime.Env, w worker) runtime.Operator { return &operator{worker: w, env: env} }

// JoinMidway says that the operator starts empty in the middle of a run, so that
// what it first sees has not just arrived.
func (o *operator) JoinMidway() {
	if w, ok := o.worker.(interface{ joinMidway() }); ok {
		w.joinMidway()
	}
}

func (o *operator) Step(step *runtime.Step, batches []*tuple.Batch) ([]*tuple.Batch, error) {
	f := &firing{Step: step, env: &o.env, solver: probops.NewSolver(step.Context), inputs: make([]input, len(batches))}
	if step.Trace != nil {
		f.firstLink = len(step.Trace.Links)
	}
	for i, b := range batches {
		relation := o.env.Inputs[i]
		f.inputs[i] = input{Batch: b, relation: relation.ID, period: step.Period, table: relation.Kind == runtime.Table}
		if !b.Events.AllPossible() {
			f.inputs[i].dropImpossible()
		}
	}
	out, err := o.work(f)
	if err == nil && o.env.Outputs[0].BeforeCleaning && out.Len > 0 {
		out.Origin, err = o.worker.(readingKeeper).readings(f, out)
	}
	err = cmp.Or(f.solver.Err(), err)
	if err != nil {
		return nil, err
	}
	f.reportEstimates(out)
	return []*tuple.Batch{out}, checkSize(out.Len, "use a shorter period or window")
}

func (in *input) dropImpossible() {
	in.original = make([]int32, 0, in.Len)
	for row, p := range in.Events.Probabilities() {
		if p > 0 || in.Events.At(row).Possible() {
			in.original = append(in.original, int32(row))
		}
	}
	in.Batch = in.GatherWithOrigin(in.original)
}

func (f *firing) reportEstimates(out *tuple.Batch) {
	margins := out.Events.Margins()
	if margins != nil {
		for row, inherited := range out.Margins {
			margins[row] = max(margins[row], inherited)
		}
		out.Margins = margins
	}
	if !f.solver.Sampled() {
		return
	}
	count := 0
	widest := 0.0
	for _, margin := range out.Margins {
		if margin > 0 {
			count++
			widest = max(widest, margin)
		}
	}
	detail := fmt.Sprintf("too entangled to solve exactly, so sampled: within ±%.2g with %g%% confidence",
		widest, 100*probops.Confidence)
	f.Note(runtime.Note{Kind: runtime.Estimates, Count: count, Detail: detail})
}

// results names rows of the result.
func (f *firing) results(rows ...int32) []runtime.Ref {
	return runtime.Refs(f.env.Outputs[0].ID, f.Period, rows...)
}

// newResult returns a result with no tuples yet.
func (f *firing) newResult() *builder { return newBuilder(f.env.Outputs[0].Schema, f.env.Dict) }

// link records, during a replay, how some tuples bore on rows of the result.
func (f *firing) link(role runtime.Role, inputs []runtime.Ref, rows ...int32) {
	if len(inputs) > 0 && len(rows) > 0 {
		f.Trace.Add(runtime.Link{Outputs: f.results(rows...), Inputs: inputs, Role: role})
	}
}

// linkEach records, if tracing, that result i was made from the tuple at rows[i].
func (f *firing) linkEach(in input, rows []int32) {
	if f.Trace == nil {
		return
	}
	for i, row := range rows {
		f.link(in.role(), in.refs(row), int32(i))
	}
}

// gather returns the tuples at the given rows as the start of a result.
func (f *firing) gather(in input, rows []int32) *tuple.Batch {
	f.linkEach(in, rows)
	f.picked = rows
	out := in.Gather(rows)
	out.Schema = f.env.Outputs[0].Schema
	return out
}

// share is gather for every row, and copies nothing.
func (f *firing) share(in input) *tuple.Batch {
	if f.Trace != nil {
		f.linkEach(in, new(rowNumbers).upTo(in.Len))
	}
	return withColumns(in.Batch, f.env.Outputs[0].Schema, slices.Clip(in.Cols))
}

// sorted returns a result with its rows in order, and moves their links with them.
// Equal rows keep their order.
func (f *firing) sorted(out *tuple.Batch, compare func(a, b int32) int) *tuple.Batch {
	order := new(rowNumbers).upTo(out.Len)
	if slices.IsSortedFunc(order, compare) {
		return out
	}
	slices.SortStableFunc(order, compare)
	if f.Trace != nil {
		moved := make([]int32, len(order))
		for to, from := range order {
			moved[from] = int32(to)
		}
		for _, link := range f.Trace.Links[f.firstLink:] {
			for i, ref := range link.Outputs {
				link.Outputs[i].Row = moved[ref.Row]
			}
		}
	}
	return out.Gather(order)
}

// checkSize refuses a result that would be too large, before it is made.
func checkSize(tuples int, advice string) error {
	if tuples > runtime.MaxTuples {
		return fmt.Errorf("the result would have more than the limit of %d tuples in one period; %s", runtime.MaxTuples, advice)
	}
	return nil
}
