package track

import (
	"fmt"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/lab/score"
	"github.com/surmise-spe/surmise/internal/lab/simulate"
)

const warmUp = 20

func newLibrary(tb testing.TB, books, shelves int, change func(*simulate.LibrarySettings)) *simulate.Library {
	settings := simulate.DefaultLibrary()
	settings.Books = books
	settings.Shelves = shelves
	if change != nil {
		change(&settings)
	}
	library, err := simulate.NewLibrary(settings)
	if err != nil {
		tb.Fatal(err)
	}
	return library
}

// A recording is a scene, ready to be played and scored.
type recording struct {
	inputs          [][]*tuple.Batch
	readings, truth []score.Sighting
}

// record plays a scene. The truth of its first taught periods is given as labels.
func (r *rig) record(scene simulate.Scene, periods, taught int) recording {
	var rec recording
	for n := 1; n <= periods; n++ {
		streams := scene.Next(simulate.Number(n))
		readings := r.adapt(streams[0])
		labels := r.adapt(streams[1])
		rec.readings = appendSightings(rec.readings, int64(n), readings, nil)
		if n > taught {
			rec.truth = appendSightings(rec.truth, int64(n), labels, nil)
			labels = tuple.NewBatch(rigSchema, r.dict)
		}
		rec.inputs = append(rec.inputs, []*tuple.Batch{r.merged(int64(n), readings), labels})
	}
	return rec
}

// adapt gives a scene's stream the rig's columns and dictionary.
func (r *rig) adapt(stream simulate.Relation) *tuple.Batch {
	in := stream.In(r.dict)
	signals := tuple.Repeat(tuple.Null, in.Len)
	if c := in.Schema.Index("rssi"); c >= 0 {
		for row, v := range in.Cols[c] {
			signals[row] = tuple.FloatValue(float64(v))
		}
	}
	out := tuple.NewBatch(rigSchema, r.dict)
	out.Len = in.Len
	out.Cols = [][]tuple.Value{in.Cols[0], in.Cols[2], in.Cols[1], signals}
	return out
}

// appendSightings weighs each tuple by its probability, or else by its signal.
func appendSightings(to []score.Sighting, period int64, b *tuple.Batch, probabilities []float64) []score.Sighting {
	for row := range b.Len {
		weight := b.Cols[signalColumn][row].Float()
		if probabilities != nil {
			weight = probabilities[row]
		}
		to = append(to, score.Sighting{Period: period, Tag: b.Cols[tagColumn][row], Place: b.Cols[atColumn][row], Weight: weight})
	}
	return to
}

// judge tracks a recording, and scores the result.
func (r *rig) judge(rec recording) (score.Trial, score.Score) {
	var cleaned []score.Sighting
	for i := range rec.inputs {
		result := r.run(rec.inputs[i:])
		cleaned = appendSightings(cleaned, r.period, result.Batch, result.Priors)
	}
	trial := score.NewTrial(rec.truth, warmUp)
	return trial, trial.Cleaned(cleaned)
}

// BenchmarkStep gives the cost of a tag and period, which should not grow with the site.
func BenchmarkStep(b *testing.B) {
	const periods = 50
	for _, c := range []struct {
		books int
		setup
	}{{10_000, setup{}}, {100_000, setup{}}, {100_000, setup{linked: true}}, {100_000, setup{hindsight: 10}}} {
		b.Run(fmt.Sprintf("tags=%d/links=%v/hindsight=%d", c.books, c.linked, c.hindsight), func(b *testing.B) {
			r := newRig(b, c.setup)
			inputs := r.record(newLibrary(b, c.books, c.books/100, nil), periods, 0).inputs
			b.ReportAllocs()
			tuples := 0
			for b.Loop() {
				r.Tracker = New(r.config)
				r.period = 0
				tuples = 0
				for i := range inputs {
					tuples += r.run(inputs[i:]).Batch.Len
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*periods*c.books), "ns/tag")
			b.ReportMetric(float64(tuples)/float64(periods*c.books), "tuples/tag")
		})
	}
}

// BenchmarkGrowingSite gives the cost of a period when each brings a new place.
func BenchmarkGrowingSite(b *testing.B) {
	for _, places := range []int{4_000, 40_000} {
		b.Run(fmt.Sprint("places=", places), func(b *testing.B) {
			for b.Loop() {
				r := newRig(b, setup{})
				for n := range places {
					r.step(fmt.Sprintf("x%d@A%d", n%10, n))
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*places), "ns/place")
		})
	}
}
