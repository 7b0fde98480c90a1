package paper

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/pipeline"
	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/provenance/inference"
	"github.com/surmise-spe/surmise/provenance/lineage"
)

// edgesTable is the explicit method's layout. It is as small as a row for each
// edge can be: two integers, with no row ID, no times and no second index.
const edgesTable = "CREATE TABLE edges(output INTEGER, input INTEGER, PRIMARY KEY(output, input)) WITHOUT ROWID"

// A storageCase is a row of Table 3.
type storageCase struct {
	name   string
	step   testCase
	tuples int64
}

// storageCases are the paper's two steps, at its size and a larger one, and a long sliding window.
func storageCases() []storageCase {
	first, second, sliding := testCases()[0], testCases()[1], testCases()[0]
	sliding.window, sliding.trigger = 100, 1
	return []storageCase{
		{"case 1 (5.5)", first, 3000},
		{"case 1 (5.5)", first, 60_000},
		{"case 2 (11)", second, 3000},
		{"case 2 (11)", second, 60_000},
		{"100 sliding by 1", sliding, 3000},
	}
}

// storage counts the bytes that each way of keeping lineage takes on disk.
type storage struct {
	edges, explicit int64
	// whole is the size of a real store, and overhead all of it but the tuples' compressed values.
	whole, overhead int64
}

func (c storageCase) measure(ctx context.Context, seed uint64) (s storage, err error) {
	dir, err := os.MkdirTemp("", "surmise-paper-")
	if err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	spec := c.step.spec()
	e := simulate(spec, int64(float64(c.tuples)*spec.Sources[0].Sampling.Mean()), seed)
	if s.edges, s.explicit, err = storeEdges(ctx, e, filepath.Join(dir, "edges.db")); err != nil {
		return s, err
	}
	store := filepath.Join(dir, "store")
	if err := storeLogs(ctx, e, dir, store); err != nil {
		return s, err
	}
	if s.whole, err = folderSize(store); err != nil {
		return s, err
	}
	archive, err := lineage.Open(store, diagrams.Extensions{})
	if err != nil {
		return s, err
	}
	usage, err := archive.Store.Usage()
	s.overhead = s.whole - usage.Tuples
	return s, errors.Join(err, archive.Close())
}

// storeEdges writes a row for each edge, and returns their number and the file's size.
func storeEdges(ctx context.Context, e experiment, path string) (edges, size int64, err error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	db.SetMaxOpenConns(1) // the temporary table belongs to its connection

	var script bytes.Buffer
	fmt.Fprintf(&script, "%s; CREATE TEMP TABLE spans(output INTEGER PRIMARY KEY, first, end); INSERT INTO spans VALUES (-1, 0, 0)", edgesTable)
	for output := range e.Triggers {
		span := e.edges(output)
		fmt.Fprintf(&script, ",(%d,%d,%d)", output, span.First, span.End)
	}
	fmt.Fprintf(&script, `;
		WITH RECURSIVE places(n) AS (SELECT 0 UNION ALL SELECT n+1 FROM places WHERE n < %d)
		INSERT INTO edges SELECT output, first+n FROM spans CROSS JOIN places WHERE first+n < end;
		VACUUM`, e.spec.Sources[0].Window.Size)
	if _, err := db.ExecContext(ctx, script.String()); err != nil {
		return 0, 0, err
	}
	err = db.QueryRowContext(ctx, "SELECT (SELECT count(*) FROM edges), page_count*page_size FROM pragma_page_count, pragma_page_size").Scan(&edges, &size)
	return edges, size, err
}

// storeLogs runs a diagram that declares the step, as "surmise run --store" would.
func storeLogs(ctx context.Context, e experiment, dir, store string) error {
	text := fmt.Sprintf(`period 1
stream readings(t time, value float) from "readings.csv"
stream means(t time, value float) from "means.csv"
external means from readings with (window: %d, trigger: %d, delay: "poisson:1:2")
`, e.spec.Sources[0].Window.Size, e.spec.Trigger.Size)
	diagram, err := diagrams.Compile(filepath.Join(dir, "step.qd"), []byte(text), diagrams.Extensions{})
	err = errors.Join(err, writeLog(filepath.Join(dir, "readings.csv"), e.input), writeLog(filepath.Join(dir, "means.csv"), e.Output))
	if err != nil {
		return err
	}
	return pipeline.Run(ctx, pipeline.Config{
		Diagram: diagram, Inputs: diagram.Inputs, Store: store,
		Stdout: io.Discard, Stderr: io.Discard, Tally: summary.New(diagram.Graph),
	})
}

// writeLog writes a log as CSV, with a made-up conductivity for each tuple.
func writeLog(path string, log *inference.Log) error {
	r := rand.New(rand.NewPCG(uint64(log.Len()), 0))
	text := bytes.NewBufferString("t,value\n")
	for i := range log.Len() {
		fmt.Fprintf(text, "%d,%.1f\n", log.Time(i), 450+20*r.NormFloat64())
	}
	return os.WriteFile(path, text.Bytes(), 0o600)
}

func folderSize(dir string) (int64, error) {
	entries, err := os.ReadDir(dir)
	size := int64(0)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return 0, err
		}
		size += info.Size()
	}
	return size, err
}
