package operators_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/lab/worlds"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// results runs a diagram with one stream, s, and perhaps a table, known. It returns the tuples of the node out.
func results(t *testing.T, diagram, input string) string {
	t.Helper()
	g, periods := setup{diagram, map[string]string{"s": input, "known": "1,2 2,"}}.run(t)
	var got []string
	for _, p := range periods {
		got = append(got, render(p.Batches[find(t, g, "out")], 6)...)
	}
	return strings.Join(got, " ")
}

func TestStays(t *testing.T) {
	const places = "period 1\nstream s(t time, room string, q prob) exclusive []\nout = "
	const visits = "Visits(s, of: room, absence: 3, shortest: 2)"
	for name, c := range map[string]struct{ node, input, want string }{
		"a visit is given once the next has lasted": {visits, "1,A,1 2,A,1 3,B,1 4,B,1", "4,A,1,3,2 5,B,3,,"},
		"a short stay on the way belongs to the one before": {
			visits, "1,A,1 2,A,1 3,B,1 4,C,1 5,C,1", "5,A,1,4,3 6,C,4,,",
		},
		"so does one before a departure":           {visits, "1,A,1 2,A,1 3,B,1 20,C,1", "6,A,1,4,3"},
		"a short stay with none before is nothing": {visits, "1,B,1 2,A,1 3,A,1", "4,A,2,,"},
		"a thing has left when it is first missed": {visits, "1,A,1 2,A,1 4,B,1 5,B,1", "5,A,1,3,2 6,B,4,,"},
		"a new stay lasts through a short absence": {visits, "1,A,1 2,A,1 3,B,1 5,B,1", "5,A,1,3,2 6,B,3,,"},
		"a visit is likelier than any of its periods": {
			visits, "1,A,0.7 2,A,0.7 3,A,0.25 3,B,0.7 4,A,0.25 4,B,0.7", "4,A,1,3,2,p=0.91 5,B,3,,,p=0.91",
		},
		"without of, a visit is a presence": {"Visits(s)", "1,A,1 2,B,1 5,A,1", "3,1,3,2 6,5,,"},
		"a visit goes on through windows that close after the input ends": {
			"Visits(Distinct(s, by: [room], window: 4), of: room, absence: 4)", "1,A,1 5,A,1", "9,A,3,,",
		},
		"a change is given once it has lasted": {
			"Changes(s, of: room, shortest: 3)", "1,A,1 2,A,1 3,A,1 4,B,1 5,B,1 6,A,1 7,C,1 8,C,1 9,C,0.9",
			"3,arrived,,A 9,moved,A,C,p=0.9",
		},
		"without of, a condition is an alert that fires once": {
			`Changes(Filter(s, room != "A"))`, "1,A,1 2,B,1 3,C,1 4,A,1", "2,arrived 4,departed",
		},
	} {
		got := results(t, places+c.node, c.input)
		if got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
}

func TestCalendarWindows(t *testing.T) {
	for name, c := range map[string]struct{ zone, period, window, input, want string }{
		"a week begins on Monday": {
			"Europe/Warsaw", "1h", "1 week", "2026-03-29T21:59:00Z 2026-03-29T22:00:00Z",
			"2026-03-22T23:00:00Z,2026-03-29T22:00:00Z,1 2026-03-29T22:00:00Z,2026-04-05T22:00:00Z,1",
		},
		"an empty month has a row": {
			"Asia/Kolkata", "30m", "1 month", "2024-01-31T18:29:00Z 2024-02-29T18:30:00Z",
			"2023-12-31T18:30:00Z,2024-01-31T18:30:00Z,1 2024-01-31T18:30:00Z,2024-02-29T18:30:00Z,0 " +
				"2024-02-29T18:30:00Z,2024-03-31T18:30:00Z,1",
		},
		"quarters begin in January, before 1970 too": {
			"UTC", "1d", "3 months", "1969-11-05T00:00:00Z", "1969-10-01T00:00:00Z,1970-01-01T00:00:00Z,1",
		},
		"a day whose midnight is skipped begins at the change": {
			"America/Havana", "1m", "2 days, every: 1 day", "2026-03-08T12:00:00Z",
			"2026-03-07T05:00:00Z,2026-03-09T04:00:00Z,1 2026-03-08T05:00:00Z,2026-03-10T04:00:00Z,1",
		},
	} {
		diagram := fmt.Sprintf("period %s\ntimezone %q\nstream s(t time)\nout = Aggregate(s, n: count(), window: %s)",
			c.period, c.zone, c.window)
		got := regexp.MustCompile(`(^| )[^,]*,`).ReplaceAllString(results(t, diagram, c.input), "$1")
		if got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
}

// A visit's probability is that of the paths on which the thing was there in that time. A
// move's is that of those on which it was at the old place, and is at the new.
func TestStaysMatchPaths(t *testing.T) {
	checked := 0
	for seed := range *seeds / 5 {
		s := linkedSetup(seed)
		s.diagram += "plain = Visits(a, by: [k], of: g)\nsteps = Changes(a, by: [k], of: g)"
		g, periods := s.run(t)
		for i, p := range periods {
			for _, node := range []string{"stays", "plain"} {
				visits := p.Batches[find(t, g, node)]
				for row := range visits.Len {
					want := chanceOfVisit(g, periods[:i+1], visits, row, tuple.Null)
					if !near(visits.Events.P(row), want) {
						t.Fatalf("%s is %s, but the paths give %v\n%s", node, render(visits, -1)[row], want, s)
					}
					checked++
				}
			}
			checkMoves(t, g, periods[:i+1])
		}
	}
	if checked < int(*seeds) {
		t.Errorf("only %d visits were checked", checked)
	}
}

// checkMoves compares each move of the last period with the visit that it ends.
func checkMoves(t *testing.T, g *runtime.Graph, periods []*runtime.Period) {
	last := periods[len(periods)-1]
	moves := last.Batches[find(t, g, "steps")]
	visits := last.Batches[find(t, g, "plain")]
	for row, place := range moves.Cols[4] {
		visit := slices.Index(visits.Cols[1], moves.Cols[1][row])
		if visit < 0 || place == tuple.Null {
			continue
		}
		want := chanceOfVisit(g, periods, visits, visit, place)
		if moves.Text(row, 2, time.UTC) == "corrected" {
			want = chanceOfPlace(last.Batches[find(t, g, "a")], moves.Cols[1][row], place) - want
		}
		if !near(moves.Events.P(row), want) {
			t.Fatalf("got %s, but the paths give %v", render(moves, -1)[row], want)
		}
	}
}

func chanceOfPlace(b *tuple.Batch, thing, place tuple.Value) (p float64) {
	for row := range b.Len {
		if b.Cols[1][row] == thing && b.Cols[2][row] == place {
			p += b.Events.P(row)
		}
	}
	return p
}

// The links of period 3 say whether the stay at B was real.
func TestAStayThatNeverWasIsCorrected(t *testing.T) {
	for links, want := range map[string]string{
		"3,x,A,B,0.8": "3,x,moved,B,A,p=0.8",
		"3,x,A,B,0.1": "3,x,corrected,B,A,p=0.9",
	} {
		g := compile(t, `period 1
			stream s(t time, tag string key, room string key)
			clean { track s by tag at room }
			out = Changes(s, by: [tag], of: room)`).Graph
		stream := g.Relations[find(t, g, "s")]
		dict := tuple.NewDictionary()
		_, step := startAlone(t, g, dict)
		var mint probops.Mint
		var got []string
		for i, period := range []struct {
			tuples, links string
			chances       []float64
		}{
			{"1,x,A", "1,x,A,,1", []float64{1}},
			{"2,x,A 2,x,B", "2,x,B,A,1", []float64{0.3, 0.7}},
			{"3,x,A", links, []float64{1}},
		} {
			p := g.NewPeriod(int64(i+1), runtime.Running, dict)
			p.Batches[stream.ID] = parse(stream.Schema, dict, period.tuples)
			p.Batches[stream.ID].Events = mint.Events(period.chances, make([]int32, len(period.chances)))
			p.Batches[stream.Chain.Links] = parse(g.Relations[stream.Chain.Links].Schema, dict, period.links)
			got = append(got, step(p)...)
		}
		if strings.Join(got, " ") != "1,x,arrived,,A 2,x,moved,A,B,p=0.7 "+want {
			t.Errorf("with the link %s: got %v", links, got)
		}
	}
}

// chanceOfVisit can also require the thing to be at a place in the last period.
func chanceOfVisit(g *runtime.Graph, periods []*runtime.Period, visits *tuple.Batch, row int, now tuple.Value) (p float64) {
	stream, _ := g.Find("a")
	place := visits.Cols[2][row]
	entered := g.Clock.Period(visits.Cols[3][row])
	left := visits.Cols[4][row]
	periods = periods[slices.IndexFunc(periods, func(p *runtime.Period) bool { return p.Number == entered }):]
	for path := range worlds.Paths(g, stream.ID, periods, visits.Cols[1][row:row+1]) {
		there := false
		for i, period := range periods {
			there = there || path.States[i] == place && (left == tuple.Null || period.Number < g.Clock.Period(left))
		}
		if there && (now == tuple.Null || path.States[len(periods)-1] == now) {
			p += path.P
		}
	}
	return p
}

// startAlone starts the operator of the node out, and returns a function that steps it on
// the input that it has in a period of some run.
func startAlone(t *testing.T, g *runtime.Graph, dict *tuple.Dictionary) (runtime.Operator, func(*runtime.Period) []string) {
	node := g.Query[slices.IndexFunc(g.Query, func(n runtime.Node) bool { return n.Name == "out" })]
	env := runtime.Env{Clock: g.Clock, Dict: dict, Outputs: []runtime.Relation{g.Relations[node.Outputs[0]]}}
	for _, id := range node.Inputs {
		env.Inputs = append(env.Inputs, g.Relations[id])
	}
	operator := node.Plan.Start(env)
	mint := &probops.Mint{Next: 1 << 38}
	return operator, func(p *runtime.Period) []string {
		var in []*tuple.Batch
		for _, id := range node.Inputs {
			in = append(in, p.Batches[id])
		}
		step := &runtime.Step{Context: t.Context(), Period: p.Number, Start: g.Clock.Start(p.Number), Phase: p.Phase, Mint: mint}
		out, err := operator.Step(step, in)
		testkit.Must(t, err)
		return render(out[0], 9)
	}
}

func TestJoiningMidwayAnnouncesOnlyNews(t *testing.T) {
	for node, want := range map[string]string{
		"Changes(s, by: [who], of: room, shortest: 2)": "3,a,moved,R1,R2 3,b,arrived,,R1",
		"Visits(s, by: [who], of: room)":               "2,a,R1,,2, 4,a,R2,2,, 4,b,R1,2,,",
	} {
		g, periods := setup{
			"period 1\nstream s(t time, who string, room string)\nout = " + node,
			map[string]string{"s": "1,a,R1 2,a,R2 2,b,R1 3,a,R2 3,b,R1"},
		}.run(t)
		operator, step := startAlone(t, g, periods[0].Dict)
		operator.(interface{ JoinMidway() }).JoinMidway()
		var got []string
		for _, p := range periods {
			got = append(got, step(p)...)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v", node, got)
		}
	}
}

// Windows that were open at the change of arithmetic may give either one's answers, and
// later ones must give the present one's.
func TestStateOfTheFirstArithmeticCarriesOver(t *testing.T) {
	const change, longest = 4, 3
	for _, node := range []string{
		"Distinct(a, by: [k, g], window: 3, every: 1)",
		"CountDistinct(a, g, by: [k], window: 3, every: 1)",
		"Changes(Raw(a), by: [k], of: g, absence: 3)",
		"Aggregate(a, window: 9 rows, every: 1 rows, v: variance(sum(len(k))), low: min(x))",
		"Aggregate(a, window: 9 rows, every: 2 rows, n: count())",
	} {
		s := linkedSetup(1)
		declarations, _, _ := strings.Cut(s.diagram, "here ")
		s.diagram = declarations + "out = " + node
		g, periods := s.run(t)
		arithmetic := runtime.PresentArithmetic()
		arithmetic.Operators = 1
		first, err := diagrams.Recompile("test.qd", []byte(s.diagram), diagrams.Extensions{}, arithmetic)
		testkit.Must(t, err)
		dict := periods[0].Dict
		old, stepOld := startAlone(t, first.Graph, dict)
		for _, p := range periods[:change] {
			stepOld(p)
		}
		present, stepPresent := transplant(t, old, 1, g, dict)
		for i, p := range periods[change:] {
			want := stepOld(p)
			if i >= longest-1 {
				want = render(p.Batches[find(t, g, "out")], 9)
			}
			got := stepPresent(p)
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
				t.Fatalf("%s, in period %d:\ngot  %v\nwant %v", node, p.Number, got, want)
			}
			present, stepPresent = transplant(t, present, 2, g, dict)
		}
	}
}

// transplant is startAlone with the state of another operator, of some version of the arithmetic.
func transplant(
	t *testing.T, from runtime.Operator, version int, g *runtime.Graph, dict *tuple.Dictionary,
) (runtime.Operator, func(*runtime.Period) []string) {
	encoder := snapshot.NewEncoder(dict)
	from.Snapshot(encoder)
	decoder := snapshot.NewDecoder(encoder.Data(), dict)
	decoder.Version = version
	operator, step := startAlone(t, g, dict)
	operator.Restore(decoder)
	testkit.Must(t, decoder.Err())
	return operator, step
}

func TestCaveats(t *testing.T) {
	const advice = ", though they are linked, so its figures can be far off; to use the links, group by tag"
	const periods, results = "takes the periods of s as independent", "takes its tuples as independent"
	for nodes, want := range map[string]string{
		"Distinct(s, by: [room], window: 5)":                                           "",
		"Sustained(Read(Likeliest(s, by: [tag]), rooms), by: [tag], for: 3)":           "",
		"Changes(Sustained(s, by: [tag], for: 3), by: [tag])":                          "",
		"Except(Except(s, rooms, by: [room]), log, by: [tag], before: 3)":              "",
		"Aggregate(s, window: 5, n: count(), middle: median(t))":                       "",
		"Join(s, log, on: [tag], within: 3)":                                           "",
		"CountDistinct(Distinct(s, window: 5), tag)":                                   "",
		"Aggregate(Distinct(s, window: 5), by: [room], c: chance(count() > 1))":        "",
		"Except(Changes(s, by: [tag]), log, by: [tag], before: 3)":                     "",
		"Visits(Raw(s), by: [tag], of: room)":                                          "",
		"Sustained(s, by: [room], for: 3)":                                             periods + advice,
		"Sustained(Map(s, tag: upper(tag)), by: [tag], for: 3)":                        periods,
		"Visits(Distinct(s, by: [tag]), by: [tag])":                                    periods,
		"Aggregate(s, by: [tag], window: 5, c: chance(count() > 1))":                   periods,
		"Aggregate(s, by: [tag], gap: 5, final: last(room))":                           periods,
		"Join(s, s, on: [tag], within: 3)":                                             periods,
		"CountDistinct(s, room, by: [tag], window: 5 rows)":                            periods,
		"Sequence(s, s, s, by: [tag], within: 3, where: step1.room = step2.room)":      periods,
		"Aggregate(Distinct(s, window: 5), by: [tag], c: chance(count() > 1))":         results,
		"Join(Sustained(s, by: [tag], for: 2), Hold(s, by: [tag], for: 2), on: [tag])": results,
	} {
		d := compile(t, `period 1
			stream s(t time, tag string key, room string key)
			stream log(t time, tag string, q prob)
			table rooms(room string key, floor int)
			clean { track s by tag at room }
			out = `+nodes)
		var got []string
		for _, warning := range d.Warnings {
			if strings.Contains(warning.Message, "independent") {
				got = append(got, warning.Message)
			}
		}
		if want == "" && got != nil || want != "" && (len(got) != 1 || !strings.HasPrefix(got[0], "out "+want)) {
			t.Errorf("%s: got %q", nodes, got)
		}
	}
}

func TestNothingIsKeptOfWhatIsCertainOrGone(t *testing.T) {
	s := setup{`period 1
		stream s(t time, who string, room string)
		steady  = Sustained(s, by: [room], for: 1000)
		alone   = Except(s, s, by: [room], before: 1000)
		again   = Sequence(s, s, by: [room], within: 1000)
		stays   = Visits(s, by: [who], of: room)
		overdue = Except(s, Filter(s, false), by: [who], after: 3)
		later   = Sequence(s, s, by: [who], within: 3, where: step1.room = step2.room)
		held    = Hold(s, by: [who], for: 3)
		passes  = Aggregate(s, by: [who], gap: 3, n: count())`, map[string]string{}}
	for n := range 400 {
		s.input["s"] += fmt.Sprintf("%d,who%[1]d,hall ", 1000+n)
	}
	g, periods := s.periods(t)
	engine := runtime.NewEngine(g, runtime.State{})
	var sizes []int
	for _, p := range periods[:400] {
		p.Trace = nil
		testkit.Must(t, engine.Step(t.Context(), p))
		sizes = append(sizes, len(engine.Snapshot().Query))
	}
	if slices.Max(sizes) > slices.Max(sizes[:40])*5/4 {
		t.Errorf("the state grew from %d to %d bytes", sizes[40], sizes[399])
	}
}
