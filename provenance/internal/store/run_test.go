package store

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/runtime"
)

// The relations of the test graph.
const (
	readings runtime.ID = iota
	weights
	raw
	totals
)

// A total sums every reading so far, weighted by a table, so that its output
// shows any period that a replay skips, repeats or gives the wrong table.
type total struct {
	runtime.Reactive
	env runtime.Env
	sum tuple.Value
}

func (*total) Spec() runtime.Spec {
	return runtime.Spec{Operator: "Total", Windows: []runtime.Extent{{Unit: runtime.Periods, Size: 3}, {Unit: runtime.WholeTable}}}
}
func (*total) Start(env runtime.Env) runtime.Operator { return &total{env: env} }
func (o *total) Snapshot(e *snapshot.Encoder)         { e.Int(int64(o.sum)) }
func (o *total) Restore(d *snapshot.Decoder)          { o.sum = tuple.Value(d.Int()) }

func (o *total) Step(step *runtime.Step, in []*tuple.Batch) ([]*tuple.Batch, error) {
	out := o.env.NewBatch()
	for row, x := range in[0].Cols[2] {
		o.sum += x * in[1].Cols[0][0]
		out.AppendRow(step.Start, in[0].Cols[1][row], o.sum)
	}
	step.Note(runtime.Note{Kind: runtime.Warning, Count: out.Len, Detail: "counted"})
	return []*tuple.Batch{out}, nil
}

func testGraph() *runtime.Graph {
	stream := tuple.Schema{{Name: "t", Type: tuple.Tick}, {Name: "tag", Type: tuple.String}, {Name: "x", Type: tuple.Int}}
	g := &runtime.Graph{Clock: runtime.Clock{Type: tuple.Tick, Length: tuple.TicksPerUnit, Zone: time.UTC}, Start: runtime.NoStart}
	g.Add(runtime.Relation{Name: "Readings(s)", Kind: runtime.Readings, Schema: stream})
	g.Add(runtime.Relation{Name: "weights", Kind: runtime.Table, Schema: stream[2:]})
	g.Add(runtime.Relation{Name: "s", Kind: runtime.Raw, Schema: stream})
	g.Add(runtime.Relation{Name: "totals", Kind: runtime.Derived, Schema: stream})
	g.Clean = []runtime.Node{{Name: "s", Plan: runtime.Merge{}, Inputs: []runtime.ID{readings}, Outputs: []runtime.ID{raw}}}
	g.Query = []runtime.Node{{Name: "totals", Plan: &total{}, Inputs: []runtime.ID{raw, weights}, Outputs: []runtime.ID{totals}}}
	return g
}

// input returns period n of an endless run, in which the table changes every
// seventh period and every fifth is empty.
func input(g *runtime.Graph, n int64, dict *tuple.Dictionary) *runtime.Period {
	p := g.NewPeriod(n, runtime.Running, dict)
	r := rand.New(rand.NewPCG(uint64(n), 0))
	p.Batches[readings] = tuple.NewBatch(g.Relations[readings].Schema, dict)
	p.Batches[weights] = tuple.NewBatch(g.Relations[weights].Schema, dict)
	p.Batches[weights].AppendRow(tuple.Value(runtime.FloorDiv(n, 7)))
	for range n % 5 {
		p.Batches[readings].AppendRow(g.Clock.Start(n), dict.Intern(fmt.Sprint("tag", r.IntN(30))), tuple.Value(r.IntN(100)))
	}
	return p
}

// extend resumes a store and runs it up to period end, skipping the twenties. The
// seed picks the bundles, the snapshots and the changes of dictionary.
func extend(t testing.TB, w *Writer, end int64, seed uint64) error {
	engine, err := eachReplayed(t, w.Reader, math.MaxInt64, func(*runtime.Period) {})
	if err != nil {
		return err
	}
	r := rand.New(rand.NewPCG(seed, 0))
	dict := tuple.NewDictionary()
	for n := max(0, w.status.Progress.Next); n < end; {
		var bundle runtime.Bundle
		for last := min(end, n+1+r.Int64N(4)); n < last; n++ {
			if r.IntN(5) == 0 {
				dict = tuple.NewDictionary()
			}
			if p := input(w.Latest().Graph, n, dict); n/10 != 2 {
				if err := engine.Step(t.Context(), p); err != nil {
					return err
				}
				bundle.Periods = append(bundle.Periods, p)
			}
		}
		if state := engine.Snapshot(); r.IntN(3) == 0 {
			bundle.State = &state
		}
		bundle.Progress = runtime.Progress{Started: true, Next: n, Closed: n}
		bundle.Positions = map[string][]byte{"s": fmt.Append(nil, n)}
		if err := w.Commit(&bundle, runtime.Checkpoint{Unwritten: n, Data: fmt.Append(nil, "after ", n)}); err != nil {
			return err
		}
	}
	return nil
}

func text(p *runtime.Period, ids ...runtime.ID) string {
	var out strings.Builder
	fmt.Fprint(&out, p.Number, p.Notes)
	for _, id := range ids {
		b := p.Batches[id]
		for row := range b.Len {
			for c := range b.Schema {
				fmt.Fprint(&out, " ", b.Text(row, c, time.UTC))
			}
		}
	}
	return out.String() + "\n"
}

// expected returns what a run with no store gives for the periods in [from, end).
func expected(t testing.TB, from, end int64, ids ...runtime.ID) string {
	g := testGraph()
	dict := tuple.NewDictionary()
	out := ""
	engine := runtime.NewEngine(g, runtime.State{})
	for n := range end {
		if p := input(g, n, dict); n/10 != 2 {
			testkit.Must(t, engine.Step(t.Context(), p))
			if n >= from {
				out += text(p, ids...)
			}
		}
	}
	return out
}

// eachReplayed runs the stored periods again, from the last snapshot before the
// given one. It shows them with their stored batches in place of the replayed.
func eachReplayed(t testing.TB, r *Reader, from int64, visit func(*runtime.Period)) (*runtime.Engine, error) {
	status, err := r.Status()
	if err != nil {
		return nil, err
	}
	next, err := r.NearestSnapshot(r.Latest(), max(from, status.First))
	if err != nil {
		return nil, err
	}
	state, err := r.Snapshot(r.Latest(), next)
	engine := runtime.NewEngine(r.Latest().Graph, state)
	for cursor := r.NewCursor(); err == nil; next = cursor.Summary().Number + 1 {
		if found, err := cursor.From(next); !found {
			return engine, err
		}
		p := cursor.NewPeriod()
		var faults [4]error
		p.Batches[readings], faults[0] = cursor.Batch(readings)
		p.Batches[weights], faults[1] = cursor.Batch(weights)
		faults[2] = engine.Step(t.Context(), p)
		p.Notes = cursor.Summary().Notes
		replayed := text(p, totals)
		p.Batches[totals], faults[3] = cursor.Batch(totals)
		if err = errors.Join(faults[:]...); err == nil && text(p, totals) != replayed {
			t.Errorf("the store has %s, and the replay gives %s", text(p, totals), replayed)
		}
		if err == nil {
			visit(p)
		}
	}
	return nil, err
}

func contents(t testing.TB, r *Reader, ids ...runtime.ID) (out string, err error) {
	_, err = eachReplayed(t, r, math.MinInt64, func(p *runtime.Period) { out += text(p, ids...) })
	return out, err
}

// checkContents compares what is stored, and what is replayed, with a plain run.
func checkContents(t testing.TB, r *Reader, from, end int64) {
	t.Helper()
	for _, ids := range [][]runtime.ID{{readings, weights, totals}, {raw, totals}} {
		got, err := contents(t, r, ids...)
		testkit.Must(t, err)
		if want := expected(t, from, end, ids...); got != want {
			t.Fatalf("relations %v hold\n%s\nwant\n%s", ids, got, want)
		}
	}
}

func compile(*Epoch) (*runtime.Graph, error) { return testGraph(), nil }

func firstEpoch() *Epoch { return &Epoch{Text: "a diagram", Graph: testGraph()} }

func create(t testing.TB, dir, retain string) *Writer {
	t.Helper()
	w, err := Create(dir, firstEpoch(), compile)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, w.Close()) })
	retention, err := NewRetention(retain, testGraph())
	testkit.Must(t, err)
	w.Keep([]runtime.ID{totals}, retention)
	return w
}

func open(dir string) (*Reader, error) { return Open(dir, compile) }

// finished returns the directory of a closed store that has run up to period end.
func finished(t testing.TB, end int64) string {
	dir := t.TempDir()
	w := create(t, dir, "")
	testkit.Must(t, extend(t, w, end, 1))
	testkit.Must(t, w.Close())
	return dir
}
