package store

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/surmise-spe/surmise/provenance/store/block"
	"github.com/surmise-spe/surmise/runtime"
)

// Commit stores a parcel whose periods have been stepped, together with a
// checkpoint, and drops the arrivals that it has used up. When it returns, all of
// that is durable, or none. A parcel may have no periods.
func (w *Writer) Commit(p *runtime.Bundle, checkpoint runtime.Checkpoint) error {
	return w.write(func(t *transaction) {
		if len(p.Periods) > 0 {
			w.savePeriods(t, p.Periods)
		}
		if p.State != nil && w.status.First < w.status.Next {
			frame := encodeState(*p.State)
			t.exec(`INSERT OR REPLACE INTO snapshots VALUES(?, ?)`, w.status.Next, seal(frame, w.status.Next))
		}
		if p.Progress.Started {
			t.exec(`DELETE FROM inbox WHERE last < ?`, p.Progress.Closed)
		}
		w.status.Progress, w.status.Checkpoint = p.Progress, checkpoint
		maps.Copy(w.status.Positions, p.Positions)
		w.retention.apply(t, &w.status)
	})
}

// write makes changes and saves the status, in one transaction.
func (w *Writer) write(change func(*transaction)) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure == nil {
		w.failure = explain(w.dir, w.transact(func(t *transaction) {
			change(t)
			w.status.save(t)
		}))
	}
	return w.failure
}

// To read a block takes its whole lexicon. So a new one begins after maxSharers
// parcels, or once it has lexiconSlack entries more than lexiconSpread for each
// tuple of a parcel.
const (
	maxSharers    = 1 << 10
	lexiconSlack  = 1 << 17
	lexiconSpread = 4
)

func (w *Writer) savePeriods(t *transaction, periods []*runtime.Period) {
	if number := periods[0].Number; w.status.First == w.status.Next {
		w.status.First, w.status.Next = number, number
	} else if number < w.status.Next {
		t.err = fmt.Errorf("the period at %s is already stored", w.Graph.Clock.Text(number))
	}
	first := w.status.Next
	w.status.Next = periods[len(periods)-1].Number + 1
	if w.blocks == nil {
		w.blocks, w.lexicon, w.sharers = new(block.Encoder), first, 0
	}
	record := parcel{first: first, lexicon: w.lexicon, kept: w.kept, versions: w.saveTables(t, periods)}
	t.exec(`INSERT INTO parcels VALUES(?, ?, ?, ?)`, first, w.lexicon, time.Now().UnixMicro(), record.encodePeriods(periods))
	tuples := 0
	for _, id := range w.kept {
		if batches, rows := batchesOf(periods, id); rows > 0 {
			frame := w.blocks.Encode(w.Graph.Relations[id].Schema, batches)
			t.exec(`INSERT INTO blocks VALUES(?, ?, ?)`, first, id, seal(frame, first, int64(id)))
			tuples += rows
		}
	}
	if frame := w.blocks.NewStrings(); frame != nil {
		t.exec(`INSERT INTO strings VALUES(?, ?)`, first, frame)
	}
	if w.sharers++; w.sharers == maxSharers || w.blocks.LexiconLen() > lexiconSlack+lexiconSpread*tuples {
		w.blocks = nil
	}
}

// saveTables stores each table whose content changes, and returns the versions
// that the periods saw.
func (w *Writer) saveTables(t *transaction, periods []*runtime.Period) []versionKey {
	var seen []versionKey
	for _, table := range w.Graph.OfKind(runtime.Table) {
		latest := w.tables[table.ID]
		for _, p := range periods {
			if batch := p.Batches[table.ID]; batch != latest.batch {
				latest.batch = batch
				if frame := block.Pack(batch); !bytes.Equal(frame, latest.frame) {
					latest.since, latest.frame = p.Number, frame
					t.exec(`INSERT INTO versions VALUES(?, ?, ?)`, table.ID, p.Number, seal(frame, int64(table.ID), p.Number))
				}
			}
			seen = append(seen, versionKey{table.ID, latest.since})
		}
		w.tables[table.ID] = latest
	}
	return slices.Compact(seen)
}
