package surmise

// A custom operator is a pure function of a window. This file keeps the window
// for it, and so can snapshot it and trace it with no help from its author.

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/surmise-spe/surmise/internal/app/binding"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

type customPlan struct {
	spec    runtime.Spec
	inputs  []*binding.Binding
	output  *binding.Binding
	written tuple.Schema // the columns that the author fills, with or without the time
	apply   func(*firing) error
}

func (p *customPlan) Spec() runtime.Spec { return p.spec }

func (p *customPlan) Start(env runtime.Env) runtime.Operator {
	return &customOperator{plan: p, env: env, windows: make([][]held, len(env.Inputs))}
}

// bind matches the Go types to the inputs, and returns the result's columns.
func (p *customPlan) bind(inputs []runtime.Relation, rowTypes []reflect.Type, out reflect.Type) (tuple.Schema, error) {
	if len(inputs) != len(rowTypes) {
		return nil, fmt.Errorf("it takes %s, not %d", [...]string{1: "one input", 2: "two inputs"}[len(rowTypes)], len(inputs))
	}
	stream := slices.IndexFunc(inputs, isStream)
	if stream < 0 {
		return nil, errors.New("it needs a stream among its inputs")
	}
	for i, input := range inputs {
		fields, err := binding.ForReading(rowTypes[i], input.Schema)
		if err != nil {
			return nil, err
		}
		p.inputs = append(p.inputs, fields)
	}
	fields, err := binding.Fields(out)
	if err != nil {
		return nil, err
	}
	schema := tuple.Schema{inputs[stream].Schema[0]}
	first := 1
	for _, f := range fields {
		c := schema.Index(f.Name)
		switch {
		case f.Type == tuple.Unknown:
			return nil, fmt.Errorf("no column can hold the field %s, which is %s", f.Go.Name, f.Go.Type)
		case c > 0:
			return nil, fmt.Errorf("%s has two fields for the column %s", out, f.Name)
		case c == 0:
			first = 0
		default:
			schema = append(schema, f.Column)
		}
	}
	p.written = schema[first:]
	p.output, err = binding.ForWriting(out, p.written)
	return schema, err
}

// held is one period of an input.
type held struct {
	period int64
	batch  *tuple.Batch
}

type customOperator struct {
	plan    *customPlan
	env     runtime.Env
	windows [][]held // by input, oldest first; no batch is empty
}

func (o *customOperator) Step(step *runtime.Step, in []*tuple.Batch) ([]*tuple.Batch, error) {
	f := &firing{customOperator: o, step: step, out: o.env.NewBatch()}
	if o.slide(step, in) {
		f.solver = probops.NewSolver(step.Context)
		if err := o.plan.apply(f); err != nil {
			return nil, err
		}
	}
	return []*tuple.Batch{f.out}, nil
}

// slide moves the windows on, and reports whether the operator is due.
func (o *customOperator) slide(step *runtime.Step, in []*tuple.Batch) bool {
	spec := o.plan.spec
	var arrived, holding, sliding bool
	for i, batch := range in {
		window := o.windows[i]
		size := max(spec.Windows[i].Size, 1)
		for len(window) > 0 && window[0].period <= step.Period-size {
			window[0] = held{}
			window = window[1:]
		}
		if batch.Len > 0 {
			window = append(window, held{step.Period, batch})
		}
		o.windows[i] = window
		if isStream(o.env.Inputs[i]) {
			arrived = arrived || batch.Len > 0
			holding = holding || len(window) > 0
			sliding = size > 1
		}
	}
	if spec.Ratio == runtime.ManyToMany && sliding && spec.Trigger.Size == 1 {
		return arrived
	}
	return (step.Period+1)%spec.Trigger.Size == 0 && (holding || step.Phase != runtime.Draining)
}

// Due is the next trigger, since the author's function may make results of an
// empty window. While draining, it is called only on a window that holds a tuple.
func (o *customOperator) Due(from int64, phase runtime.Phase) int64 {
	spec := o.plan.spec
	trigger := runtime.NextTrigger(from, spec.Trigger.Size)
	for i, window := range o.windows {
		if !isStream(o.env.Inputs[i]) {
			continue
		}
		size := spec.Windows[i].Size
		if spec.Ratio == runtime.ManyToMany && size > 1 && spec.Trigger.Size == 1 {
			return runtime.Never
		}
		if phase == runtime.Running || len(window) > 0 && window[len(window)-1].period > trigger-size {
			return trigger
		}
	}
	return runtime.Never
}

func (o *customOperator) Snapshot(e *snapshot.Encoder) {
	for i, window := range o.windows {
		if o.plan.spec.Windows[i].Size <= 1 {
			window = nil // none of it lasts into the next period
		}
		e.Len(len(window))
		for _, h := range window {
			e.Int(h.period)
			e.Batch(h.batch)
		}
	}
}

func (o *customOperator) Restore(d *snapshot.Decoder) {
	for i, input := range o.env.Inputs {
		for range d.Len() {
			o.windows[i] = append(o.windows[i], held{d.Int(), d.Batch(input.Schema)})
		}
	}
}

// A firing is one call of a custom operator.
type firing struct {
	*customOperator
	step   *runtime.Step
	solver *probops.Solver
	given  []runtime.Ref // every input tuple, if tracing
	out    *tuple.Batch
}

func tuplesOf[T any](f *firing, input int) ([]Tuple[T], error) {
	var tuples []Tuple[T]
	var t Tuple[T]
	into := reflect.ValueOf(&t.Row).Elem()
	for _, h := range f.windows[input] {
		for row := range h.batch.Len {
			t.Event = eventOf(h.batch, row)
			if !t.Event.event.Possible() {
				continue
			}
			if err := f.plan.inputs[input].Scan(into, h.batch, row, f.env.Clock.Zone); err != nil {
				return nil, fmt.Errorf("reading %s: %w", f.env.Inputs[input].Name, err)
			}
			t.Event.solver = f.solver
			if f.step.Trace != nil {
				t.Event.origin = &origin{ref: runtime.Ref{Relation: f.env.Inputs[input].ID, Period: h.period, Row: int32(row)}}
				f.given = append(f.given, t.Event.origin.ref)
			}
			tuples = append(tuples, t)
		}
	}
	return tuples, nil
}

func emit[T any](f *firing, results []Tuple[T]) error {
	if err := f.solver.Err(); err != nil {
		return err
	}
	written := tuple.NewBatch(f.plan.written, f.out.Dict)
	var events probops.Builder
	var origins []*origin
	for i := range results {
		e := results[i].Event
		if e.formula().Possible() {
			if err := f.plan.output.Append(written, reflect.ValueOf(&results[i].Row).Elem()); err != nil {
				return err
			}
			events.Append(e.formula())
			origins = append(origins, e.origin)
		}
	}
	if f.step.Trace != nil {
		f.trace(origins)
	}
	return f.finish(written, events.Events())
}

func (f *firing) finish(written *tuple.Batch, events probops.Events) error {
	out := f.out
	out.Len = written.Len
	out.Cols = written.Cols
	out.Events = events
	out.Margins = events.Margins()
	if len(out.Cols) < len(out.Schema) {
		out.Cols = slices.Insert(out.Cols, 0, tuple.Repeat(f.step.Start, out.Len))
	}
	for row, t := range out.Cols[0] {
		if t == tuple.Null || f.env.Clock.Period(t) != f.step.Period {
			return fmt.Errorf("a result's time, %q, is not in this period", out.Text(row, 0, f.env.Clock.Zone))
		}
	}
	estimates := 0
	for _, margin := range out.Margins {
		if margin > 0 {
			estimates++
		}
	}
	f.step.Note(runtime.Note{Kind: runtime.Estimates, Count: estimates})
	return nil
}

func (f *firing) trace(origins []*origin) {
	var fromAll []runtime.Ref
	link := func(outputs, inputs []runtime.Ref, role runtime.Role) {
		if len(outputs) > 0 && len(inputs) > 0 {
			f.step.Trace.Add(runtime.Link{Outputs: outputs, Inputs: inputs, Role: role})
		}
	}
	for row, o := range origins {
		result := runtime.Refs(f.env.Outputs[0].ID, f.step.Period, int32(row))
		if o == nil {
			fromAll = append(fromAll, result...)
			continue
		}
		present, absent := o.inputs()
		link(result, present, runtime.Input)
		link(result, absent, runtime.Absent)
	}
	link(fromAll, f.given, runtime.Input)
}
