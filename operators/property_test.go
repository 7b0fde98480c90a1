package operators_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/lab/worlds"
	"github.com/surmise-spe/surmise/internal/testkit/randomdiagram"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

var seeds = flag.Uint64("seeds", 50, "how many random diagrams each property is tried on")

// longDiagram has the long windows and spans that random diagrams lack.
const longDiagram = `period 1
stream a(t time, k string, g string, x int, q prob)
stream b(t time, k string, g string, x int, q prob)
table known(k string, w int)
looked = Read(b, known, on: [k])
both   = Union(a, b)
near   = Join(a, b, on: a.k = b.k and a.x <= b.x, within: %[1]d)
tabled = Join(known, a, on: [k])
spare  = Except(b, known, by: [k])
seen   = Distinct(both, by: [g], window: %[1]d, every: %[2]d)
unseen = Except(known, Distinct(a, by: [k], window: %[1]d, every: %[2]d), by: [k])
again  = CountDistinct(seen, g, window: %[3]d, every: 1)
kinds  = CountDistinct(both, x, window: %[1]d, every: %[2]d)
perg   = CountDistinct(b, x, by: [g], window: %[1]d rows, every: %[3]d rows)
lately = Distinct(both, by: [k], window: %[1]d rows, every: %[3]d rows)
close  = Join(a, b, on: [k], within: %[3]d.3)
closer = Join(a, b, on: [g], within: 0.3)
moves  = Changes(a, by: [k], of: g, absence: %[3]d)
timed  = Aggregate(both, by: [g], window: %[1]d, every: %[2]d, %[4]s)
rowed  = Aggregate(b, window: %[1]d rows, every: %[2]d rows, %[4]s)
shared = Aggregate(Map(near, x: a.x + b.x), window: %[3]d, every: %[2]d, %[4]s)
`

const allMeasures = "n: count(), m: count(x), s: sum(x), mean: avg(x), low: min(x / 2), high: max(x), " +
	"v: variance(count()), vs: variance(sum(x)), c: chance(count() >= 3)"

// longSetup has many periods, some of them empty, and few uncertain tuples.
func longSetup(seed uint64) setup {
	random := rand.New(rand.NewPCG(seed, 1))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	rows := func(n int) (csv string) {
		for i := range n {
			q := "1"
			if i < 4 {
				q = pick("0", "0.1", "0.2", "0.25")
			}
			csv += fmt.Sprintf("%g,%s,%s,%s,%s\n", float64(random.IntN(80)-20)/4, pick("k0", "k1", "k2", ""), pick("g0", "g1", ""), pick("", "1", "2", "-3", "7"), q)
		}
		return csv
	}
	diagram := fmt.Sprintf(longDiagram, 1+random.IntN(7), 1+random.IntN(4), 1+random.IntN(3), allMeasures)
	return setup{diagram, map[string]string{"a": rows(25), "b": rows(25), "known": "k0,1 k0,2 k2,3 ,4"}}
}

// eachSetup calls check with random diagrams, then with a few long runs.
func eachSetup(check func(setup)) {
	for seed := range *seeds {
		s := setup{input: make(map[string]string)}
		for _, file := range randomdiagram.Generate(seed).Files {
			if name, ok := strings.CutSuffix(file.Name, ".csv"); ok {
				_, s.input[name], _ = strings.Cut(string(file.Data), "\n")
			} else {
				s.diagram = string(file.Data)
			}
		}
		check(s)
	}
	for seed := range *seeds / 10 {
		check(longSetup(seed))
		check(timedSetup(seed))
		check(linkedSetup(seed))
	}
}

func TestMatchesPossibleWorlds(t *testing.T) {
	eachSetup(func(s setup) {
		g, periods := s.run(t)
		report, err := worlds.Check(t.Context(), g, periods, worlds.Options{})
		if err != nil || report.Mismatches != nil {
			t.Fatalf("%v\n%s\n%s", err, strings.Join(report.Mismatches, "\n"), s)
		}
	})
}

func TestMatchesNaiveEvaluation(t *testing.T) {
	eachSetup(func(s setup) {
		g, periods := s.run(t)
		for _, node := range g.Operators() {
			n := &naive{graph: g, periods: periods, node: node}
			for _, p := range periods {
				n.answers = nil
				if !n.step(p) {
					break
				}
				problem := compare(p, node.Outputs[0], n.answers)
				if problem != "" {
					t.Fatalf("%s, period %d: %s\n%s", node.Name, p.Number, problem, s)
				}
			}
		}
	})
}

// compare pairs a relation's tuples with answers of the same values, probability and links.
func compare(p *runtime.Period, id runtime.ID, answers []answer) string {
	b := p.Batches[id]
	if !slices.IsSorted(b.Cols[0]) {
		return "the tuples are not in order of time"
	}
	for row := range b.Len {
		links := linksOf(p, runtime.Ref{Relation: id, Period: p.Number, Row: int32(row)})
		i := slices.IndexFunc(answers, func(a answer) bool {
			return near(a.p, b.Events.P(row)) && sameValues(b, row, a.values) && a.admits(links)
		})
		if i < 0 {
			return fmt.Sprintf("%s, from %v, is not among %v", render(b, -1)[row], links, answers)
		}
		answers = slices.Delete(answers, i, i+1)
	}
	answers = slices.DeleteFunc(answers, func(a answer) bool { return near(a.p, 0) })
	if len(answers) > 0 {
		return fmt.Sprintf("%v are missing from %v", answers, render(b, -1))
	}
	return ""
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9 }

func sameValues(b *tuple.Batch, row int, values []tuple.Value) bool {
	for c, want := range values {
		got := b.Cols[c][row]
		if got != want && (b.Schema[c].Type != tuple.Float || got == tuple.Null || want == tuple.Null || !near(got.Float(), want.Float())) {
			return false
		}
	}
	return len(values) == len(b.Cols)
}

func linksOf(p *runtime.Period, result runtime.Ref) (links []string) {
	for _, link := range p.Trace.Links {
		for _, ref := range link.Inputs {
			if slices.Contains(link.Outputs, result) {
				links = append(links, linkText(link.Role, ref))
			}
		}
	}
	slices.Sort(links)
	return links
}

// Each period gets a new engine, and a dictionary that numbers strings its own way.
func TestResumingChangesNothing(t *testing.T) {
	eachSetup(func(s setup) {
		g, want := s.run(t)
		_, periods := s.periods(t)
		var state runtime.State
		for i, p := range periods {
			p.Dict = tuple.NewDictionary()
			p.Dict.Intern(fmt.Sprint("k", i%3))
			for id, b := range p.Batches {
				if b != nil {
					p.Batches[id] = b.In(p.Dict)
				}
			}
			engine := runtime.NewEngine(g, state)
			if err := engine.Step(t.Context(), p); err != nil {
				t.Fatalf("%v\n%s", err, s)
			}
			state = engine.Snapshot()
			for id, b := range p.Batches {
				got := render(b, -1)
				want := render(want[i].Batches[id], -1)
				if !slices.Equal(got, want) {
					t.Fatalf("%s is %v, but was %v\n%s", g.Relations[id].Name, got, want, s)
				}
			}
			got := fmt.Sprint(p.Trace)
			want := fmt.Sprint(want[i].Trace)
			if got != want {
				t.Fatalf("the trace of period %d is\n%s, but was\n%s\n%s", p.Number, got, want, s)
			}
		}
	})
}

func TestDamagedSnapshotsAreErrors(t *testing.T) {
	g, periods := longSetup(1).periods(t)
	engine := runtime.NewEngine(g, runtime.State{})
	half := len(periods) / 2
	for _, p := range periods[:half] {
		if err := engine.Step(t.Context(), p); err != nil {
			t.Fatal(err)
		}
	}
	state := engine.Snapshot()
	for size := 1; size < len(state.Query); size += 7 {
		cut := runtime.State{Clean: state.Clean, Query: state.Query[:size]}
		err := runtime.NewEngine(g, cut).Step(t.Context(), g.NewPeriod(periods[half].Number, runtime.Running, tuple.NewDictionary()))
		if !errors.Is(err, snapshot.ErrDamaged) {
			t.Fatalf("cut to %d bytes: got %v", size, err)
		}
	}
}

// Each value of a column that is declared copied or chosen must be in a tuple that
// the result is linked to.
func TestColumnsComeFromTheirSources(t *testing.T) {
	eachSetup(func(s setup) {
		g, periods := s.run(t)
		for _, node := range g.Query {
			sources := operators.Sources(g, node)
			if len(sources) != len(g.Relations[node.Outputs[0]].Schema) {
				t.Fatalf("%s declares %d columns\n%s", node.Name, len(sources), s)
			}
			for col, source := range sources {
				if source.Kind == operators.Derived {
					continue
				}
				if ref, ok := unexplained(periods, node, col, source); ok {
					t.Fatalf("column %d of %s at %v is not from %v\n%s", col, node.Name, ref, source, s)
				}
			}
		}
	})
}

func unexplained(periods []*runtime.Period, node runtime.Node, col int, source operators.Source) (runtime.Ref, bool) {
	byNumber := make(map[int64]*runtime.Period)
	for _, p := range periods {
		byNumber[p.Number] = p
		results := p.Batches[node.Outputs[0]]
		for row, v := range results.Cols[col] {
			result := runtime.Ref{Relation: node.Outputs[0], Period: p.Number, Row: int32(row)}
			has := func(ref runtime.Ref) bool {
				return slices.ContainsFunc(source.From, func(c operators.InputColumn) bool {
					b := byNumber[ref.Period].Batches[ref.Relation]
					return node.Inputs[c.Input] == ref.Relation && b.Cols[c.Col][ref.Row] == v
				})
			}
			explains := func(link runtime.Link) bool {
				return slices.Contains(link.Outputs, result) && slices.ContainsFunc(link.Inputs, has)
			}
			if v != tuple.Null && !slices.ContainsFunc(p.Trace.Links, explains) {
				return result, true
			}
		}
	}
	return runtime.Ref{}, false
}
