package beam_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/memfs"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/teststream"
	"github.com/google/go-cmp/cmp"

	surmisebeam "github.com/surmise-spe/surmise/beam"
	"github.com/surmise-spe/surmise/beam/internal/prismtest"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/testkit/chaintest"
	"github.com/surmise-spe/surmise/runtime"
)

func init() {
	beam.RegisterFunction(toChunk)
	beam.RegisterFunction(catchResult)
	beam.RegisterFunction(catchNote)
}

// An outcome is what a pipeline gave: rows by output, and counts by kind and subject.
type outcome struct {
	rows  map[string]string
	notes map[string]int
}

// caught can be shared with the workers because Prism runs them in this process.
var caught struct {
	sync.Mutex
	outcome
}

func catchResult(r surmisebeam.Result) {
	caught.Lock()
	defer caught.Unlock()
	caught.rows[r.Output] += string(r.Rows)
}

func catchNote(n surmisebeam.Note) {
	caught.Lock()
	defer caught.Unlock()
	caught.notes[n.Kind+" "+n.Subject] += int(n.Count)
}

// toChunk takes a stream's name, a line feed and some CSV.
func toChunk(message string) surmisebeam.Chunk {
	name, rows, _ := strings.Cut(message, "\n")
	return surmisebeam.Chunk{Input: name, Data: []byte(rows)}
}

func newJob(d *diagrams.Diagram, files map[string][]string, stride int64) surmisebeam.Job {
	job := surmisebeam.Job{Filename: d.Filename, Diagram: []byte(d.Text), Stride: stride}
	for _, table := range d.Graph.OfKind(runtime.Table) {
		job.Tables = append(job.Tables, surmisebeam.Chunk{Input: table.Name, Data: chaintest.Text(files[table.Name])})
	}
	return job
}

func run(t *testing.T, job surmisebeam.Job, messages func(beam.Scope) beam.PCollection) (outcome, error) {
	t.Helper()
	return runChunks(t, job, func(s beam.Scope) beam.PCollection { return beam.ParDo(s, toChunk, messages(s)) })
}

func runChunks(t *testing.T, job surmisebeam.Job, chunks func(beam.Scope) beam.PCollection) (outcome, error) {
	t.Helper()
	prismtest.NeedIsolation(t)
	beam.Init()
	pipeline, s := beam.NewPipelineWithRoot()
	results, notes, err := surmisebeam.Run(s, job, chunks(s))
	if err != nil {
		t.Fatal(err)
	}
	beam.ParDo0(s, catchResult, results)
	beam.ParDo0(s, catchNote, notes)
	caught.Lock()
	caught.outcome = outcome{make(map[string]string), make(map[string]int)}
	caught.Unlock()
	_, err = prism.Execute(t.Context(), pipeline)
	caught.Lock()
	defer caught.Unlock()
	return caught.outcome, err
}

// messagesOf returns the streams' rows of periods from first to last, a message
// for each row, the latest first.
func messagesOf(d *diagrams.Diagram, files map[string][]string, first, last float64) (messages []string) {
	for _, in := range d.Inputs {
		lines := files[in.Name]
		for _, line := range slices.Backward(lines[1:]) {
			at, err := strconv.ParseFloat(strings.Split(line, ",")[0], 64)
			if err == nil && first <= at && at < last+1 {
				messages = append(messages, in.Name+"\n"+lines[0]+"\n"+line+"\n")
			}
		}
	}
	return messages
}

// streamed plays the rows three periods at a time, with the watermark behind
// them. The stragglers come after it has passed them all.
func streamed(t *testing.T, d *diagrams.Diagram, files map[string][]string, stragglers ...string) func(beam.Scope) beam.PCollection {
	t.Helper()
	stream := teststream.NewConfig()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for first := int64(1); first <= 18; first += 3 {
		if messages := messagesOf(d, files, float64(first), float64(first+2)); len(messages) > 0 {
			must(stream.AddElementList(first*1000, messages))
		}
		must(stream.AdvanceWatermark((first+3)*1000 + 1))
	}
	if len(stragglers) > 0 {
		must(stream.AddElementList(20_000, stragglers))
	}
	must(stream.AdvanceWatermarkToInfinity())
	return func(s beam.Scope) beam.PCollection { return teststream.Create(s, stream) }
}

func bounded(messages ...string) func(beam.Scope) beam.PCollection {
	return func(s beam.Scope) beam.PCollection { return beam.CreateList(s, messages) }
}

// expect checks a pipeline against the local engine, and that it has some more notes.
func expect(t *testing.T, d *diagrams.Diagram, files map[string][]string, stride int64, messages func(beam.Scope) beam.PCollection, notes map[string]int) {
	t.Helper()
	got, err := run(t, newJob(d, files, stride), messages)
	if err != nil {
		t.Fatal(err)
	}
	local := chaintest.Run(t, d, files)
	prismtest.Compare(t, d, local, got.rows)
	for _, p := range local {
		for _, note := range p.Notes {
			notes[fmt.Sprint(note.Kind, " ", note.Subject)] += note.Count
		}
	}
	if diff := cmp.Diff(notes, got.notes); diff != "" {
		t.Errorf("notes (-local +Beam):\n%s", diff)
	}
}

func TestPrismAgreesWithTheLocalEngine(t *testing.T) {
	for _, name := range []string{"cleaned", "tracked", "windows"} {
		d := chaintest.Diagram(t, name)
		files := chaintest.Files()
		t.Run(name+" bounded", func(t *testing.T) {
			expect(t, d, files, 4, bounded(messagesOf(d, files, 0, math.Inf(1))...), map[string]int{})
		})
		t.Run(name+" streamed", func(t *testing.T) {
			expect(t, d, files, 1, streamed(t, d, files), map[string]int{})
		})
	}
}

func TestALongGapIsDrainedAndSkipped(t *testing.T) {
	d := chaintest.Diagram(t, "windows")
	files := chaintest.Files()
	files["doubts"] = append(files["doubts"], "900000000,south,b1,0.5", "900000001,,b1,0.5")
	emptyColumns := map[string]int{"warning doubts": 1} // the last row is a chunk to itself
	expect(t, d, files, surmisebeam.WholeInput, bounded(messagesOf(d, files, 0, math.Inf(1))...), emptyColumns)
}

func TestTimersFireInASilence(t *testing.T) {
	for _, hindsight := range []string{"", "hindsight 3"} {
		d := chaintest.Compile(t, chaintest.Diagram(t, "tracked").Text+hindsight+`
			stream doubts(t time, site string, bid string, q prob) from "doubts.csv"
			lapsed = Changes(Map(doubts, site, bid, here: true), by: [site, bid], of: here, absence: 40, threshold: 0.1)
			output lapsed`)
		files := chaintest.Files()
		files["doubts"] = append(files["doubts"], "200,south,b1,0.9")
		expect(t, d, files, 4, bounded(messagesOf(d, files, 0, math.Inf(1))...), map[string]int{})
	}
}

func TestMeasurementsAreCleanedAsLocally(t *testing.T) {
	d := chaintest.Compile(t, `period 1 hindsight 2 partition by site
		stream doubts(t time, site string, bid string, q float) from "doubts.csv"
		stream returns(t time, site string, bid string) from "returns.csv"
		clean {
			smooth doubts.q sensor bid forget 3
			constraint backed: FORALL returns R
				CHECK SUM(SELECT D.q FROM Raw(doubts) D WHERE D.site = R.site AND abs(D.t - R.t) <= 2) >= 2
		}
		high = Sustained(Filter(doubts, q > 0.25), by: [site], for: 2)
		output high
		output returns
		output Sensors(doubts)`)
	files := chaintest.Files()
	expect(t, d, files, 4, bounded(messagesOf(d, files, 0, math.Inf(1))...), map[string]int{})
}

func TestANodeIsCleanedAsLocally(t *testing.T) {
	d := chaintest.Compile(t, `period 1 hindsight 2 partition by site
		stream sightings(t time, site string key, sid string key, bid string key) from "sightings.csv"
		stream returns(t time, site string, bid string) from "returns.csv"
		table books(site string key, bid string key, home string) from "books.csv"
		away = Filter(Read(sightings, books), sid != home)
		seen = Union(Map(away, site, sid, bid), Map(returns, site, sid: "desk", bid))
		clean { track seen by bid at sid forget 3 }
		strays = Aggregate(away, n: count())
		output seen
		output Raw(seen)
		output strays`)
	files := chaintest.Files()
	expect(t, d, files, 4, bounded(messagesOf(d, files, 0, math.Inf(1))...), map[string]int{})
}

func TestLateReadingsAreLeftOutAndCounted(t *testing.T) {
	d := chaintest.Diagram(t, "tracked")
	files := chaintest.Files()
	late := "sightings\nt,site,sid,bid\n4,west,S1,b9\n4,west,S2,b9\n5,nowhere,S1,b9\n"
	expect(t, d, files, 1, streamed(t, d, files, late), map[string]int{"late sightings": 3})
}

func TestADevicesClockIsCorrectedBeforeItsPeriodIsChosen(t *testing.T) {
	job := surmisebeam.Job{
		Diagram: []byte(`period 1h
			partition by site
			table devs(dev string key, zone string)
			stream log(t time, site string, dev string, c float) clocks devs(zone: zone)
			hourly = Aggregate(log, by: [site], avg: avg(c))
			output hourly`),
		Tables: []surmisebeam.Chunk{{Input: "devs", Data: []byte("dev,zone\nfiji,Pacific/Fiji\ndjib,+03:00\n")}},
		Stride: surmisebeam.WholeInput,
	}
	const log = "log\nt,site,dev,c\n2026-03-01 12:00,ward,fiji,4\n2026-03-01 03:00,ward,djib,9\n"
	got, err := run(t, job, bounded(log))
	if err != nil {
		t.Fatal(err)
	}
	if rows := strings.TrimSpace(got.rows["hourly"]); rows != "2026-03-01T00:00:00Z,ward,6.5,1" {
		t.Errorf("got %q", rows)
	}
}

func TestAWorkerReadsAFileFromOneOfBeamsFileSystems(t *testing.T) {
	memfs.Write("memfs://bucket/north/log.csv", []byte("t\n1\n"))
	job := surmisebeam.Job{Diagram: []byte(`period 1; partition by site; stream log(t time, site string as @file[-2]); output log`)}
	got, err := runChunks(t, job, func(s beam.Scope) beam.PCollection {
		return beam.Create(s, surmisebeam.Chunk{Input: "log", Folder: "memfs://bucket", File: "north/log.csv"})
	})
	if err != nil || got.rows["log"] != "1,north,1\n" {
		t.Errorf("got %q and %v", got.rows, err)
	}
}

func TestABadRowFailsTheJob(t *testing.T) {
	_, err := run(t, newJob(chaintest.Diagram(t, "windows"), nil, 1), bounded("doubts\nt,site,bid,q\n1,west,b1,often\n"))
	if err == nil || !strings.Contains(err.Error(), "doubts:2") {
		t.Errorf("got %v, want the place of the row", err)
	}
}

func TestJobsThatCannotRun(t *testing.T) {
	const sound = "period 1; partition by site; stream s(t time, site string); output s\n"
	for want, job := range map[string]surmisebeam.Job{
		"needs a line such as: partition by": {Diagram: []byte("period 1; stream s(t time); output s")},
		`drop "by arrival"`:                  {Diagram: []byte(strings.Replace(sound, "1", "1s by arrival", 1))},
		"add site to the by":                 {Diagram: []byte(sound + "a = Likeliest(s)")},
		"table k has not been given":         {Diagram: []byte(sound + "table k(x int)")},
		"a table cannot be an output":        {Diagram: []byte(sound + "table k(x int); output k")},
		`declares no table named "s"`:        {Diagram: []byte(sound), Tables: []surmisebeam.Chunk{{Input: "s"}}},
		"must be csv or jsonl":               {Diagram: []byte(sound), Format: "parquet"},
		"stride cannot be negative":          {Diagram: []byte(sound), Stride: -1},
	} {
		_, s := beam.NewPipelineWithRoot()
		if _, _, err := surmisebeam.Run(s, job, beam.Create(s, surmisebeam.Chunk{})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
