package store

import (
	"cmp"
	"database/sql"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/provenance/internal/store/block"
	"github.com/surmise-spe/surmise/runtime"
)

// A Summary is what a store knows of a period without reading its tuples.
type Summary struct {
	Number  int64
	Phase   runtime.Phase
	Horizon int64
	// Stored is the transaction time of the period's tuples.
	Stored time.Time
	// Rows counts the tuples of every relation, stored or not, by ID. Periods may share it.
	Rows  []int
	Notes []runtime.Note
}

// A Bundle is the record of periods that were committed together. Its span
// begins where the last one's ended, even if the run passed over some periods,
// so a missing bundle cannot pass for a gap.
type Bundle struct {
	Epoch   *Epoch
	Periods []Summary
	// Digests goes by relation. It is nil in format 1.
	Digests []Digest

	first int64
	// lexicon names the bundle with which its blocks' lexicon began.
	lexicon int64
	// kept lists the relations that have blocks, unless they had no tuples.
	kept []runtime.ID
	// versions lists the versions of tables that its periods saw, oldest first.
	versions []versionKey
}

// A versionKey names a version of a table by the first period that saw it.
type versionKey struct {
	table runtime.ID
	since int64
}

// Keeps reports whether the bundle has the tuples of a stream or a node.
func (b *Bundle) Keeps(id runtime.ID) bool { return slices.Contains(b.kept, id) }

// Next returns the number after that of its last period.
func (b *Bundle) Next() int64 { return b.Periods[len(b.Periods)-1].Number + 1 }

// search returns the position of the first period that is not before number.
func (b *Bundle) search(number int64) int {
	i, _ := slices.BinarySearchFunc(b.Periods, number, func(s Summary, n int64) int { return cmp.Compare(s.Number, n) })
	return i
}

// keys returns what the bundle's frame is sealed with.
func (b *Bundle) keys() []int64 {
	if b.Epoch.Format == 1 {
		return []int64{b.first, b.lexicon}
	}
	return []int64{b.first, b.lexicon, int64(b.Epoch.Number)}
}

// A shape stands for all the periods that are the same step after the one before,
// and have the same phase, horizon and numbers of rows.
type shape struct {
	*runtime.Period
	step int64
}

// shapesOf returns the different shapes of some periods, and the number of each one's.
func shapesOf(previous int64, periods []*runtime.Period) (shapes []shape, numbers []uint64) {
	known := map[string]uint64{}
	var key []byte
	for _, p := range periods {
		key = binary.AppendVarint(key[:0], p.Number-previous)
		key = binary.AppendVarint(append(key, byte(p.Phase)), p.Horizon-p.Number)
		for _, batch := range p.Batches {
			key = binary.AppendVarint(key, int64(batch.Len))
		}
		if _, found := known[string(key)]; !found {
			known[string(key)] = uint64(len(shapes))
			shapes = append(shapes, shape{p, p.Number - previous})
		}
		numbers = append(numbers, known[string(key)])
		previous = p.Number
	}
	return shapes, numbers
}

// encode writes each shape once, so that a stretch of similar periods compresses to
// almost nothing.
func (b *Bundle) encode(periods []*runtime.Period) []byte {
	e := snapshot.NewEncoder(nil)
	e.Len(len(b.kept))
	for _, id := range b.kept {
		e.Uint(uint64(id))
	}
	e.Len(len(b.versions))
	for _, v := range b.versions {
		e.Uint(uint64(v.table))
		e.Int(v.since)
	}
	shapes, numbers := shapesOf(b.first, periods)
	e.Len(len(shapes))
	for _, shape := range shapes {
		e.Int(shape.step)
		e.Uint(uint64(shape.Horizon-shape.Number)<<phaseBits | uint64(shape.Phase))
	}
	for id := range periods[0].Batches {
		encodeCounts(e, shapes, id)
	}
	e.Len(len(numbers))
	for _, number := range numbers {
		e.Uint(number)
	}
	for _, p := range periods {
		encodeNotes(e, p.Notes)
	}
	for _, digest := range b.Digests {
		digest.encode(e)
	}
	return seal(block.Compress(e.Data()), b.keys()...)
}

// phaseBits is the room for a phase, in the number that also holds the horizon.
const phaseBits = 2

func (b *Bundle) decode(d *snapshot.Decoder, stored time.Time) {
	for range d.Len() {
		b.kept = append(b.kept, runtime.ID(d.Uint()))
	}
	for range d.Len() {
		b.versions = append(b.versions, versionKey{runtime.ID(d.Uint()), d.Int()})
	}
	b.Periods = decodeShapes(d, len(b.Epoch.Graph.Relations))
	if b.Epoch.Format > 1 { // format 1 has a shape for each period
		b.Periods = pickShapes(d, b.Periods)
	}
	if len(b.Periods) == 0 {
		d.Fail(block.ErrDamaged)
	}
	number := b.first
	for i := range b.Periods {
		summary := &b.Periods[i]
		number += summary.Number
		summary.Number = number
		summary.Horizon += number
		summary.Stored = stored
		summary.Notes = decodeNotes(d)
	}
	for i := 0; b.Epoch.Format > 1 && i < len(b.Epoch.Graph.Relations); i++ {
		b.Digests = append(b.Digests, decodeDigest(d))
	}
}

// decodeShapes returns summaries whose Number is the step, and whose Horizon counts from the period.
func decodeShapes(d *snapshot.Decoder, relations int) []Summary {
	shapes := make([]Summary, d.Len())
	for i := range shapes {
		step := d.Int()
		both := d.Uint()
		shapes[i] = Summary{
			Number:  step,
			Phase:   runtime.Phase(both & (1<<phaseBits - 1)),
			Horizon: int64(both >> phaseBits),
			Rows:    make([]int, relations),
		}
	}
	for id := range relations {
		decodeCounts(d, shapes, id)
	}
	return shapes
}

func pickShapes(d *snapshot.Decoder, shapes []Summary) (periods []Summary) {
	for range d.Len() {
		number := d.Uint()
		if number >= uint64(len(shapes)) {
			return nil
		}
		periods = append(periods, shapes[number])
	}
	return periods
}

func encodeNotes(e *snapshot.Encoder, notes []runtime.Note) {
	e.Len(len(notes))
	for _, note := range notes {
		e.Bytes([]byte(note.Kind))
		e.Bytes([]byte(note.Subject))
		e.Int(int64(note.Count))
		e.Bytes([]byte(note.Detail))
	}
}

func decodeNotes(d *snapshot.Decoder) (notes []runtime.Note) {
	for range d.Len() {
		notes = append(
			notes,
			runtime.Note{Kind: runtime.NoteKind(d.Bytes()), Subject: string(d.Bytes()), Count: int(d.Int()), Detail: string(d.Bytes())},
		)
	}
	return notes
}

// encodeCounts writes which relation is the first to have the same row counts as
// this one, and then the counts if it is this one itself.
func encodeCounts(e *snapshot.Encoder, shapes []shape, id int) {
	like := 0
	for slices.ContainsFunc(shapes, func(p shape) bool { return p.Batches[like].Len != p.Batches[id].Len }) {
		like++
	}
	e.Uint(uint64(like))
	if like != id {
		return
	}
	for _, p := range shapes {
		e.Uint(uint64(p.Batches[id].Len))
	}
}

func decodeCounts(d *snapshot.Decoder, shapes []Summary, id int) {
	like := int(min(d.Uint(), uint64(id)))
	for _, summary := range shapes {
		if like == id {
			summary.Rows[id] = int(d.Uint())
		} else {
			summary.Rows[id] = summary.Rows[like]
		}
	}
}

// bundleFrom returns the first bundle with a period that is not before number,
// or nil if there is none.
func (r *Reader) bundleFrom(number int64) (*Bundle, error) {
	b, err := r.bundleAt(number)
	if err == nil {
		return b, nil
	}
	for {
		status, err := r.Status()
		if err != nil || max(number, status.First) >= status.Next {
			return nil, err
		}
		number = max(number, status.First)
		b, err := r.bundleAt(number)
		// Retention may have moved on in the meantime.
		if now, _ := r.Status(); err == nil || now.First <= number {
			return b, err
		}
	}
}

// bundleAt returns the bundle whose span holds a number, or sql.ErrNoRows.
func (r *Reader) bundleAt(number int64) (*Bundle, error) {
	var b Bundle
	var storedAt int64
	var frame []byte
	err := r.db.QueryRow(`SELECT first, lexicon, stored_at, periods FROM parcels WHERE first <= ? ORDER BY first DESC LIMIT 1`, number).
		Scan(&b.first, &b.lexicon, &storedAt, &frame)
	if err != nil {
		return nil, err
	}
	b.Epoch = r.EpochAt(b.first)
	if b.Epoch.Fault != nil {
		return nil, errors.Join(errors.New("an earlier epoch cannot be read"), b.Epoch.Fault)
	}
	err = block.Read(unseal(frame, b.keys()...), nil, func(d *snapshot.Decoder) { b.decode(d, time.UnixMicro(storedAt)) })
	if err != nil {
		return nil, err
	}
	if number >= b.Next() {
		return nil, sql.ErrNoRows
	}
	return &b, nil
}
