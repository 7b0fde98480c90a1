package operators_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/runtime"
)

func TestResults(t *testing.T) {
	const places = "period 1\nstream s(t time, who string, room string, q prob) exclusive [who]\n"
	for name, c := range map[string]struct{ diagram, input, want string }{
		"a thing that wavers stays put": {
			places + "out = Changes(s, by: [who], of: room)",
			"1,a,R1,0.5 2,a,R1,0.9 3,a,R1,0.45 3,a,R2,0.55 4,a,R1,0.3 4,a,R2,0.7 5,a,R2,0.45 6,a,R2,0.2 7,b,R1,1",
			"2,a,arrived,,R1,p=0.9 4,a,moved,R1,R2,p=0.7 6,a,departed,R2,,p=0.8 7,b,arrived,,R1",
		},
		"a short absence is no departure": {
			places + "out = Changes(s, by: [who], of: room, absence: 3)",
			"1,a,R1,1 4,a,R1,1 9,a,R2,1",
			"1,a,arrived,,R1 7,a,departed,R1, 9,a,arrived,,R2",
		},
		"a departure in a long silence comes on time": {
			places + "out = Changes(s, by: [who], of: room, absence: 2000)",
			"1,a,R1,1 5000,a,R1,1",
			"1,a,arrived,,R1 2001,a,departed,R1, 5000,a,arrived,,R1",
		},
		"the end of the input is no departure": {
			places + "out = Changes(s, by: [who], of: room)\nw = Distinct(s, window: 5)",
			"1,a,R1,1",
			"1,a,arrived,,R1",
		},
		"of equal claims the present value wins": {
			"period 1\nstream s(t time, who string, room string)\nout = Changes(s, by: [who], of: room)",
			"1,a,R2 2,a,R1 2,a,R2 3,a,R1 4,a,",
			"1,a,arrived,,R2 3,a,moved,R2,R1 4,a,departed,R1,",
		},
		"an empty period has counts and no sums": {
			"period 1\nstream s(t time, x int)\nout = Aggregate(s, n: count(), m: count(x), total: sum(x), low: min(x), none: chance(count() = 0))",
			"1, 3,2",
			"1,1,0,,,0 2,0,0,,,1 3,1,1,2,2,0",
		},
		"draining invents no rows": {
			"period 1\nstream s(t time, x int)\nw = Aggregate(s, window: 4, every: 1, n: count())\nout = Aggregate(s, window: 2, every: 1, n: count())",
			"1,1",
			"1,0,2,1 2,1,3,1",
		},
		"a huge value leaves no trace in a sliding sum": {
			"period 1\nstream s(t time, x float)\nout = Filter(Aggregate(s, window: 2, every: 1, total: sum(x)), total < 1)",
			"1,1e300 2,0.25 3,0.5",
			"3,2,4,0.75 4,3,5,0.5",
		},
		"the least and greatest times keep their nanoseconds": {
			"period 1s\nstream s(t time, x int)\nout = Aggregate(s, first: min(t), last: max(t))",
			"2026-01-01T00:00:00.000000001Z,1 2026-01-01T00:00:00.123456789Z,1",
			"2026-01-01T00:00:00Z,2026-01-01T00:00:00.000000001Z,2026-01-01T00:00:00.123456789Z",
		},
		"a function that chooses invents no value": {
			"period 1\nstream s(t time, q prob)\nout = Aggregate(s, window: 24, expected: max(t), chosen: last(t))",
			"1,1 21,0.9",
			"23,0,24,19,21",
		},
		"a median takes out a spike, and is one of the values": {
			"period 1\nstream s(t time, x int)\nout = Aggregate(s, window: 3 rows, every: 1 rows, m: median(x))",
			"1,20 2,23 3,900 4,21",
			"1,20 2,20 3,23 4,23",
		},
		"a null bound gives a null chance": {
			"period 1\nstream s(t time, k int)\ntable known(k int key, least int)\n" +
				"out = Aggregate(s, over: known, low: chance(count() < least))",
			"1,1",
			"1,1,1 1,2,",
		},
		"a union of ints and floats is of floats": {
			"period 1\nstream s(t time, x int)\nout = Union(s, Map(s, x: x / 2))",
			"1.5,3 1.25,",
			"1.25, 1.25, 1.5,3 1.5,1.5",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := results(t, c.diagram, c.input)
			if got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestChangesNamesItsReasons(t *testing.T) {
	g, periods := setup{
		"period 1\nstream s(t time, room string, q prob) exclusive []\nout = Changes(s, of: room)",
		map[string]string{"s": "1,R1,1 2,R1,0.8 3,R1,0.1 3,R2,0.9 4,R2,0.1"},
	}.run(t)
	link := func(role runtime.Role, period int64, row int32) string {
		return linkText(role, runtime.Ref{Relation: find(t, g, "s"), Period: period, Row: row})
	}
	for i, want := range [][]string{
		{link(runtime.Input, 1, 0)},
		nil,
		{link(runtime.Earlier, 2, 0), link(runtime.Input, 3, 1), link(runtime.Rival, 3, 0)},
		{link(runtime.Absent, 4, 0), link(runtime.Earlier, 3, 1)},
	} {
		p := periods[i]
		got := linksOf(p, runtime.Ref{Relation: find(t, g, "out"), Period: p.Number})
		if !slices.Equal(got, want) {
			t.Errorf("period %d: got %v, want %v", p.Number, got, want)
		}
	}
}

func TestStateDoesNotGrowWithThingsThatAreGone(t *testing.T) {
	s := setup{`period 1
		stream s(t time, who string, room string, q prob)
		moves = Changes(s, by: [who], of: room)
		near = Join(s, s, on: [room], within: 3)
		apart = CountDistinct(s, who, by: [room], window: 4, every: 1)
		shared = Aggregate(near, window: 4, every: 2, v: variance(count()))`, map[string]string{}}
	for n := range 400 {
		s.input["s"] += fmt.Sprintf("%d,who%[1]d,room%d,0.75 ", 1000+n, 1000+n/2)
	}
	g, periods := s.periods(t)
	engine := runtime.NewEngine(g, runtime.State{})
	sizes := []int{}
	for _, p := range periods[:400] {
		if err := engine.Step(t.Context(), p); err != nil {
			t.Fatal(err)
		}
		sizes = append(sizes, len(engine.Snapshot().Query))
	}
	early := slices.Max(sizes[:40])
	late := slices.Max(sizes)
	if late > early*5/4 {
		t.Errorf("the state grew from %d to %d bytes", early, late)
	}
}

func TestReadReportsTuplesWithNoMatch(t *testing.T) {
	_, periods := setup{
		"period 1\nstream s(t time, k string)\ntable known(k string key, w int)\nout = Read(s, known)",
		map[string]string{"s": "1,a 1,b 1,c", "known": "a,1"},
	}.run(t)
	want := []runtime.Note{{Kind: runtime.Unmatched, Subject: "out", Count: 2, Detail: `known has no row with k="b"`}}
	if !slices.Equal(periods[0].Notes, want) {
		t.Errorf("got %v", periods[0].Notes)
	}
}

func TestHugeResultsAreRefused(t *testing.T) {
	for operator, want := range map[string]string{
		"Join(s, s, on: [k])":              "more than the limit of 10000000 tuples",
		"Read(s, known, on: [k])":          "more than the limit of 10000000 tuples",
		"Join(s, s, on: left.k < right.k)": "tried on 1600000000 pairs",
	} {
		err := setup{
			"period 1\nstream s(t time, k int)\ntable known(k int)\nout = " + operator,
			map[string]string{"s": strings.Repeat("1,1 ", 40_000), "known": strings.Repeat("1 ", 300)},
		}.failure(t.Context(), t)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", operator, err)
		}
	}
}

// unsafeQuery is R(x), S(x, y), T(y), with n values each of x and y and the given
// number of tuples in S.
func unsafeQuery(n, edges int, p float64) setup {
	s := setup{`period 1
		stream r(t time, x int, q prob)
		stream s(t time, x int, y int, q prob)
		stream u(t time, y int, q prob)
		holds = Distinct(Join(Join(r, s, on: [x]), u, on: [y]), by: [])
		kept = Map(Filter(holds, true), one: 1)
		total = Aggregate(kept, n: count())`, map[string]string{}}
	var ends, middle strings.Builder
	for i := range n {
		fmt.Fprintf(&ends, "1,%d,%g ", i, p)
	}
	for _, edge := range rand.New(rand.NewPCG(1, 2)).Perm(n * n)[:edges] {
		fmt.Fprintf(&middle, "1,%d,%d,%g ", edge/n, edge%n, p)
	}
	s.input["r"] = ends.String()
	s.input["s"] = middle.String()
	s.input["u"] = ends.String()
	return s
}

func TestEstimatesAreMarkedAllTheWayDown(t *testing.T) {
	g, periods := unsafeQuery(40, 600, 0.1).run(t)
	p := periods[0]
	if len(p.Notes) != 1 || p.Notes[0].Kind != runtime.Estimates || p.Notes[0].Subject != "holds" {
		t.Errorf("the notes are %v", p.Notes)
	}
	for _, name := range []string{"holds", "kept", "total"} {
		id := find(t, g, name)
		margins := p.Batches[id].Margins
		if len(margins) != 1 || margins[0] <= 0 || margins[0] > 0.005 || !g.Relations[id].MayEstimate {
			t.Errorf("%s has margins %v, and MayEstimate is %v", name, margins, g.Relations[id].MayEstimate)
		}
	}
}

func TestCancellingEndsAHardPeriod(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := unsafeQuery(40, 600, 0.1).failure(ctx, t); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
