package solver

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

var exportTo = flag.String("export", "", "a `directory` for the benchmarks' systems and answers, which bench/solver.py reads")

// benchmark solves the systems in turn, so that no branch predictor learns one.
func benchmark(b *testing.B, systems ...*System) {
	var solver Solver
	for i := 0; b.Loop(); i++ {
		if _, err := solver.Solve(b.Context(), systems[i%len(systems)]); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(systems[0].variables)), "ns/term")
}

func benchmarkExclusions(b *testing.B, systems, equations, width, tuples int) {
	name := fmt.Sprintf("%dx%d_over_%d", equations, width, tuples)
	b.Run(name, func(b *testing.B) {
		var all []*System
		for seed := range uint64(systems) {
			all = append(all, exclusions(seed, equations, width, tuples))
		}
		if *exportTo != "" {
			export(b, filepath.Join(*exportTo, name+".json"), all)
		}
		benchmark(b, all...)
	})
}

func export(b *testing.B, path string, systems []*System) {
	type exported struct {
		Priors, Bounds, P []float64
		Equations         [][]int32
	}
	var all []exported
	for _, s := range systems {
		one := exported{Priors: s.Priors, P: solve(b, s).P}
		for i, e := range s.equations {
			one.Bounds = append(one.Bounds, e.bound)
			one.Equations = append(one.Equations, s.Variables(i))
		}
		all = append(all, one)
	}
	text, err := json.Marshal(all)
	if err == nil {
		err = os.WriteFile(path, text, 0o644)
	}
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkFigure6 is the StreamClean paper's sweep.
func BenchmarkFigure6(b *testing.B) {
	for _, width := range []int{1, 5, 10, 20} {
		for _, tuples := range []int{25, 50, 100, 200, 500, 1000, 2000} {
			benchmarkExclusions(b, 20, 100, width, tuples)
		}
	}
}

func BenchmarkCoupled(b *testing.B) { benchmarkExclusions(b, 3, 10_000, 20, 100_000) }

// BenchmarkChain is a row of parking spots. The time for each term should not grow with it.
func BenchmarkChain(b *testing.B) {
	for _, spots := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(spots), func(b *testing.B) { benchmark(b, parking(1, spots, 2, false)) })
	}
}

func BenchmarkUsualPeriod(b *testing.B) { benchmark(b, usualPeriod(100_000)) }

// BenchmarkFullLibrary has inclusions that the exclusions only just allow, or do not.
func BenchmarkFullLibrary(b *testing.B) {
	for _, room := range []float64{1.2, 1.01, 1, 0.99, 0.7} {
		b.Run(fmt.Sprint("room_", room), func(b *testing.B) { benchmark(b, library(1, 20_000, 200, room)) })
	}
}
