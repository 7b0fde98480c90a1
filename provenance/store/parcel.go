package store

import (
	"cmp"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/store/block"
	"github.com/surmise-spe/surmise/runtime"
)

// A Summary is what a store knows of a period without reading its tuples.
type Summary struct {
	Number  int64
	Phase   runtime.Phase
	Horizon int64
	// Stored is the transaction time of the period's tuples.
	Stored time.Time
	// Rows counts the tuples of every relation, stored or not, by ID.
	Rows  []int
	Notes []runtime.Note
}

// A parcel is the record of periods that were committed together. Its span
// begins where the last one's ended, even if the run skipped ahead, so a missing
// parcel cannot pass for a gap.
type parcel struct {
	first int64
	// lexicon names the parcel with which its blocks' lexicon began.
	lexicon int64
	// kept lists the relations that have blocks, unless they had no tuples.
	kept []runtime.ID
	// versions lists the versions of tables that its periods saw, oldest first.
	versions []versionKey
	periods  []Summary
}

// A versionKey names a version of a table by the first period that saw it.
type versionKey struct {
	table runtime.ID
	since int64
}

func (p *parcel) next() int64 { return p.periods[len(p.periods)-1].Number + 1 }

// search returns the position of the first period that is not before number.
func (p *parcel) search(number int64) int {
	i, _ := slices.BinarySearchFunc(p.periods, number, func(s Summary, n int64) int { return cmp.Compare(s.Number, n) })
	return i
}

// encodePeriods writes periods column by column, so that a stretch of
// similar periods compresses to almost nothing.
func (p *parcel) encodePeriods(periods []*runtime.Period) []byte {
	e := snapshot.NewEncoder(nil)
	e.Len(len(p.kept))
	for _, id := range p.kept {
		e.Uint(uint64(id))
	}
	e.Len(len(p.versions))
	for _, v := range p.versions {
		e.Uint(uint64(v.table))
		e.Int(v.since)
	}
	e.Len(len(periods))
	previous := p.first
	for _, period := range periods {
		e.Int(period.Number - previous)
		previous = period.Number
	}
	for _, period := range periods {
		e.Uint(uint64(period.Phase))
	}
	for id := range periods[0].Batches {
		encodeCounts(e, periods, id)
	}
	for _, period := range periods {
		e.Len(len(period.Notes))
		for _, note := range period.Notes {
			e.Bytes([]byte(note.Kind))
			e.Bytes([]byte(note.Subject))
			e.Int(int64(note.Count))
			e.Bytes([]byte(note.Detail))
		}
	}
	for _, period := range periods {
		e.Int(period.Horizon - period.Number)
	}
	return seal(block.Compress(e.Data()), p.first, p.lexicon)
}

func (p *parcel) decodePeriods(d *snapshot.Decoder, version, relations int, stored time.Time) {
	for range d.Len() {
		p.kept = append(p.kept, runtime.ID(d.Uint()))
	}
	for range d.Len() {
		p.versions = append(p.versions, versionKey{runtime.ID(d.Uint()), d.Int()})
	}
	p.periods = make([]Summary, d.Len())
	if len(p.periods) == 0 {
		d.Fail(block.ErrDamaged)
	}
	number := p.first
	for i := range p.periods {
		number += d.Int()
		p.periods[i] = Summary{Number: number, Stored: stored, Rows: make([]int, relations)}
		if version == 1 {
			p.periods[i].Phase = runtime.Phase(d.Uint())
		}
	}
	for i := 0; version > 1 && i < len(p.periods); i++ {
		p.periods[i].Phase = runtime.Phase(d.Uint())
	}
	for id := range relations {
		p.decodeCounts(d, id)
	}
	for i := range p.periods {
		for range d.Len() {
			note := runtime.Note{Kind: runtime.NoteKind(d.Bytes()), Subject: string(d.Bytes()), Count: int(d.Int()), Detail: string(d.Bytes())}
			p.periods[i].Notes = append(p.periods[i].Notes, note)
		}
	}
	for i := range p.periods {
		p.periods[i].Horizon = p.periods[i].Number
		if version > 1 {
			p.periods[i].Horizon += d.Int()
		}
	}
}

// encodeCounts writes which relation is the first to have the same row counts as
// this one, and then the counts if it is this one itself.
func encodeCounts(e *snapshot.Encoder, periods []*runtime.Period, id int) {
	twin := 0
	for slices.ContainsFunc(periods, func(p *runtime.Period) bool { return p.Batches[twin].Len != p.Batches[id].Len }) {
		twin++
	}
	if e.Uint(uint64(twin)); twin == id {
		for _, p := range periods {
			e.Uint(uint64(p.Batches[id].Len))
		}
	}
}

func (p *parcel) decodeCounts(d *snapshot.Decoder, id int) {
	twin := int(min(d.Uint(), uint64(id)))
	for _, summary := range p.periods {
		if summary.Rows[id] = summary.Rows[twin]; twin == id {
			summary.Rows[id] = int(d.Uint())
		}
	}
}

// parcelFrom returns the first parcel with a period that is not before number,
// or nil if there is none.
func (r *Reader) parcelFrom(number int64) (*parcel, error) {
	if p, err := r.parcelAt(number); !errors.Is(err, sql.ErrNoRows) {
		return p, err
	}
	for {
		status, err := r.Status()
		if err != nil || max(number, status.First) >= status.Next {
			return nil, err
		}
		number = max(number, status.First)
		p, err := r.parcelAt(number)
		// Retention may have moved on in the meantime.
		if now, _ := r.Status(); err == nil || now.First <= number {
			return p, err
		}
	}
}

// parcelAt returns the parcel whose span holds a number, or sql.ErrNoRows.
func (r *Reader) parcelAt(number int64) (*parcel, error) {
	var p parcel
	var storedAt int64
	var frame []byte
	err := r.db.QueryRow(`SELECT first, lexicon, stored_at, periods FROM parcels WHERE first <= ? ORDER BY first DESC LIMIT 1`, number).Scan(&p.first, &p.lexicon, &storedAt, &frame)
	if err == nil {
		err = block.Read(unseal(frame, p.first, p.lexicon), nil, func(d *snapshot.Decoder) {
			p.decodePeriods(d, r.version, len(r.Graph.Relations), time.UnixMicro(storedAt))
		})
	}
	if err != nil {
		return nil, err
	}
	if number >= p.next() {
		return nil, sql.ErrNoRows
	}
	return &p, nil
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
