package lineage

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/surmise-spe/surmise/internal/testkit"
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
	testkit.Must(t, err)
	return info.Size()
}

// explicitSize returns the bytes that the explicit method needs: a SQLite row for
// each edge, holding just the serial numbers of the output and of the input. The
// rows are their own index, which is the smallest layout that can be searched.
func explicitSize(t *testing.T, s sample, window, every int64) int64 {
	path := filepath.Join(t.TempDir(), "edges.db")
	db, err := sql.Open("sqlite", path)
	testkit.Must(t, err)
	var times []int64
	for _, p := range s.periods {
		if p.Batches[s.Inputs[0].Relation].Len > 0 {
			times = append(times, p.Number)
		}
	}
	var spans [][2]int // of each window's inputs
	for end := every; end-window <= times[len(times)-1]; end += every {
		first, _ := slices.BinarySearch(times, end-window)
		last, _ := slices.BinarySearch(times, end)
		spans = append(spans, [2]int{first, last})
	}
	list, err := json.Marshal(spans)
	testkit.Must(t, err)
	_, err = db.Exec(`CREATE TABLE edges(output INTEGER, input INTEGER, PRIMARY KEY(output, input)) WITHOUT ROWID;
		WITH RECURSIVE inputs(output, n, end) AS (
			SELECT key, value->>0, value->>1 FROM json_each(?) UNION ALL SELECT output, n + 1, end FROM inputs WHERE n + 1 < end)
		INSERT INTO edges SELECT output, n FROM inputs WHERE n < end;
		VACUUM`, string(list))
	testkit.Must(t, errors.Join(err, db.Close()))
	return fileSize(t, path)
}

// The overhead is the whole file, SQLite's own pages too, less the tuples' values.
func TestOverheadIsFarBelowExplicitLineage(t *testing.T) {
	for _, c := range []struct {
		window, every int64
		readings      int
		ratio         float64
	}{{5, 5, 20_000, 5.5}, {10, 5, 20_000, 11}, {100, 1, 3_000, 100}} {
		window := fmt.Sprintf("window: %d, every: %d", c.window, c.every)
		s := sensor(t, c.readings, window)
		dir := s.record(t, t.TempDir(), asRun(1<<30))
		usage, err := open(t, dir).Store.Usage()
		testkit.Must(t, err)
		overhead := fileSize(t, filepath.Join(dir, "surmise.db")) - usage.Tuples
		explicit := explicitSize(t, s, c.window, c.every)
		ratio := float64(explicit) / float64(overhead)
		t.Logf("%s, %d readings: explicit %d bytes, ours %d, ratio %.1f; %+v", window, c.readings, explicit, overhead, ratio, usage)
		if ratio < c.ratio {
			t.Errorf("%s: the overhead is %.1f times smaller, want %g", window, ratio, c.ratio)
		}
	}
}

// BenchmarkWhy opens a store and explains its last result.
func BenchmarkWhy(b *testing.B) {
	for _, readings := range []int{50_000, 500_000} {
		s := sensor(b, readings, "window: 100, every: 10")
		dir := s.record(b, b.TempDir(), asRun(1<<30))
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
