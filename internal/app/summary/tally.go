// Package summary counts what a run has done, for its closing summary, its metrics
// and its web page.
package summary

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// maxExamples is how many details are kept of each kind of note on each subject.
const maxExamples = 3

// A Topic is a kind of note on one subject.
type Topic struct {
	Kind    runtime.NoteKind
	Subject string
}

// A Total adds up the notes on one topic.
type Total struct {
	Topic
	Count    int64
	Examples []string
}

// Counts is the state of a run at one moment.
type Counts struct {
	Began time.Time
	// Periods counts those that ran or were passed over, without history or draining, and Latest is the
	// number of the last of them.
	Periods, Latest int64
	// Tuples has a count for each relation, by ID. A table's is its current size.
	Tuples []int64
	// History has the part of each count that came before the diagram's start.
	History []int64
	// Totals are in order of first mention.
	Totals []Total
	// Health holds the latest batch of each Antennas relation.
	Health map[runtime.ID]*tuple.Batch
	// Sensors sums up each Sensors relation.
	Sensors map[runtime.ID]SensorCounts
	// Connected says, for each live stream, whether its source is reachable.
	Connected map[string]bool
}

// Total returns the total of one topic, which is zero if it never came up.
func (c Counts) Total(kind runtime.NoteKind, subject string) Total {
	topic := Topic{kind, subject}
	if i := slices.IndexFunc(c.Totals, func(t Total) bool { return t.Topic == topic }); i >= 0 {
		return c.Totals[i]
	}
	return Total{Topic: topic}
}

// A Tally keeps the counts of a run. It is safe for concurrent use.
type Tally struct {
	Graph *runtime.Graph

	mu     sync.Mutex
	counts Counts
	// earlier is how many periods the run had when it resumed.
	earlier int64
	topics  map[Topic]int
	delay   func(time.Duration)
	outputs []watchedOutput
}

// New returns the tally of a run that begins now.
func New(g *runtime.Graph) *Tally {
	counts := Counts{Began: time.Now(), Health: map[runtime.ID]*tuple.Batch{}, Connected: map[string]bool{}}
	counts.Tuples = make([]int64, len(g.Relations))
	counts.History = make([]int64, len(g.Relations))
	counts.Sensors = map[runtime.ID]SensorCounts{}
	return &Tally{Graph: g, counts: counts, topics: map[Topic]int{}}
}

// Counts returns a copy of the counts.
func (t *Tally) Counts() Counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.counts
	c.Tuples = slices.Clone(c.Tuples)
	c.History = slices.Clone(c.History)
	c.Totals = slices.Clone(c.Totals)
	c.Health = maps.Clone(c.Health)
	c.Connected = maps.Clone(c.Connected)
	c.Sensors = maps.Clone(c.Sensors)
	return c
}

// Resume makes the tally leave out the periods of earlier runs.
func (t *Tally) Resume(progress runtime.Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.earlier = progress.Periods
}

// SetProgress records how far the run has got.
func (t *Tally) SetProgress(progress runtime.Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if progress.Periods-t.earlier > t.counts.Periods {
		t.counts.Periods = progress.Periods - t.earlier
		t.counts.Latest = progress.Next - 1
	}
}

// AddPeriod counts the tuples of a period that has been stepped.
func (t *Tally) AddPeriod(p *runtime.Period) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, batch := range p.Batches {
		r := &t.Graph.Relations[id]
		if r.Kind == runtime.Table {
			t.counts.Tuples[id] = 0
		} else if p.Phase == runtime.History {
			t.counts.History[id] += int64(batch.Len)
		}
		t.counts.Tuples[id] += int64(batch.Len)
		if batch.Len > 0 && IsHealth(*r) {
			t.counts.Health[r.ID] = batch
		}
		if batch.Len > 0 && IsSensors(*r) {
			t.counts.Sensors[r.ID] = t.counts.Sensors[r.ID].plus(batch)
		}
	}
}

// AddNote counts a note, and reports whether it is the first on its topic.
func (t *Tally) AddNote(note runtime.Note) (first bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	topic := Topic{note.Kind, note.Subject}
	i, known := t.topics[topic]
	if !known {
		i = len(t.counts.Totals)
		t.topics[topic] = len(t.counts.Totals)
		t.counts.Totals = append(t.counts.Totals, Total{Topic: topic})
	}
	total := &t.counts.Totals[i]
	total.Count += int64(note.Count)
	if note.Detail != "" && len(total.Examples) < maxExamples && !slices.Contains(total.Examples, note.Detail) {
		total.Examples = append(total.Examples, note.Detail)
	}
	return !known
}

// SetConnected records whether a live stream's source is reachable.
func (t *Tally) SetConnected(stream string, connected bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts.Connected[stream] = connected
}

// OnDelay has observe called with the time from each live period's close to its
// results. Call it before the run starts.
func (t *Tally) OnDelay(observe func(time.Duration)) { t.delay = observe }

// AddDelay records the time from a live period's close to its results.
func (t *Tally) AddDelay(d time.Duration) {
	if t.delay != nil {
		t.delay(d)
	}
}
