package operators_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit/runs"
	"github.com/surmise-spe/surmise/runtime"
)

// A setup is a diagram and its input: for each stream or table, CSV with the
// declared columns in order and no header.
type setup struct {
	diagram string
	input   map[string]string
}

func (s setup) String() string {
	text := s.diagram
	for _, name := range slices.Sorted(maps.Keys(s.input)) {
		text += fmt.Sprintf("\n-- %s --\n%s", name, s.input[name])
	}
	return text
}

func compile(t testing.TB, text string) *diagrams.Diagram {
	t.Helper()
	d, err := diagrams.Compile("test.qd", []byte(text), diagrams.Extensions{})
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return d
}

func parse(schema tuple.Schema, dict *tuple.Dictionary, csv string) *tuple.Batch {
	b := tuple.NewBatch(schema, dict)
	for _, line := range strings.Fields(csv) {
		var values []tuple.Value
		for c, text := range strings.Split(line, ",") {
			values = append(values, parseValue(schema[c].Type, dict, text))
		}
		b.AppendRow(values...)
	}
	return b
}

func parseValue(t tuple.Type, dict *tuple.Dictionary, text string) tuple.Value {
	number, _ := strconv.ParseFloat(text, 64)
	switch {
	case text == "":
		return tuple.Null
	case t == tuple.String:
		return dict.Intern(text)
	case t == tuple.Float:
		return tuple.FloatValue(number)
	case t == tuple.Tick:
		return tuple.Value(math.Round(number * tuple.TicksPerUnit))
	case t == tuple.Timestamp:
		moment, _ := time.Parse(time.RFC3339Nano, text)
		return tuple.Value(moment.UnixNano())
	}
	return tuple.Value(number)
}

// periods returns the periods of a run, with their input and not yet stepped.
func (s setup) periods(t testing.TB) (*runtime.Graph, []*runtime.Period) {
	t.Helper()
	d := compile(t, s.diagram)
	g := d.Graph
	periods, err := runs.Try(t, g, s.inputs(d))
	if err != nil {
		t.Fatalf("%v\n%s", err, s)
	}
	dict := tuple.NewDictionary()
	for i, p := range periods {
		periods[i] = runs.Again(g, p, dict)
		periods[i].Trace = new(runtime.Trace)
		for _, table := range g.OfKind(runtime.Table) {
			periods[i].Batches[table.ID] = periods[0].Batches[table.ID]
		}
	}
	return g, periods
}

func (s setup) inputs(d *diagrams.Diagram) map[runtime.ID]*tuple.Batch {
	dict := tuple.NewDictionary()
	inputs := make(map[runtime.ID]*tuple.Batch)
	for _, in := range d.Inputs {
		inputs[in.Relation] = parse(d.Graph.Relations[in.Relation].Schema, dict, s.input[in.Name])
	}
	return inputs
}

// run steps every period, traced, through one engine.
func (s setup) run(t testing.TB) (*runtime.Graph, []*runtime.Period) {
	t.Helper()
	g, periods := s.periods(t)
	engine := runtime.NewEngine(g, runtime.State{})
	for _, p := range periods {
		if err := engine.Step(t.Context(), p); err != nil {
			t.Fatalf("%v\n%s", err, s)
		}
	}
	return g, periods
}

// failure returns the error that ends a run, which is not traced.
func (s setup) failure(ctx context.Context, t testing.TB) error {
	t.Helper()
	d := compile(t, s.diagram)
	driver := runtime.NewDriver(runtime.DriverConfig{Graph: d.Graph, Sink: new(runs.Recorder)})
	if err := runs.Feed(driver, s.inputs(d)); err != nil {
		t.Fatal(err)
	}
	return driver.End(ctx)
}

// render returns a batch's tuples as CSV, with floats to the given digits and
// then the probability, unless it is 1.
func render(b *tuple.Batch, digits int) (lines []string) {
	for row := range b.Len {
		var cells []string
		for c, column := range b.Schema {
			v := b.Cols[c][row]
			if column.Type == tuple.Float && v != tuple.Null {
				cells = append(cells, strconv.FormatFloat(v.Float(), 'g', digits, 64))
			} else {
				cells = append(cells, b.Text(row, c, time.UTC))
			}
		}
		p := b.Events.P(row)
		if p != 1 {
			cells = append(cells, "p="+strconv.FormatFloat(p, 'g', digits, 64))
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return lines
}

func find(t testing.TB, g *runtime.Graph, name string) runtime.ID {
	t.Helper()
	r, ok := g.Find(name)
	if !ok {
		t.Fatalf("there is no relation named %s", name)
	}
	return r.ID
}
