package runtime_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/internal/testkit/randomdiagram"
	"github.com/surmise-spe/surmise/internal/testkit/runs"
	"github.com/surmise-spe/surmise/runtime"
)

// A sample is a diagram and the whole of its input.
type sample struct {
	text   string
	graph  *runtime.Graph
	inputs map[runtime.ID]*tuple.Batch
}

func newSample(t *testing.T, text string, files map[string]string) sample {
	t.Helper()
	diagram, err := diagrams.Compile("q.qd", []byte(text), diagrams.Extensions{})
	testkit.Must(t, err)
	s := sample{text: text, graph: diagram.Graph, inputs: map[runtime.ID]*tuple.Batch{}}
	for _, in := range diagram.Inputs {
		fs := fstest.MapFS{in.Source.Location: {Data: []byte(files[in.Source.Location])}}
		s.inputs[in.Relation], err = connectors.ReadAll(t.Context(), in.Source, connectors.ReadOptions{FS: fs})
		testkit.Must(t, err)
	}
	return s
}

// withGaps returns a random diagram whose readings are spread out in time. Some
// have hindsight, and some track a stream.
func withGaps(t *testing.T, seed uint64) sample {
	random := rand.New(rand.NewPCG(seed, 2))
	files := map[string]string{}
	for _, file := range randomdiagram.Generate(seed).Files {
		files[file.Name] = string(file.Data)
	}
	text := files[randomdiagram.Filename]
	if random.IntN(3) == 0 {
		text += fmt.Sprintf("hindsight %d\n", 1+random.IntN(8))
	}
	if random.IntN(3) == 0 && !strings.Contains(text, "track ") {
		text += fmt.Sprintf("clean { track a by k at g forget %d }\n", 1+random.IntN(20))
	}
	s := newSample(t, text, files)
	shifts := []int64{0}
	for range 20 {
		shifts = append(shifts, shifts[len(shifts)-1]+[]int64{0, 0, 1, 3, 10, 150}[random.IntN(6)])
	}
	for _, stream := range s.graph.OfKind(runtime.Readings) {
		times := s.inputs[stream.ID].Cols[0]
		for row, at := range times {
			times[row] += tuple.Value(shifts[min(20, max(0, s.graph.Clock.Period(at)))] * s.graph.Clock.Length)
		}
	}
	return s
}

// transcript lists every tuple and note that some periods made.
func (s sample) transcript(periods []*runtime.Period) (lines []string) {
	for _, p := range periods {
		for _, note := range p.Notes {
			lines = append(lines, fmt.Sprint(p.Number, note))
		}
		for _, r := range s.graph.Relations {
			b := p.Batches[r.ID]
			for row := 0; row < b.Len && r.Kind != runtime.Table && r.Kind != runtime.Incoming; row++ {
				line := fmt.Sprintf("%s:%d:%d p=%v", r.Name, p.Number, row, b.Events.P(row))
				for c := range b.Schema {
					line += " " + b.Text(row, c, s.graph.Clock.Zone)
				}
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func (s sample) wantSame(t *testing.T, got, want []*runtime.Period) {
	t.Helper()
	gotLines := append(s.transcript(got), "the end")
	wantLines := append(s.transcript(want), "the end")
	for i, line := range wantLines {
		if gotLines[i] != line {
			t.Fatalf("got  %s\nwant %s\n%s", gotLines[i], line, s.text)
		}
	}
}

func TestPassingOverPeriodsChangesNothing(t *testing.T) {
	spared := 0
	for seed := range uint64(400) {
		s := withGaps(t, seed)
		some := runs.Periods(t, s.graph, s.inputs)
		all := runs.Periods(t, runs.EveryPeriod(s.graph), s.inputs)
		s.wantSame(t, some, all)
		spared += len(all) - len(some)
	}
	if spared < 5000 {
		t.Errorf("only %d periods were passed over", spared)
	}
}

// A live run closes periods a few at a time, overlaps its work, and restarts.
func TestHowPeriodsCloseChangesNothing(t *testing.T) {
	for seed := range uint64(200) {
		s := withGaps(t, seed)
		random := rand.New(rand.NewPCG(seed, 3))
		var sink runs.Recorder
		config := runtime.DriverConfig{Graph: s.graph, Sink: &sink, Overlap: true}
		for limit, ended := int64(0), false; !ended; limit += 1 + random.Int64N(40) {
			driver := runtime.NewDriver(config)
			s.feedTheRest(t, driver)
			last, _ := driver.LastHeld(runtime.Never)
			ended = limit > last
			if ended {
				testkit.Must(t, driver.End(t.Context()))
			} else {
				testkit.Must(t, driver.Advance(t.Context(), limit))
			}
			testkit.Must(t, driver.Sync())
			config.Resume = driver.Snapshot()
			driver.Close()
		}
		s.wantSame(t, sink.Periods, runs.Periods(t, s.graph, s.inputs))
	}
}

func (s sample) feedTheRest(t *testing.T, driver *runtime.Driver) {
	for id, rows := range s.inputs {
		if s.graph.Relations[id].Kind == runtime.Table {
			testkit.Must(t, driver.SetTable(id, rows))
		} else {
			driver.Reopen(id, rows)
		}
	}
}

func TestHindsightThatNothingUsesChangesNothing(t *testing.T) {
	for seed := range uint64(200) {
		s := withGaps(t, seed)
		if s.graph.Hindsight == 0 || strings.Contains(s.text, "track ") {
			continue
		}
		plain := *s.graph
		plain.Hindsight = 0
		s.wantSame(t, runs.Periods(t, s.graph, s.inputs), runs.Periods(t, &plain, s.inputs))
	}
}

func numbersOf(periods []*runtime.Period) (numbers []int64) {
	for _, p := range periods {
		numbers = append(numbers, p.Number)
	}
	return numbers
}

func TestASilenceCostsOnlyItsTimers(t *testing.T) {
	s := newSample(t, `period 1 stream s(t time, tag string, site string) from "s.csv"
		moves = Changes(s, by: [tag], of: site, absence: 1800)
		hourly = Aggregate(s, by: [tag], n: count(), window: 3600)`,
		map[string]string{"s.csv": "t,tag,site\n0,a,x\n2592000,b,x\n"})
	got := numbersOf(runs.Periods(t, s.graph, s.inputs))
	if want := []int64{0, 1, 1800, 3599, 2592000, 2595599}; !slices.Equal(got, want) {
		t.Errorf("the periods that ran are %v, want %v", got, want)
	}
}

func TestOnlyAGapOfTenMillionRowsIsSkipped(t *testing.T) {
	tags := "tag\n"
	for i := range 1000 {
		tags += fmt.Sprintln(i)
	}
	const diagram = `period 1 stream s(t time, tag string, site string) from "s.csv" table tags(tag string) from "tags.csv"
		missing = Except(tags, s, by: [tag])
		moves = Changes(s, by: [tag], of: site, absence: 1500)`
	for gap, skipped := range map[int]bool{3000: false, 14_000: true, 1_000_000_000: true} {
		s := newSample(t, diagram, map[string]string{"s.csv": fmt.Sprintf("t,tag,site\n0,a,x\n%d,b,x\n", gap), "tags.csv": tags})
		periods := runs.Periods(t, s.graph, s.inputs)
		warned := slices.ContainsFunc(periods, func(p *runtime.Period) bool { return len(p.Notes) > 0 })
		moves, _ := s.graph.Find("moves")
		if warned != skipped || (len(periods) == gap+1) == skipped || periods[1500].Batches[moves.ID].Len != 1 {
			t.Errorf("a gap of %d: %d periods ran, the warning is %v, and the departure is %v", gap, len(periods), warned, periods[1500].Batches[moves.ID])
		}
	}
}
