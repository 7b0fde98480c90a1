package cleanstage_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// data holds rows by input name. A row is its cells with commas between them,
// and rows have spaces between them.
type data map[string]string

// A bench steps a diagram whose times are plain numbers.
type bench struct {
	t       testing.TB
	diagram *diagrams.Diagram
	graph   *runtime.Graph
	engine  *runtime.Engine
	dict    *tuple.Dictionary
	tables  map[runtime.ID]*tuple.Batch
	// resumes moves to a new engine and a new dictionary before every period.
	resumes, traces bool
}

func newBench(t testing.TB, text string) *bench {
	t.Helper()
	d, err := diagrams.Compile("test.qd", []byte(text), diagrams.Extensions{})
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return &bench{t: t, diagram: d, graph: d.Graph, engine: runtime.NewEngine(d.Graph, runtime.State{}),
		dict: tuple.NewDictionary(), tables: make(map[runtime.ID]*tuple.Batch)}
}

// period returns a period with the given readings. Tables stay until given again.
func (b *bench) period(number int64, inputs data) *runtime.Period {
	phase := runtime.Running
	if number < b.graph.Start {
		phase = runtime.History
	}
	p := b.graph.NewPeriod(number, phase, b.dict)
	for _, input := range b.diagram.Inputs {
		r := b.graph.Relations[input.Relation]
		rows, isGiven := inputs[input.Name]
		switch {
		case r.Kind == runtime.Readings:
			p.Batches[r.ID] = new(runtime.Arranger).Arrange(b.parse(r.Schema, rows), r.Key)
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

func (b *bench) parse(schema tuple.Schema, rows string) *tuple.Batch {
	batch := tuple.NewBatch(schema, b.dict)
	for row := range strings.FieldsSeq(rows) {
		values := tuple.Repeat(tuple.Null, len(schema))
		for c, cell := range strings.Split(row, ",") {
			number, _ := strconv.ParseFloat(cell, 64)
			switch t := schema[c].Type; {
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

func (b *bench) try(number int64, inputs data) (*runtime.Period, error) {
	if b.resumes {
		b.engine, b.dict = runtime.NewEngine(b.graph, b.engine.Snapshot()), tuple.NewDictionary()
		b.dict.Intern(fmt.Sprint("so that numbers shift ", number))
	}
	p := b.period(number, inputs)
	if b.traces {
		p.Trace = new(runtime.Trace)
	}
	return p, b.engine.Step(context.Background(), p)
}

func (b *bench) step(number int64, inputs data) *runtime.Period {
	b.t.Helper()
	p, err := b.try(number, inputs)
	if err != nil {
		b.t.Fatalf("%v\n%s", err, b.diagram.Text)
	}
	return p
}

func (b *bench) batch(p *runtime.Period, name string) *tuple.Batch {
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
func (b *bench) show(p *runtime.Period, name string) string {
	batch := b.batch(p, name)
	rows := make([]string, batch.Len)
	for row := range rows {
		rows[row] = fmt.Sprintf("%s:%.4g", label(batch, row), batch.Events.P(row))
	}
	return strings.Join(rows, " ")
}

// alternatives lists a stream's groups of two or more tuples, in sorted order.
func (b *bench) alternatives(p *runtime.Period, name string) string {
	batch, groups := b.batch(p, name), make(map[int32][]string)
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
