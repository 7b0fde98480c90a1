package moves

import (
	"slices"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// An indexer starts again once it knows of goneSpread things for each that is somewhere,
// and of goneSlack more. That bounds its memory where things come and go.
const (
	goneSpread = 4
	goneSlack  = 1 << 16
)

// Percent rounds a probability down to a tenth, or to 99%. A stay is worth another move
// each time that it reaches a higher one of these.
func Percent(p float64) int8 {
	if p >= 0.99 {
		return 99
	}
	return int8(p*10) * 10
}

// An Indexer finds the moves in a run's tracked streams.
type Indexer struct {
	streams []*stream
	dict    *tuple.Dictionary
	// last is the number of the last period that it has seen.
	last int64
}

// A stream has the state of each thing, by its number in keys.
type stream struct {
	Axes
	keys    *tuple.Keys
	things  []thing
	present int
	numbers []int32
}

type thing struct {
	place tuple.Value
	// percent is the highest of its present stay.
	percent int8
	// best is its likeliest row in the period in hand, if bestP is above 0.
	best  int32
	bestP float64
}

// NewIndexer returns an indexer that knows of no thing yet.
func NewIndexer(d *diagrams.Diagram) *Indexer {
	x := new(Indexer)
	for _, axes := range AxesOf(d) {
		if axes.Tracked {
			x.streams = append(x.streams, &stream{Axes: axes})
		}
	}
	return x
}

// Index returns the moves in the periods of a bundle.
func (x *Indexer) Index(periods []*runtime.Period) (moves store.Moves) {
	if len(x.streams) == 0 || len(periods) == 0 {
		return moves
	}
	moves.Restart = x.dict == nil || slices.ContainsFunc(x.streams, (*stream).isBloated)
	if moves.Restart {
		x.restart(periods[0])
	}
	for _, p := range periods {
		if p.Dict != x.dict {
			x.translate(p.Dict)
		}
		for _, s := range x.streams {
			if p.Number > x.last+1 { // a period that was passed over has no tuples
				moves.List = s.step(moves.List, x.last+1, tuple.NewBatch(s.Stream.Schema, x.dict))
			}
		}
		for _, s := range x.streams {
			moves.List = s.step(moves.List, p.Number, p.Batches[s.Stream.ID])
		}
		x.last = p.Number
	}
	return moves
}

func (s *stream) isBloated() bool { return len(s.things) > goneSlack+goneSpread*s.present }

func (x *Indexer) restart(next *runtime.Period) {
	x.dict = next.Dict
	x.last = next.Number - 1
	for _, s := range x.streams {
		*s = stream{Axes: s.Axes, keys: tuple.NewKeys(len(s.keyColumns()))}
	}
}

func (s *stream) keyColumns() []int { return slices.Concat(s.Partition, s.Thing) }

// translate moves the things that are somewhere to another dictionary, and drops the rest.
func (x *Indexer) translate(dict *tuple.Dictionary) {
	for _, s := range x.streams {
		var numbers []int32
		for number, t := range s.things {
			if t.percent != store.Gone {
				numbers = append(numbers, int32(number))
			}
		}
		known := s.asTuples(numbers, x.dict).In(dict)
		s.things = tuple.Gather(s.things, numbers)
		for i := range s.things {
			s.things[i].place = known.Cols[s.Place[0]][i]
		}
		s.keys.Reset()
		s.keys.Add(nil, known.Select(s.keyColumns()), known.Len)
	}
	x.dict = dict
}

// asTuples returns a tuple for each of some things, with just its key and its place.
func (s *stream) asTuples(numbers []int32, dict *tuple.Dictionary) *tuple.Batch {
	b := tuple.NewBatch(s.Stream.Schema, dict)
	b.Len = len(numbers)
	for c := range b.Cols {
		b.Cols[c] = tuple.Repeat(tuple.Null, b.Len)
	}
	for i, c := range s.keyColumns() {
		b.Cols[c] = tuple.Gather(s.keys.Columns()[i], numbers)
	}
	for row, number := range numbers {
		b.Cols[s.Place[0]][row] = s.things[number].place
	}
	return b
}

// step appends the moves of one period.
func (s *stream) step(moves []store.Move, period int64, b *tuple.Batch) []store.Move {
	if b.Len == 0 && s.present == 0 {
		return moves
	}
	s.findLikeliest(b)
	moves = slices.Grow(moves, min(b.Len, len(s.things)-s.present))
	places := b.Cols[s.Place[0]]
	var gone []int32
	s.present = 0
	for number := range s.things {
		t := &s.things[number]
		if t.bestP == 0 {
			if t.percent != store.Gone {
				gone = append(gone, int32(number))
			}
			t.percent = store.Gone
			continue
		}
		s.present++
		percent := Percent(t.bestP)
		t.bestP = 0
		if places[t.best] == t.place && percent <= t.percent {
			continue
		}
		t.place = places[t.best]
		t.percent = percent
		row := int(t.best)
		moves = append(moves, store.Move{Thing: s.ThingAt(b, row), Period: period, Place: s.PlaceAt(b, row), Percent: percent})
	}
	if len(gone) == 0 {
		return moves
	}
	left := s.asTuples(gone, b.Dict)
	for row := range left.Len {
		moves = append(moves, store.Move{Thing: s.ThingAt(left, row), Period: period, Percent: store.Gone})
	}
	return moves
}

func (s *stream) findLikeliest(b *tuple.Batch) {
	s.numbers = s.keys.Add(s.numbers, b.Select(s.keyColumns()), b.Len)
	s.things = slices.Grow(s.things, s.keys.Len()-len(s.things))
	for len(s.things) < s.keys.Len() {
		s.things = append(s.things, thing{percent: store.Gone})
	}
	for row, number := range s.numbers {
		if t, p := &s.things[number], b.Events.P(row); p > t.bestP {
			t.best = int32(row)
			t.bestP = p
		}
	}
}
