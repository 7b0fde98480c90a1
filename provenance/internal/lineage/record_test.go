package lineage

import (
	"math/rand/v2"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/internal/testkit/runs"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// A sample is a diagram with its input, and the periods that it ran.
type sample struct {
	*diagrams.Diagram
	inputs  map[runtime.ID]*tuple.Batch
	periods []*runtime.Period
}

func loadSample(t testing.TB, path string) sample {
	archive, err := txtar.ParseFile(path)
	testkit.Must(t, err)
	return newSample(t, archive)
}

// newSample takes the first file of an archive as the diagram.
func newSample(t testing.TB, archive *txtar.Archive) sample {
	return sampleUnder(t, archive, runtime.PresentArithmetic())
}

func sampleUnder(t testing.TB, archive *txtar.Archive, arithmetic runtime.Arithmetic) sample {
	diagram, err := diagrams.Recompile(archive.Files[0].Name, archive.Files[0].Data, diagrams.Extensions{}, arithmetic)
	testkit.Must(t, err)
	files := fstest.MapFS{}
	for _, file := range archive.Files {
		files[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	s := sample{Diagram: diagram, inputs: make(map[runtime.ID]*tuple.Batch)}
	for _, input := range diagram.Inputs {
		s.inputs[input.Relation], err = connectors.ReadAll(t.Context(), input.Source, connectors.ReadOptions{FS: files})
		testkit.Must(t, err)
	}
	s.periods = runs.Periods(t, diagram.Graph, s.inputs)
	return s
}

// run steps a new engine through copies of the periods. It shows each to before,
// and to after once it has been stepped; either may be nil.
func (s sample) run(t testing.TB, before func(*runtime.Period), after func(*runtime.Period, *runtime.Engine)) map[int64]*runtime.Period {
	engine := runtime.NewEngine(s.Graph, runtime.State{})
	periods := make(map[int64]*runtime.Period)
	for _, input := range s.periods {
		p := runs.Again(s.Graph, input, input.Dict)
		if before != nil {
			before(p)
		}
		testkit.Must(t, engine.Step(t.Context(), p))
		if periods[p.Number] = p; after != nil {
			after(p, engine)
		}
	}
	return periods
}

// A recording says how to store a sample.
type recording struct {
	retain string
	// reopenEvery, if set, restarts the writer after the periods that it divides.
	// A replay then changes dictionary there, as it does in a long run.
	reopenEvery int64
	// cut says whether a bundle ends with a period, and whether with a snapshot.
	cut func(*store.Writer, *runtime.Bundle) (ends, snapshot bool)
	// Without cut, a driver runs the sample, this many periods at a time.
	every int64
}

// atRandom cuts bundles of about two periods, half of them with snapshots.
func atRandom(seed uint64) recording {
	r := rand.New(rand.NewPCG(seed, 1))
	return recording{reopenEvery: 4, cut: func(*store.Writer, *runtime.Bundle) (bool, bool) { return r.IntN(2) == 0, r.IntN(2) == 0 }}
}

// asRun cuts bundles of the given length, with the snapshots that a driver takes.
func asRun(periods int64) recording { return recording{every: periods} }

func (s sample) drive(t testing.TB, w *store.Writer, every int64) {
	driver := runtime.NewDriver(runtime.DriverConfig{Graph: s.Graph, Store: w, Sink: new(runs.Recorder)})
	testkit.Must(t, runs.Feed(driver, s.inputs))
	last, _ := driver.LastHeld(runtime.Never)
	for limit := driver.NextReadings() + every; limit <= last; limit += every {
		testkit.Must(t, driver.Advance(t.Context(), limit))
	}
	testkit.Must(t, driver.End(t.Context()))
	testkit.Must(t, driver.Sync())
}

func (s sample) writer(t testing.TB, dir, retain string) *store.Writer {
	first := &store.Epoch{Filename: s.Filename, Text: s.Text, Arithmetic: s.Graph.Arithmetic, Graph: s.Graph}
	w, err := store.Create(dir, first, func(*store.Epoch) (*runtime.Graph, error) { return s.Graph, nil })
	testkit.Must(t, err)
	retention, err := store.NewRetention(retain, s.Graph)
	testkit.Must(t, err)
	var outputs []runtime.ID
	for _, output := range s.Outputs {
		outputs = append(outputs, output.Relation)
	}
	w.Keep(outputs, retention)
	return w
}

// record runs a sample, with no tracing, into a store in dir.
func (s sample) record(t testing.TB, dir string, how recording) string {
	w := s.writer(t, dir, how.retain)
	if how.cut == nil {
		s.drive(t, w, how.every)
		testkit.Must(t, w.Close())
		return dir
	}
	bundle := &runtime.Bundle{}
	s.run(t, nil, func(p *runtime.Period, engine *runtime.Engine) {
		bundle.Periods = append(bundle.Periods, p)
		bundle.Progress = runtime.Progress{Started: true, Next: p.Number + 1, Closed: p.Horizon + 1}
		ends, snapshot := how.cut(w, bundle)
		if snapshot && ends {
			bundle.State = new(engine.Snapshot())
		}
		if ends || p.Number == s.periods[len(s.periods)-1].Number {
			testkit.Must(t, w.Commit(bundle, runtime.Checkpoint{Unwritten: p.Number + 1}))
			bundle = &runtime.Bundle{}
		}
		if ends && how.reopenEvery > 0 && p.Number%how.reopenEvery == 0 {
			testkit.Must(t, w.Close())
			w = s.writer(t, dir, how.retain)
		}
	})
	testkit.Must(t, w.Close())
	return dir
}

func open(t testing.TB, dir string) *Archive {
	a, err := Open(dir, diagrams.Extensions{})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, a.Close()) })
	return a
}
