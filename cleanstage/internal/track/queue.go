package track

// The queue holds the frames of the period in hand and of those that hindsight shows.
// Each tag's sightings are linked through it, so a tag finds its next one at once.
// It is no part of the state: the same frames can always be made again.

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A cursor locates a sighting. The zero cursor locates none.
type cursor struct {
	frame uint32 // a serial number, from 1
	index int32
}

func (c cursor) isNone() bool { return c.frame == 0 }

type queue struct {
	frames []*frame
	// passed counts the frames that have left the front.
	passed uint32
	spare  *frame
	// next and last hold each tag's first and last sightings.
	next, last []cursor
}

func (q *queue) at(c cursor) (*frame, *sighting) {
	f := q.frames[c.frame-q.passed-1]
	return f, &f.sightings[c.index]
}

// A showing is a period's batches, as the stage was given them.
type showing struct {
	period     int64
	raw, known *tuple.Batch
}

// showings lists the period in hand, and then the later ones that have reads or labels.
func (t *Tracker) showings(step *runtime.Step, in prior.Inputs) []showing {
	show := func(period int64, in prior.Inputs) showing {
		s := showing{period: period, raw: in.Of(t.config.Raw.ID)}
		if known := t.config.Known; known != nil && known.Kind != runtime.Table {
			s.known = in.Of(known.ID)
		}
		return s
	}
	t.shown = append(t.shown[:0], show(step.Period, in))
	for _, preview := range step.Ahead {
		s := show(preview.Period, prior.Inputs{Relations: in.Relations, Batches: preview.Batches})
		if !s.isEmpty() {
			t.shown = append(t.shown, s)
		}
	}
	return t.shown
}

func (s showing) isEmpty() bool { return s.raw.Len == 0 && (s.known == nil || s.known.Len == 0) }

// advance makes the queue hold the given periods, and returns the frame of the first.
func (t *Tracker) advance(list []showing) *frame {
	q := &t.queue
	current := &t.nothing
	*current = frame{period: list[0].period, serial: math.MaxUint32, raw: list[0].raw}
	if list[0].isEmpty() {
		list = list[1:]
	}
	if !q.begins(list) {
		q.clear()
	}
	q.fit(len(t.tags))
	for _, s := range list[len(q.frames):] {
		t.push(s)
	}
	if len(list) > 0 && list[0].period == current.period {
		current = q.frames[0]
	}
	return current
}

// begins reports whether the queue's frames were made from the first of the showings.
func (q *queue) begins(list []showing) bool {
	if len(q.frames) > len(list) {
		return false
	}
	for i, f := range q.frames {
		if f.period != list[i].period || !alike(f.raw, list[i].raw) || !alike(f.known, list[i].known) {
			return false
		}
		f.raw = list[i].raw
		f.known = list[i].known
	}
	return true
}

// alike reports whether two batches, which may be nil, have the same values.
func alike(a, b *tuple.Batch) bool {
	if a == b {
		return true
	}
	return a.Len == b.Len && slices.EqualFunc(a.Cols, b.Cols, func(x, y []tuple.Value) bool {
		return a.Len == 0 || &x[0] == &y[0] || slices.Equal(x, y)
	})
}

func (t *Tracker) push(s showing) {
	q := &t.queue
	f := q.spare
	q.spare = nil
	if f == nil {
		f = new(frame)
	}
	t.fill(f, s.period, s.raw, s.known)
	q.frames = append(q.frames, f)
	f.serial = q.passed + uint32(len(q.frames))
	q.fit(len(t.tags))
	for i := range f.sightings {
		tag := f.sightings[i].tag
		here := cursor{f.serial, int32(i)}
		if q.next[tag].isNone() {
			q.next[tag] = here
		} else {
			_, last := q.at(q.last[tag])
			last.next = here
		}
		q.last[tag] = here
	}
}

// fit makes room for the cursors of a number of tags.
func (q *queue) fit(tags int) {
	q.next = append(q.next, make([]cursor, tags-len(q.next))...)
	q.last = append(q.last, make([]cursor, tags-len(q.last))...)
}

// pop drops the frame of the period that has just run, if it had one. The tags have
// moved their cursors on already.
func (t *Tracker) pop() {
	q := &t.queue
	if len(q.frames) == 0 || q.frames[0] != t.frame {
		return
	}
	q.spare = q.frames[0]
	q.frames = slices.Delete(q.frames, 0, 1)
	q.passed++
	// Serial numbers begin again long before they could overflow.
	if q.passed >= 1<<31 {
		q.clear()
	}
}

func (q *queue) clear() {
	*q = queue{spare: q.spare, next: q.next[:0], last: q.last[:0]}
}
