package operators_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// library returns one period of sightings of n books, in order of shelf. With
// more than one place for each book, those are alternatives.
func library(g *runtime.Graph, dict *tuple.Dictionary, n, places int) (sightings, books *tuple.Batch) {
	const perShelf = 100
	s, _ := g.Find("sightings")
	b, _ := g.Find("books")
	sightings = tuple.NewBatch(s.Schema, dict)
	books = tuple.NewBatch(b.Schema, dict)
	shelf := func(i int) tuple.Value { return dict.Intern(fmt.Sprint("S", i)) }
	var owners []int32
	for i := range n {
		books.AppendRow(dict.Intern(fmt.Sprint("b", i)), shelf(i/perShelf))
	}
	for i := range n * places {
		at := i / (perShelf * places)
		book := (at*perShelf + i%(perShelf*places)) % n
		if i%20 == 0 {
			at++ // misshelved
		}
		sightings.AppendRow(0, shelf(at), books.Cols[0][book])
		owners = append(owners, int32(book))
	}
	if places > 1 {
		sightings.Events = new(probops.Mint).Events(slices.Repeat([]float64{0.3}, sightings.Len), owners)
	}
	return sightings, books
}

// BenchmarkOperators times one period of each operator, for each sighting.
func BenchmarkOperators(b *testing.B) {
	g := compile(b, `period 1
		stream sightings(t time, sid string key, bid string key, q prob) exclusive [bid]
		table books(bid string key, home string)
		Read_ = Read(sightings, books)
		Filter_ = Filter(Read_, sid != home)
		CountDistinct_ = CountDistinct(Read_, bid)
		CountDistinctBy = CountDistinct(sightings, bid, by: [sid])
		Join_ = Join(sightings, books, on: [bid])
		Distinct_ = Distinct(sightings, by: [bid])
		Except_ = Except(sightings, Filter_, by: [sid])
		Likeliest_ = Likeliest(sightings, by: [bid])
		Changes_ = Changes(sightings, by: [bid], of: sid, threshold: 0.3)
		Count = Aggregate(sightings, by: [sid], n: count())
		Variance = Aggregate(sightings, v: variance(count()))
		Chance = Aggregate(sightings, c: chance(count() > 75000))`).Graph
	for _, places := range []int{1, 3} {
		dict := tuple.NewDictionary()
		batches := make([]*tuple.Batch, len(g.Relations))
		sightings, books := library(g, dict, 84_000, places)
		batches[find(b, g, "sightings")] = sightings
		batches[find(b, g, "books")] = books
		for _, node := range g.Query {
			step := alone(b, g, node, batches)
			if strings.HasPrefix(node.Name, "Read") || strings.HasPrefix(node.Name, "Filter") {
				step()
			}
			b.Run(fmt.Sprintf("%s/places=%d", strings.TrimSuffix(node.Name, "_"), places), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					step()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*sightings.Len), "ns/tuple")
			})
		}
	}
}

// alone returns a function that runs one node's next period on the same input.
func alone(b *testing.B, g *runtime.Graph, node runtime.Node, batches []*tuple.Batch) func() {
	env := runtime.Env{Clock: g.Clock, Outputs: []runtime.Relation{g.Relations[node.Outputs[0]]}}
	var in []*tuple.Batch
	for _, id := range node.Inputs {
		env.Inputs = append(env.Inputs, g.Relations[id])
		env.Dict = batches[id].Dict
		in = append(in, batches[id])
	}
	operator := node.Plan.Start(env)
	step := runtime.Step{Context: b.Context()}
	return func() {
		out, err := operator.Step(&step, in)
		if err != nil {
			b.Fatal(err)
		}
		batches[node.Outputs[0]] = out[0]
		step.Period++
	}
}

// BenchmarkSliding times one slide, of 100 uncertain tuples, of a full window.
func BenchmarkSliding(b *testing.B) {
	for name, operator := range map[string]string{
		"Aggregate":     "Aggregate(s, window: %d, every: 1, mean: avg(x), low: min(x), v: variance(count()))",
		"Chance":        "Aggregate(s, window: %d, every: 1, c: chance(count() > 50))",
		"CountDistinct": "CountDistinct(s, x, window: %d, every: 1)",
		"Distinct":      "Distinct(s, by: [x], window: %d, every: 1)",
	} {
		for _, size := range []int{10, 1000} {
			b.Run(fmt.Sprintf("%s/window=%d", name, size), func(b *testing.B) {
				g := compile(b, "period 1\nstream s(t time, x int, q prob)\nout = "+fmt.Sprintf(operator, size)).Graph
				batches := make([]*tuple.Batch, len(g.Relations))
				id := find(b, g, "s")
				in := tuple.NewBatch(g.Relations[id].Schema, tuple.NewDictionary())
				mint := new(probops.Mint)
				for x := range 100 {
					in.AppendRow(0, tuple.Value(x))
				}
				batches[id] = in
				step := alone(b, g, g.Query[0], batches)
				p := slices.Repeat([]float64{0.5}, in.Len)
				slide := func() {
					in.Events = mint.Events(p, nil)
					step()
				}
				for range size {
					slide()
				}
				for b.Loop() {
					slide()
				}
			})
		}
	}
}

// BenchmarkUnsafeQuery times R(x), S(x, y), T(y) over 10,000 tuples.
func BenchmarkUnsafeQuery(b *testing.B) {
	for _, p := range []float64{0.03, 0.5} {
		b.Run(fmt.Sprint("p=", p), func(b *testing.B) {
			s := unsafeQuery(500, 9000, p)
			for b.Loop() {
				if err := s.failure(b.Context(), b); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkLinked times a run of 50 tracked tags through 2,000 periods, for short spans and long.
func BenchmarkLinked(b *testing.B) {
	var readings strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 2000 * 50 {
		period := n / 50
		tag := n % 50
		if random.Float64() < 0.8 {
			fmt.Fprintf(&readings, "%d,%d,%d ", period, tag, (tag+period/(5+tag))%3)
		}
	}
	for name, operator := range map[string]string{
		"Sequence":      "Sequence(a, b, by: [tag], within: %d)",
		"Except":        "Except(a, b, by: [tag], before: %d)",
		"Sustained":     "Sustained(s, by: [tag], for: %d)",
		"CountDistinct": "CountDistinct(a, tag, window: %d, every: 1)",
		"Visits":        "Visits(s, by: [tag], of: place, absence: %d)",
	} {
		for _, span := range []int{100, 1000} {
			b.Run(fmt.Sprintf("%s/span=%d", name, span), func(b *testing.B) {
				s := setup{`period 1
					stream s(t time, tag int key, place int key)
					clean { track s by tag at place }
					a = Filter(s, place = 0)
					b = Filter(s, place = 1)
					out = ` + fmt.Sprintf(operator, span), map[string]string{"s": readings.String()}}
				for b.Loop() {
					if err := s.failure(b.Context(), b); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
