package lineage

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// A Whereabouts is where one thing is, or else where it last was.
type Whereabouts struct {
	store.Thing
	Label  string
	Period int64
	// Since is the period from which its likeliest place has been so. It is nil unless
	// the index of moves knows it.
	Since *int64
	// Places has the likeliest first.
	Places []Place
}

// A Place is one where a thing may be.
type Place struct {
	Name string
	*Tuple
}

// Where returns, for each thing that a value names, its places in the last period up to
// the given one in which it had any.
func (a *Archive) Where(ctx context.Context, value string, upTo int64, found *replay.Findings) ([]Whereabouts, error) {
	status, err := a.Status()
	if err != nil {
		return nil, err
	}
	chapters, err := a.chapters(status.First, min(upTo, status.Next-1)+1)
	if err != nil {
		return nil, err
	}
	indexed := a.newHistorian(value, found)
	for _, c := range chapters {
		if !c.isIndexed() {
			continue
		}
		if err := indexed.lookUp(ctx, c, status); err != nil {
			return nil, err
		}
	}
	var all []Whereabouts
	for _, c := range slices.Backward(chapters) {
		if slices.ContainsFunc(all, func(w Whereabouts) bool { return w.Stream == c.Stream.Name }) {
			continue
		}
		h := indexed
		if !c.isIndexed() {
			h = a.newHistorian(value, found)
			if err := h.replayLatest(ctx, c); err != nil {
				return nil, err
			}
		}
		latest, err := h.latest(ctx, c)
		if err != nil {
			return nil, err
		}
		all = append(latest, all...)
	}
	return all, nil
}

// replayLatest replays as little of a chapter's end as has any of the things.
func (h *historian) replayLatest(ctx context.Context, c chapter) error {
	for from, to := range backwards(c.from, c.to) {
		if err := h.replay(ctx, chapter{c.Axes, c.epoch, from, to}); err != nil || len(h.histories) > 0 {
			return err
		}
	}
	return nil
}

// backwards cuts the periods in [from, to) into spans, the latest first. Replays go
// forwards, so each is twice as long as the one before: the search for the last period
// with some tuple then costs about as much as the periods since.
func backwards(from, to int64) iter.Seq2[int64, int64] {
	return func(yield func(from, to int64) bool) {
		for length := int64(1); to > from; length *= 2 {
			start := to - min(length, to-from)
			if !yield(start, to) {
				return
			}
			to = start
		}
	}
}

// latest returns the whereabouts of the things whose last stay ended in a chapter.
func (h *historian) latest(ctx context.Context, c chapter) (all []Whereabouts, _ error) {
	for _, history := range h.sorted() {
		stay := history.Stays[len(history.Stays)-1]
		if history.Stream != c.Stream.Name || stay.Last < c.from || stay.Last >= c.to {
			continue
		}
		w := Whereabouts{Thing: history.Thing, Label: history.Label, Period: stay.Last}
		if c.isIndexed() {
			w.Since = &stay.First
		}
		b, err := h.archive.CheckedBatch(ctx, c.Stream.ID, w.Period, h.found)
		if err != nil {
			return nil, err
		}
		rows := slices.DeleteFunc(c.Rows(b, h.value), func(row int32) bool { return c.ThingAt(b, int(row)) != w.Thing })
		sortByProbability(b, rows)
		for _, ref := range runtime.Refs(c.Stream.ID, w.Period, rows...) {
			name := strings.ReplaceAll(c.PlaceAt(b, int(ref.Row)), store.Separator, " ")
			w.Places = append(w.Places, Place{name, &Tuple{Ref: ref, Batch: b}})
		}
		all = append(all, w)
	}
	return all, nil
}
