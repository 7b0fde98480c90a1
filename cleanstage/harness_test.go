package cleanstage_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// data holds rows by input name. A row is its cells with commas between them,
// and rows have spaces between them.
type data map[string]string

// A rig steps a diagram whose times are plain numbers.
type rig struct {
	t       testing.TB
	diagram *diagrams.Diagram
	graph   *runtime.Graph
	engine  *runtime.Engine
	dict    *tuple.Dictionary
	tables  map[runtime.ID]*tuple.Batch
	// resumes moves to a new engine and a new dictionary before every period.
	resumes, traces bool
	// stage is the running clean block.
	stage runtime.Operator
}

// A spy shows its rig the operator that it starts.
type spy struct {
	runtime.Plan
	rig *rig
}

func (s spy) Start(env runtime.Env) runtime.Operator {
	s.rig.stage = s.Plan.Start(env)
	return s.rig.stage
}

func newRig(t testing.TB, text string) *rig { return newRigWith(t, text, runtime.PresentArithmetic()) }

func newRigWith(t testing.TB, text string, arithmetic runtime.Arithmetic) *rig {
	t.Helper()
	d, err := diagrams.Recompile("test.qd", []byte(text), diagrams.Extensions{}, arithmetic)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	b := &rig{t: t, diagram: d, dict: tuple.NewDictionary(), tables: make(map[runtime.ID]*tuple.Batch)}
	b.graph = new(*d.Graph)
	b.graph.Clean = slices.Clone(d.Graph.Clean)
	block := &b.graph.Clean[len(b.graph.Clean)-1]
	block.Plan = spy{block.Plan, b}
	b.engine = runtime.NewEngine(b.graph, runtime.State{})
	return b
}

// plan returns the clean block's plan.
func (b *rig) plan() *cleanstage.Plan {
	return b.graph.Clean[len(b.graph.Clean)-1].Plan.(spy).Plan.(*cleanstage.Plan)
}

// period returns a period with the given readings. Under hindsight, those are the ones
// that have come into sight. Tables stay until given again.
func (b *rig) period(number int64, inputs data) *runtime.Period {
	phase := runtime.Running
	if number < b.graph.Start {
		phase = runtime.History
	}
	p := b.graph.NewPeriod(number, phase, b.dict)
	p.Horizon += b.graph.Hindsight
	for _, input := range b.diagram.Inputs {
		r := b.graph.Relations[input.Relation]
		rows, isGiven := inputs[input.Name]
		switch {
		case r.Kind == runtime.Readings:
			p.Batches[b.graph.InputOf(r.ID)] = b.arrange(r, rows)
		case isGiven || b.tables[r.ID] == nil:
			b.tables[r.ID] = b.parse(r.Schema, rows)
			fallthrough
		default:
			b.tables[r.ID] = b.tables[r.ID].In(b.dict)
			p.Batches[r.ID] = b.tables[r.ID]
		}
	}
	return p
}

// arrange puts readings in order, period by period.
func (b *rig) arrange(r runtime.Relation, rows string) *tuple.Batch {
	parsed := b.parse(r.Schema, rows)
	byPeriod := make(map[int64][]int32)
	for row, t := range parsed.Cols[0] {
		byPeriod[b.graph.Clock.Period(t)] = append(byPeriod[b.graph.Clock.Period(t)], int32(row))
	}
	arranged := tuple.NewBatch(r.Schema, b.dict)
	for _, period := range slices.Sorted(maps.Keys(byPeriod)) {
		arranged.Append(new(runtime.Arranger).Arrange(parsed.Gather(byPeriod[period]), r.Key))
	}
	return arranged
}

func (b *rig) parse(schema tuple.Schema, rows string) *tuple.Batch {
	batch := tuple.NewBatch(schema, b.dict)
	for row := range strings.FieldsSeq(rows) {
		values := tuple.Repeat(tuple.Null, len(schema))
		for c, cell := range strings.Split(row, ",") {
			number, _ := strconv.ParseFloat(cell, 64)
			t := schema[c].Type
			switch {
			case cell == "":
			case t == tuple.String:
				values[c] = b.dict.Intern(cell)
			case t == tuple.Float:
				values[c] = tuple.FloatValue(number)
			case t == tuple.Tick:
				values[c] = tuple.Value(number * tuple.TicksPerUnit)
			default:
				values[c] = tuple.Value(number)
			}
		}
		batch.AppendRow(values...)
	}
	return batch
}

func (b *rig) try(number int64, inputs data) (*runtime.Period, error) {
	if b.resumes {
		b.engine = runtime.NewEngine(b.graph, b.engine.Snapshot())
		b.dict = tuple.NewDictionary()
		b.dict.Intern(fmt.Sprint("so that numbers shift ", number))
	}
	p := b.period(number, inputs)
	if b.traces {
		p.Trace = new(runtime.Trace)
	}
	return p, b.engine.Step(context.Background(), p)
}

func (b *rig) step(number int64, inputs data) *runtime.Period {
	b.t.Helper()
	p, err := b.try(number, inputs)
	if err != nil {
		b.t.Fatalf("%v\n%s", err, b.diagram.Text)
	}
	return p
}

func (b *rig) batch(p *runtime.Period, name string) *tuple.Batch {
	r, _ := b.graph.Find(name)
	return p.Batches[r.ID]
}

// label returns a tuple's cells but its time, with a + before a fix-up.
func label(batch *tuple.Batch, row int) string {
	cells := make([]string, len(batch.Schema)-1)
	for c := range cells {
		cells[c] = batch.Text(row, c+1, nil)
	}
	if batch.FixUps != nil && batch.FixUps[row] {
		return "+" + strings.Join(cells, ",")
	}
	return strings.Join(cells, ",")
}

// show lists a stream's tuples with their probabilities, in order.
func (b *rig) show(p *runtime.Period, name string) string {
	batch := b.batch(p, name)
	rows := make([]string, batch.Len)
	for row := range rows {
		rows[row] = fmt.Sprintf("%s:%.4g", label(batch, row), batch.Events.P(row))
	}
	return strings.Join(rows, " ")
}

// alternatives lists a stream's groups of two or more tuples, in sorted order.
func (b *rig) alternatives(p *runtime.Period, name string) string {
	batch := b.batch(p, name)
	groups := make(map[int32][]string)
	for row, group := range batch.Events.Alternatives() {
		if group >= 0 {
			groups[group] = append(groups[group], label(batch, row))
		}
	}
	return showGroups(slices.Collect(maps.Values(groups)))
}

func showGroups(groups [][]string) string {
	var texts []string
	for _, group := range groups {
		if len(group) > 1 {
			texts = append(texts, strings.Join(slices.Sorted(slices.Values(group)), "|"))
		}
	}
	slices.Sort(texts)
	return strings.Join(texts, " ")
}

func notes(p *runtime.Period) string {
	var texts []string
	for _, note := range p.Notes {
		texts = append(texts, fmt.Sprintf("%s %s %d", note.Subject, note.Kind, note.Count))
	}
	return strings.Join(texts, ", ")
}
