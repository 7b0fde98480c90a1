package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/store/block"
	"github.com/surmise-spe/surmise/runtime"
)

// A Cursor reads and replays periods in any order, and is quickest going
// forwards. It is not safe for concurrent use, but the periods that it gives are.
type Cursor struct {
	r *Reader
	// parcel is the one in hand, and blocks holds what has been decoded of it.
	parcel *parcel
	blocks map[runtime.ID][]*tuple.Batch
	// decoder holds the lexicon that began with parcel lexicon, as far as the
	// parcels before stringsTo. Each lexicon gets its own dictionary, so a long
	// replay holds level memory.
	decoder            *block.Decoder
	lexicon, stringsTo int64
	tables             map[runtime.ID]Table
	// engine has run every period before next.
	engine *runtime.Engine
	next   int64
}

// A Table is one version of a table.
type Table struct {
	// Since is the first period that saw it.
	Since int64
	Batch *tuple.Batch
}

// NewCursor returns a cursor over the store.
func (r *Reader) NewCursor() *Cursor { return &Cursor{r: r} }

// Summary returns the summary of one period.
func (c *Cursor) Summary(number int64) (Summary, error) {
	i, err := c.find(number)
	if err != nil {
		return Summary{}, explain(c.r.dir, err)
	}
	return c.parcel.periods[i], nil
}

// Stored returns a relation's batch as the run stored it, or nil if it did not.
func (c *Cursor) Stored(number int64, id runtime.ID) (*tuple.Batch, error) {
	i, err := c.find(number)
	if err != nil {
		return nil, explain(c.r.dir, err)
	}
	batch, err := c.stored(i, id)
	return batch, explain(c.r.dir, err)
}

// Table returns the version of a table that a period saw.
func (c *Cursor) Table(number int64, id runtime.ID) (Table, error) {
	if _, err := c.Stored(number, id); err != nil {
		return Table{}, err
	}
	return c.tables[id], nil
}

// Read returns a period with its notes and the batches of the given relations,
// as stored if they all were and by replay otherwise.
func (c *Cursor) Read(ctx context.Context, number int64, relations ...runtime.ID) (*runtime.Period, error) {
	i, err := c.find(number)
	if err != nil {
		return nil, explain(c.r.dir, err)
	}
	summary := c.parcel.periods[i]
	p, err := c.period(i, relations)
	if err == nil && slices.ContainsFunc(relations, func(id runtime.ID) bool { return p.Batches[id] == nil }) {
		p, err = c.Replay(ctx, number)
	}
	if err != nil {
		return nil, explain(c.r.dir, err)
	}
	p.Notes = summary.Notes
	return p, ctx.Err()
}

// Replay runs a period again and returns every relation's batch.
func (c *Cursor) Replay(ctx context.Context, number int64) (*runtime.Period, error) {
	if _, err := c.Summary(number); err != nil {
		return nil, err
	}
	if err := c.Seek(ctx, number); err != nil {
		return nil, err
	}
	return c.Step(ctx, nil)
}

// Seek brings the cursor's engine to where it has run every period before target.
// It replays from the nearest snapshot, or from where it is if that is nearer.
func (c *Cursor) Seek(ctx context.Context, target int64) error {
	return explain(c.r.dir, c.advance(ctx, target))
}

// Step replays the next period after a Seek or a Step. If trace is not nil it
// gets the period's links.
func (c *Cursor) Step(ctx context.Context, trace *runtime.Trace) (*runtime.Period, error) {
	i, err := c.seek(c.next)
	if err == nil && i < 0 {
		err = c.r.missing(c.next)
	}
	if err != nil {
		return nil, explain(c.r.dir, err)
	}
	p, err := c.step(ctx, i, trace)
	return p, explain(c.r.dir, err)
}

func (c *Cursor) advance(ctx context.Context, target int64) error {
	if c.engine != nil && c.next == target {
		return nil
	}
	if err := c.restore(target); err != nil {
		return err
	}
	for c.next < target {
		i, err := c.seek(c.next)
		if err != nil || i < 0 || c.parcel.periods[i].Number >= target {
			return err
		}
		if _, err := c.step(ctx, i, nil); err != nil {
			return err
		}
	}
	return nil
}

// restore starts the engine at the last snapshot before target, or at the run's
// beginning, unless it is already nearer.
func (c *Cursor) restore(target int64) error {
	var nearest sql.NullInt64
	if err := c.r.db.QueryRow(`SELECT max(next) FROM snapshots WHERE next <= ?`, target).Scan(&nearest); err != nil {
		return err
	}
	if c.engine != nil && c.next <= target && (!nearest.Valid || nearest.Int64 <= c.next) {
		return nil
	}
	if nearest.Valid {
		state, err := c.r.loadState(nearest.Int64)
		if err == nil {
			c.engine, c.next = runtime.NewEngine(c.r.Graph, state), nearest.Int64
		}
		return err
	}
	status, err := c.r.Status()
	if err != nil {
		return err
	}
	if status.Expired {
		return c.r.missing(target)
	}
	c.engine, c.next = runtime.NewEngine(c.r.Graph, runtime.State{}), status.First
	return nil
}

// step runs period i of the parcel in hand.
func (c *Cursor) step(ctx context.Context, i int, trace *runtime.Trace) (*runtime.Period, error) {
	var inputs []runtime.ID
	for _, r := range c.r.Graph.Relations {
		if c.r.Graph.IsInput(r.ID) {
			inputs = append(inputs, r.ID)
		}
	}
	p, err := c.period(i, inputs)
	if err != nil {
		return nil, err
	}
	p.Trace = trace
	if err := errors.Join(ctx.Err(), c.engine.Step(ctx, p)); err != nil {
		c.engine = nil
		return nil, err
	}
	c.next = p.Number + 1
	return p, nil
}
