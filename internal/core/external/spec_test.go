package external

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"

	"github.com/surmise-spe/surmise/runtime"
)

func periods(n int64) runtime.Extent { return runtime.Extent{Unit: runtime.Periods, Size: n} }
func rows(n int64) runtime.Extent    { return runtime.Extent{Unit: runtime.Rows, Size: n} }

func TestParseDistribution(t *testing.T) {
	for text, want := range map[string]Distribution{
		"2":               {0, 0, 1},
		"0 : 1 , 2 : 3":   {0.25, 0, 0.75},
		"1:1,1:1,2:2,9:0": {0, 0.5, 0.5},
		"Poisson:2:3":     {0, 0.375, 0.375, 0.25},
	} {
		got, err := ParseDistribution(text)
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-12)); err != nil || diff != "" {
			t.Errorf("%q: %v %s", text, err, diff)
		}
	}
}

func FuzzParseDistribution(f *testing.F) {
	for _, seed := range []string{"", "1:0", "1:NaN", "1:Inf", "1:1e308,2:1e308", "-1:1", "1.5:1", "1,2", "poisson:1e-320:9", "poisson:1000:1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ParseDistribution(text)
		if err == nil && !(math.Abs(floats.Sum(d)-1) < 1e-9 && floats.Min(d) >= 0 && d.Max() <= MaxValue) {
			t.Errorf("%q gave %v", text, d)
		}
	})
}

func TestSpecErrors(t *testing.T) {
	finish := func(s *Spec, options ...string) error {
		_ = s.SetSize("window", periods(5))
		for i := 0; i < len(options); i += 2 {
			if err := s.SetText(options[i], options[i+1]); err != nil {
				return err
			}
		}
		return s.Finish()
	}
	for want, err := range map[string]error{
		"needs a window over a":        NewSpec("a").Finish(),
		"from 1 to 1000000 rows":       NewSpec("a").SetSize("window", rows(0)),
		"z is not a source":            NewSpec("a").SetSize("window_z", rows(1)),
		"delay takes text":             NewSpec("a").SetSize("delay", periods(1)),
		"window takes a size":          finish(NewSpec("a"), "window", "5"),
		"unknown option size":          finish(NewSpec("a"), "size", "5"),
		"not one of n:1, 1:1":          finish(NewSpec("a"), "ratio", "1:n"),
		"takes no window":              finish(NewSpec("a"), "ratio", "1:1"),
		"must be 1 or more":            finish(NewSpec("a"), "sampling", "0:1"),
		"whole number from 0 to 1000":  finish(NewSpec("a"), "delay", "1001:1"),
		"needs the sampling time of b": finish(NewSpec("a", "b"), "method", "probabilistic", "sampling_a", "2"),
		"needs a delay":                finish(NewSpec("a"), "method", "probabilistic", "sampling", "2"),
		"needs edges":                  finish(NewSpec("a"), "method", "explicit"),
		"go with method":               finish(NewSpec("a"), "id", "n"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
