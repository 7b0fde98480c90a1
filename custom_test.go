package surmise

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/lab/worlds"
	"github.com/surmise-spe/surmise/runtime"
)

// once gives each member of staff who was seen exactly once in the window.
func once(sightings, staff []Tuple[person], args struct{ Ignore []string }) (out []Tuple[person], _ error) {
	for _, member := range staff {
		none := Event{}
		one := Or()
		for _, s := range sightings {
			if s.Row == member.Row && !slices.Contains(args.Ignore, s.Row.Who) {
				one = Or(And(one, Not(s.Event)), And(none, s.Event))
				none = And(none, Not(s.Event))
			}
		}
		out = append(out, Tuple[person]{member.Row, And(member.Event, one)})
	}
	return out, nil
}

func compileOnce(call string) (*Diagram, error) {
	return Compile("once.qd", `period 1
		stream seen(t time, who string key, q prob)
		table staff(hired time, who string key)
		once = `+call+`
		ever = Distinct(once, by: [who], window: 4, every: 2)
		output ever`,
		NewOperator2("Once", Spec{Window: 3, Every: 1, Ratio: ManyToOne}, once))
}

func runOnce(t *testing.T) (*runtime.Graph, []*runtime.Period) {
	diagram, err := compileOnce(`Once(seen, staff, ignore: ["cy"])`)
	must(t, err)
	run := diagram.Start(t.Context())
	recorded := run.inside().Record()
	must(t, SetTable(run, "staff", []struct {
		Hired int
		Who   string
	}{{0, "ada"}, {0, "bo"}, {0, "cy"}}))
	must(t, Push(run, "seen", []seen{{1, "ada", 0.5}, {2, "ada", 0.25}, {2, "cy", 1}, {3, "bo", 0.5}}...), run.Close())
	return embedded.Inside(diagram).Graph, *recorded
}

func describe(g *runtime.Graph, p *runtime.Period) (rows []string) {
	relation, _ := g.Find("once")
	for batch, row := p.Batches[relation.ID], 0; row < batch.Len; row++ {
		rows = append(rows, fmt.Sprintf("%d %s %g", p.Number, batch.Text(row, 1, nil), batch.Events.P(row)))
	}
	return rows
}

func TestACustomWindowIsExact(t *testing.T) {
	g, periods := runOnce(t)
	var got []string
	for _, p := range periods {
		got = append(got, describe(g, p)...)
	}
	want := []string{"1 ada 0.5", "2 ada 0.5", "3 ada 0.5", "3 bo 0.5", "4 ada 0.25", "4 bo 0.5", "5 bo 0.5"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if report, err := worlds.Check(t.Context(), g, periods, worlds.Options{}); err != nil || report.Mismatches != nil {
		t.Errorf("got %v, %v", report, err)
	}
}

func TestACustomOperatorReplaysAndTracesFromASnapshot(t *testing.T) {
	g, periods := runOnce(t)
	var state runtime.State
	var links []string
	for _, p := range periods {
		again := g.NewPeriod(p.Number, p.Phase, tuple.NewDictionary())
		for _, r := range append(g.OfKind(runtime.Table), g.OfKind(runtime.Readings)...) {
			again.Batches[r.ID] = p.Batches[r.ID].In(again.Dict)
		}
		again.Trace = new(runtime.Trace)
		engine := runtime.NewEngine(g, state)
		must(t, engine.Step(t.Context(), again))
		state = engine.Snapshot()
		if !slices.Equal(describe(g, again), describe(g, p)) {
			t.Errorf("got %q, want %q", describe(g, again), describe(g, p))
		}
		for _, link := range again.Trace.Links {
			out := link.Outputs[0]
			if g.Relations[out.Relation].Name == "once" && out.Period == 3 && out.Row == 0 {
				for _, in := range link.Inputs {
					links = append(links, fmt.Sprintf("%s %s:%d:%d", link.Role, g.Relations[in.Relation].Name, in.Period, in.Row))
				}
			}
		}
	}
	slices.Sort(links)
	want := []string{"absent seen:1:0", "absent seen:2:0", "input seen:1:0", "input seen:2:0", "input staff:3:0"}
	if !slices.Equal(links, want) {
		t.Errorf("got %q, want %q", links, want)
	}
}

func TestAWrongCallIsAFaultInTheDiagram(t *testing.T) {
	for call, want := range map[string]string{
		`Once(seen, ignore: [])`:                     "two inputs",
		`Once(seen, staff)`:                          "the argument ignore is missing",
		`Once(seen, staff, ignore: [], skip: 1)`:     "no argument named skip",
		`Once(seen, staff, ignore: [1])`:             "1 is not of type string",
		`Once(Map(seen, w: who), staff, ignore: [])`: "no column for the field Who",
	} {
		if _, err := compileOnce(call); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "once.qd:4:") {
			t.Errorf("%s: got error %v, want %s", call, err, want)
		}
	}
}

func TestAFaultyOperatorEndsTheRun(t *testing.T) {
	type timed struct{ T int }
	spec := Spec{Window: 1, Ratio: OneToOne}
	for want, operator := range map[string]Extension{
		"the Window must be": NewOperator("Op", Spec{}, func(in []Tuple[person], _ struct{}) ([]Tuple[person], error) { return in, nil }),
		"at 1: no luck":      NewOperator("Op", spec, func([]Tuple[person], struct{}) ([]Tuple[person], error) { return nil, errors.New("no luck") }),
		"out of range":       NewOperator("Op", spec, func(in []Tuple[person], _ struct{}) ([]Tuple[person], error) { return in[len(in)+1:], nil }),
		"not in this period": NewOperator("Op", spec, func([]Tuple[person], struct{}) ([]Tuple[timed], error) { return make([]Tuple[timed], 1), nil }),
	} {
		diagram, err := Compile("op.qd", "period 1\nstream seen(t time, who string)\nout = Op(seen)\noutput out", operator)
		if err == nil {
			run := diagram.Start(t.Context())
			err = errors.Join(Push(run, "seen", seen{1, "a", 1}), run.Close())
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %s", err, want)
		}
	}
}

func TestACustomOperatorOrFunctionHidesALaterBuiltInOne(t *testing.T) {
	type row struct{ X float64 }
	same := func(in []Tuple[row], _ struct{}) ([]Tuple[row], error) { return in, nil }
	abs := func(x float64) (float64, error) { return math.Abs(x), nil }
	extensions := []Extension{NewFunction("median", abs), NewFunction("argmax", abs)}
	for _, name := range []string{"Visits", "sequence", "Sustained", "Hold"} {
		extensions = append(extensions, NewOperator(name, Spec{Window: 1, Ratio: OneToOne}, same))
	}
	_, err := Compile("q.qd", `period 1
		stream s(t time, x float)
		out = Aggregate(Hold(Sustained(Sequence(Visits(Map(s, x: median(x)))))), m: median(argmax(x)))`, extensions...)
	if err != nil {
		t.Error(err)
	}
}
