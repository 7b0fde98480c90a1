package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	books, periods = 100_000, 50
	turns          = 5

	plainQuery = `SELECT t, count(DISTINCT bid) FILTER (sid <> home) / count(DISTINCT bid) AS fraction
		FROM 'sightings.%s' JOIN 'books.%[1]s' USING (bid) GROUP BY t ORDER BY t`
)

// race times each diagram against DuckDB's time for the plain query.
func (b *bench) race() {
	for _, c := range []struct{ diagram, format string }{
		{"plain", "csv"}, {"plain", "jsonl"}, {"cleaned", "csv"}, {"tracked", "csv"}, {"visits", "csv"},
	} {
		library := b.library(books, periods, c.format)
		ours, theirs, ratio := inTurn(turns, b.runner(c.diagram, library, c.format), func() measure {
			return b.time(library, "duckdb", "-csv", "-c", fmt.Sprintf(plainQuery, c.format))
		})
		if c.diagram == "plain" && !sameFractions(ours.output, theirs.output) {
			b.fail(fmt.Errorf("the answers differ:\n%s\n%s", ours.output, theirs.output))
		}
		fmt.Printf("  %s from %s: %v; DuckDB %v; %.2f times its time\n", c.diagram, c.format, ours, theirs, ratio)
	}
}

func sameFractions(a, b string) bool {
	rowsA := strings.Fields(a)
	rowsB := strings.Fields(b)
	if len(rowsA) != periods+1 || len(rowsB) != periods+1 {
		return false
	}
	for i := 1; i <= periods; i++ {
		x, errX := strconv.ParseFloat(strings.Split(rowsA[i], ",")[1], 64)
		y, errY := strconv.ParseFloat(strings.Split(rowsB[i], ",")[1], 64)
		if errX != nil || errY != nil || math.Abs(x-y) > 1e-12 {
			return false
		}
	}
	return true
}

// store measures what --store costs, and then questions of a store and of one ten times its size.
func (b *bench) store() {
	for _, diagram := range []string{"cleaned", "tracked"} {
		name := func(length int) string { return filepath.Join(b.dir, fmt.Sprint(diagram, "-store-", length)) }
		stored := func(length int) func() measure {
			return func() measure {
				b.fail(os.RemoveAll(name(length)))
				return b.time(".", append(b.command(diagram, b.library(books, length, "csv"), "csv"), "--store", name(length))...)
			}
		}
		why := func(length int) func() measure {
			return func() measure {
				return b.time(".", b.surmise, "why", "--store", name(length), fmt.Sprintf("result:%d:0", length-5))
			}
		}
		library := b.library(books, periods, "csv")
		with, without, ratio := inTurn(2*turns+1, stored(periods), b.runner(diagram, library, "csv"))
		fmt.Printf("  %s: with a store %v; without %v; %.0f%% more time\n", diagram, with, without, 100*(ratio-1))
		fmt.Printf("    the store has %.1f MB, and the CSV %.1f MB\n",
			b.size(filepath.Join(name(periods), "*")), b.size(filepath.Join(library, "sightings.csv")))
		stored(10 * periods)()
		large, small, ratio := inTurn(3, why(10*periods), why(periods))
		fmt.Printf("    why: %v; in ten times the store %v; %.2f times\n", small, large, ratio)
		if diagram == "tracked" {
			history := b.time(".", b.surmise, "where", "--store", name(10*periods), "b777", "--history")
			fmt.Printf("    where --history, in ten times the store: %v\n", history)
		}
	}
}

func (b *bench) size(pattern string) (megabytes float64) {
	paths, err := filepath.Glob(pattern)
	b.fail(err)
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			megabytes += float64(info.Size()) / 1e6
		}
	}
	return megabytes
}
