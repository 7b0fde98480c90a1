package worlds

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// A custom operator keeps every tuple, with the events that it is told to make.
type custom struct {
	runtime.Stateless
	runtime.Reactive
	events func(*runtime.Step, *tuple.Batch) probops.Events
}

func (custom) Spec() runtime.Spec {
	return runtime.Spec{Windows: []runtime.Extent{runtime.OnePeriod()}, Trigger: runtime.OnePeriod()}
}

func (c custom) Start(runtime.Env) runtime.Operator { return c }

func (c custom) Step(step *runtime.Step, in []*tuple.Batch) ([]*tuple.Batch, error) {
	out := *in[0]
	out.Events = c.events(step, in[0])
	return []*tuple.Batch{&out}, nil
}

// scaled makes new events, whose probabilities are a function of the old.
func scaled(f func(p float64) float64) custom {
	return custom{events: func(step *runtime.Step, in *tuple.Batch) probops.Events {
		p := make([]float64, in.Len)
		for row := range p {
			p[row] = f(in.Events.P(row))
		}
		return step.Mint.Events(p, nil)
	}}
}

var schema = tuple.Schema{{Name: "t", Type: tuple.Tick}, {Name: "x", Type: tuple.Int}}

// run steps one period of n tuples, each of probability 0.5, through a plan.
func run(t *testing.T, plan runtime.Plan, result tuple.Schema, n int) (*runtime.Graph, []*runtime.Period) {
	t.Helper()
	g := &runtime.Graph{Clock: runtime.Clock{Type: tuple.Tick, Length: tuple.TicksPerUnit}}
	in := g.Add(runtime.Relation{Name: "in", Kind: runtime.Raw, Schema: schema})
	out := g.Add(runtime.Relation{Name: "out", Kind: runtime.Derived, Schema: result})
	g.Query = []runtime.Node{{Name: "out", Plan: plan, Inputs: []runtime.ID{in}, Outputs: []runtime.ID{out}}}
	p := g.NewPeriod(0, runtime.Running, tuple.NewDictionary())
	p.Batches[in] = tuple.NewBatch(schema, p.Dict)
	for x := range n {
		p.Batches[in].AppendRow(0, tuple.Value(x))
	}
	p.Batches[in].Events = new(probops.Mint).Events(slices.Repeat([]float64{0.5}, n), nil)
	if err := runtime.NewEngine(g, runtime.State{}).Step(t.Context(), p); err != nil {
		t.Fatal(err)
	}
	return g, []*runtime.Period{p}
}

func TestCustomOperators(t *testing.T) {
	square := scaled(func(p float64) float64 { return p * p })
	for name, c := range map[string]struct {
		plan  runtime.Plan
		given []string
		want  string
	}{
		"keeps events":       {plan: custom{events: func(_ *runtime.Step, in *tuple.Batch) probops.Events { return in.Events }}},
		"adds its own doubt": {plan: scaled(func(p float64) float64 { return p / 2 })},
		"is named as given":  {plan: square, given: []string{"OUT"}},
		"squares":            {plan: square, want: "out, in the period at 0: (t=0, x=0) has probability 0.25, but the worlds give 0.5"},
		"forgets events":     {plan: scaled(func(p float64) float64 { return p }), want: "has the right probability but the wrong event"},
	} {
		g, periods := run(t, c.plan, schema, 1)
		report, err := Check(t.Context(), g, periods, Options{Given: c.given})
		got := strings.Join(report.Mismatches, "\n")
		if err != nil || (got == "") != (c.want == "") || !strings.Contains(got, c.want) || len(report.Given) != len(c.given) {
			t.Errorf("%s: got %+v, %v", name, report, err)
		}
	}
}

func TestEveryWrongFigureIsFound(t *testing.T) {
	var plan operators.Aggregate
	for f := operators.Count; f <= operators.Last; f++ {
		plan.Measures = append(plan.Measures, operators.Measure{
			Name: fmt.Sprint("m", f), Function: f, Value: scalar.NewColumn(0, 1, "x", tuple.Int), Compare: scalar.Lt, Bound: 2,
		})
	}
	for wrong := range len(plan.Measures) + 1 {
		g, periods := run(t, plan, plan.Schema(schema), 3)
		cell := &periods[0].Batches[1].Cols[wrong][0]
		if wrong > 0 {
			if plan.Measures[wrong-1].Chooses() {
				*cell = 1
			} else {
				*cell = tuple.FloatValue(cell.Float() + 1e-7)
			}
		}
		report, err := Check(t.Context(), g, periods, Options{})
		if err != nil || len(report.Mismatches) != min(1, wrong) || report.Worlds != 8 {
			t.Errorf("column %d: got %+v, %v", wrong, report, err)
		}
	}
}

func TestTooManyWorldsAreRefused(t *testing.T) {
	g, periods := run(t, operators.Distinct{}, schema[:1], 40)
	if _, err := Check(t.Context(), g, periods, Options{}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestLargeInputsAreCheckedInParts(t *testing.T) {
	byX := operators.Distinct{Grouping: operators.Grouping{By: []int{1}}}
	count := operators.CountDistinct{Column: 1}
	for name, c := range map[string]struct {
		plan   runtime.Plan
		result tuple.Schema
		spoil  func(results *tuple.Batch)
		want   string
	}{
		"right tuples":   {byX, schema, func(*tuple.Batch) {}, ""},
		"right figure":   {count, count.Schema(schema), func(*tuple.Batch) {}, ""},
		"lost tuple":     {byX, schema, func(b *tuple.Batch) { b.Len-- }, "(t=0, x=39) has probability 0,"},
		"wrong figure":   {count, count.Schema(schema), func(b *tuple.Batch) { b.Cols[1][0] = 0 }, "the worlds give 20"},
		"swapped events": {byX, schema, func(b *tuple.Batch) { slices.Reverse(b.Cols[1]) }, "the wrong event"},
	} {
		g, periods := run(t, c.plan, c.result, 40)
		c.spoil(periods[0].Batches[1])
		report, err := Check(t.Context(), g, periods, Options{})
		got := strings.Join(report.Mismatches, "\n")
		if err != nil || (got == "") != (c.want == "") || !strings.Contains(got, c.want) || report.Worlds != 80 {
			t.Errorf("%s: got %+v, %v", name, report, err)
		}
	}
}
