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
	Places  []string      `json:"places"`
	Counts  thingCounts   `json:"counts"`
	Matches int           `json:"matches"`
	Things  []thingAnswer `json:"things"`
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
	// More counts the unlikeliest tuples, which are left out.
	More int `json:"more,omitempty"`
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
	places  map[string]bool
}

func (s *scene) places(ctx context.Context, q *query) (a placesAnswer, err error) {
	o, err := s.timeline.now(ctx)
	r := s.relation(q)
	period := q.period(o.latest())
	paging := q.paging()
	order := thingOrder(q)
	if !isPlaceable(s.graph, r) {
		_ = q.blame(fmt.Errorf("%s is not a stream with two columns to name things and places", r.Name))
	}
	if err = cmp.Or(err, q.fault); err != nil {
		return a, err
	}
	f, err := s.floor(ctx, q, r, period)
	if err != nil {
		return a, err
	}
	name := func(c int) string { return r.Schema[c].Name }
	a = placesAnswer{
		moment:  *s.moment(period),
		Thing:   each(f.thing, name),
		Place:   each(f.place, name),
		Cleaned: f.raw.Batch != nil,
		Counts:  f.counts(),
	}
	a.warned = warningsOf(q.found)
	if len(f.places) <= mostPlaces {
		a.Places = append([]string{}, slices.SortedFunc(maps.Keys(f.places), compareNames)...)
	}
	things := f.search(q.Get("search"))
	slices.SortFunc(things, func(x, y *thing) int {
		if x.match != y.match {
			return cmp.Compare(y.match, x.match)
		}
		return order(x, y)
	})
	a.Matches = len(things)
	a.Things = each(pageOf(things, paging), func(t *thing) thingAnswer {
		more := max(0, len(t.raw)-mostPlaces) + max(0, len(t.at)-mostPlaces)
		return thingAnswer{t.name, s.spots(f, f.raw, t.raw, false), s.spots(f, f.at, t.at, f.missed(t)), more}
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

// compareNames puts shorter names first, so that b9 comes before b10.
func compareNames(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

func (s *scene) floor(ctx context.Context, q *query, r runtime.Relation, period int64) (f *floor, err error) {
	f = &floor{places: map[string]bool{}}
	if f.at, err = s.slice(ctx, q, r, period); err != nil {
		return nil, err
	}
	f.axes = s.axesFor(q, r, f.at.Batch)
	if q.fault != nil {
		return nil, q.fault
	}
	named := map[string]*thing{}
	thingAt := func(b slice, row int) *thing {
		name := label(b.Batch, row, f.thing)
		if named[name] == nil {
			named[name] = &thing{name: name}
			f.things = append(f.things, named[name])
		}
		f.places[label(b.Batch, row, f.place)] = true
		return named[name]
	}
	for row := range f.at.Len {
		t := thingAt(f.at, row)
		t.at = append(t.at, int32(row))
		t.best = max(t.best, f.at.Events.P(row))
	}
	if raw := rawOf(s.graph, r); raw.ID != r.ID {
		if f.raw, err = s.slice(ctx, q, raw, period); err != nil {
			return nil, err
		}
		for row := range f.raw.Len {
			t := thingAt(f.raw, row)
			t.raw = append(t.raw, int32(row))
		}
	}
	return f, ctx.Err()
}

func (f *floor) missed(t *thing) bool { return f.raw.Batch != nil && len(t.raw) == 0 }

func (f *floor) counts() thingCounts {
	counts := thingCounts{Things: len(f.things), Places: len(f.places)}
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

// search returns the things that have a text in their names, or that may be at a
// place of that name.
func (f *floor) search(text string) []*thing {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" {
		return f.things
	}
	isAt := func(b slice, rows []int32) bool {
		return slices.ContainsFunc(rows, func(row int32) bool { return strings.EqualFold(label(b.Batch, int(row), f.place), text) })
	}
	return slices.DeleteFunc(slices.Clone(f.things), func(t *thing) bool {
		switch name := strings.ToLower(t.name); {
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

// spots describes a thing's likeliest tuples.
func (s *scene) spots(f *floor, b slice, rows []int32, missed bool) []spotAnswer {
	slices.SortStableFunc(rows, func(x, y int32) int { return cmp.Compare(b.Events.P(int(y)), b.Events.P(int(x))) })
	return each(pageOf(rows, paging{limit: mostPlaces}), func(row int32) spotAnswer {
		t := b.tuple(row)
		return spotAnswer{label(b.Batch, int(row), f.place), s.graph.TupleID(t.Ref), t.P(), t.IsFixUp(), missed && !t.IsFixUp()}
	})
}
