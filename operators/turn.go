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

// A turn is one operator's work in one period.
type turn struct {
	*runtime.Step
	env    *runtime.Env
	solver *probops.Solver
	inputs []input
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

// A worker is what is particular to an operator: its state, and its turn.
type worker interface {
	// work returns the period's result. Its Margins need cover only what it
	// inherits, for those of its events are added.
	work(*turn) (*tuple.Batch, error)
	Due(from int64, phase runtime.Phase) int64
	Snapshot(*snapshot.Encoder)
	Restore(*snapshot.Decoder)
}

// An operator is a worker with what all of them do before and after a turn.
type operator struct {
	worker
	env runtime.Env
}

func start(env runtime.Env, w worker) runtime.Operator { return &operator{worker: w, env: env} }

func (o *operator) Step(step *runtime.Step, batches []*tuple.Batch) ([]*tuple.Batch, error) {
	t := &turn{Step: step, env: &o.env, solver: probops.NewSolver(step.Context), inputs: make([]input, len(batches))}
	for i, b := range batches {
		relation := o.env.Inputs[i]
		t.inputs[i] = input{Batch: b, relation: relation.ID, period: step.Period, table: relation.Kind == runtime.Table}
		if !b.Events.AllPossible() {
			t.inputs[i].dropImpossible()
		}
	}
	out, err := o.work(t)
	if err = cmp.Or(t.solver.Err(), err); err != nil {
		return nil, err
	}
	t.reportEstimates(out)
	return []*tuple.Batch{out}, checkSize(out.Len, "use a shorter period or window")
}

func (in *input) dropImpossible() {
	in.original = make([]int32, 0, in.Len)
	for row, p := range in.Events.Probabilities() {
		if p > 0 || in.Events.At(row).Possible() {
			in.original = append(in.original, int32(row))
		}
	}
	in.Batch = in.Gather(in.original)
}

func (t *turn) reportEstimates(out *tuple.Batch) {
	if margins := out.Events.Margins(); margins != nil {
		for row, inherited := range out.Margins {
			margins[row] = max(margins[row], inherited)
		}
		out.Margins = margins
	}
	if !t.solver.Sampled() {
		return
	}
	count, widest := 0, 0.0
	for _, margin := range out.Margins {
		if margin > 0 {
			count, widest = count+1, max(widest, margin)
		}
	}
	detail := fmt.Sprintf("too entangled to solve exactly, so sampled: within ±%.2g with %g%% confidence", widest, 100*probops.Confidence)
	t.Note(runtime.Note{Kind: runtime.Estimates, Count: count, Detail: detail})
}

// link records, during a replay, how some tuples bore on rows of the result.
func (t *turn) link(role runtime.Role, inputs []runtime.Ref, rows ...int32) {
	if len(inputs) > 0 && len(rows) > 0 {
		t.Trace.Add(runtime.Link{Outputs: runtime.Refs(t.env.Outputs[0].ID, t.Period, rows...), Inputs: inputs, Role: role})
	}
}

// linkEach records, if tracing, that result i was made from the tuple at rows[i].
func (t *turn) linkEach(in input, rows []int32) {
	if t.Trace == nil {
		return
	}
	for i, row := range rows {
		t.link(in.role(), in.refs(row), int32(i))
	}
}

// gather returns the tuples at the given rows as the start of a result.
func (t *turn) gather(in input, rows []int32) *tuple.Batch {
	t.linkEach(in, rows)
	out := in.Gather(rows)
	out.Schema = t.env.Outputs[0].Schema
	return out
}

// share is gather for every row, and copies nothing.
func (t *turn) share(in input) *tuple.Batch {
	if t.Trace != nil {
		t.linkEach(in, new(sequence).upTo(in.Len))
	}
	return &tuple.Batch{Schema: t.env.Outputs[0].Schema, Dict: in.Dict, Len: in.Len, Cols: slices.Clip(in.Cols), Events: in.Events, Margins: in.Margins}
}

// checkSize refuses a result that would be too large, before it is made.
func checkSize(tuples int, advice string) error {
	if tuples > runtime.MaxTuples {
		return fmt.Errorf("the result would have more than the limit of %d tuples in one period; %s", runtime.MaxTuples, advice)
	}
	return nil
}
