package main

import (
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/reugn/go-streams/extension"
	"github.com/reugn/go-streams/flow"

	"github.com/surmise-spe/surmise/internal/app/cli"
	"github.com/surmise-spe/surmise/internal/testkit"
)

// BenchmarkFigure2 compares Surmise's batches with the obvious go-streams program,
// which sends one tuple in each message.
func BenchmarkFigure2(b *testing.B) {
	dir := b.TempDir()
	surmise := func(args ...string) {
		if status := cli.Main(args, nil, io.Discard, io.Discard); status != 0 {
			b.Fatalf("surmise %v: status %d", args, status)
		}
	}
	surmise("simulate", dir, "--no-truth", "--books=20000", "--shelves=200", "--periods=25")
	rows := len(readCSV(b, dir, "sightings.csv"))
	for name, run := range map[string]func(){
		"batches":             func() { surmise(new(bench).command("plain", dir, "csv")[1:]...) },
		"one tuple a message": func() { tupleByTuple(b, dir) },
	} {
		b.Run(name, func(b *testing.B) {
			b.Chdir("..")
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}

func readCSV(b *testing.B, dir, name string) [][]string {
	file, err := os.Open(filepath.Join(dir, name))
	testkit.Must(b, err)
	rows, err := csv.NewReader(file).ReadAll()
	testkit.Must(b, err)
	testkit.Must(b, file.Close())
	return rows[1:]
}

func tupleByTuple(b *testing.B, dir string) {
	type sighting struct{ t, sid, bid, home string }
	homes := map[string]string{}
	for _, row := range readCSV(b, dir, "books.csv") {
		homes[row[0]] = row[1]
	}
	rows := readCSV(b, dir, "sightings.csv")
	in := make(chan any)
	out := make(chan any)
	go func() {
		defer close(in)
		for _, row := range rows {
			in <- sighting{t: row[0], sid: row[1], bid: row[2]}
		}
	}()
	seen, wrong := map[[2]string]bool{}, map[[2]string]bool{}
	go extension.NewChanSource(in).
		Via(flow.NewMap(func(s sighting) sighting {
			s.home = homes[s.bid]
			seen[[2]string{s.t, s.bid}] = true
			return s
		}, 1)).
		Via(flow.NewFilter(func(s sighting) bool { return s.sid != s.home }, 1)).
		To(extension.NewChanSink(out))
	for element := range out {
		s := element.(sighting)
		wrong[[2]string{s.t, s.bid}] = true
	}
	if len(wrong) == 0 || len(wrong) >= len(seen) {
		b.Fatalf("%d of %d books are misshelved", len(wrong), len(seen))
	}
}
