package provenance_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/provenance"
)

type weight struct {
	T  int
	Kg float64
}

type total struct{ Kg float64 }

// weigher returns an operator that adds up a window, and then multiplies by a factor.
func weigher(factor float64) surmise.Extension {
	return surmise.NewOperator("Weigh", surmise.Spec{Window: 3, Every: 1, Ratio: surmise.ManyToOne},
		func(in []surmise.Tuple[weight], _ struct{}) ([]surmise.Tuple[total], error) {
			var sum total
			for _, w := range in {
				sum.Kg += factor * w.Row.Kg
			}
			return []surmise.Tuple[total]{{Row: sum}}, nil
		})
}

const scales = "period 1 stream scale(t time, kg float) load = Weigh(scale) heavy = Filter(load, kg > 0) output heavy"

func start(t *testing.T, dir string, receive func(surmise.Tuple[total])) *surmise.Run {
	diagram, err := surmise.Compile("scales.qd", scales, weigher(1))
	testkit.Must(t, err)
	recorder, err := provenance.Record(diagram, dir, provenance.Options{})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, recorder.Close()) })
	run := recorder.Start(t.Context())
	testkit.Must(t, surmise.Receive(run, "heavy", receive))
	return run
}

func TestAProgramResumesAndExplainsItsOwnOperator(t *testing.T) {
	dir := t.TempDir()
	var results []surmise.Tuple[total]
	receive := func(result surmise.Tuple[total]) { results = append(results, result) }
	run := start(t, dir, receive)
	testkit.Must(t, errors.Join(surmise.Push(run, "scale", weight{1, 1}, weight{2, 2}), surmise.Advance(run, 3), run.Pause()))

	run = start(t, dir, receive)
	if err := surmise.Push(run, "scale", weight{2, 2}); !errors.Is(err, surmise.ErrLate) {
		t.Errorf("a reading that the store has gives %v", err)
	}
	testkit.Must(t, errors.Join(surmise.Push(run, "scale", weight{3, 4}), surmise.Advance(run, 4), run.Pause()))
	if len(results) != 3 || results[2].Row.Kg != 7 {
		t.Fatalf("got %v, want three results that end with 7", results)
	}

	for factor, check := range map[float64]provenance.Check{1: provenance.Verified, 1.01: provenance.Contradicted} {
		store, err := provenance.OpenWith(dir, weigher(factor))
		testkit.Must(t, err)
		lineage, err := store.Why(t.Context(), results[2].ID(), 0)
		testkit.Must(t, errors.Join(err, store.Close()))
		if !slices.Contains(lineage.IDs(), "Readings(scale):1:0") || lineage.Check() != check {
			t.Errorf("with a factor of %v: got %v, and the warnings %v", factor, lineage.IDs(), lineage.Warnings())
		}
	}
}

func TestAPauseSaysWhatItLeavesOut(t *testing.T) {
	dir := t.TempDir()
	run := start(t, dir, func(surmise.Tuple[total]) {})
	testkit.Must(t, errors.Join(surmise.Push(run, "scale", weight{1, 1}, weight{2, 2}, weight{3, 4}), surmise.Advance(run, 2)))
	if err := run.Pause(); !errors.Is(err, surmise.ErrUnstored) || !strings.HasPrefix(err.Error(), "2 readings") {
		t.Errorf("got %v", err)
	}
	var last total
	run = start(t, dir, func(result surmise.Tuple[total]) { last = result.Row })
	testkit.Must(t, errors.Join(surmise.Push(run, "scale", weight{2, 2}, weight{3, 4}), surmise.Advance(run, 4), run.Pause()))
	if last.Kg != 7 {
		t.Errorf("after pushing them again the total is %v", last.Kg)
	}
}

func TestResultsThatWereNotReceivedComeAgain(t *testing.T) {
	dir := t.TempDir()
	run := start(t, dir, func(surmise.Tuple[total]) {})
	// A result cannot be read into this type, so the run fails after its period is stored.
	testkit.Must(t, surmise.Receive(run, "heavy", func(surmise.Tuple[struct{ T uint8 }]) {}))
	if err := errors.Join(surmise.Push(run, "scale", weight{300, 1}), surmise.Advance(run, 301)); err == nil {
		t.Fatal("the run did not fail")
	}
	var ids []string
	run = start(t, dir, func(result surmise.Tuple[total]) { ids = append(ids, result.ID()) })
	testkit.Must(t, run.Pause())
	if !slices.Equal(ids, []string{"heavy:300:0"}) {
		t.Errorf("got %v", ids)
	}

	edited, err := surmise.Compile("scales.qd", strings.Replace(scales, "> 0", "> 5", 1), weigher(1))
	testkit.Must(t, err)
	if _, err := provenance.Record(edited, dir, provenance.Options{}); !errors.Is(err, provenance.ErrEdited) {
		t.Errorf("an edited diagram gives %v", err)
	}
}
