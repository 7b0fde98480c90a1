package track

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/lab/score"
	"github.com/surmise-spe/surmise/internal/lab/simulate"
)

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
		{"default", 600, 20, 200, nil, 0.45},
		{"weak antennas", 400, 20, 200, func(s *settings) { s.Detect = 0.55 }, 0.55},
		{"restless", 300, 20, 150, func(s *settings) { s.Move = 0.05 }, 0.7},
		{"thin", 100, 50, 400, nil, 0.5},
		{"tiny", 6, 4, 4000, nil, 0.65},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, setup{})
			rec := r.record(newLibrary(t, c.books, c.shelves, c.change), c.periods, 0)
			trial, got := r.judge(rec)
			_, _, vote := trial.Baselines(rec.readings)
			compare(t, got, vote, c.atMost, 0.02)
		})
	}
}

func TestHindsightHalvesTheErrors(t *testing.T) {
	judge := func(hindsight int) score.Score {
		r := newRig(t, setup{hindsight: hindsight})
		library := newLibrary(t, 400, 20, func(s *simulate.LibrarySettings) { s.Detect = 0.6 })
		_, got := r.judge(r.record(library, 200, 0))
		return got
	}
	compare(t, judge(10), judge(0), 0.6, 0.01)
}

func TestSignalsAndLabelsBeatTheStrongestGateway(t *testing.T) {
	for seed, people := range []int{1, 1, 20} {
		periods := max(300, 3000/people)
		for _, c := range []struct {
			taught              int
			atMost, calibration float64
		}{{0, 0.7, 0.14}, {periods / 2, 0.6, 0.03}} {
			rooms, err := simulate.NewRooms(uint64(seed), people)
			if err != nil {
				t.Fatal(err)
			}
			r := newRig(t, setup{Options: withSignal})
			rec := r.record(rooms, periods, c.taught)
			trial, got := r.judge(rec)
			compare(t, got, trial.Strongest(rec.readings), c.atMost, c.calibration)
		}
	}
}

func TestLearnedRatesAreTheTrueOnes(t *testing.T) {
	const tags, move = 200, 0.01
	rates := []float64{0.5, 0.65, 0.8, 0.95}
	dice := rand.New(rand.NewPCG(1, 1))
	places := make([]int, tags)
	r := newRig(t, setup{})
	var result = r.out.empty
	for n := range 200 {
		text := ""
		for i := range places {
			if n == 0 || dice.Float64() < move {
				places[i] = (places[i] + 1 + dice.IntN(len(rates)-1)) % len(rates)
			}
			if dice.Float64() < rates[places[i]] {
				text += fmt.Sprintf(" x%d@A%d", i, places[i])
			}
		}
		result = r.step(text)
	}
	for i, want := range rates {
		var got float64
		_, err := fmt.Sscan(healthOf(result, fmt.Sprint("A", i), "read_rate"), &got)
		if err != nil || math.Abs(got-want) > 0.06 {
			t.Errorf("antenna %d has the rate %.3f, want %.3f", i, got, want)
		}
	}
	if math.Abs(r.now.move/move-1) > 0.2 {
		t.Errorf("the rate of moves is %.4f, want %.4f", r.now.move, move)
	}
}

// countMoves returns how often a tag's likeliest place changes.
func countMoves(r *rig, tag string, periods int, reads func() string) (moves int, last string) {
	for range periods {
		place := placeOf(r.step(reads()), tag)
		if place != last && last != "" {
			moves++
		}
		last = place
	}
	return moves, last
}

// advert returns the reads of one advert by antennas A, B and so on, which hear it at the given levels.
func advert(dice *rand.Rand, noise float64, chances, levels []float64) (text string) {
	for i, level := range levels {
		if dice.Float64() < chances[i] {
			text += fmt.Sprintf(" x@%c:%.0f", 'A'+i, level+noise*dice.NormFloat64())
		}
	}
	return text
}

func TestAStillTagDoesNotFlap(t *testing.T) {
	for seed := range uint64(8) {
		dice := rand.New(rand.NewPCG(seed, 7))
		levels := []float64{-60, -64, -80}[:2+seed%2]
		r := newRig(t, setup{Options: withSignal})
		moves, last := countMoves(r, "x", 3600, func() string { return advert(dice, 4, []float64{0.7, 0.7, 0.7}, levels) })
		if moves > 8 || last != "A" {
			t.Errorf("seed %d: %d moves, ending at %s", seed, moves, last)
		}
	}
}

func TestSparseAdvertsAreNotTakenForPortals(t *testing.T) {
	for seed := range uint64(8) {
		dice := rand.New(rand.NewPCG(seed, 8))
		r := newRig(t, setup{Options: withSignal})
		moves, last := countMoves(r, "x", 3600, func() string {
			if dice.IntN(30) > 0 {
				return ""
			}
			return advert(dice, 2, []float64{0.7, 0.4, 0.2}, []float64{-58, -80, -92})
		})
		if moves > 4 || last != "A" || r.now.portal {
			t.Errorf("seed %d: %d moves, ending at %s; portal is %v", seed, moves, last, r.now.portal)
		}
	}
}

func TestTagsThatCrossADoorAreSeenToMove(t *testing.T) {
	for seed := range uint64(5) {
		dice := rand.New(rand.NewPCG(seed, 9))
		r := newRig(t, setup{Options: Options{Signal: signalColumn, Forget: 20}})
		for load := range 3 {
			var result prior.Result
			for _, step := range [][2]float64{{-52, -75}, {-46, -62}, {-50, -50}, {-60, -47}, {-75, -52}} {
				text := ""
				for tag := range 8 {
					for i, side := range []string{"in", "out"} {
						if signal := step[i] + 3*dice.NormFloat64(); signal > -62 {
							text += fmt.Sprintf(" x%d-%d@%s:%.0f", load, tag, side, signal)
						}
					}
				}
				result = r.step(text)
			}
			for tag := range 8 {
				expect(t, result, fmt.Sprintf("x%d-%d", load, tag), "out", 0.6, 1)
			}
			r.hear(60, "")
		}
	}
}
