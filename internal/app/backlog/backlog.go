// Package backlog takes a stream's readings in any order, and gives them back
// period by period. What does not fit in its memory goes to a temporary file.
//
// It is an external merge sort on the period number. Each chunk is sorted and
// packed as a run of one block. When the runs in memory pass the budget they are
// merged into one long run on disk. Reading back merges all runs, and holds only
// one block of each run that has begun.
package backlog

import (
	"container/heap"
	"fmt"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	// The first dictionary has room for the tags of a very large site. If it fills,
	// the tags keep changing, and each later one need only serve a few chunks.
	residentStrings = 3 << 19
	passingStrings  = 1 << 18
	// stringBytes is about what a dictionary spends on a tag.
	stringBytes = 64
	// countedPeriods is the most periods whose sizes are kept while readings are added.
	countedPeriods = 1 << 16
)

// A Backlog holds the readings of one stream. Add them all before taking any.
type Backlog struct {
	clock  runtime.Clock
	schema tuple.Schema
	budget int
	// limit is the most readings that a period may have. Sizes has the counts so far, so that
	// a larger one is refused at once. They begin afresh when they are many, so Take checks too.
	limit int
	sizes map[int64]int

	// resident is the first dictionary. It stays in memory, so that spilling the
	// readings of a settled set of tags copies no text.
	resident *lexicon
	newest   *tuple.Dictionary
	lexicons map[*tuple.Dictionary]*lexicon // of the runs in memory, but for resident

	memory  int
	runs    queue
	spilled queue
	file    *spillFile
}

// New returns an empty backlog that keeps about budget bytes in memory.
func New(clock runtime.Clock, schema tuple.Schema, dict *tuple.Dictionary, budget int) *Backlog {
	return &Backlog{
		clock:    clock,
		schema:   schema,
		budget:   budget,
		limit:    runtime.MaxReadings,
		sizes:    map[int64]int{},
		resident: &lexicon{dict: dict},
		newest:   dict,
		lexicons: map[*tuple.Dictionary]*lexicon{},
	}
}

// Dictionary returns the best dictionary for the next chunk's strings.
func (b *Backlog) Dictionary() *tuple.Dictionary {
	if size := b.newest.Len(); size >= residentStrings || size >= passingStrings && b.newest != b.resident.dict {
		b.newest = tuple.NewDictionary()
	}
	return b.newest
}

// Add copies a chunk of readings.
func (b *Backlog) Add(chunk *tuple.Batch) error {
	if chunk.Len == 0 {
		return nil
	}
	words := b.resident
	if chunk.Dict != words.dict {
		words = b.lexicons[chunk.Dict]
		if words == nil {
			words = &lexicon{dict: chunk.Dict}
			b.lexicons[chunk.Dict] = words
		}
	}
	block := packBlock(chunk, b.clock, words)
	if err := b.count(block); err != nil {
		return err
	}
	heap.Push(&b.runs, &run{block: block, next: block.periods[0]})
	b.memory += block.size()
	used := b.memory
	for dict := range b.lexicons {
		used += dict.Len() * stringBytes
	}
	if used < b.budget {
		return nil
	}
	return b.spill()
}

func (b *Backlog) count(added *block) error {
	if len(b.sizes) > countedPeriods {
		clear(b.sizes)
	}
	for i, period := range added.periods {
		b.sizes[period] += int(added.starts[i+1] - added.starts[i])
		if b.sizes[period] > b.limit {
			return b.overfull(period)
		}
	}
	return nil
}

func (b *Backlog) overfull(period int64) error {
	return fmt.Errorf("the period at %s is over the limit of %s; use a shorter period", b.clock.Text(period), wording.Count(b.limit, "reading"))
}

// Next returns the earliest period that has readings left.
func (b *Backlog) Next() (period int64, ok bool) {
	for _, r := range b.spilled {
		heap.Push(&b.runs, r)
	}
	b.spilled = nil
	b.lexicons = nil
	if len(b.runs) == 0 {
		return 0, false
	}
	return b.runs[0].next, true
}

// Take removes the readings of the period that Next returned, and appends them
// to a batch, in no particular order and with their strings in its dictionary.
func (b *Backlog) Take(period int64, into *tuple.Batch) error {
	for len(b.runs) > 0 && b.runs[0].next == period {
		if err := b.takePiece(into); err != nil {
			return err
		}
		if into.Len > b.limit {
			return b.overfull(period)
		}
	}
	return nil
}

// takePiece moves the earliest period's rows from one block.
func (b *Backlog) takePiece(into *tuple.Batch) error {
	r := b.runs[0]
	if r.block == nil {
		block, err := b.file.read(r.rest[0], b.schema, b.resident)
		if err != nil {
			return err
		}
		r.block = block
		r.rest = r.rest[1:]
	}
	r.block.takeFirst(into)
	switch {
	case len(r.block.periods) > 0:
		r.next = r.block.periods[0]
	case len(r.rest) > 0:
		r.block = nil
		r.next = r.rest[0].firstPeriod
	default:
		heap.Pop(&b.runs)
		return nil
	}
	heap.Fix(&b.runs, 0)
	return nil
}

// Close removes the temporary file, if there is one.
func (b *Backlog) Close() error {
	if b.file == nil {
		return nil
	}
	return b.file.close()
}

// A run is a sequence of blocks in period order.
type run struct {
	next  int64  // the earliest period left
	block *block // nil until the first of rest is read
	rest  []extent
}

// A queue is a heap of runs by their next period.
type queue []*run

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].next < q[j].next }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(r any)        { *q = append(*q, r.(*run)) }

func (q *queue) Pop() any {
	last := len(*q) - 1
	r := (*q)[last]
	(*q)[last] = nil
	*q = (*q)[:last]
	return r
}
