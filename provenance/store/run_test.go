package store

import (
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

func testConfig() Config {
	stream := tuple.Schema{{Name: "t", Type: tuple.Tick}, {Name: "tag", Type: tuple.String}, {Name: "x", Type: tuple.Int}}
	g := &runtime.Graph{Clock: runtime.Clock{Type: tuple.Tick, Length: tuple.TicksPerUnit, Zone: time.UTC}, Start: runtime.NoStart}
	g.Add(runtime.Relation{Name: "Readings(s)", Kind: runtime.Readings, Schema: stream})
	g.Add(runtime.Relation{Name: "weights", Kind: runtime.Table, Schema: stream[2:]})
	g.Add(runtime.Relation{Name: "s", Kind: runtime.Raw, Schema: stream})
	g.Add(runtime.Relation{Name: "totals", Kind: runtime.Derived, Schema: stream})
	g.Clean = []runtime.Node{{Name: "s", Plan: runtime.Merge{}, Inputs: []runtime.ID{readings}, Outputs: []runtime.ID{raw}}}
	g.Query = []runtime.Node{{Name: "totals", Plan: &total{}, Inputs: []runtime.ID{raw, weights}, Outputs: []runtime.ID{totals}}}
	return Config{Diagram: Diagram{Filename: "test.qd", Text: "period 1\ntotals = Total(s, \"# x\")\n"}, Graph: g, Outputs: []runtime.ID{totals}}
}

// input returns period n of an endless run, in which the table changes every
// seventh period and every fifth is empty.
func input(g *runtime.Graph, n int64, dict *tuple.Dictionary) *runtime.Period {
	p, r := g.NewPeriod(n, runtime.Running, dict), rand.New(rand.NewPCG(uint64(n), 0))
	p.Batches[readings], p.Batches[weights] = tuple.NewBatch(g.Relations[readings].Schema, dict), tuple.NewBatch(g.Relations[weights].Schema, dict)
	p.Batches[weights].AppendRow(tuple.Value(runtime.FloorDiv(n, 7)))
	for range n % 5 {
		p.Batches[readings].AppendRow(g.Clock.Start(n), dict.Intern(fmt.Sprint("tag", r.IntN(30))), tuple.Value(r.IntN(100)))
	}
	return p
}

// extend resumes a store and runs it up to period end, skipping the twenties. The
// seed picks the parcels, the snapshots and the changes of dictionary.
func extend(t testing.TB, w *Writer, end int64, seed uint64) error {
	resume, err := w.Resume(t.Context())
	if err != nil {
		return err
	}
	r, engine, dict := rand.New(rand.NewPCG(seed, 0)), runtime.NewEngine(w.Graph, resume.State), tuple.NewDictionary()
	for n := resume.Progress.Next; n < end; {
		var parcel runtime.Bundle
		for last := min(end, n+1+r.Int64N(4)); n < last; n++ {
			if r.IntN(5) == 0 {
				dict = tuple.NewDictionary()
			}
			if p := input(w.Graph, n, dict); n/10 != 2 {
				if err := engine.Step(t.Context(), p); err != nil {
					return err
				}
				parcel.Periods = append(parcel.Periods, p)
			}
		}
		if state := engine.Snapshot(); r.IntN(3) == 0 {
			parcel.State = &state
		}
		parcel.Progress, parcel.Positions = runtime.Progress{Started: true, Next: n, Closed: n}, map[string][]byte{"s": fmt.Append(nil, n)}
		if err := w.Commit(&parcel, runtime.Checkpoint{Unwritten: n, Data: fmt.Append(nil, "after ", n)}); err != nil {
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
	g, dict, out := testConfig().Graph, tuple.NewDictionary(), ""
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

func contents(t testing.TB, r *Reader, ids ...runtime.ID) (string, error) {
	out := ""
	for p, err := range r.Periods(t.Context(), math.MinInt64, math.MaxInt64, ids...) {
		if err != nil {
			return out, err
		}
		out += text(p, ids...)
	}
	return out, nil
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

func create(t testing.TB, dir string, config Config) *Writer {
	t.Helper()
	w, err := Create(dir, config)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, w.Close()) })
	return w
}

func open(dir string) (*Reader, error) {
	return Open(dir, func(Diagram) (*runtime.Graph, error) { return testConfig().Graph, nil })
}

// finished returns the directory of a closed store that has run up to period end.
func finished(t testing.TB, end int64) string {
	dir := t.TempDir()
	w := create(t, dir, testConfig())
	testkit.Must(t, extend(t, w, end, 1))
	testkit.Must(t, w.Close())
	return dir
}
