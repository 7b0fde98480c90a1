package lineage

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/internal/testkit/randomdiagram"
	"github.com/surmise-spe/surmise/provenance/internal/specs"
	"github.com/surmise-spe/surmise/runtime"
)

// randomSample returns a random diagram, with the input of three laid end to end.
func randomSample(t *testing.T, seed uint64) sample {
	archive := randomdiagram.Generate(seed)
	for part := range uint64(2) {
		for i, file := range randomdiagram.Generate(seed + (part+1)<<32).Files {
			for line := range bytes.Lines(file.Data) {
				if (file.Name == "a.csv" || file.Name == "b.csv") && line[0] != 't' {
					archive.Files[i].Data = fmt.Appendf(archive.Files[i].Data, "%d%s", uint64(line[0]-'0')+3+4*part, line[1:])
				}
			}
		}
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s", txtar.Format(archive))
		}
	})
	return newSample(t, archive)
}

// explicit is lineage as recorded edge by edge in one straight run, with no store,
// no snapshot and no use of the specs.
type explicit struct {
	sample
	periods map[int64]*runtime.Period
	links   map[runtime.Ref][]runtime.Link
	tuples  []runtime.Ref
}

func traceExplicitly(t *testing.T, s sample) explicit {
	e := explicit{sample: s, links: make(map[runtime.Ref][]runtime.Link)}
	e.periods = s.run(t, func(p *runtime.Period) { p.Trace = &runtime.Trace{} }, func(p *runtime.Period, _ *runtime.Engine) {
		for _, link := range p.Trace.Links {
			for _, output := range link.Outputs {
				e.links[output] = append(e.links[output], link)
			}
		}
		for id, b := range p.Batches {
			for row := range b.Len {
				if ref := (runtime.Ref{Relation: runtime.ID(id), Period: p.Number, Row: int32(row)}); ref == e.canonical(ref) {
					e.tuples = append(e.tuples, ref)
				}
			}
		}
	})
	return e
}

func (e explicit) canonical(ref runtime.Ref) runtime.Ref {
	if e.Graph.Relations[ref.Relation].Kind == runtime.Table {
		ref.Period = e.sample.periods[0].Number
	}
	return ref
}

func (e explicit) describe(ref runtime.Ref) string {
	return Describe(e.Graph, &Tuple{Ref: ref, Batch: e.periods[ref.Period].Batches[ref.Relation]})
}

// behind returns the tuples behind one, and every edge among them as text.
func (e explicit) behind(root runtime.Ref) (tuples map[runtime.Ref]bool, edges []string) {
	tuples = map[runtime.Ref]bool{root: true}
	for queue := []runtime.Ref{root}; len(queue) > 0; queue = queue[1:] {
		for _, link := range e.links[queue[0]] {
			edges = append(edges, fmt.Sprintln(e.describe(queue[0]), link.Role, link.Rule, link.Detail))
			for _, input := range link.Inputs {
				input = e.canonical(input)
				edges = append(edges, fmt.Sprintln(e.Graph.TupleID(queue[0]), link.Role, e.describe(input)))
				if !tuples[input] {
					tuples[input] = true
					queue = append(queue, input)
				}
			}
		}
	}
	slices.Sort(edges)
	return tuples, edges
}

func edgesOf(g *Graph) (edges []string) {
	graph := g.Archive.Graph
	for _, t := range g.Tuples {
		for _, link := range t.Causes {
			edges = append(edges, fmt.Sprintln(Describe(graph, t), link.Role, link.Rule, link.Detail))
			for _, input := range link.Inputs {
				edges = append(edges, fmt.Sprintln(graph.TupleID(t.Ref), link.Role, Describe(graph, input)))
			}
		}
	}
	slices.Sort(edges)
	return edges
}

// forget empties the cache, so that the next question must find its own periods.
func (a *Archive) forget() {
	a.replays = newReplayer(a.Archive)
}

// checkAgainstExplicit asks why of every nth tuple that a sample computes and of
// every result, and the impact of some inputs, in random order.
func checkAgainstExplicit(t *testing.T, s sample, a *Archive, nth int) {
	e := traceExplicitly(t, s)
	r := rand.New(rand.NewPCG(1, 2))
	touches := make(map[runtime.Ref][]runtime.Ref)
	for _, i := range r.Perm(len(e.tuples)) {
		ref := e.tuples[i]
		if a.Maker(ref) != nil && len(e.links[ref]) == 0 {
			t.Fatalf("%s has no links", e.describe(ref))
		}
		tuples, want := e.behind(ref)
		for cause := range tuples {
			touches[cause] = append(touches[cause], ref)
		}
		if i%nth != 0 && ref.Relation != s.Outputs[0].Relation {
			continue
		}
		if r.IntN(4) == 0 {
			a.forget()
		}
		g, err := a.Why(t.Context(), ref, math.MaxInt)
		testkit.Must(t, err)
		if got := edgesOf(g); !slices.Equal(got, want) || len(g.Gaps)+len(g.Differences) > 0 {
			t.Fatalf("why %s gives %v %v\n%s\nwant\n%s", e.describe(ref), g.Gaps, g.Differences, strings.Join(got, ""), strings.Join(want, ""))
		}
		checkWithinSpecs(t, g)
	}
	for i, ref := range e.tuples {
		if a.Maker(ref) != nil || i%nth != 0 {
			continue
		}
		g, err := a.Impact(t.Context(), ref, math.MaxInt)
		testkit.Must(t, err)
		got := make(map[runtime.Ref]bool)
		for _, touched := range g.Tuples {
			got[touched.Ref] = true
		}
		if want := touches[ref]; len(got) != len(want) || slices.ContainsFunc(want, func(r runtime.Ref) bool { return !got[r] }) {
			t.Fatalf("the impact of %s is %v, want %v", e.describe(ref), slices.Collect(maps.Keys(got)), want)
		}
	}
}

func checkWithinSpecs(t *testing.T, g *Graph) {
	root, graph := g.Tuples[0], g.Archive.Graph
	reaches := specs.Compose(graph, root.Relation)
	for _, cause := range g.Tuples {
		if kind := graph.Relations[cause.Relation].Kind; kind == runtime.Table || kind == runtime.Cleaned {
			continue // the outputs of the clean stage bear on each other
		}
		if reach, ok := reaches[cause.Relation]; !ok || !reach.Open && cause.Period < root.Period-reach.Periods {
			t.Fatalf("%s lies outside the specs of %s", graph.TupleID(cause.Ref), graph.TupleID(root.Ref))
		}
	}
}

var (
	randomDiagrams = flag.Uint64("diagrams", 30, "how many random diagrams to try")
	everyNth       = flag.Int("nth", 5, "besides every result, check every nth other tuple")
)

func TestInferredLineageEqualsExplicit(t *testing.T) {
	for seed := range *randomDiagrams {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := randomSample(t, seed)
			checkAgainstExplicit(t, s, open(t, s.record(t, t.TempDir(), atRandom(seed))), *everyNth)
		})
	}
}

// isMonotone reports whether dropping readings can only take tuples away from what
// a relation's operator reads, and moves no row window.
func isMonotone(a *Archive, result runtime.ID) bool {
	for id, reach := range specs.Compose(a.Graph, result) {
		maker := a.Maker(runtime.Ref{Relation: id})
		if maker == nil {
			continue
		}
		operator := maker.Plan.Spec().Operator
		sums := operator == "Aggregate" || operator == "CountDistinct"
		if reach.Open || sums && id != result || slices.Contains([]string{"Except", "Likeliest", "Hold", "Sequence", "Clean"}, operator) {
			return false
		}
	}
	return true
}

// This check trusts no link: it runs the diagram again on the lineage alone.
func TestLineageAloneGivesTheResult(t *testing.T) {
	checked, dropped := 0, 0
	for seed := range *randomDiagrams * 3 / 4 {
		s := randomSample(t, seed)
		a := open(t, s.record(t, t.TempDir(), atRandom(seed)))
		for i, ref := range traceExplicitly(t, s).tuples {
			if i%3 != 0 || s.Graph.Relations[ref.Relation].Kind != runtime.Derived || !isMonotone(a, ref.Relation) {
				continue
			}
			g, err := a.Why(t.Context(), ref, 0)
			testkit.Must(t, err)
			periods := s.run(t, func(p *runtime.Period) { dropped += keepOnly(g, p) }, nil)
			if !holds(s.Graph, periods[ref.Period].Batches[ref.Relation], g.Tuples[0]) {
				t.Fatalf("seed %d: without the readings outside its lineage, %s is gone or changed", seed, Describe(s.Graph, g.Tuples[0]))
			}
			checked++
		}
	}
	if checked < 100 || dropped < 15*checked {
		t.Errorf("only %d results were checked, and %d readings dropped", checked, dropped)
	}
}

// keepOnly drops a period's readings that are not in a graph, and counts them.
func keepOnly(g *Graph, p *runtime.Period) (dropped int) {
	for _, r := range g.Archive.Graph.OfKind(runtime.Readings) {
		var rows []int32
		for _, t := range g.Tuples {
			if t.Relation == r.ID && t.Period == p.Number {
				rows = append(rows, t.Row)
			}
		}
		if b := p.Batches[r.ID]; b != nil {
			slices.Sort(rows)
			p.Batches[r.ID] = b.Gather(rows)
			dropped = dropped + b.Len - len(rows)
		}
	}
	return dropped
}

func holds(g *runtime.Graph, b *tuple.Batch, want *Tuple) bool {
	for row := range int32(b.Len) {
		if Values(g, &Tuple{Ref: runtime.Ref{Row: row}, Batch: b}) == Values(g, want) {
			return true
		}
	}
	return false
}
