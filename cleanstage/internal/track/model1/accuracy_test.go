package model1

import (
	"fmt"
	"math"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/lab/score"
	"github.com/surmise-spe/surmise/internal/lab/simulate"
	"github.com/surmise-spe/surmise/runtime"
)

const warmUp = 20

func newLibrary(tb testing.TB, books, shelves int, change func(*simulate.LibrarySettings)) *simulate.Library {
	settings := simulate.DefaultLibrary()
	settings.Books, settings.Shelves = books, shelves
	change(&settings)
	library, err := simulate.NewLibrary(settings)
	if err != nil {
		tb.Fatal(err)
	}
	return library
}

func compare(t *testing.T, got, rival score.Score, atMost, calibration float64) {
	t.Helper()
	t.Logf("%+v against %+v", got, rival)
	if got.Wrong > atMost*rival.Wrong || got.Brier > rival.Brier || got.Calibration > calibration {
		t.Errorf("want at most %v of the errors, a lower Brier score and calibration within %v", atMost, calibration)
	}
}

func TestTrackingBeatsTheBestVote(t *testing.T) {
	type settings = simulate.LibrarySettings
	for _, c := range []struct {
		name                    string
		books, shelves, periods int
		change                  func(*settings)
		atMost                  float64
	}{
		{"default", 600, 20, 200, func(*settings) {}, 0.45},
		{"weak antennas", 400, 20, 200, func(s *settings) { s.Detect, s.Move = 0.55, 0.01 }, 0.55},
		{"restless", 300, 20, 150, func(s *settings) { s.Move = 0.05 }, 0.7},
		{"thin", 100, 50, 400, func(*settings) {}, 0.5},
		{"tiny", 6, 4, 4000, func(*settings) {}, 0.65},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := newRig(t, Config{}).play(newLibrary(t, c.books, c.shelves, c.change), c.periods)
			trial := score.NewTrial(o.truth, warmUp)
			_, _, vote := trial.Baselines(o.readings)
			compare(t, trial.Cleaned(o.cleaned), vote, c.atMost, 0.02)
		})
	}
}

func TestSignalBeatsTheStrongestGateway(t *testing.T) {
	for seed, people := range []int{1, 1, 20} {
		rooms, err := simulate.NewRooms(uint64(seed), people)
		if err != nil {
			t.Fatal(err)
		}
		o := newRig(t, Config{Signal: signalColumn}).play(rooms, max(300, 3000/people))
		trial := score.NewTrial(o.truth, warmUp)
		compare(t, trial.Cleaned(o.cleaned), trial.Strongest(o.readings), 0.8, 0.03)
	}
}

func TestLearnedRatesAreTheTrueOnes(t *testing.T) {
	r := newRig(t, Config{})
	o := r.play(newLibrary(t, 400, 8, func(s *simulate.LibrarySettings) { s.Lend, s.Outage, s.Move = 0, 0, 0.01 }), 150)
	read := make(map[score.Sighting]bool)
	for _, s := range o.readings {
		read[s] = true
	}
	rates, last := make(map[tuple.Value]tally), make(map[tuple.Value]tuple.Value)
	var moves tally
	for _, s := range o.truth {
		rate := rates[s.Place]
		rate.add(float64(tuple.BoolValue(read[s])), 1)
		rates[s.Place] = rate
		if was, known := last[s.Tag]; known {
			moves.add(float64(tuple.BoolValue(was != s.Place)), 1)
		}
		last[s.Tag] = s.Place
	}
	for i, name := range r.site.antennaNames.Columns()[0] {
		// The learned rate leaves out covered tags, so it is a little higher.
		if got, want := r.readRate(&r.site.antennas[i]).Float(), rates[name].rate(0, 0); math.Abs(got-want) > 0.07 {
			t.Errorf("antenna %d has rate %.3f, want %.3f", i, got, want)
		}
	}
	if got, want := r.motion.rate, moves.rate(0, 0); math.Abs(got/want-1) > 0.2 {
		t.Errorf("the move rate is %.4f, want %.4f", got, want)
	}
}

// BenchmarkStep gives the cost of a tag and period, which should not grow with
// the site.
func BenchmarkStep(b *testing.B) {
	const periods = 50
	for _, books := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(books, " tags"), func(b *testing.B) {
			r := newRig(b, Config{})
			library := newLibrary(b, books, books/100, func(*simulate.LibrarySettings) {})
			steps, batches := make([]*runtime.Step, periods), make([]*tuple.Batch, periods)
			for n := range periods {
				steps[n] = r.nextStep()
				batches[n] = r.merged(steps[n], r.adapt(library.Next(simulate.Number(n + 1))[0]))
			}
			b.ReportAllocs()
			tuples := 0
			for b.Loop() {
				r.Tracker, tuples = New(r.config, r.env), 0
				for n, raw := range batches {
					tuples += r.track(steps[n], raw).Batch.Len
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*periods*books), "ns/tag")
			b.ReportMetric(float64(tuples)/float64(periods*books), "tuples/tag")
		})
	}
}
