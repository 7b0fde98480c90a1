package lineage

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// counting returns a diagram over a stream with one reading in each period.
func counting(t testing.TB, periods int, nodes string) sample {
	text := fmt.Appendf(nil, "-- query.qd --\nperiod 1\nstream s(t time, x int) from \"s.csv\"\n%s\noutput result\n-- s.csv --\nt,x\n", nodes)
	for n := range periods {
		text = fmt.Appendf(text, "%d,%d\n", n, n*n%17)
	}
	return newSample(t, txtar.Parse(text))
}

func ask(t testing.TB, a *Archive, id string, follow int) *Graph {
	ref, err := a.ParseID(id)
	testkit.Must(t, err)
	g, err := a.Why(t.Context(), ref, follow)
	testkit.Must(t, err)
	return g
}

// readingTimes lists the periods of a graph's readings.
func readingTimes(g *Graph) string {
	var periods []int64
	for _, t := range g.Tuples {
		if g.Archive.Graph.Relations[t.Relation].Kind == runtime.Readings {
			periods = append(periods, t.Period)
		}
	}
	slices.Sort(periods)
	return fmt.Sprint(periods)
}

func TestLineageHoldsNoMoreThanItShould(t *testing.T) {
	for nodes, want := range map[string]string{
		"result = Map(s, y: x + 1)":                                                                   "[19]",
		"result = Aggregate(s, window: 4, every: 2, n: count())":                                      "[16 17 18 19]",
		"result = Aggregate(Filter(s, x = 1), window: 5, n: count())":                                 "[16 18]",
		"result = Aggregate(Filter(s, x > 8), window: 3 rows, every: 1 rows, n: count())":             "",
		"result = Aggregate(Filter(s, x < 5), window: 5 rows, every: 1 rows, n: count())":             "[15 16 17 18 19]",
		"result = Aggregate(Aggregate(s, window: 2, every: 4, n: count()), window: 10, m: sum(n))":    "[10 11 14 15 18 19]",
		"result = Join(Filter(s, t = 19), Map(Filter(s, t < 19), y: x), on: x = y, within: 10)":       "[15 19]",
		"result = Distinct(Union(Filter(s, t = 12), Filter(s, t = 17)), by: [], window: 5, every: 5)": "[17]",
	} {
		a := open(t, counting(t, 30, nodes).record(t, t.TempDir(), atRandom(1)))
		ref, err := a.ParseID("result:19:0")
		testkit.Must(t, err)
		got := ""
		if g, err := a.Why(t.Context(), ref, 0); err == nil {
			got = readingTimes(g)
		}
		if got != want {
			t.Errorf("%s rests on the readings at %s, want %s", nodes, got, want)
		}
	}
}

func TestFollowingEarlierTuples(t *testing.T) {
	a := open(t, loadSample(t, everything).record(t, t.TempDir(), atRandom(1)))
	ref, err := a.Choose(t.Context(), Choice{Name: "doors", At: "2024-03-01 12:00:07", Where: []string{"who=bo"}})
	testkit.Must(t, err)
	// The door was read three periods before, and each period since repairs the next.
	for follow, want := range []int64{1, 2, 3, 0} {
		g, err := a.Why(t.Context(), ref, follow)
		testkit.Must(t, err)
		var back int64
		if i := slices.IndexFunc(g.Tuples, func(t *Tuple) bool { return t.Earlier }); i >= 0 {
			back = ref.Period - g.Tuples[i].Period
		}
		if read := readingTimes(g) != "[]"; back != want || read != (want == 0) {
			t.Errorf("following %d times stops %d periods back (at a reading: %t), want %d", follow, back, read, want)
		}
	}
}

func TestRetentionNeverHidesAGap(t *testing.T) {
	for _, window := range []string{"window: 6, every: 1", "window: 6 rows, every: 1 rows"} {
		how := asRun(2)
		how.retain = "10"
		a := open(t, counting(t, 60, "result = Aggregate(s, n: count(), "+window+")").record(t, t.TempDir(), how))
		status, err := a.Status()
		testkit.Must(t, err)
		if _, err := a.Why(t.Context(), runtime.Ref{Period: status.First - 1}, 0); !errors.Is(err, store.ErrExpired) {
			t.Errorf("%s: got %v, want ErrExpired", window, err)
		}
		for n := status.First; n < 60; n++ {
			g := ask(t, a, fmt.Sprintf("result:%d:0", n), 0)
			if cut := n-5 < status.First; cut != (len(g.Gaps) > 0) || len(g.Differences) > 0 {
				t.Errorf("%s: the store starts at %d, and the result at %d has gaps %v and differences %v", window, status.First, n, g.Gaps, g.Differences)
			}
		}
	}
}

func TestAReplayThatDiffersIsReported(t *testing.T) {
	s := counting(t, 6, "result = Filter(Map(s, y: x + 1), y > 0)")
	// The stored text now computes other values than the run did, and drops one.
	s.Text = strings.Replace(s.Text, "x + 1", "x * 2", 1)
	a := open(t, s.record(t, t.TempDir(), asRun(2)))
	verdict, err := a.Verify(t.Context(), math.MinInt64, math.MaxInt64, func(replay.Difference) {})
	testkit.Must(t, err)
	if verdict.Periods != 6 || verdict.Differences != 8 {
		t.Errorf("got %+v, want 8 differences in 6 periods", verdict)
	}
	// The Map is not stored, so only its digest can tell.
	mapped := func(first int) string {
		return fmt.Sprintf("{2 %d %d result.1 had other tuples from %[1]d to %[2]d than the replay gives}", first, first+1)
	}
	for id, want := range map[string]string{
		"result:0:0": "t=0 y=1 [{3 0 0 result had 1 tuples at 0, but the replay gives 0} " + mapped(0) + "]",
		"result:1:0": "t=1 y=2 [" + mapped(0) + "]",
		"result:2:0": `t=2 y=5 [{3 2 2 result:2:0 was stored with y="5", but the replay gives "8"} ` + mapped(2) + "]",
	} {
		g := ask(t, a, id, 0)
		if got := fmt.Sprint(Values(a.Graph, g.Tuples[0]), " ", g.Differences); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTableRowsAreThoseOfTheirTime(t *testing.T) {
	s := newSample(t, txtar.Parse([]byte(`-- query.qd --
period 1
stream s(t time, x int) from "s.csv"
table names(x int key, name string) from "names.csv"
result = Read(s, names, on: [x])
output result
-- names.csv --
x,name
7,old
-- s.csv --
t,x
1,7
2,7
3,7
4,7
`)))
	names, _ := s.Graph.Find("names")
	for _, p := range s.periods[2:] {
		p.Batches[names.ID] = tuple.NewBatch(names.Schema, p.Dict)
		p.Batches[names.ID].AppendRow(7, p.Dict.Intern("new"))
	}
	a := open(t, s.record(t, t.TempDir(), atRandom(1)))
	for id, want := range map[string]string{"result:2:0": "names:1:0  x=7 name=old", "result:4:0": "names:3:0  x=7 name=new"} {
		if !slices.ContainsFunc(ask(t, a, id, 0).Tuples, func(t *Tuple) bool { return Describe(a.Graph, t) == want }) {
			t.Errorf("%s does not rest on %s", id, want)
		}
	}
}

func TestAGraphTooLargeSaysSo(t *testing.T) {
	a := open(t, counting(t, 40, "result = Aggregate(s, window: 20, every: 1, n: count())").record(t, t.TempDir(), asRun(40)))
	a.maxTuples = 10
	impact, err := a.Impact(t.Context(), runtime.Ref{Relation: a.Diagram.Inputs[0].Relation, Period: 3}, 0)
	testkit.Must(t, err)
	for _, g := range []*Graph{ask(t, a, "result:30:0", 0), impact} {
		if len(g.Tuples) != 10 || len(g.Gaps) != 1 {
			t.Errorf("got %d tuples and the gaps %v, want 10 and one gap", len(g.Tuples), g.Gaps)
		}
	}
}

func TestImpactSaysWhereItStopped(t *testing.T) {
	a := open(t, counting(t, 40, "result = Aggregate(s, window: 8 rows, every: 1 rows, n: count())").record(t, t.TempDir(), asRun(7)))
	// A reading touches its own tuple and eight results, the last seven periods on.
	for patience, want := range map[int]string{2: "5 [the search stopped before 6, and later results may be touched too]", 100: "10 []"} {
		g, err := a.Impact(t.Context(), runtime.Ref{Relation: a.Diagram.Inputs[0].Relation, Period: 3}, patience)
		testkit.Must(t, err)
		if got := fmt.Sprint(len(g.Tuples), " ", g.Gaps); got != want {
			t.Errorf("with patience %d got %s, want %s", patience, got, want)
		}
	}
}

func TestQuestionsAtOnce(t *testing.T) {
	a := open(t, counting(t, 40, "result = Aggregate(s, window: 3, every: 1, n: count())").record(t, t.TempDir(), atRandom(1)))
	var group sync.WaitGroup
	for n := int64(2); n < 40; n++ {
		group.Go(func() {
			g, err := a.Why(t.Context(), runtime.Ref{Relation: a.Diagram.Outputs[0].Relation, Period: n}, 0)
			if want := fmt.Sprint([]int64{n - 2, n - 1, n}); err != nil || readingTimes(g) != want {
				t.Errorf("the result at %d does not rest on %s (%v)", n, want, err)
			}
		})
	}
	group.Wait()
}
