package paper

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/inference"
	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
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
	first := testCases()[0]
	second := testCases()[1]
	sliding := testCases()[0]
	sliding.window = 100
	sliding.trigger = 1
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
	if err := storeLogs(ctx, e, store); err != nil {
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
	fmt.Fprintf(
		&script, "%s; CREATE TEMP TABLE spans(output INTEGER PRIMARY KEY, first, end); INSERT INTO spans VALUES (-1, 0, 0)",
		edgesTable,
	)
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
	err = db.QueryRowContext(
		ctx, "SELECT (SELECT count(*) FROM edges), page_count*page_size FROM pragma_page_count, pragma_page_size",
	).Scan(
		&edges, &size,
	)
	return edges, size, err
}

// storeLogs runs a diagram that declares the step into a store.
func storeLogs(ctx context.Context, e experiment, dir string) (err error) {
	text := fmt.Sprintf(`period 1
stream readings(t time, value float) from "readings.csv"
stream means(t time, value float) from "means.csv"
external means from readings with (window: %d, trigger: %d, delay: "poisson:1:2")
`, e.spec.Sources[0].Window.Size, e.spec.Trigger.Size)
	diagram, err := diagrams.Compile("step.qd", []byte(text), diagrams.Extensions{})
	if err != nil {
		return err
	}
	recorder, err := replay.Record(dir, diagram, replay.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, recorder.Close()) }()
	run := embedded.NewRun(diagram)
	run.Use(recorder, recorder.Resumed)
	if err := recorder.Begin(ctx, run.Driver, func(string) {}, func(string) {}); err != nil {
		return err
	}
	for i, log := range []*inference.Log{e.input, e.Output} {
		stream := diagram.Graph.Relations[diagram.Inputs[i].Relation]
		run.Driver.Add(stream.ID, readings(log, tuple.NewBatch(stream.Schema, run.Driver.Dictionary())))
	}
	return errors.Join(run.Driver.End(ctx), run.Driver.Sync())
}

// readings fills a batch with a log's times, and a made-up conductivity for each.
func readings(log *inference.Log, batch *tuple.Batch) *tuple.Batch {
	r := rand.New(rand.NewPCG(uint64(log.Len()), 0))
	for i := range log.Len() {
		conductivity := math.Round(4500+200*r.NormFloat64()) / 10
		batch.AppendRow(tuple.Value(log.Time(i)*tuple.TicksPerUnit), tuple.FloatValue(conductivity))
	}
	return batch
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
