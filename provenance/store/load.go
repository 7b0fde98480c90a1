package store

import (
	"database/sql"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/store/block"
	"github.com/surmise-spe/surmise/runtime"
)

// seek takes in hand the first period that is not before number, and returns its
// position in its parcel, or -1 if there is none.
func (c *Cursor) seek(number int64) (int, error) {
	if c.parcel == nil || number < c.parcel.first || number >= c.parcel.next() {
		p, err := c.r.parcelFrom(number)
		if p == nil || err != nil {
			return -1, err
		}
		c.hold(p)
	}
	return c.parcel.search(number), nil
}

// find is seek for a period that must exist.
func (c *Cursor) find(number int64) (int, error) {
	i, err := c.seek(number)
	if err == nil && (i < 0 || c.parcel.periods[i].Number != number) {
		err = c.r.missing(number)
	}
	return i, err
}

func (c *Cursor) hold(p *parcel) {
	if c.parcel != nil && c.parcel.first == p.first {
		return
	}
	c.parcel, c.blocks = p, make(map[runtime.ID][]*tuple.Batch)
	if c.decoder == nil || c.lexicon != p.lexicon {
		c.decoder = &block.Decoder{Dict: tuple.NewDictionary()}
		c.lexicon, c.stringsTo, c.tables = p.lexicon, p.lexicon, make(map[runtime.ID]Table)
	}
}

// period returns period i of the parcel in hand, with those of the relations
// that were stored.
func (c *Cursor) period(i int, relations []runtime.ID) (_ *runtime.Period, err error) {
	summary := c.parcel.periods[i]
	p := c.r.Graph.NewPeriod(summary.Number, summary.Phase, c.decoder.Dict)
	p.Horizon = summary.Horizon
	for _, id := range relations {
		if p.Batches[id], err = c.stored(i, id); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (c *Cursor) stored(i int, id runtime.ID) (*tuple.Batch, error) {
	if c.r.Graph.Relations[id].Kind == runtime.Table {
		err := c.loadTable(id, c.parcel.periods[i].Number)
		return c.tables[id].Batch, err
	}
	if !slices.Contains(c.parcel.kept, id) {
		return nil, nil
	}
	if c.blocks[id] == nil {
		batches, err := c.loadBlock(id)
		if err != nil {
			return nil, c.unlessExpired(err)
		}
		c.blocks[id] = batches
	}
	return c.blocks[id][i], nil
}

// unlessExpired tells a parcel that retention took while it was in hand from a
// damaged one.
func (c *Cursor) unlessExpired(err error) error {
	if status, _ := c.r.Status(); status.Expired && c.parcel.first < status.First {
		return c.r.missing(c.parcel.first)
	}
	return err
}

func (c *Cursor) loadBlock(id runtime.ID) ([]*tuple.Batch, error) {
	lengths := make([]int, len(c.parcel.periods))
	for i, summary := range c.parcel.periods {
		lengths[i] = summary.Rows[id]
	}
	var frame []byte
	if slices.Max(lengths) > 0 {
		err := c.loadStrings()
		if err == nil {
			frame, err = c.r.loadFrame(`SELECT data FROM blocks WHERE parcel = ? AND relation = ?`, c.parcel.first, int64(id))
		}
		if err != nil {
			return nil, err
		}
	}
	return c.decoder.Decode(frame, c.r.Graph.Relations[id].Schema, lengths)
}

// loadStrings extends the lexicon as far as the parcel in hand.
func (c *Cursor) loadStrings() error {
	if c.stringsTo > c.parcel.first {
		return nil
	}
	return c.r.each(func(rows *sql.Rows) error {
		var parcel int64
		var frame []byte
		if err := rows.Scan(&parcel, &frame); err != nil {
			return err
		}
		if err := c.decoder.AddStrings(frame); err != nil {
			return err
		}
		c.stringsTo = parcel + 1
		return nil
	}, `SELECT parcel, data FROM strings WHERE parcel BETWEEN ? AND ? ORDER BY parcel`, c.stringsTo, c.parcel.first)
}

// loadTable puts in c.tables the version that a period of the parcel in hand saw.
func (c *Cursor) loadTable(id runtime.ID, number int64) error {
	var since int64
	for _, v := range c.parcel.versions {
		if v.table == id && v.since <= number {
			since = v.since
		}
	}
	if held, ok := c.tables[id]; ok && held.Since == since {
		return nil
	}
	frame, err := c.r.loadFrame(`SELECT data FROM versions WHERE relation = ? AND since = ?`, int64(id), since)
	if err != nil {
		return c.unlessExpired(err)
	}
	batch, err := block.Unpack(frame, c.r.Graph.Relations[id].Schema, c.decoder.Dict)
	if err == nil {
		c.tables[id] = Table{Since: since, Batch: batch}
	}
	return err
}
