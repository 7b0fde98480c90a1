package match

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Negligible is the probability below which a tuple is dropped.
const Negligible = 1e-6

// A Relation is what a table, a domain or a stream holds in this period. Its Kind
// is [runtime.Table], [runtime.Cleaned], or [runtime.Raw] for a stream as read.
type Relation struct {
	runtime.Relation
	Len  int
	Cols [][]tuple.Value
	// P holds priors until the period is solved, and then probabilities.
	P []float64
	// Version must rise with every change, so that views and indexes can be lazy.
	Version int
	// Batch is the input from which the relation was loaded.
	Batch *tuple.Batch

	// The rest is for streams.

	// Keep is how many periods back a constraint can see, or 0 for no limit.
	Keep int64
	// IsBackdated means that a period may add tuples with earlier times.
	IsBackdated bool
	// NeedsExactTimes is set by [Compile] if a pattern compares the stream's times
	// other than by period.
	NeedsExactTimes bool
	// Base is the number of the first tuple's variable.
	Base int32
	// Ref returns the name by which later periods know a tuple.
	Ref func(row int32) runtime.Ref

	// rawViews lists the aliases of a stream as read.
	rawViews []*view
}

// Load takes a batch's tuples. Nil priors are all 1.
func (r *Relation) Load(batch *tuple.Batch, priors []float64) {
	if r.Len > 0 || batch.Len > 0 {
		r.Version++
	}
	r.Batch = batch
	r.Len = batch.Len
	r.Cols = reuse.Resized(r.Cols, len(batch.Cols))
	for c, column := range batch.Cols {
		r.Cols[c] = column[:r.Len:r.Len] // so that appending a fix-up copies it
	}
	if priors == nil {
		r.P = reuse.Filled(r.P, r.Len, 1)
	} else {
		r.P = append(r.P[:0], priors...)
	}
}

// UseExactTimes gives each tuple the time of its first reading, if a pattern needs
// that. RawRows has each tuple's row as read, or -1. Nil means its own row.
func (r *Relation) UseExactTimes(raw *tuple.Batch, rawRows []int32) {
	if !r.NeedsExactTimes || r.Len == 0 || raw.Origin == nil {
		return
	}
	r.Cols[0] = slices.Clone(r.Cols[0])
	for row := range r.Len {
		rawRow := row
		if rawRows != nil {
			rawRow = int(rawRows[row])
		}
		if rawRow >= 0 {
			first, _ := raw.Origin.Span(rawRow)
			r.Cols[0][row] = raw.Origin.Readings.Cols[0][first]
		}
	}
}

func (r *Relation) isStream() bool  { return r.Kind != runtime.Table }
func (r *Relation) isCleaned() bool { return r.Kind == runtime.Cleaned }

// IsRaw reports whether the relation is a stream as read, whose tuples are all fixed.
func (r *Relation) IsRaw() bool { return r.Kind == runtime.Raw }
