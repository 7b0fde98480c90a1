package replay

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// A Cursor reads and replays periods in any order, and is quickest going
// forwards. It is not safe for concurrent use, but the periods that it gives are.
type Cursor struct {
	archive *Archive
	stored  *store.Cursor
	checker checker

	// engine runs epoch, and has run every period before next.
	engine *runtime.Engine
	epoch  *Epoch
	next   int64
	// tracing means that it has traced them from tracedSince on.
	tracing     bool
	tracedSince int64
}

// NewCursor returns a cursor that reports each way in which what it replays
// departs from the store.
func (a *Archive) NewCursor(report func(Difference)) *Cursor {
	return &Cursor{archive: a, stored: a.Store.NewCursor(), checker: checker{report: report, checked: map[int64]bool{}}}
}

// Summary returns the summary of one period.
func (c *Cursor) Summary(number int64) (store.Summary, error) {
	if err := c.stored.Find(number); err != nil {
		return store.Summary{}, err
	}
	return c.archive.At(number).listSummary(c.stored.Summary()), nil
}

// Stored returns a relation's batch as the run stored it, or nil if it did not.
func (c *Cursor) Stored(number int64, id runtime.ID) (*tuple.Batch, error) {
	if err := c.stored.Find(number); err != nil {
		return nil, err
	}
	e := c.archive.At(number)
	if !e.Has(id) || c.stored.Summary().Rows[e.own[id]] == 0 {
		return tuple.NewBatch(e.View.Relations[id].Schema, c.stored.NewPeriod().Dict), nil
	}
	return c.stored.Batch(e.own[id])
}

// TableSince returns the first period that saw the version of a table which the given one saw.
func (c *Cursor) TableSince(number int64, id runtime.ID) (int64, error) {
	e := c.archive.At(number)
	if err := c.stored.Find(number); err != nil || !e.Has(id) {
		return number, err
	}
	table, err := c.stored.Table(e.own[id])
	return table.Since, err
}

// Read returns one period of a relation: as stored if it was, and otherwise by replay.
func (c *Cursor) Read(ctx context.Context, number int64, id runtime.ID) (*tuple.Batch, error) {
	batch, err := c.Stored(number, id)
	if batch != nil || err != nil {
		return batch, errors.Join(err, ctx.Err())
	}
	p, err := c.Replay(ctx, number)
	if err != nil {
		return nil, err
	}
	return p.Batches[id], nil
}

// Replay runs a period again and returns every relation's batch.
func (c *Cursor) Replay(ctx context.Context, number int64) (*runtime.Period, error) {
	if err := c.stored.Find(number); err != nil {
		return nil, err
	}
	if err := c.Seek(ctx, number); err != nil {
		return nil, err
	}
	return c.Step(ctx, false)
}

// Seek brings the cursor's engine to where it has run every period before target.
// It replays from the nearest snapshot, or from where it is if that is nearer.
func (c *Cursor) Seek(ctx context.Context, target int64) error {
	return c.seekIn(ctx, c.archive.At(target), target)
}

// seekIn is Seek under a given epoch, whose end the target may be.
func (c *Cursor) seekIn(ctx context.Context, e *Epoch, target int64) error {
	c.tracing = false
	if c.epoch == e && c.next == target {
		return nil
	}
	nearest, err := c.archive.Store.NearestSnapshot(e.Epoch, target)
	if err != nil {
		return err
	}
	if c.epoch != e || c.next > target || c.next < nearest {
		if err := errors.Join(c.Finish(ctx), c.restore(e, nearest)); err != nil {
			return err
		}
	}
	for _, err := range c.stepsBefore(ctx, target, false) {
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Cursor) restore(e *Epoch, next int64) error {
	c.epoch = nil
	if e.Fault != nil {
		return c.archive.Store.Explain(e.Fault)
	}
	state, err := c.archive.Store.Snapshot(e.Epoch, next)
	if err != nil {
		return err
	}
	c.engine = runtime.NewEngine(e.Graph, state)
	c.epoch = e
	c.next = next
	return nil
}

// Step replays the next period after a Seek or a Step, with or without its links.
func (c *Cursor) Step(ctx context.Context, traced bool) (*runtime.Period, error) {
	for p, err := range c.stepsBefore(ctx, runtime.Never, traced) {
		if err == nil && traced {
			err = c.epoch.bridgeWarmUp(ctx, c.archive, p)
		}
		if err != nil {
			return nil, err
		}
		return c.epoch.listPeriod(p), nil
	}
	return nil, c.archive.Store.Missing(c.next)
}

// stepsBefore replays the periods from next to before limit, in their epochs' own numbers.
func (c *Cursor) stepsBefore(ctx context.Context, limit int64, traced bool) iter.Seq2[*runtime.Period, error] {
	if traced && !c.tracing {
		c.tracedSince = c.next
	}
	c.tracing = traced
	return func(yield func(*runtime.Period, error) bool) {
		for c.next < limit {
			found, err := c.stored.From(c.next)
			if err == nil && (!found || c.stored.Summary().Number >= limit) {
				return
			}
			var p *runtime.Period
			if err == nil {
				p, err = c.step(ctx)
			}
			if err != nil {
				c.epoch = nil
			}
			if !yield(p, c.archive.Store.Explain(err)) || err != nil {
				return
			}
		}
	}
}

// step runs the period at which the stored cursor stands.
func (c *Cursor) step(ctx context.Context) (*runtime.Period, error) {
	p := c.stored.NewPeriod()
	if err := c.cross(ctx, c.archive.At(p.Number)); err != nil {
		return nil, err
	}
	g := c.epoch.Graph
	for _, r := range g.Relations {
		if !g.IsInput(r.ID) {
			continue
		}
		batch, err := c.stored.Batch(r.ID)
		if err != nil {
			return nil, err
		}
		p.Batches[r.ID] = batch
	}
	if c.tracing {
		p.Trace = new(runtime.Trace)
	}
	if err := errors.Join(ctx.Err(), c.engine.Step(ctx, p)); err != nil {
		return nil, err
	}
	c.next = p.Number + 1
	return p, c.checker.check(c.epoch, c.stored, p)
}

// cross takes the engine to the beginning of an epoch, unless it is in it. A window
// names its tuples only while it is traced, so under a trace the stored state will
// not do, and the handover is computed again.
func (c *Cursor) cross(ctx context.Context, e *Epoch) error {
	if c.epoch == e {
		return nil
	}
	if !c.tracing || e.First == store.Dawn {
		return c.restore(e, e.First)
	}
	h := handover{archive: c.archive, epoch: e.Epoch, traced: true, since: c.tracedSince}
	if err := h.run(ctx); errors.Is(err, store.ErrExpired) {
		return c.restore(e, e.First) // lineage sees for itself that retention has cut in
	} else if err != nil {
		return err
	}
	c.engine = h.engine
	c.epoch = e
	c.next = e.First
	return nil
}

// Finish replays the rest of the bundle in hand, since a digest covers a whole one.
func (c *Cursor) Finish(ctx context.Context) error {
	if c.epoch == nil || !c.checker.isPending() {
		return nil
	}
	for _, err := range c.stepsBefore(ctx, c.checker.bundle.Next(), false) {
		if err != nil {
			return err
		}
	}
	return nil
}

// Check makes sure that a period has been replayed to the end of its bundle. It
// reports whether the store has digests there, as only format 1 does not.
func (c *Cursor) Check(ctx context.Context, number int64) (digested bool, err error) {
	if err := c.stored.Find(number); err != nil {
		return false, err
	}
	bundle := c.stored.Bundle
	if bundle.Digests == nil || c.checker.checked[bundle.Next()] {
		return bundle.Digests != nil, nil
	}
	_, err = c.Replay(ctx, bundle.Next()-1)
	return true, err
}

// Summaries lists the stored periods in [from, to), without reading any tuples.
func (a *Archive) Summaries(from, to int64) iter.Seq2[store.Summary, error] {
	return func(yield func(store.Summary, error) bool) {
		cursor := a.Store.NewCursor()
		for next := from; next < to; next = cursor.Summary().Number + 1 {
			found, err := cursor.From(next)
			if err != nil {
				yield(store.Summary{}, err)
			}
			if !found || cursor.Summary().Number >= to || !yield(a.At(cursor.Summary().Number).listSummary(cursor.Summary()), nil) {
				return
			}
		}
	}
}

// Slices gives a relation's tuples, under its columns, in each period in [from, to)
// that has any. It gives each version of a table once. It replays only if they were
// not stored, and reports how the replay departs from the store.
func (a *Archive) Slices(ctx context.Context, r runtime.Relation, from, to int64, report func(Difference)) iter.Seq2[runtime.Slice, error] {
	return func(yield func(runtime.Slice, error) bool) {
		cursor := a.NewCursor(report)
		var versions []int64
		for summary, err := range a.Summaries(from, to) {
			if err == nil && summary.Rows[r.ID] == 0 {
				continue
			}
			if err == nil && a.ViewAt(summary.Number).Relations[r.ID].Kind == runtime.Table {
				var since int64
				since, err = cursor.TableSince(summary.Number, r.ID)
				if slices.Contains(versions, since) {
					continue
				}
				versions = append(versions[:0], since)
			}
			slice := runtime.Slice{Period: summary.Number, Phase: summary.Phase}
			if err == nil {
				slice.Batch, err = cursor.Read(ctx, summary.Number, r.ID)
			}
			if err != nil {
				yield(slice, err)
				return
			}
			slice.Batch = Conform(slice.Batch, r.Schema, a.Graph.Clock)
			if !yield(slice, nil) {
				return
			}
		}
		if err := cursor.Finish(ctx); err != nil {
			yield(runtime.Slice{}, err)
		}
	}
}
