package store

import (
	"cmp"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/surmise-spe/surmise/internal/snapshot"
	"github.com/surmise-spe/surmise/internal/store/block"
	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Summary is what a store knows of a period without reading its tuples.
type Summary struct {
	Number int64
	Phase  runtime.Phase
	// Stored is the transaction time of the period's tuples.
	Stored time.Time
	// Rows counts the tuples of every relation, stored or not, by ID.
	Rows  []int
	Notes []runtime.Note
}

// A parcel is the record of periods that were committed together.
type parcel struct {
	first int64
	// lexicon names the parcel with which its blocks' lexicon began.
	lexicon int64
	// kept lists the relations that have blocks, unless they had no tuples.
	kept    []runtime.ID
	periods []Summary
}

func (p *parcel) next() int64 { return p.periods[len(p.periods)-1].Number + 1 }

// search returns the position of the first period that is not before number.
func (p *parcel) search(number int64) int {
	i, _ := slices.BinarySearchFunc(p.periods, number, func(s Summary, n int64) int { return cmp.Compare(s.Number, n) })
	return i
}

// encodePeriods writes periods column by column, as differences, so that a
// stretch of similar periods compresses to almost nothing.
func encodePeriods(periods []*runtime.Period, kept []runtime.ID) []byte {
	e := snapshot.NewEncoder(nil)
	e.Len(len(kept))
	for _, id := range kept {
		e.Uint(uint64(id))
	}
	e.Len(len(periods))
	previous := periods[0].Number
	for _, p := range periods {
		e.Int(p.Number - previous)
		e.Uint(uint64(p.Phase))
		previous = p.Number
	}
	for id := range periods[0].Batches {
		rows := 0
		for _, p := range periods {
			e.Int(int64(p.Batches[id].Len - rows))
			rows = p.Batches[id].Len
		}
	}
	for _, p := range periods {
		e.Len(len(p.Notes))
		for _, note := range p.Notes {
			e.Bytes([]byte(note.Kind))
			e.Bytes([]byte(note.Subject))
			e.Int(int64(note.Count))
			e.Bytes([]byte(note.Detail))
		}
	}
	return block.Compress(e.Data())
}

func (p *parcel) decodePeriods(d *snapshot.Decoder, relations int, stored time.Time) {
	for range d.Len() {
		p.kept = append(p.kept, runtime.ID(d.Uint()))
	}
	p.periods = make([]Summary, d.Len())
	if len(p.periods) == 0 {
		d.Fail(block.ErrDamaged)
	}
	number := p.first
	for i := range p.periods {
		number += d.Int()
		p.periods[i] = Summary{Number: number, Phase: runtime.Phase(d.Uint()), Stored: stored, Rows: make([]int, relations)}
	}
	for id := range relations {
		rows := 0
		for i := range p.periods {
			rows += int(d.Int())
			p.periods[i].Rows[id] = rows
		}
	}
	for i := range p.periods {
		for range d.Len() {
			note := runtime.Note{Kind: runtime.NoteKind(d.Bytes()), Subject: string(d.Bytes()), Count: int(d.Int()), Detail: string(d.Bytes())}
			p.periods[i].Notes = append(p.periods[i].Notes, note)
		}
	}
}

// parcelFrom returns the first parcel with a period that is not before number,
// or nil if there is none.
func (r *Reader) parcelFrom(number int64) (*parcel, error) {
	p, err := r.loadParcel(`first <= ? ORDER BY first DESC`, number)
	if err != nil || p != nil && number < p.next() {
		return p, err
	}
	return r.loadParcel(`first > ? ORDER BY first`, number)
}

func (r *Reader) loadParcel(where string, number int64) (*parcel, error) {
	var p parcel
	var storedAt int64
	var frame []byte
	err := r.db.QueryRow(`SELECT first, lexicon, stored_at, periods FROM parcels WHERE `+where+` LIMIT 1`, number).Scan(&p.first, &p.lexicon, &storedAt, &frame)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &p, block.Read(frame, nil, func(d *snapshot.Decoder) {
		p.decodePeriods(d, len(r.Graph.Relations), time.UnixMicro(storedAt))
	})
}

// batchesOf returns a relation's batches that have tuples.
func batchesOf(periods []*runtime.Period, id runtime.ID) (batches []*tuple.Batch, rows int) {
	for _, p := range periods {
		if b := p.Batches[id]; b.Len > 0 {
			batches, rows = append(batches, b), rows+b.Len
		}
	}
	return batches, rows
}
