package lineage

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/surmise-spe/surmise/runtime"
)

// sensor returns the paper's workflow: a sensor that reports every one to three
// periods, and an average over a window.
func sensor(t testing.TB, readings int, window string) sample {
	text := fmt.Appendf(nil, `-- query.qd --
period 1
stream s(t time, x float) from "s.csv"
result = Aggregate(s, %s, mean: avg(x))
output result
-- s.csv --
t,x
`, window)
	r := rand.New(rand.NewPCG(1, 0))
	for i, at := 0, 0; i < readings; i, at = i+1, at+1+r.IntN(3) {
		text = fmt.Appendf(text, "%d,%.2f\n", at, 300+20*r.NormFloat64())
	}
	return newSample(t, txtar.Parse(text))
}

func fileSize(t testing.TB, path string) int64 {
	info, err := os.Stat(path)
	must(t, err)
	return info.Size()
}

// explicitSize returns the bytes that the explicit method needs: a SQLite row for
// each edge, holding just the serial numbers of the output and of the input. The
// rows are their own index, which is the smallest layout that can be searched.
func explicitSize(t *testing.T, s sample) int64 {
	path := filepath.Join(t.TempDir(), "edges.db")
	db, err := sql.Open("sqlite", path)
	must(t, err)
	_, err = db.Exec(`CREATE TABLE edges(output INTEGER, input INTEGER, PRIMARY KEY(output, input)) WITHOUT ROWID`)
	must(t, err)
	tx, err := db.Begin()
	must(t, err)
	insert, err := tx.Prepare(`WITH RECURSIVE inputs(n) AS (SELECT ?2 UNION ALL SELECT n + 1 FROM inputs WHERE n < ?3) INSERT INTO edges SELECT ?1, n FROM inputs`)
	must(t, err)
	stream, _ := s.Graph.Find("s")
	serial, outputs := make(map[int64]int), 0 // of the one reading that a period may have
	s.run(t, func(p *runtime.Period) { p.Trace = &runtime.Trace{} }, func(p *runtime.Period, _ *runtime.Engine) {
		if p.Batches[stream.ID].Len > 0 {
			serial[p.Number] = len(serial)
		}
		for _, link := range p.Trace.Links {
			if len(link.Inputs) > 0 && link.Inputs[0].Relation == stream.ID {
				outputs++
				first := serial[link.Inputs[0].Period]
				_, err := insert.Exec(outputs, first, first+len(link.Inputs)-1)
				must(t, err)
			}
		}
		p.Trace = nil
	})
	must(t, tx.Commit())
	_, err = db.Exec(`VACUUM`)
	must(t, err)
	must(t, db.Close())
	return fileSize(t, path)
}

// The overhead is the whole file, SQLite's own pages too, less the tuples' values.
func TestOverheadIsFarBelowExplicitLineage(t *testing.T) {
	for _, c := range []struct {
		window   string
		readings int
		ratio    float64
	}{
		{"window: 5, every: 5", 80_000, 5.5},
		{"window: 10, every: 5", 80_000, 11},
		{"window: 100, every: 1", 8_000, 100},
	} {
		s := sensor(t, c.readings, c.window)
		dir := s.record(t, t.TempDir(), asRun(4096))
		usage, err := open(t, dir).Usage()
		must(t, err)
		overhead, explicit := fileSize(t, filepath.Join(dir, "surmise.db"))-usage.Tuples, explicitSize(t, s)
		ratio := float64(explicit) / float64(overhead)
		t.Logf("%s, %d readings: explicit %d bytes, ours %d, ratio %.1f; %+v", c.window, c.readings, explicit, overhead, ratio, usage)
		if ratio < c.ratio {
			t.Errorf("%s: the overhead is %.1f times smaller, want %g", c.window, ratio, c.ratio)
		}
	}
}

// BenchmarkWhy opens a store and explains its last result.
func BenchmarkWhy(b *testing.B) {
	for _, readings := range []int{50_000, 500_000} {
		s := sensor(b, readings, "window: 100, every: 10")
		dir := s.record(b, b.TempDir(), asRun(4096))
		last := s.periods[len(s.periods)-1].Number
		b.Run(fmt.Sprint(readings, " readings"), func(b *testing.B) {
			a := open(b, dir)
			for n := int64(0); b.Loop(); n++ {
				a.forget()
				ask(b, a, fmt.Sprintf("result:%d:0", last-100-n%400*10), 0)
			}
		})
	}
}
