package store

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/store/block"
	"github.com/surmise-spe/surmise/runtime"
)

// Commit stores a bundle together with a checkpoint, and drops the arrivals that
// it has used up. When it returns, all of that is durable, or none.
func (w *Writer) Commit(b *runtime.Bundle, checkpoint runtime.Checkpoint) error {
	return w.CommitWith(b, checkpoint, Moves{})
}

// CommitWith is Commit for a bundle in which things have moved.
func (w *Writer) CommitWith(b *runtime.Bundle, checkpoint runtime.Checkpoint, moves Moves) error {
	return w.write(func(t *transaction) {
		if len(b.Periods) > 0 {
			w.saveMoves(t, w.savePeriods(t, b.Periods), moves)
		}
		if b.State != nil && max(w.status.First, w.Latest().First) < w.status.Next {
			t.exec(`INSERT OR REPLACE INTO snapshots VALUES(?, ?)`, w.status.Next, seal(encodeState(*b.State), w.status.Next))
		}
		if b.Progress.Started {
			t.exec(`DELETE FROM inbox WHERE last < ?`, b.Progress.Closed)
		}
		w.status.Progress = b.Progress
		w.status.Checkpoint = checkpoint
		maps.Copy(w.status.Positions, b.Positions)
		w.retention.apply(t, &w.status)
	})
}

// To read a block takes its whole lexicon. So a new one begins after maxSharers
// bundles, or once it has lexiconSlack entries more than lexiconSpread for each
// tuple of a bundle. As things move, the order of its numbers also stops being that
// of the readings, and blocks grow. So it is renewed once they outweigh it lexiconWorth times.
const (
	lexiconWorth  = 16
	leastLexicon  = 1 << 16 // bytes
	maxSharers    = 1 << 10
	lexiconSlack  = 1 << 17
	lexiconSpread = 4
)

// savePeriods returns the period where their bundle's span begins.
func (w *Writer) savePeriods(t *transaction, periods []*runtime.Period) (first int64) {
	g := w.Latest().Graph
	number := periods[0].Number
	if w.status.First == w.status.Next {
		w.status.First = number
		w.status.Next = number
	} else if number < w.status.Next {
		t.err = fmt.Errorf("the period at %s is already stored", g.Clock.Text(number))
	}
	first = w.status.Next
	w.status.Next = periods[len(periods)-1].Number + 1
	if w.blocks == nil {
		w.blocks = new(block.Encoder)
		w.lexicon = first
		w.sharers = 0
		w.lexiconCredit = lexiconWorth * leastLexicon
	}
	record := Bundle{Epoch: w.Latest(), first: first, lexicon: w.lexicon, kept: w.kept, versions: w.saveTables(t, periods)}
	w.digester.Reset(g)
	for _, p := range periods {
		w.digester.Add(g, p, record.Keeps)
	}
	record.Digests = w.digester.Digests
	t.exec(`INSERT INTO parcels VALUES(?, ?, ?, ?)`, first, w.lexicon, time.Now().UnixMicro(), record.encode(periods))
	w.saveBlocks(t, first, periods)
	return first
}

func (w *Writer) saveBlocks(t *transaction, bundle int64, periods []*runtime.Period) {
	tuples := 0
	for _, id := range w.kept {
		var batches []*tuple.Batch
		for _, p := range periods {
			if p.Batches[id].Len > 0 {
				batches = append(batches, p.Batches[id])
				tuples += p.Batches[id].Len
			}
		}
		if batches != nil {
			frame := w.blocks.Encode(w.Latest().Graph.Relations[id].Schema, batches)
			w.lexiconCredit -= len(frame)
			t.exec(`INSERT INTO blocks VALUES(?, ?, ?)`, bundle, id, seal(frame, bundle, int64(id)))
		}
	}
	if frame := w.blocks.NewStrings(); frame != nil {
		w.lexiconCredit += lexiconWorth * len(frame)
		t.exec(`INSERT INTO strings VALUES(?, ?)`, bundle, frame)
	}
	w.sharers++
	if w.sharers == maxSharers || w.lexiconCredit < 0 || w.blocks.LexiconLen() > lexiconSlack+lexiconSpread*tuples {
		w.blocks = nil
	}
}

// saveTables stores each table whose content changes, and returns the versions
// that the periods saw.
func (w *Writer) saveTables(t *transaction, periods []*runtime.Period) []versionKey {
	var seen []versionKey
	for _, table := range w.Latest().Graph.OfKind(runtime.Table) {
		for _, p := range periods {
			if p.Batches[table.ID] != w.tables[table.ID].batch {
				w.saveVersion(t, table.ID, p)
			}
			seen = append(seen, versionKey{table.ID, w.tables[table.ID].since})
		}
	}
	return slices.Compact(seen)
}

func (w *Writer) saveVersion(t *transaction, table runtime.ID, p *runtime.Period) {
	latest := w.tables[table]
	latest.batch = p.Batches[table]
	if frame := block.Pack(latest.batch); !bytes.Equal(frame, latest.frame) {
		latest.since = p.Number
		latest.frame = frame
		t.exec(`INSERT INTO versions VALUES(?, ?, ?)`, table, p.Number, seal(frame, int64(table), p.Number))
	}
	w.tables[table] = latest
}
