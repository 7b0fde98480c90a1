package lineage

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/provenance/store"
	"github.com/surmise-spe/surmise/runtime"
)

// A sample is a diagram with its input, cut into periods that have not been run.
type sample struct {
	*diagrams.Diagram
	periods []*runtime.Period
}

func loadSample(t testing.TB, path string) sample {
	archive, err := txtar.ParseFile(path)
	testkit.Must(t, err)
	return newSample(t, archive)
}

// newSample takes the first file of an archive as the diagram.
func newSample(t testing.TB, archive *txtar.Archive) sample {
	diagram, err := diagrams.Compile(archive.Files[0].Name, archive.Files[0].Data, diagrams.Extensions{})
	testkit.Must(t, err)
	files := fstest.MapFS{}
	for _, file := range archive.Files {
		files[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	g, dict := diagram.Graph, tuple.NewDictionary()
	inputs := make([]*tuple.Batch, len(g.Relations))
	rows := make(map[int64]map[runtime.ID][]int32)
	for _, input := range diagram.Inputs {
		batch, err := connectors.ReadAll(t.Context(), input.Source, connectors.ReadOptions{FS: files})
		testkit.Must(t, err)
		inputs[input.Relation] = batch.In(dict)
		if input.Source.Table {
			continue
		}
		for row, at := range batch.Cols[0] {
			n := g.Clock.Period(at)
			if rows[n] == nil {
				rows[n] = make(map[runtime.ID][]int32)
			}
			rows[n][input.Relation] = append(rows[n][input.Relation], int32(row))
		}
	}
	s := sample{Diagram: diagram, periods: sequence(g, slices.Sorted(maps.Keys(rows)), dict)}
	var arranger runtime.Arranger
	for _, p := range s.periods {
		for _, table := range g.OfKind(runtime.Table) {
			p.Batches[table.ID] = inputs[table.ID]
		}
		for id, chosen := range rows[p.Number] {
			p.Batches[id] = arranger.Arrange(inputs[id].Gather(chosen), g.Relations[id].Key)
		}
	}
	return s
}

func sequence(g *runtime.Graph, withReadings []int64, dict *tuple.Dictionary) (periods []*runtime.Period) {
	sequencer := runtime.NewSequencer(g, runtime.Progress{})
	for _, n := range withReadings {
		for p := sequencer.Idle(n, dict); p != nil; p = sequencer.Idle(n, dict) {
			periods = append(periods, p)
		}
		periods = append(periods, sequencer.Take(n, dict))
	}
	for p := sequencer.End(dict); p != nil; p = sequencer.End(dict) {
		periods = append(periods, p)
	}
	return periods
}

// run steps a new engine through copies of the periods. It shows each to before,
// and to after once it has been stepped; either may be nil.
func (s sample) run(t testing.TB, before func(*runtime.Period), after func(*runtime.Period, *runtime.Engine)) map[int64]*runtime.Period {
	engine, periods := runtime.NewEngine(s.Graph, runtime.State{}), make(map[int64]*runtime.Period)
	for _, input := range s.periods {
		p := s.Graph.NewPeriod(input.Number, input.Phase, input.Dict)
		if copy(p.Batches, input.Batches); before != nil {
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
	// cut says whether a parcel ends with a period, and whether with a snapshot.
	cut func(*store.Writer, *runtime.Parcel) (ends, snapshot bool)
}

// atRandom cuts parcels of about two periods, half of them with snapshots.
func atRandom(seed uint64) recording {
	r := rand.New(rand.NewPCG(seed, 1))
	return recording{reopenEvery: 4, cut: func(*store.Writer, *runtime.Parcel) (bool, bool) { return r.IntN(2) == 0, r.IntN(2) == 0 }}
}

// asRun cuts parcels of the given length, with the snapshots that the store asks for.
func asRun(periods int) recording {
	return recording{cut: func(w *store.Writer, p *runtime.Parcel) (bool, bool) {
		return len(p.Periods) == periods, len(p.Periods) == periods && w.SnapshotDue(p)
	}}
}

// record runs a sample, with no tracing, into a store in dir.
func (s sample) record(t testing.TB, dir string, how recording) string {
	config := store.Config{Diagram: store.Diagram{Filename: s.Filename, Text: s.Text}, Graph: s.Graph, Retain: how.retain}
	for _, output := range s.Outputs {
		config.Outputs = append(config.Outputs, output.Relation)
	}
	w, err := store.Create(dir, config)
	testkit.Must(t, err)
	parcel := &runtime.Parcel{}
	s.run(t, nil, func(p *runtime.Period, engine *runtime.Engine) {
		parcel.Periods, parcel.Progress = append(parcel.Periods, p), runtime.Progress{Started: true, Next: p.Number + 1}
		ends, snapshot := how.cut(w, parcel)
		if snapshot && ends {
			parcel.State = new(engine.Snapshot())
		}
		if ends || p.Number == s.periods[len(s.periods)-1].Number {
			testkit.Must(t, w.Commit(parcel, store.Checkpoint{Unwritten: p.Number + 1}))
			parcel = &runtime.Parcel{}
		}
		if ends && how.reopenEvery > 0 && p.Number%how.reopenEvery == 0 {
			testkit.Must(t, w.Close())
			w, err = store.Create(dir, config)
			testkit.Must(t, err)
		}
	})
	testkit.Must(t, w.Close())
	return dir
}

func open(t testing.TB, dir string) *Archive {
	a, err := Open(dir)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, a.Close()) })
	return a
}
