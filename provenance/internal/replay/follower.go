package replay

import (
	"context"
	"fmt"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// A follower runs another diagram over a stored run's readings. It branches off
// at some period, with the state of every part that the two diagrams share.
type follower struct {
	graph  *runtime.Graph
	driver *runtime.Driver
	// observe, if set, sees each of its periods.
	observe func(*runtime.Period) error
	// missingTable gives the rows of a table that the stored run lacks.
	missingTable func(runtime.Relation) (*tuple.Batch, error)
	// tables has, by relation, the stored batch that the driver's was made from.
	tables map[runtime.ID]*tuple.Batch
	// next is the period after the last that it was shown, and draining that one's phase.
	next     int64
	draining bool
}

func newFollower(g *runtime.Graph, traced bool) *follower {
	f := &follower{graph: g, tables: map[runtime.ID]*tuple.Batch{}, next: store.Dawn}
	f.driver = runtime.NewDriver(runtime.DriverConfig{Graph: g, Sink: f, Trace: traced})
	return f
}

// Write implements [runtime.Sink].
func (f *follower) Write(bundle *runtime.Bundle) error {
	for i := 0; f.observe != nil && i < len(bundle.Periods); i++ {
		if err := f.observe(bundle.Periods[i]); err != nil {
			return err
		}
	}
	return nil
}

// Checkpoint implements [runtime.Sink].
func (*follower) Checkpoint() ([]byte, error) { return nil, nil }

// branch starts the follower at a period, before which a cursor stands.
func (f *follower) branch(from *Cursor, period, begin int64) error {
	takes := sameIn(from.epoch.Graph, f.graph)
	engine, err := runtime.Inherit(f.graph, f.driver.Dictionary(), runtime.Inheritance{From: from.engine, Takes: takes})
	if err != nil {
		return err
	}
	progress := runtime.NoProgress()
	progress.Started = true
	progress.Begin = begin
	progress.Next = period
	progress.Closed = period
	progress.LastTuple = period - 1
	f.driver.Continue(engine, progress)
	return nil
}

// follow shows the follower a replayed period of a graph.
func (f *follower) follow(ctx context.Context, g *runtime.Graph, p *runtime.Period) error {
	draining := p.Phase == runtime.Draining
	if draining && !f.draining {
		if err := f.catchUp(ctx, f.next, f.next-1); err != nil {
			return err
		}
	}
	f.draining = draining
	if err := f.takeTables(ctx, g, p); err != nil {
		return err
	}
	for _, stream := range g.OfKind(runtime.Readings) {
		f.add(stream, p.Batches[stream.ID])
	}
	f.next = p.Number + 1
	if draining {
		return f.driver.Follow(ctx, f.next, runtime.Draining, p.Number)
	}
	return f.catchUp(ctx, f.next-f.graph.Hindsight, p.Number)
}

// catchUp runs the periods before limit, knowing the readings up to a horizon.
func (f *follower) catchUp(ctx context.Context, limit, horizon int64) error {
	return f.driver.Follow(ctx, limit, runtime.Running, horizon)
}

// add gives the driver the readings of a stored stream, if its diagram has the like.
func (f *follower) add(stream runtime.Relation, readings *tuple.Batch) {
	if own, found := f.graph.Find(stream.Name); found {
		f.driver.Add(own.ID, Conform(readings, own.Schema, f.graph.Clock))
	}
}

func (f *follower) takeTables(ctx context.Context, g *runtime.Graph, p *runtime.Period) error {
	for _, table := range f.graph.OfKind(runtime.Table) {
		if !hasTable(g, table) {
			continue
		}
		stored, _ := g.Find(table.Name)
		rows := p.Batches[stored.ID]
		if rows == f.tables[table.ID] {
			continue
		}
		if err := f.setTable(ctx, table, rows, p.Number); err != nil {
			return err
		}
	}
	return f.completeTables()
}

// setTable gives the driver a version of a table, from a period on.
func (f *follower) setTable(ctx context.Context, table runtime.Relation, rows *tuple.Batch, since int64) error {
	earlier := f.tables[table.ID]
	f.tables[table.ID] = rows
	// A replay gives one version again whenever it changes dictionary.
	if earlier != nil && !earlier.In(rows.Dict).SameValues(rows) {
		if err := f.catchUp(ctx, since, since-1); err != nil {
			return err
		}
	}
	return f.driver.SetTable(table.ID, Conform(rows, table.Schema, f.graph.Clock))
}

func (f *follower) completeTables() error {
	for _, table := range f.graph.OfKind(runtime.Table) {
		if f.driver.Table(table.ID) != nil {
			continue
		}
		rows, err := f.missingTable(table)
		if err == nil {
			err = f.driver.SetTable(table.ID, rows)
		}
		if err != nil {
			return fmt.Errorf("the table %s: %w", table.Name, err)
		}
	}
	return nil
}

// hasTable reports whether a graph has a table that can stand for the given one.
func hasTable(g *runtime.Graph, table runtime.Relation) bool {
	namesake, found := g.Find(table.Name)
	return found && namesake.Kind == runtime.Table && covers(namesake.Schema, table.Schema)
}

// finish runs the periods that are left, up to where the stored run stands. That
// run's engine may hold later readings under hindsight.
func (f *follower) finish(ctx context.Context, stored *Cursor, progress runtime.Progress) error {
	waiting, err := stored.engine.Waiting()
	if err != nil {
		return err
	}
	for _, arrival := range waiting {
		f.add(stored.epoch.Graph.Relations[arrival.Stream], arrival.Readings)
	}
	if err := f.completeTables(); err != nil {
		return err
	}
	return f.catchUp(ctx, progress.Next, progress.Closed-1)
}
