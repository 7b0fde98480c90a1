// Package feed runs a graph on rows that a program hands over, on the caller's
// goroutine. It holds readings in memory until their periods are closed.
package feed

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// minTrim is the size below which a dictionary is not worth trimming.
const minTrim = 1 << 16

// A Feeder sorts readings into periods and steps an engine through them.
type Feeder struct {
	graph     *runtime.Graph
	engine    *runtime.Engine
	sequencer *runtime.Sequencer
	arranger  runtime.Arranger
	emit      func(*runtime.Period) error

	dict    *tuple.Dictionary
	trimAt  int
	tables  map[runtime.ID]*tuple.Batch
	pending map[int64]map[runtime.ID]*tuple.Batch
	// order lists the pending periods. It is sorted unless shuffled is set.
	order    []int64
	shuffled bool
	open     int64 // the first period that is not closed
}

// New returns a feeder that gives each period to emit once it has been stepped.
func New(g *runtime.Graph, emit func(*runtime.Period) error) *Feeder {
	return &Feeder{
		graph: g, engine: runtime.NewEngine(g, runtime.State{}), sequencer: runtime.NewSequencer(g, runtime.Progress{}), emit: emit,
		dict: tuple.NewDictionary(), trimAt: minTrim, open: math.MinInt64,
		tables: make(map[runtime.ID]*tuple.Batch), pending: make(map[int64]map[runtime.ID]*tuple.Batch),
	}
}

// Dictionary returns the best dictionary for the next batch's strings.
func (f *Feeder) Dictionary() *tuple.Dictionary { return f.dict }

// SetTable gives a table's rows for the periods still to be closed.
func (f *Feeder) SetTable(id runtime.ID, rows *tuple.Batch) error {
	rows, err := f.graph.ArrangeTable(id, rows.In(f.dict))
	if err == nil {
		f.tables[id] = rows
	}
	return err
}

// Table returns a table's rows as the steps see them, or nil if it has none yet.
func (f *Feeder) Table(id runtime.ID) *tuple.Batch { return f.tables[id] }

// Closed reports whether it is too late for a reading at time t.
func (f *Feeder) Closed(t tuple.Value) bool { return f.graph.Clock.Period(t) < f.open }

// Add copies readings, in any order, of periods that are not closed.
func (f *Feeder) Add(id runtime.ID, readings *tuple.Batch) {
	readings = readings.In(f.dict)
	for row, t := range readings.Cols[0] {
		n := f.graph.Clock.Period(t)
		if f.pending[n] == nil {
			f.pending[n] = make(map[runtime.ID]*tuple.Batch)
			f.shuffled = f.shuffled || len(f.order) > 0 && n < f.order[len(f.order)-1]
			f.order = append(f.order, n)
		}
		held := f.pending[n][id]
		if held == nil {
			held = tuple.NewBatch(readings.Schema, f.dict)
			f.pending[n][id] = held
		}
		for c, column := range readings.Cols {
			held.Cols[c] = append(held.Cols[c], column[row])
		}
		held.Len++
	}
}

// Advance closes every period before limit.
func (f *Feeder) Advance(ctx context.Context, limit int64) error {
	if limit <= f.open {
		return nil
	}
	f.open = limit
	if err := f.runPending(ctx); err != nil {
		return err
	}
	return f.runIdle(ctx, limit)
}

// End closes every period that has readings, and then every window.
func (f *Feeder) End(ctx context.Context) error {
	f.open = math.MaxInt64
	if err := f.runPending(ctx); err != nil {
		return err
	}
	for p := f.sequencer.End(f.dict); p != nil; p = f.sequencer.End(f.dict) {
		if err := f.step(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (f *Feeder) runPending(ctx context.Context) error {
	if f.shuffled {
		slices.Sort(f.order)
		f.shuffled = false
	}
	for ; len(f.order) > 0 && f.order[0] < f.open; f.order = f.order[1:] {
		n := f.order[0]
		if err := f.runIdle(ctx, n); err != nil {
			return err
		}
		p := f.sequencer.Take(n, f.dict)
		for id, readings := range f.pending[n] {
			p.Batches[id] = f.arranger.Arrange(readings, f.graph.Relations[id].Key)
		}
		delete(f.pending, n)
		if err := f.step(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (f *Feeder) runIdle(ctx context.Context, limit int64) error {
	for p := f.sequencer.Idle(limit, f.dict); p != nil; p = f.sequencer.Idle(limit, f.dict) {
		if err := f.step(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (f *Feeder) step(ctx context.Context, p *runtime.Period) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	for _, table := range f.graph.OfKind(runtime.Table) {
		if p.Batches[table.ID] = f.tables[table.ID]; p.Batches[table.ID] == nil {
			return fmt.Errorf("table %s has not been given its rows", table.Name)
		}
	}
	if err := f.engine.Step(ctx, p); err != nil {
		return err
	}
	if observe, ok := ctx.Value(observerKey{}).(Observer); ok {
		observe(f.graph, p)
	}
	if f.trimAt == 0 { // the engine has just moved its strings over
		f.trimAt = max(minTrim, 2*f.dict.Len())
	} else if f.dict.Len() > f.trimAt {
		f.trim()
	}
	return f.emit(p)
}

// trim moves to a dictionary of just the strings that are still held.
func (f *Feeder) trim() {
	f.dict, f.trimAt = tuple.NewDictionary(), 0
	for _, batches := range append(slices.Collect(maps.Values(f.pending)), f.tables) {
		for id, batch := range batches {
			batches[id] = batch.In(f.dict)
		}
	}
}

// An Observer sees each period once it has been stepped.
type Observer func(*runtime.Graph, *runtime.Period)

type observerKey struct{}

// WithObserver lets a test helper see inside a run whose public API hides its periods.
func WithObserver(ctx context.Context, observe Observer) context.Context {
	return context.WithValue(ctx, observerKey{}, observe)
}
