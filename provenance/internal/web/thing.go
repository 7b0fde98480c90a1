package web

// The routes behind one thing's page: where it is, where it has been, and what was read of it.

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/provenance/internal/moves"
	"github.com/surmise-spe/surmise/provenance/internal/store"
)

// replayedHistory is how many periods a history covers where there is no index of moves.
const replayedHistory = 300

// aboutThing reads what these routes all take.
func (s *scene) aboutThing(ctx context.Context, q *query) (o outline, value string, period int64, err error) {
	o, err = s.timeline.now(ctx)
	if q.Get("value") == "" {
		_ = q.blame(errors.New("give the value that names a thing"))
	}
	period = q.period(o.latest())
	return o, q.Get("value"), period, cmp.Or(err, q.fault)
}

func (s *scene) hasThings() bool { return len(moves.AxesOf(s.archive.Diagram)) > 0 }

type whereAnswer struct {
	warned
	Things []whereabouts `json:"things"`
}

// whereabouts are as of the last period in which the thing was anywhere.
type whereabouts struct {
	moment
	Stream string `json:"stream"`
	Thing  string `json:"thing"`
	// Values are those of the stream's thing columns.
	Values []string     `json:"values"`
	Since  *moment      `json:"since"`
	Places []spotAnswer `json:"places"`
}

func (s *scene) where(ctx context.Context, q *query) (a whereAnswer, err error) {
	_, value, period, err := s.aboutThing(ctx, q)
	var found []lineage.Whereabouts
	if err == nil && s.hasThings() {
		found, err = s.archive.Where(ctx, value, period, &q.found)
	}
	a.warned = warningsOf(q.found)
	a.Things = each(first(found, q.limit()), func(w lineage.Whereabouts) whereabouts {
		one := whereabouts{moment: *s.moment(w.Period), Stream: w.Stream, Thing: w.Label, Values: strings.Split(w.Name, store.Separator)}
		if s.archive.Diagram.Partition != "" {
			one.Values = slices.Insert(one.Values, 0, w.Partition)
		}
		if w.Since != nil {
			one.Since = s.moment(*w.Since)
		}
		one.Places = each(first(w.Places, mostPlaces), func(p lineage.Place) spotAnswer {
			return spotAnswer{Place: p.Name, ID: s.graph.TupleID(p.Ref), P: p.P(), FixUp: p.IsFixUp()}
		})
		return one
	})
	return a, err
}

type historyAnswer struct {
	warned
	// From and To are the first and the last period that were looked at.
	From      *moment   `json:"from"`
	To        *moment   `json:"to"`
	Histories []history `json:"histories"`
}

type history struct {
	Stream string `json:"stream"`
	Thing  string `json:"thing"`
	// Stays are the latest of Count.
	Count int    `json:"count"`
	Stays []stay `json:"stays"`
}

type stay struct {
	Place string  `json:"place"`
	From  *moment `json:"from"`
	To    *moment `json:"to"`
	Peak  float64 `json:"peak"`
}

func (s *scene) history(ctx context.Context, q *query) (a historyAnswer, err error) {
	o, value, period, err := s.aboutThing(ctx, q)
	limit := q.limit()
	if err != nil {
		return a, err
	}
	from, to, err := s.historySpan(o, period)
	var found []*lineage.History
	if err == nil && s.hasThings() {
		found, err = s.archive.Histories(ctx, value, from, to+1, &q.found)
	}
	a = historyAnswer{warned: warningsOf(q.found), From: s.moment(from), To: s.moment(to)}
	a.Histories = each(first(found, defaultLimit), func(h *lineage.History) history {
		return history{h.Stream, h.Label, len(h.Stays), each(h.Stays[max(0, len(h.Stays)-limit):], func(one lineage.Stay) stay {
			return stay{one.Place, s.moment(one.First), s.moment(one.Last), float64(one.Percent) / 100}
		})}
	})
	return a, err
}

// historySpan is the whole run if the index of moves covers it, and otherwise some periods around one.
func (s *scene) historySpan(o outline, period int64) (first, last int64, _ error) {
	isReplayed := func(a moves.Axes) bool { return !a.Tracked }
	if s.archive.Epochs[0].Format == 1 || slices.ContainsFunc(moves.AxesOf(s.archive.Diagram), isReplayed) {
		return o.around(period, replayedHistory)
	}
	return o.status.First, max(period, o.latest()), nil
}

type readingsAnswer struct {
	warned
	Tuples []tupleAnswer `json:"tuples"`
	// Searched is how far back the search went, if it was cut short.
	Searched *moment `json:"searched,omitempty"`
}

// readings gives a relation's latest tuples, up to a period, that have a value in any column of names.
func (s *scene) readings(ctx context.Context, q *query) (a readingsAnswer, err error) {
	r := s.relation(q)
	limit := q.limit()
	_, value, period, err := s.aboutThing(ctx, q)
	if err != nil {
		return a, err
	}
	var found []*lineage.Tuple
	visit := func(b slice) {
		for _, row := range rowsNaming(b.Batch, value) {
			found = append(found, b.tuple(row))
		}
	}
	a.Searched, err = s.lookBack(ctx, q, r, period, visit, func() bool { return len(found) >= limit })
	slices.SortFunc(found, func(x, y *lineage.Tuple) int {
		return cmp.Or(cmp.Compare(y.Period, x.Period), cmp.Compare(timeOf(y), timeOf(x)), cmp.Compare(y.Row, x.Row))
	})
	a.warned = warningsOf(q.found)
	a.Tuples = each(first(found, limit), s.tuple)
	return a, err
}

// timeOf orders the readings of one period. A row of a table may have no time.
func timeOf(t *lineage.Tuple) int64 {
	if !t.Batch.Schema[0].Type.IsTime() {
		return 0
	}
	return int64(t.Batch.Cols[0][t.Row])
}
