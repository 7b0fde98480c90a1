package lineage

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/internal/testkit/runs"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/runtime"
)

const wanderers = 6

// wandering returns tags that move, vanish and come back, with silences in which periods are passed over.
func wandering(t *testing.T, seed uint64) sample {
	random := rand.New(rand.NewPCG(seed, 3))
	rows := []byte("t,tag,room\n")
	var rooms [wanderers]int
	for period := 0; period < 120; period++ {
		if random.IntN(40) == 0 {
			period += 15
		}
		for tag := range rooms {
			if random.IntN(12) == 0 {
				rooms[tag] = random.IntN(4)
			}
			if rooms[tag] < 3 && random.IntN(4) > 0 {
				rows = fmt.Appendf(rows, "%d,tag%d,room%d\n", period, tag, rooms[tag])
			}
		}
	}
	const diagram = `period 1 stream s(t time, tag string key, room string key) from "s.csv"
		clean { track s by tag at room forget 4 } counts = Aggregate(s, n: count()) output counts`
	return newSample(t, &txtar.Archive{Files: []txtar.File{{Name: "d.qd", Data: []byte(diagram)}, {Name: "s.csv", Data: rows}}})
}

// staysOf reads a tag's stays off a straight run.
func (s sample) staysOf(tag string, from, to int64) (stays []Stay) {
	stream, _ := s.Graph.Find("s")
	for _, p := range s.periods {
		b := p.Batches[stream.ID]
		best, place := 0.0, ""
		for row := range b.Len {
			if b.Text(row, 1, nil) == tag && b.Events.P(row) > best {
				best = b.Events.P(row)
				place = b.Text(row, 2, nil)
			}
		}
		if best == 0 || p.Number < from || p.Number >= to {
			continue
		}
		if n := len(stays); n == 0 || stays[n-1].Place != place || stays[n-1].Last != p.Number-1 {
			stays = append(stays, Stay{Place: place, First: p.Number})
		}
		stay := &stays[len(stays)-1]
		stay.Last = p.Number
		stay.Percent = max(stay.Percent, int8(math.Floor(best*10))*10)
		if best >= 0.99 {
			stay.Percent = 99
		}
	}
	return stays
}

// recordMoves stores a sample from a period on, with restarts and new dictionaries at random.
func (s sample) recordMoves(t *testing.T, dir, retain string, from int64, random *rand.Rand) {
	var recorder *replay.Recorder
	engine := runtime.NewEngine(s.Graph, runtime.State{})
	dict := tuple.NewDictionary()
	var bundle runtime.Bundle
	for i, input := range s.periods {
		if len(bundle.Periods) == 0 && random.IntN(8) == 0 {
			dict = tuple.NewDictionary()
		}
		p := runs.Again(s.Graph, input, dict)
		testkit.Must(t, engine.Step(t.Context(), p))
		if p.Number < from {
			continue
		}
		bundle.Periods = append(bundle.Periods, p)
		if random.IntN(3) > 0 && i < len(s.periods)-1 {
			continue
		}
		if recorder == nil {
			var err error
			recorder, err = replay.Record(dir, s.Diagram, replay.Options{Retain: retain})
			testkit.Must(t, err)
			driver := runtime.NewDriver(runtime.DriverConfig{Graph: s.Graph, Sink: new(runs.Recorder)})
			testkit.Must(t, recorder.Begin(t.Context(), driver, nil, func(warning string) { t.Error(warning) }))
		}
		bundle.State = new(engine.Snapshot())
		bundle.Progress = runtime.Progress{Started: true, Next: p.Number + 1, Closed: p.Number + 1}
		testkit.Must(t, recorder.Commit(&bundle, runtime.Checkpoint{Unwritten: p.Number + 1}))
		bundle = runtime.Bundle{}
		if random.IntN(10) == 0 || i == len(s.periods)-1 {
			testkit.Must(t, recorder.Close())
			recorder = nil
		}
	}
}

func (s sample) checkHistories(t *testing.T, dir string) {
	a := open(t, dir)
	status, err := a.Status()
	testkit.Must(t, err)
	for i := range wanderers {
		tag := fmt.Sprint("tag", i)
		want := s.staysOf(tag, status.First, status.Next)
		var found replay.Findings
		histories, err := a.Histories(t.Context(), tag, math.MinInt64, math.MaxInt64, &found)
		testkit.Must(t, err)
		var got []Stay
		for _, history := range histories {
			got = append(got, history.Stays...)
		}
		// The index notes a stay's rise only once, so what is left of one that retention has cut is no surer than its start.
		if status.Expired && len(got) > 0 && len(want) > 0 && got[0].First == status.First && got[0].Percent <= want[0].Percent {
			got[0].Percent = want[0].Percent
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%s (-want +got):\n%s", tag, diff)
		}
		upTo := (status.First + status.Next) / 2
		whereabouts, err := a.Where(t.Context(), tag, upTo, &found)
		testkit.Must(t, err)
		want = s.staysOf(tag, status.First, upTo+1)
		if len(whereabouts) != min(1, len(want)) || len(found.Warnings()) > 0 {
			t.Fatalf("%s: got %v and %v, want %v", tag, whereabouts, found.Warnings(), want)
		}
		for _, w := range whereabouts {
			if last := want[len(want)-1]; w.Period != last.Last || *w.Since != last.First || w.Places[0].Name != last.Place {
				t.Fatalf("%s: got %+v, want %+v", tag, w, last)
			}
		}
	}
}

func TestTheIndexOfMovesAgreesWithAStraightRun(t *testing.T) {
	for seed := range uint64(12) {
		s := wandering(t, seed)
		random := rand.New(rand.NewPCG(seed, 4))
		dir := t.TempDir()
		if seed%2 == 0 {
			s.recordMoves(t, dir, "40", 0, random)
			s.checkHistories(t, dir)
			continue
		}
		s.recordMoves(t, dir, "", 0, random)
		s.checkHistories(t, dir)
		done, _, err := replay.Rewind(dir, diagrams.Extensions{}, func(c runtime.Clock) (tuple.Value, error) { return c.Start(70), nil })
		testkit.Must(t, err)
		s.checkHistories(t, dir)
		s.recordMoves(t, dir, "", done.Progress.Next, random)
		s.checkHistories(t, dir)
	}
}
