package web

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/runtime"
)

const (
	// mostPlaces is how many places are listed, in all and for one thing.
	mostPlaces = 40
	// A thing is uncertain unless some place has at least the probability sure.
	sure = 0.95
	// From settled up, things go by name, so that a live view is not always shuffling.
	settled = 0.98
)

type placesAnswer struct {
	moment
	warned
	Thing []string `json:"thing"`
	Place []string `json:"place"`
	// Cleaned is false for a relation that has no raw form to go beside it.
	Cleaned bool `json:"cleaned"`
	// Places is null if there are too many to list.
	Places []string `json:"places"`
	// Antennas are those of Places where things were read, if nothing is placed at any of them.
	Antennas []string      `json:"antennas,omitempty"`
	Counts   thingCounts   `json:"counts"`
	Matches  int           `json:"matches"`
	Things   []thingAnswer `json:"things"`
}

type thingCounts struct {
	Things    int `json:"things"`
	Places    int `json:"places"`
	Uncertain int `json:"uncertain"`
	Unread    int `json:"unread"`
	Removed   int `json:"removed"`
}

type thingAnswer struct {
	Name string       `json:"name"`
	Raw  []spotAnswer `json:"raw"`
	At   []spotAnswer `json:"at"`
	// More counts the unlikeliest tuples, which are left out: those of Raw and those of At.
	More    int `json:"more,omitempty"`
	MoreRaw int `json:"more_raw,omitempty"`
	MoreAt  int `json:"more_at,omitempty"`
}

type spotAnswer struct {
	Place string  `json:"place"`
	ID    string  `json:"id"`
	P     float64 `json:"p"`
	FixUp bool    `json:"fix_up,omitempty"`
	// Inferred means that a tracker put the thing here with no reading in this period.
	Inferred bool `json:"inferred,omitempty"`
}

// A thing has its rows in the stream as read, and in the relation on show.
type thing struct {
	name    string
	raw, at []int32
	// best is the probability of its likeliest place.
	best float64
	// match is how well it fits a search.
	match match
}

type match uint8

const (
	noMatch match = iota
	byPlace
	byPartOfName
	byName
)

// doubt ranks a thing. One that was read but ruled out follows the uncertain.
func (t *thing) doubt() float64 {
	switch {
	case len(t.at) == 0:
		return 1 - sure
	case t.best >= settled:
		return 0
	}
	return 1 - t.best
}

// A floor is one period's things and places.
type floor struct {
	axes
	raw, at slice
	things  []*thing
	// places are those of both sides. If the sides share none, as where antennas cover rooms, antennas has the raw side's.
	places   map[string]bool
	antennas []string
}

func (s *scene) places(ctx context.Context, q *query) (a placesAnswer, err error) {
	o, err := s.timeline.now(ctx)
	r := s.relation(q)
	period := q.period(o.latest())
	paging := q.paging()
	order := thingOrder(q)
	if !s.isPlaceable(r) {
		_ = q.blame(fmt.Errorf("%s is not a stream with two columns to name things and places", r.Name))
	}
	if err = cmp.Or(err, q.fault); err != nil {
		return a, err
	}
	f, err := s.floor(ctx, q, r, period)
	if err != nil {
		return a, err
	}
	a = placesAnswer{
		moment:  *s.moment(period),
		Thing:   columnNames(r, f.thing),
		Place:   columnNames(r, f.place),
		Cleaned: f.raw.Batch != nil,
		Counts:  f.counts(),
	}
	a.warned = warningsOf(q.found)
	if len(f.places) <= mostPlaces {
		a.Places = append([]string{}, slices.SortedFunc(maps.Keys(f.places), compareNames)...)
		a.Antennas = f.antennas
	}
	things := s.searchFloor(f, q.Get("search"))
	slices.SortFunc(things, func(x, y *thing) int {
		if x.match != y.match {
			return cmp.Compare(y.match, x.match)
		}
		return order(x, y)
	})
	a.Matches = len(things)
	a.Things = each(pageOf(things, paging), func(t *thing) thingAnswer {
		moreRaw := max(0, len(t.raw)-mostPlaces)
		moreAt := max(0, len(t.at)-mostPlaces)
		return thingAnswer{t.name, s.spots(f, f.raw, t.raw, false), s.spots(f, f.at, t.at, f.missed(t)), moreRaw + moreAt, moreRaw, moreAt}
	})
	return a, nil
}

func thingOrder(q *query) func(x, y *thing) int {
	order := cmp.Or(q.Get("sort"), "doubt")
	if order != "doubt" && order != "name" {
		_ = q.blame(fmt.Errorf("sort must be doubt or name, not %q", order))
	}
	return func(x, y *thing) int {
		if order == "doubt" && x.doubt() != y.doubt() {
			return cmp.Compare(y.doubt(), x.doubt())
		}
		return compareNames(x.name, y.name)
	}
}

func (s *scene) floor(ctx context.Context, q *query, r runtime.Relation, period int64) (f *floor, err error) {
	f = &floor{places: map[string]bool{}}
	if f.at, err = s.slice(ctx, q, r, period); err != nil {
		return nil, err
	}
	f.axes = s.axesFor(q, r, f.at.Batch)
	if q.fault != nil {
		return nil, q.fault
	}
	if raw := rawOf(s.graph, r); raw.ID != r.ID {
		f.raw, err = s.slice(ctx, q, raw, period)
	}
	if err == nil {
		f.fill()
	}
	return f, cmp.Or(err, ctx.Err())
}

// fill finds the things and the places.
func (f *floor) fill() {
	named := make(map[string]*thing, f.at.Len)
	enter := func(b slice, add func(t *thing, row int32)) (places []string) {
		numbers, names := distinct(b.Batch, f.thing)
		things := each(names, func(name string) *thing {
			t := named[name]
			if t == nil {
				t = &thing{name: name}
				named[name] = t
				f.things = append(f.things, t)
			}
			return t
		})
		for row, number := range numbers {
			add(things[number], int32(row))
		}
		_, places = distinct(b.Batch, f.place)
		for _, place := range places {
			f.places[place] = true
		}
		return places
	}
	placed := enter(f.at, func(t *thing, row int32) {
		t.at = append(t.at, row)
		t.best = max(t.best, f.at.Events.P(int(row)))
	})
	if f.raw.Batch == nil {
		return
	}
	read := enter(f.raw, func(t *thing, row int32) { t.raw = append(t.raw, row) })
	if len(placed) > 0 && len(f.places) == len(placed)+len(read) {
		f.antennas = read
	}
}

func (f *floor) missed(t *thing) bool { return f.raw.Batch != nil && len(t.raw) == 0 }

func (f *floor) counts() thingCounts {
	counts := thingCounts{Things: len(f.things), Places: len(f.places) - len(f.antennas)}
	for _, t := range f.things {
		if len(t.at) == 0 {
			counts.Removed++
		} else if t.best < sure {
			counts.Uncertain++
		}
		if f.missed(t) {
			counts.Unread++
		}
	}
	return counts
}

// searchFloor returns the things that have a text in their names, or that may be at a
// place of that name. After COLUMN=VALUE it returns those with such a tuple.
func (s *scene) searchFloor(f *floor, text string) []*thing {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" {
		return f.things
	}
	if c, _ := namedColumn(f.at.Schema, text); c >= 0 {
		inAt := s.finder(f.at, text)
		inRaw := s.finder(f.raw, text)
		return slices.DeleteFunc(slices.Clone(f.things), func(t *thing) bool { return !inAt(t.at) && !inRaw(t.raw) })
	}
	isAt := func(b slice, rows []int32) bool {
		return slices.ContainsFunc(rows, func(row int32) bool {
			return strings.EqualFold(cmp.Or(label(b.Batch, int(row), f.place), nullWord), text)
		})
	}
	return slices.DeleteFunc(slices.Clone(f.things), func(t *thing) bool {
		switch name := strings.ToLower(cmp.Or(t.name, nullWord)); {
		case name == text:
			t.match = byName
		case strings.Contains(name, text):
			t.match = byPartOfName
		case isAt(f.at, t.at) || isAt(f.raw, t.raw):
			t.match = byPlace
		}
		return t.match == noMatch
	})
}

// finder returns a test of whether a search of one side finds any of some rows.
func (s *scene) finder(b slice, text string) func(rows []int32) bool {
	var found []int32
	if b.Batch != nil {
		found = s.search(b, text)
	}
	return func(rows []int32) bool {
		return slices.ContainsFunc(rows, func(row int32) bool {
			_, isFound := slices.BinarySearch(found, row)
			return isFound
		})
	}
}

// spots describes a thing's likeliest tuples.
func (s *scene) spots(f *floor, b slice, rows []int32, missed bool) []spotAnswer {
	slices.SortStableFunc(rows, func(x, y int32) int { return cmp.Compare(b.Events.P(int(y)), b.Events.P(int(x))) })
	return each(first(rows, mostPlaces), func(row int32) spotAnswer {
		t := b.tuple(row)
		return spotAnswer{label(b.Batch, int(row), f.place), s.graph.TupleID(t.Ref), t.P(), t.IsFixUp(), missed && !t.IsFixUp()}
	})
}
