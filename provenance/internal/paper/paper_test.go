package paper

import (
	"math"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/external"
	"github.com/surmise-spe/surmise/provenance/internal/inference"
)

func TestTable1(t *testing.T) {
	observed, model, err := alphas(1)
	if err != nil || len(observed) != 3 || len(model) != 3 {
		t.Fatal(observed, model, err)
	}
	for a, want := range []float64{0.535, 0.337, 0.128} {
		if math.Abs(model[a]-want) > 0.002 || math.Abs(observed[a]-want) > 0.002 {
			t.Errorf("alpha %d: model %.4f, observed %.4f, want %.3f", a, model[a], observed[a], want)
		}
	}
}

func TestTable2(t *testing.T) {
	// These come from a separate simulation, which shares no code with this one.
	wants := []struct {
		offset               int
		basic, probabilistic [2]float64
	}{
		{1, [2]float64{35.5, 15.2}, [2]float64{82.2, 73.9}},
		{1, [2]float64{35.5, 15.0}, [2]float64{82.3, 74.0}},
		{1, [2]float64{35.6, 15.1}, [2]float64{82.2, 73.8}},
		{1, [2]float64{54.7, 31.9}, [2]float64{88.2, 80.6}},
		{2, [2]float64{41.2, 20.8}, [2]float64{77.9, 63.5}},
		{1, [2]float64{63.7, 42.3}, [2]float64{90.8, 84.1}},
	}
	for i, c := range testCases() {
		found, err := c.measure(uint64(i))
		if err != nil {
			t.Fatal(err)
		}
		near := func(what string, got inference.Accuracy, want [2]float64) {
			if math.Abs(100*got.Complete-want[0]) > 1 || math.Abs(100*got.Exact-want[1]) > 1 {
				t.Errorf("case %d, %s: %.4f / %.4f, want %v within a point", i+1, what, got.Complete, got.Exact, want)
			}
		}
		achieved := found.achieved[external.Probabilistic]
		near("basic", found.achieved[external.Basic], wants[i].basic)
		near("basic, estimated", found.estimate.Basic, wants[i].basic)
		near("adaptive", found.achieved[external.Adaptive], wants[i].probabilistic)
		near("probabilistic", achieved, wants[i].probabilistic)
		near("estimated", found.estimate.Accuracy, [2]float64{100 * achieved.Complete, 100 * achieved.Exact})
		near("aligned", found.achieved[external.Aligned], [2]float64{100, 100})
		if found.estimate.Offset != wants[i].offset {
			t.Errorf("case %d: offset %d, want %d", i+1, found.estimate.Offset, wants[i].offset)
		}
	}
}

func TestTable3(t *testing.T) {
	for row, want := range map[int]float64{1: 5.5, 3: 11, 4: 100} {
		c := storageCases()[row]
		s, err := c.measure(t.Context(), 1)
		if ratio := float64(s.explicit) / float64(s.overhead); err != nil || !(ratio >= want) {
			t.Errorf("%s: %+v is a ratio of %.1f, want %v (error: %v)", c.name, s, ratio, want, err)
		}
	}
}
