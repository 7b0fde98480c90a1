package lineage

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/moves"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// A History is where one thing has been.
type History struct {
	store.Thing
	// Label names the thing for a person.
	Label string
	Stays []Stay
}

// A Stay is a stretch of periods in which one place was a thing's likeliest.
type Stay struct {
	Place       string
	First, Last int64
	// Percent is a lower bound of its highest probability.
	Percent int8
}

var errNoThings = errors.New("the diagram does not say what a thing is: that takes `track`, `exclusive`, " +
	"or a constraint that allows each thing one place")

// A historian collects the stays of the things that a value names.
type historian struct {
	archive   *Archive
	value     string
	found     *replay.Findings
	histories map[store.Thing]*History
}

// A chapter is the periods in [from, to) of one stream, within one epoch.
type chapter struct {
	moves.Axes
	epoch    *replay.Epoch
	from, to int64
}

func (c chapter) isIndexed() bool { return c.Tracked && c.epoch.Format > 1 }

// chapters cuts the periods in [from, to) by epoch and stream, in order of time.
func (a *Archive) chapters(from, to int64) (chapters []chapter, err error) {
	err = errNoThings
	for i, e := range a.Epochs {
		if e.Fault != nil {
			continue
		}
		end := to
		if i+1 < len(a.Epochs) {
			end = min(to, a.Epochs[i+1].First)
		}
		for _, axes := range moves.AxesOf(e.Diagram) {
			err = nil
			listed, _ := a.Graph.Find(axes.Stream.Name)
			axes.Stream.ID = listed.ID
			if start := max(from, e.First); start < end {
				chapters = append(chapters, chapter{axes, e, start, end})
			}
		}
	}
	return chapters, err
}

// Histories returns where each thing that a value names has been, in the stored periods
// of [from, to). It reads tracked streams from the index of moves, and replays the others.
func (a *Archive) Histories(ctx context.Context, value string, from, to int64, found *replay.Findings) ([]*History, error) {
	status, err := a.Status()
	if err != nil {
		return nil, err
	}
	h := a.newHistorian(value, found)
	chapters, err := a.chapters(max(from, status.First), min(to, status.Next))
	for _, c := range chapters {
		if c.isIndexed() {
			err = h.lookUp(ctx, c, status)
		} else {
			err = h.replay(ctx, c)
		}
		if err != nil {
			return nil, err
		}
	}
	return h.sorted(), err
}

func (a *Archive) newHistorian(value string, found *replay.Findings) *historian {
	return &historian{archive: a, value: value, found: found, histories: map[store.Thing]*History{}}
}

func (h *historian) sorted() []*History {
	return slices.SortedFunc(maps.Values(h.histories), func(a, b *History) int {
		return cmp.Or(strings.Compare(a.Stream, b.Stream), strings.Compare(a.Label, b.Label))
	})
}

// add appends what a chapter has of a stay, or lengthens the last stay by it.
func (h *historian) add(c chapter, thing store.Thing, stay Stay) {
	stay.Place = strings.ReplaceAll(stay.Place, store.Separator, " ")
	stay.First = max(stay.First, c.from)
	stay.Last = min(stay.Last, c.to-1)
	if stay.First > stay.Last {
		return
	}
	history := h.histories[thing]
	if history == nil {
		history = &History{Thing: thing, Label: c.Label(thing)}
		h.histories[thing] = history
	}
	if n := len(history.Stays); n > 0 {
		// A thing that is not tracked is taken to stay where it is between its readings.
		if last := &history.Stays[n-1]; last.Place == stay.Place && (last.Last+1 == stay.First || !c.Tracked) {
			last.Last = stay.Last
			last.Percent = max(last.Percent, stay.Percent)
			return
		}
	}
	history.Stays = append(history.Stays, stay)
}

// likeliest gives each thing's likeliest place in each period of a chapter, by replay.
func (h *historian) likeliest(ctx context.Context, c chapter) (found []store.Move, _ error) {
	h.found.Undigested = h.found.Undigested || h.archive.IsUndigested(c.Stream.ID, c.from, c.to)
	for slice, err := range h.archive.Slices(ctx, c.Stream, c.from, c.to, h.found.Report) {
		if err != nil {
			return nil, err
		}
		rows := c.Rows(slice.Batch, h.value)
		sortByProbability(slice.Batch, rows)
		placed := map[store.Thing]bool{}
		for _, row := range rows {
			thing := c.ThingAt(slice.Batch, int(row))
			if !placed[thing] {
				percent := moves.Percent(slice.Events.P(int(row)))
				found = append(
					found,
					store.Move{Thing: thing, Period: slice.Period, Place: c.PlaceAt(slice.Batch, int(row)), Percent: percent},
				)
			}
			placed[thing] = true
		}
	}
	return found, nil
}

func sortByProbability(b *tuple.Batch, rows []int32) {
	slices.SortStableFunc(rows, func(x, y int32) int { return cmp.Compare(b.Events.P(int(y)), b.Events.P(int(x))) })
}

func (h *historian) replay(ctx context.Context, c chapter) error {
	found, err := h.likeliest(ctx, c)
	for _, move := range found {
		h.add(c, move.Thing, Stay{move.Place, move.Period, move.Period, move.Percent})
	}
	return err
}

// lookUp reads a chapter from the index. A move holds until the thing's next, or the next restart.
func (h *historian) lookUp(ctx context.Context, c chapter, status store.Status) error {
	start := max(c.epoch.First, status.First)
	found, restarts, err := h.archive.Store.Moves(h.value, start)
	if err != nil {
		return err
	}
	if status.Expired && start > c.epoch.First {
		// Retention has removed the moves that led up to the first period.
		first, err := h.likeliest(ctx, chapter{c.Axes, c.epoch, start, start + 1})
		if err != nil {
			return err
		}
		found = append(first, found...)
	}
	latest := map[store.Thing]store.Move{}
	end := func(move store.Move, next int64) {
		if i, _ := slices.BinarySearch(restarts, move.Period+1); i < len(restarts) {
			next = min(next, restarts[i])
		}
		if move.Percent != store.Gone {
			h.add(c, move.Thing, Stay{move.Place, move.Period, next - 1, move.Percent})
		}
	}
	for _, move := range found {
		if move.Stream != c.Stream.Name {
			continue
		}
		if previous, known := latest[move.Thing]; known {
			end(previous, move.Period)
		}
		latest[move.Thing] = move
	}
	for _, move := range latest {
		end(move, runtime.Never)
	}
	return nil
}
