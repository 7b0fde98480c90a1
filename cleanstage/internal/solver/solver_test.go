package solver

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func solve(t testing.TB, system *System) *Solution {
	t.Helper()
	solution, err := new(Solver).Solve(t.Context(), system)
	if err != nil {
		t.Fatal(err)
	}
	return solution
}

func span(first, end int32) []int32 {
	var variables []int32
	for v := first; v < end; v++ {
		variables = append(variables, v)
	}
	return variables
}

func TestPaperSection6(t *testing.T) {
	// Books 1 to 33 are read; the last three variables place book 34 on each shelf.
	s := &System{Priors: append(slices.Repeat([]float64{1}, 33), 1.0/3, 1.0/3, 1.0/3)}
	s.Add(AtMost, 10, append(span(0, 3), 33))
	s.Add(AtMost, 10, append(span(3, 13), 34))
	s.Add(AtMost, 10, append(span(13, 33), 35))
	s.Add(AtLeast, 1, span(33, 36))
	s.Add(AtMost, 0, span(3, 6))
	s.Add(AtMost, 1, span(33, 36))

	p := solve(t, s).P
	got := []float64{p[0], p[3], p[6], p[13], p[33], p[34], p[35]}
	want := []float64{1, 0, 1, 0.4902, 0.4016, 0.4016, 0.1968}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 5e-5)); diff != "" {
		t.Error(diff)
	}
}

func TestSmallSystems(t *testing.T) {
	tests := []struct {
		name       string
		priors     []float64
		build      func(*System)
		want       []float64
		shortfalls []Shortfall
	}{
		{"no equations", []float64{0.3, 0}, func(*System) {}, []float64{0.3, 0}, nil},
		{"an inclusion stops at 1", []float64{0.9, 0.1, 0.1}, func(s *System) {
			s.Add(AtLeast, 2, span(0, 3))
		}, []float64{1, 0.5, 0.5}, nil},
		{"an inclusion of nothing", nil, func(s *System) {
			s.Add(AtLeast, 2, nil)
			s.AddWeighted(AtLeast, 1, nil, nil)
		}, []float64{}, []Shortfall{{0, 2}, {1, 1}}},
		{"a premise with no support gives way", []float64{1}, func(s *System) {
			s.AddWeighted(AtLeast, 0, []int32{0}, []float64{-1e-5})
		}, []float64{0}, nil},
		{"a premise meets its support halfway", []float64{1, 0.25}, func(s *System) {
			s.AddWeighted(AtLeast, 0, []int32{0, 1}, []float64{-1, 1})
		}, []float64{0.5, 0.5}, nil},
		{"a repeated variable adds up", []float64{1}, func(s *System) {
			s.AddWeighted(AtMost, 1, []int32{0, 0}, []float64{1, 1})
		}, []float64{0.5}, nil},
		{"the solution is on the boundary", []float64{1, 1}, func(s *System) {
			s.Add(AtMost, 1, span(0, 2))
			s.Add(AtLeast, 1, span(0, 1))
		}, []float64{1, 0}, nil},
		{"an exclusion wins", []float64{0.2, 0.6}, func(s *System) {
			s.Add(AtLeast, 2, span(0, 2))
			s.Add(AtMost, 1, span(0, 2))
		}, []float64{0.25, 0.75}, []Shortfall{{0, 1}}},
		{"the tuple that meets two inclusions is kept", []float64{0.01, 1}, func(s *System) {
			s.Add(AtMost, 1, span(0, 2))
			s.Add(AtLeast, 1, span(0, 1))
			s.Add(AtLeast, 1, span(0, 1))
			s.Add(AtLeast, 1, span(1, 2))
		}, []float64{1, 0}, []Shortfall{{3, 1}}},
		{"however slight its advantage", []float64{1e-6, 1}, func(s *System) {
			s.Add(AtMost, 1, span(0, 2))
			s.AddWeighted(AtLeast, 1.001, span(0, 1), []float64{1.001})
			s.Add(AtLeast, 1, span(1, 2))
		}, []float64{1, 0}, []Shortfall{{2, 1}}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := &System{Priors: test.priors}
			test.build(s)
			got := solve(t, s)
			want := &Solution{P: test.want, Scales: got.Scales, Shortfalls: test.shortfalls}
			if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-7), cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRefusesNumbersOutOfRange(t *testing.T) {
	for name, build := range map[string]func(*System){
		"prior above 1":        func(s *System) { s.Priors[0] = 1.5 },
		"prior not a number":   func(s *System) { s.Priors[0] = math.NaN() },
		"negative exclusion":   func(s *System) { s.Add(AtMost, -1, span(0, 1)) },
		"infinite bound":       func(s *System) { s.Add(AtLeast, math.Inf(1), span(0, 1)) },
		"negative coefficient": func(s *System) { s.AddWeighted(AtMost, 1, span(0, 1), []float64{-1}) },
	} {
		s := &System{Priors: []float64{1}}
		build(s)
		if _, err := new(Solver).Solve(t.Context(), s); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

// impatient is a context that is cancelled once it has been asked a few times.
type impatient struct {
	context.Context
	asks int
}

func (c *impatient) Err() error {
	c.asks--
	if c.asks < 0 {
		return context.Canceled
	}
	return nil
}

func TestStopsWhenCancelled(t *testing.T) {
	_, err := new(Solver).Solve(&impatient{t.Context(), 3}, library(1, 400, 10, 0.9))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSameBitsOnAnyNumberOfProcessors(t *testing.T) {
	s := new(System)
	for seed := range uint64(8) {
		include(s, library(seed, 400, 20, 0.95+0.02*float64(seed)))
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := solve(t, s)

	runtime.GOMAXPROCS(4)
	var reused Solver
	for range 2 {
		got, err := reused.Solve(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(got.P, want.P) || !slices.Equal(got.Scales, want.Scales) {
			t.Fatal("the solutions differ")
		}
	}
	if len(reused.duals) != 4 {
		t.Errorf("%d goroutines took part, want 4", len(reused.duals))
	}
}

func TestUsualPeriodAllocatesNothing(t *testing.T) {
	s := usualPeriod(2000)
	solver := new(Solver)
	n := testing.AllocsPerRun(3, func() { _, _ = solver.Solve(t.Context(), s) })
	if n > 0 {
		t.Errorf("%v allocations", n)
	}
}
