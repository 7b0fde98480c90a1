package store

import (
	"database/sql"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/store/block"
	"github.com/surmise-spe/surmise/runtime"
)

// A Cursor stands at one stored period and reads its tuples. Relations go by
// their numbers in the period's epoch. It is quickest going forwards. It is not
// safe for concurrent use, but the batches that it gives are.
type Cursor struct {
	// Bundle is the one in hand, and position the period's place in it.
	Bundle   *Bundle
	position int

	r *Reader
	// blocks holds what has been decoded of the bundle.
	blocks map[runtime.ID][]*tuple.Batch
	// decoder holds the lexicon that began with bundle lexicon, as far as the
	// bundles before stringsTo. Each lexicon gets its own dictionary, so a long
	// replay holds level memory.
	decoder            *block.Decoder
	lexicon, stringsTo int64
	tables             map[runtime.ID]Table
}

// A Table is one version of a table.
type Table struct {
	// Since is the first period that saw it.
	Since int64
	Batch *tuple.Batch
}

// NewCursor returns a cursor that stands nowhere yet.
func (r *Reader) NewCursor() *Cursor { return &Cursor{r: r} }

// From goes to the first period that is not before number, and reports whether there is one.
func (c *Cursor) From(number int64) (found bool, err error) {
	if c.Bundle == nil || number < c.Bundle.first || number >= c.Bundle.Next() {
		b, err := c.r.bundleFrom(number)
		if b == nil || err != nil {
			return false, c.r.Explain(err)
		}
		c.hold(b)
	}
	c.position = c.Bundle.search(number)
	return true, nil
}

// Find goes to a period that must exist.
func (c *Cursor) Find(number int64) error {
	found, err := c.From(number)
	if err == nil && (!found || c.Summary().Number != number) {
		return c.r.Missing(number)
	}
	return err
}

func (c *Cursor) hold(b *Bundle) {
	if c.Bundle != nil && c.Bundle.first == b.first {
		return
	}
	c.Bundle = b
	c.blocks = make(map[runtime.ID][]*tuple.Batch)
	if c.decoder == nil || c.lexicon != b.lexicon {
		c.decoder = &block.Decoder{Dict: tuple.NewDictionary()}
		c.lexicon = b.lexicon
		c.stringsTo = b.lexicon
		c.tables = make(map[runtime.ID]Table)
	}
}

// Summary returns the period's summary.
func (c *Cursor) Summary() Summary { return c.Bundle.Periods[c.position] }

// NewPeriod returns the period with no batches.
func (c *Cursor) NewPeriod() *runtime.Period {
	summary := c.Summary()
	p := c.Bundle.Epoch.Graph.NewPeriod(summary.Number, summary.Phase, c.decoder.Dict)
	p.Horizon = summary.Horizon
	return p
}

// Batch returns a relation's tuples as the run stored them, or nil if it did not.
func (c *Cursor) Batch(id runtime.ID) (*tuple.Batch, error) {
	if c.Bundle.Epoch.Graph.Relations[id].Kind == runtime.Table {
		table, err := c.Table(id)
		return table.Batch, err
	}
	if !c.Bundle.Keeps(id) {
		return nil, nil
	}
	if c.blocks[id] == nil {
		batches, err := c.loadBlock(id)
		if err != nil {
			return nil, c.explain(err)
		}
		c.blocks[id] = batches
	}
	return c.blocks[id][c.position], nil
}

// explain tells a bundle that retention took while it was in hand from a damaged one.
func (c *Cursor) explain(err error) error {
	if status, _ := c.r.Status(); status.Expired && c.Bundle.first < status.First {
		return c.r.Missing(c.Bundle.first)
	}
	return c.r.Explain(err)
}

func (c *Cursor) loadBlock(id runtime.ID) ([]*tuple.Batch, error) {
	lengths := make([]int, len(c.Bundle.Periods))
	total := 0
	for i, summary := range c.Bundle.Periods {
		lengths[i] = summary.Rows[id]
		total += lengths[i]
	}
	schema := c.Bundle.Epoch.Graph.Relations[id].Schema
	if total == 0 {
		return c.decoder.Decode(nil, schema, lengths)
	}
	if err := c.loadStrings(); err != nil {
		return nil, err
	}
	frame, err := c.r.loadFrame(`SELECT data FROM blocks WHERE parcel = ? AND relation = ?`, c.Bundle.first, int64(id))
	if err != nil {
		return nil, err
	}
	return c.decoder.Decode(frame, schema, lengths)
}

// loadStrings extends the lexicon as far as the bundle in hand.
func (c *Cursor) loadStrings() error {
	if c.stringsTo > c.Bundle.first {
		return nil
	}
	return c.r.each(func(rows *sql.Rows) error {
		var bundle int64
		var frame []byte
		if err := rows.Scan(&bundle, &frame); err != nil {
			return err
		}
		if err := c.decoder.AddStrings(frame); err != nil {
			return err
		}
		c.stringsTo = bundle + 1
		return nil
	}, `SELECT parcel, data FROM strings WHERE parcel BETWEEN ? AND ? ORDER BY parcel`, c.stringsTo, c.Bundle.first)
}

// Table returns the version of a table that the period saw.
func (c *Cursor) Table(id runtime.ID) (Table, error) {
	var since int64
	for _, v := range c.Bundle.versions {
		if v.table == id && v.since <= c.Summary().Number {
			since = v.since
		}
	}
	if held, ok := c.tables[id]; ok && held.Since == since {
		return held, nil
	}
	frame, err := c.r.loadFrame(`SELECT data FROM versions WHERE relation = ? AND since = ?`, int64(id), since)
	if err != nil {
		return Table{}, c.explain(err)
	}
	batch, err := block.Unpack(frame, c.Bundle.Epoch.Graph.Relations[id].Schema, c.decoder.Dict)
	if err != nil {
		return Table{}, c.explain(err)
	}
	c.tables[id] = Table{Since: since, Batch: batch}
	return c.tables[id], nil
}
