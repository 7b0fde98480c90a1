package examples_test

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/surmise-spe/surmise/internal/app/casefile"
)

var sensors = flag.String("sensors", "river/*.csv", "three files of timestamp,value to run the river diagram on")

// riverSQL is the river diagram in SQL. As in a run, a quarter of an hour with no
// readings has a row too, unless it begins over 1,000 periods into a gap.
const riverSQL = `
CREATE MACRO iso(t) AS strftime(t, '%Y-%m-%dT%H:%M:%SZ');
CREATE TABLE readings AS
  SELECT time_bucket(INTERVAL 15 MINUTE, timestamp) AS quarter,
         time_bucket(INTERVAL 5 MINUTE, timestamp) AS period, value
  FROM read_csv(getenv('SENSORS'));
CREATE TABLE averages AS
  SELECT quarter, avg(value) AS mean
  FROM (SELECT unnest(generate_series(min(quarter), max(quarter), INTERVAL 15 MINUTE)) AS quarter FROM readings)
  LEFT JOIN readings USING (quarter) GROUP BY quarter
  QUALIFY quarter <= max(max(period)) OVER (ORDER BY quarter) + INTERVAL 5000 MINUTE;
CREATE TABLE extremes AS
  SELECT time_bucket(INTERVAL 30 MINUTE, quarter) - to_minutes(back) AS first, max(mean) AS high, min(mean) AS low
  FROM averages, (VALUES (0), (30)) AS overlap(back) GROUP BY 1;
.mode csv
.nullvalue ''
.print -- want/averages.csv --
SELECT iso(quarter) AS window_start, mean AS "~mean" FROM averages;
.print -- want/extremes.csv --
SELECT iso(first) AS window_start, high AS "~high", low AS "~low" FROM extremes;
.print -- want/fluctuation.csv --
SELECT iso(first) AS window_start, iso(first + INTERVAL 1 HOUR) AS window_end, high - low AS "~difference" FROM extremes;
`

func TestRiverWindowsEqualDuckDBs(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil && os.Getenv("SURMISE_TEST_ALL") != "1" {
		t.Skip("duckdb is not on the PATH")
	}
	duckdb := exec.CommandContext(t.Context(), "duckdb", "-bail")
	duckdb.Stdin = strings.NewReader(riverSQL)
	duckdb.Stderr = t.Output()
	duckdb.Env = append(os.Environ(), "SENSORS="+*sensors)
	want, err := duckdb.Output()
	if err != nil {
		t.Fatal(err)
	}
	archive := txtar.Parse([]byte("diagram river.qd\ntolerance 1e-9\n" + strings.ReplaceAll(string(want), "\r", "")))
	files, _ := filepath.Glob(*sensors)
	if len(archive.Files) != 3 || len(files) != 3 {
		t.Fatalf("got %d results from %d sensors, want 3 of each", len(archive.Files), len(files))
	}
	for i, stream := range []string{"bridge", "mouth", "weir"} {
		rows, err := os.ReadFile(files[i])
		if err != nil {
			t.Fatal(err)
		}
		archive.Files = append(archive.Files, txtar.File{Name: stream + ".csv", Data: rows})
		t.Logf("%s has %d rows", archive.Files[i].Name, strings.Count(string(archive.Files[i].Data), "\n")-1)
	}
	test, err := casefile.New(archive, "river")
	if err == nil {
		err = errors.Join(test.Check(t.Context(), casefile.Options{}).Failures...)
	}
	if err != nil {
		t.Error(err)
	}
}
