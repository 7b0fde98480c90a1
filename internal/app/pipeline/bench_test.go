package pipeline

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/testkit"
)

func runQuietly(b *testing.B, path string, text []byte) {
	diagram, err := diagrams.Compile(path, text, diagrams.Extensions{})
	testkit.Must(b, err)
	testkit.Must(b, Run(b.Context(), Config{
		Diagram: diagram, Inputs: diagram.Inputs, Outputs: diagram.Outputs, Format: endpoint.CSV,
		Stdout: io.Discard, Stderr: io.Discard, Tally: summary.New(diagram.Graph),
	}))
}

// Sparse data with a short period is nearly all empty periods.
func BenchmarkEmptyPeriods(b *testing.B) {
	const readings, gap = 500, 900
	var rows strings.Builder
	for i := range readings {
		fmt.Fprintf(&rows, "%d,tag%d,%s\n", i*gap, i/2, []string{"lower", "upper"}[i%2])
	}
	dir := b.TempDir()
	testkit.Must(b, os.WriteFile(filepath.Join(dir, "r.csv"), []byte("t,tag,site\n"+rows.String()), 0o666))
	for b.Loop() {
		runQuietly(b, filepath.Join(dir, "d.qd"), []byte(`period 1
			stream reads(t time, tag string, site string) from "r.csv"
			clean {
			  constraint passed: FORALL reads U WHERE U.t = now() AND U.site = "upper"
			    CHECK COUNT(SELECT * FROM reads L WHERE L.tag = U.tag AND L.site = "lower" AND L.t < U.t) >= 1
			}
			upper = Filter(reads, site = "upper")
			output upper`))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*readings*gap), "ns/period")
}

// A tenth of the tags are new in each period, so strings are spilled and trimmed.
func BenchmarkChurn(b *testing.B) {
	const tags, periods = 10_000, 800
	var rows strings.Builder
	for i := range tags * periods {
		period, slot := i/tags, i%tags
		fmt.Fprintf(&rows, "%d,S%d,b%d\n", period, slot%100, (period+slot)/10*tags+slot)
	}
	dir := b.TempDir()
	testkit.Must(b, os.WriteFile(filepath.Join(dir, "r.csv"), []byte("t,sid,bid\n"+rows.String()), 0o666))
	rows.Reset()
	for b.Loop() {
		runQuietly(b, filepath.Join(dir, "d.qd"), []byte(`period 1
			stream reads(t time, sid string key, bid string key) from "r.csv"
			clean {
			  constraint one_place: FORALL reads S WHERE S.t = now()
			    CHECK COUNT(SELECT * FROM reads T WHERE T.t = S.t AND T.bid = S.bid) <= 1
			}
			seen = CountDistinct(reads, bid, window: 5)
			output seen`))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*tags*periods), "ns/reading")
}
