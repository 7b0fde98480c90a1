package lineage

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/internal/testkit/randomdiagram"
	"github.com/surmise-spe/surmise/internal/testkit/runs"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/runtime"
)

// longInput returns a random diagram with the input of ten laid end to end.
func longInput(seed uint64) *txtar.Archive {
	archive := randomdiagram.Generate(seed)
	for part := range uint64(9) {
		for i, file := range randomdiagram.Generate(seed + (part+1)<<32).Files {
			for line := range bytes.Lines(file.Data) {
				if (file.Name == "a.csv" || file.Name == "b.csv") && line[0] != 't' {
					archive.Files[i].Data = fmt.Appendf(archive.Files[i].Data, "%d%s", uint64(line[0]-'0')+3+4*part, line[1:])
				}
			}
		}
	}
	return archive
}

var seeds = flag.Int("edits", 20, "how many random diagrams to edit")

var wholeNumber = regexp.MustCompile(`\b[1-9]\b`)

// edited returns a diagram with one random change that still compiles.
func edited(random *rand.Rand, text string) string {
	for {
		lines := strings.Split(strings.TrimSpace(text), "\n")
		i := 4 + random.IntN(len(lines)-4)
		name := fmt.Sprint("added", random.Uint32())
		switch random.IntN(6) {
		case 0:
			lines = slices.Delete(lines, i, i+1)
		case 1: // before the others, which gives them new numbers
			window := fmt.Sprintf("%s = Distinct(Filter(a, x > %d), by: [k], window: %d, every: 1)", name, random.IntN(3), 2+random.IntN(8))
			lines = slices.Insert(lines, 1, window, "output "+name)
		case 2:
			lines = append(lines, fmt.Sprint("hindsight ", 1+random.IntN(4)))
		default:
			lines[i] = wholeNumber.ReplaceAllStringFunc(lines[i], func(string) string { return strconv.Itoa(1 + random.IntN(6)) })
		}
		changed := strings.Join(lines, "\n") + "\n"
		if _, err := diagrams.Compile("q.qd", []byte(changed), diagrams.Extensions{}); err == nil && changed != text {
			return changed
		}
	}
}

// runInto carries a store on with the sample's diagram, until the given period has
// closed, or to the end for runtime.Never. It returns the periods that ran.
func (s sample) runInto(t *testing.T, dir string, limit int64) []*runtime.Period {
	recorder, err := replay.Record(dir, s.Diagram, replay.Options{Migrate: true})
	testkit.Must(t, err)
	var sink runs.Recorder
	driver := runtime.NewDriver(runtime.DriverConfig{Graph: s.Graph, Store: recorder, Sink: &sink, Resume: recorder.Resumed})
	for id, rows := range s.inputs {
		if s.Graph.Relations[id].Kind == runtime.Table {
			testkit.Must(t, driver.SetTable(id, rows))
		} else {
			driver.Add(id, s.Graph.Clock.ReadingsIn(rows, driver.Progress().Closed, runtime.Never))
		}
	}
	testkit.Must(t, recorder.Begin(t.Context(), driver, func(string) {}, func(warning string) { t.Error(warning) }))
	for _, arrival := range recorder.Resumed.Pending {
		driver.Reopen(arrival.Stream, arrival.Readings)
	}
	for closed := int64(0); closed < min(limit, 30); closed += 3 {
		testkit.Must(t, driver.Advance(t.Context(), closed))
	}
	if limit == runtime.Never {
		testkit.Must(t, driver.End(t.Context()))
	} else {
		testkit.Must(t, driver.Advance(t.Context(), limit))
	}
	testkit.Must(t, driver.Sync())
	testkit.Must(t, recorder.Close())
	return sink.Periods
}

// promised returns the relations of a graph that must equal a straight run's, given
// those of the graph before that did: all but what rests on changed state with no bound.
func promised(before *runtime.Graph, were map[string]bool, g *runtime.Graph) map[string]bool {
	are := map[string]bool{}
	for _, r := range g.Relations {
		are[r.Name] = true
	}
	for _, node := range slices.Concat(g.Clean, g.Query) {
		unbounded := slices.ContainsFunc(node.Plan.Spec().Windows, func(w runtime.Extent) bool { return w.Unit == runtime.Rows || w.Unit == runtime.Carried })
		inputs := !slices.ContainsFunc(node.Inputs, func(id runtime.ID) bool { return !are[g.Relations[id].Name] })
		for _, id := range node.Outputs {
			r := g.Relations[id]
			old, found := before.Find(r.Name)
			are[r.Name] = inputs && (found && old.Definition == r.Definition && (were == nil || were[old.Name]) || !unbounded)
		}
	}
	return are
}

// rowsOf returns each tuple's values and then its _id. They are sorted, since the
// order of a window's groups depends on all that it has ever seen.
func rowsOf(g *runtime.Graph, id runtime.ID, periods []*runtime.Period, from int64) (rows []string) {
	for _, p := range periods {
		for b, row := p.Batches[id], 0; row < b.Len && p.Number >= from; row++ {
			t := &Tuple{Ref: runtime.Ref{Relation: id, Period: p.Number, Row: int32(row)}, Batch: b}
			rows = append(rows, Values(g, t)+"\t"+g.TupleID(t.Ref))
		}
	}
	slices.Sort(rows)
	return rows
}

func field(row string, i int) string { return strings.Split(row, "\t")[i] }

// readingsBehind lists the readings in a tuple's lineage.
func readingsBehind(t *testing.T, a *Archive, id string) (readings []string) {
	g := ask(t, a, id, 1000)
	if len(g.Gaps)+len(g.Differences) > 0 {
		t.Fatalf("why %s: %v %v", id, g.Gaps, g.Differences)
	}
	for _, tuple := range g.Tuples {
		if a.Kind(tuple.Ref) == runtime.Readings {
			readings = append(readings, Describe(a.Graph, tuple))
		}
	}
	slices.Sort(readings)
	return readings
}

// checkEpoch compares some periods of an edited store with a straight run of their diagram.
func checkEpoch(t *testing.T, s sample, edited *Archive, periods []*runtime.Period, exact map[string]bool) (compared int) {
	dir := t.TempDir()
	straight := s.runInto(t, dir, runtime.Never)
	straight = slices.DeleteFunc(straight, func(p *runtime.Period) bool { return p.Number > periods[len(periods)-1].Number })
	reference := open(t, dir)
	for _, r := range s.Graph.OfKind(runtime.Derived) {
		if exact != nil && !exact[r.Name] {
			continue
		}
		got := rowsOf(s.Graph, r.ID, periods, periods[0].Number)
		want := rowsOf(s.Graph, r.ID, straight, periods[0].Number)
		if !slices.EqualFunc(got, want, func(a, b string) bool { return field(a, 0) == field(b, 0) }) {
			t.Fatalf("%s has\n%s\nwant\n%s", r.Name, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		for i := range min(2, len(got)) {
			behind := readingsBehind(t, edited, field(got[i], 1))
			if wanted := readingsBehind(t, reference, field(want[i], 1)); !slices.Equal(behind, wanted) {
				t.Fatalf("%s rests on\n%s\nwant\n%s", got[i], strings.Join(behind, "\n"), strings.Join(wanted, "\n"))
			}
			compared++
		}
	}
	return compared
}

func TestAnEditedRunEqualsAStraightOne(t *testing.T) {
	compared := 0
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 7))
			archive := longInput(seed)
			dir := t.TempDir()
			first := 14 + random.Int64N(8)
			var samples []sample
			var periods [][]*runtime.Period
			for _, limit := range []int64{first, first + random.Int64N(8), runtime.Never} {
				samples = append(samples, newSample(t, archive))
				periods = append(periods, samples[len(samples)-1].runInto(t, dir, limit))
				t.Logf("until %d:\n%s", limit, archive.Files[0].Data)
				archive.Files[0].Data = []byte(edited(random, string(archive.Files[0].Data)))
			}
			a := open(t, dir)
			_, err := a.Verify(t.Context(), math.MinInt64, math.MaxInt64, func(d replay.Difference) { t.Error(d.Detail) })
			testkit.Must(t, err)
			var exact map[string]bool
			for i, s := range samples {
				if i > 0 {
					exact = promised(samples[i-1].Graph, exact, s.Graph)
				}
				if len(periods[i]) > 0 {
					compared += checkEpoch(t, s, a, periods[i], exact)
				}
			}
		})
	}
	if compared < 5**seeds {
		t.Errorf("only %d results were compared", compared)
	}
}

func TestATrackerKeepsItsBeliefsWhenTheFilterBeforeItChanges(t *testing.T) {
	const text = `period 1
		stream seen(t time, tag string key, rx string key, rssi int) from "seen.csv"
		near = Filter(seen, rssi > %d)
		clean { track near by tag at rx forget 1000 }
		output near`
	const readings = "t,tag,rx,rssi\n1,old,a,-65\n300,new,b,-50\n301,weak,b,-65\n"
	dir := t.TempDir()
	run := func(threshold int, limit int64) []string {
		s := newSample(t, txtar.Parse(fmt.Appendf(nil, "-- q.qd --\n"+text+"\n-- seen.csv --\n"+readings, threshold)))
		near, _ := s.Graph.Find("near")
		return rowsOf(s.Graph, near.ID, s.runInto(t, dir, limit), 301)
	}
	run(-70, 301)
	rows := strings.Join(run(-60, runtime.Never), "\n")
	if !strings.Contains(rows, "tag=old rx=a") || strings.Contains(rows, "tag=weak") {
		t.Errorf("want the old tag and not the weak one, got\n%s", rows)
	}
}

func TestATrialShowsHowTheOutputsWouldDiffer(t *testing.T) {
	for seed := range uint64(*seeds) {
		archive := longInput(seed)
		before := newSample(t, archive)
		dir := t.TempDir()
		before.runInto(t, dir, runtime.Never)
		archive.Files[0].Data = []byte(edited(rand.New(rand.NewPCG(seed, 8)), string(archive.Files[0].Data)))
		after := newSample(t, archive)
		trial := replay.Trial{Diagram: after.Diagram, From: math.MinInt64, To: math.MaxInt64, Changed: func(replay.Change) {}}
		trial.Findings = new(replay.Findings)
		trial.Table = func(in diagrams.Input) (*tuple.Batch, error) { return after.inputs[in.Relation], nil }
		outcomes, err := open(t, dir).Try(t.Context(), trial)
		testkit.Must(t, err)
		for _, o := range outcomes {
			if was, is := before.count(o.Output), after.count(o.Output); o.Same+o.Removed != was || o.Same+o.Added != is {
				t.Errorf("seed %d: got %+v, but the runs give %d and %d tuples\n%s", seed, o, was, is, after.Text)
			}
		}
	}
}

func (s sample) count(name string) int {
	r, found := s.Graph.Find(name)
	if !found {
		return 0
	}
	return len(rowsOf(s.Graph, r.ID, s.periods, math.MinInt64))
}
