package web

// A timeline sums up a run of any length in level memory. It cuts the stored
// periods into a few hundred stretches, and joins neighbours when there are too
// many. Each request reads only the summaries that are new. To find one period it
// picks the stretch and reads that alone, so gaps in time cost nothing.

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	mostStretches = 256
	// ratePeriods is how many of the latest periods a rate is the mean of.
	ratePeriods = 300
)

// A stretch sums up stored periods that follow one another.
type stretch struct {
	first, last int64
	periods     int64
	// stored is when the last of them was.
	stored time.Time
	// rows counts each relation's tuples, and lastRows those of the last period.
	rows, lastRows []int64
	notes          map[summary.Topic]noted
}

// noted is the total of a topic, with its latest case.
type noted struct {
	count, period int64
	detail        string
}

func stretchOf(s store.Summary) stretch {
	one := stretch{first: s.Number, last: s.Number, periods: 1, stored: s.Stored, notes: map[summary.Topic]noted{}}
	one.rows = each(s.Rows, func(n int) int64 { return int64(n) })
	one.lastRows = one.rows
	for _, note := range s.Notes {
		topic := summary.Topic{Kind: note.Kind, Subject: note.Subject}
		one.notes[topic] = noted{one.notes[topic].count + int64(note.Count), s.Number, note.Detail}
	}
	return one
}

// join returns s followed by next. It changes neither, so requests can share them.
func (s stretch) join(next stretch) stretch {
	if s.periods == 0 {
		return next
	}
	s.last = next.last
	s.lastRows = next.lastRows
	s.periods += next.periods
	s.rows = slices.Clone(s.rows)
	s.notes = maps.Clone(s.notes)
	s.stored = next.stored
	for id, n := range next.rows {
		s.rows[id] += n
	}
	for topic, latest := range next.notes {
		latest.count += s.notes[topic].count
		s.notes[topic] = latest
	}
	return s
}

// An outline is a timeline at one moment.
type outline struct {
	store     *replay.Archive
	status    store.Status
	stretches []stretch
	// recent holds the latest periods that were neither history nor draining.
	recent []store.Summary
}

type timeline struct {
	mu sync.Mutex
	outline
	// width is how many periods make a stretch full.
	width int64
}

func newTimeline(reader *replay.Archive) *timeline {
	return &timeline{outline: outline{store: reader}, width: 1}
}

// now catches up with the store. If ctx ends first, the next call carries on.
func (t *timeline) now(ctx context.Context) (_ outline, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.status, err = t.store.Status(); err != nil {
		return outline{}, err
	}
	if err := t.expire(); err != nil {
		return outline{}, err
	}
	from := t.status.First
	if n := len(t.stretches); n > 0 {
		from = t.stretches[n-1].last + 1
	}
	for summary, err := range t.store.Summaries(from, t.status.Next) {
		if err != nil {
			return outline{}, err
		}
		t.add(summary)
		if ctx.Err() != nil {
			return outline{}, ctx.Err()
		}
	}
	return outline{t.store, t.status, slices.Clone(t.stretches), slices.Clone(t.recent)}, nil
}

func (t *timeline) add(summary store.Summary) {
	if summary.Phase == runtime.Running {
		t.recent = append(t.recent[max(0, len(t.recent)+1-ratePeriods):], summary)
	}
	if last := len(t.stretches) - 1; last >= 0 && t.stretches[last].periods < t.width {
		t.stretches[last] = t.stretches[last].join(stretchOf(summary))
		return
	}
	if len(t.stretches) == mostStretches {
		for i := range mostStretches / 2 {
			t.stretches[i] = t.stretches[2*i].join(t.stretches[2*i+1])
		}
		t.stretches = t.stretches[:mostStretches/2]
		t.width = 2 * t.width
	}
	t.stretches = append(t.stretches, stretchOf(summary))
}

// expire forgets the periods that retention has removed.
func (t *timeline) expire() error {
	t.stretches = slices.DeleteFunc(t.stretches, func(s stretch) bool { return s.last < t.status.First })
	if len(t.stretches) == 0 || t.stretches[0].first >= t.status.First {
		return nil
	}
	var rest stretch
	for summary, err := range t.store.Summaries(t.status.First, t.stretches[0].last+1) {
		if err != nil {
			return err
		}
		rest = rest.join(stretchOf(summary))
	}
	t.stretches[0] = rest
	if rest.periods == 0 {
		t.stretches = t.stretches[1:]
	}
	return nil
}

// whole returns the sum of all the stretches.
func (o outline) whole() (sum stretch) {
	for _, s := range o.stretches {
		sum = sum.join(s)
	}
	return sum
}

// latest returns the period to show unless another is asked for: the last that
// did more than close windows.
func (o outline) latest() int64 {
	if n := len(o.recent); n > 0 {
		return max(o.recent[n-1].Number, o.status.First)
	}
	return o.status.Next - 1
}

// numbers lists those periods of a stretch for which keep is true.
func (o outline) numbers(s stretch, keep func(store.Summary) bool) (numbers []int64, _ error) {
	for summary, err := range o.store.Summaries(s.first, s.last+1) {
		if err != nil {
			return nil, err
		}
		if keep(summary) {
			numbers = append(numbers, summary.Number)
		}
	}
	return numbers, nil
}

func (s stretch) hasGaps() bool { return s.last-s.first >= s.periods }

func everyPeriod(store.Summary) bool { return true }

// at returns the stored period that has the given number of others before it.
func (o outline) at(index int64) (int64, error) {
	for _, s := range o.stretches {
		switch {
		case index >= s.periods:
			index -= s.periods
		case !s.hasGaps():
			return s.first + index, nil
		default:
			numbers, err := o.numbers(s, everyPeriod)
			if index >= int64(len(numbers)) {
				return s.last, err // retention has just cut the stretch
			}
			return numbers[index], nil
		}
	}
	return o.status.Next - 1, nil
}

// index is the inverse of at. For a period that is not stored it gives the nearest
// before it that is, or else the first.
func (o outline) index(period int64) (int64, error) {
	var upTo int64
	for _, s := range o.stretches {
		switch {
		case s.last <= period:
			upTo += s.periods
		case s.first > period:
		case !s.hasGaps():
			upTo += period - s.first + 1
		default:
			numbers, err := o.numbers(s, func(s store.Summary) bool { return s.Number <= period })
			if err != nil {
				return 0, err
			}
			upTo += int64(len(numbers))
		}
	}
	return max(0, upTo-1), nil
}

// around returns the ends of up to n stored periods that include one. They stay the same while that moves among them.
func (o outline) around(period, n int64) (first, last int64, _ error) {
	index, err := o.index(period)
	end := min(o.whole().periods, (index/n+1)*n)
	first, firstErr := o.at(max(0, end-n))
	last, lastErr := o.at(max(0, end-1))
	return first, last, cmp.Or(err, firstErr, lastErr)
}

// A direction is a way through time.
type direction int64

const (
	backwards direction = -1
	forwards  direction = 1
)

// seek returns up to n periods in which a relation has tuples, nearest first,
// going from the given period on.
func (o outline) seek(id runtime.ID, from int64, way direction, n int) (found []int64, _ error) {
	reaches := func(period int64) bool { return period == from || (period > from) == (way == forwards) }
	stretches := slices.All(o.stretches)
	if way == backwards {
		stretches = slices.Backward(o.stretches)
	}
	for _, s := range stretches {
		if s.rows[id] == 0 || !reaches(s.first) && !reaches(s.last) {
			continue
		}
		numbers, err := o.numbers(s, func(s store.Summary) bool { return s.Rows[id] > 0 && reaches(s.Number) })
		if err != nil {
			return nil, err
		}
		if way == backwards {
			slices.Reverse(numbers)
		}
		found = append(found, numbers...)
		if len(found) >= n {
			return found[:n], nil
		}
	}
	return found, nil
}
