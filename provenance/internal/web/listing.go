package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// mostListed is about how many tuples a listing of many periods reads.
const mostListed = 1_000_000

// A listing is the tuples that a request asks for, in its order.
type listing struct {
	relation runtime.Relation
	period   int64
	entries  []entry
	// total counts the tuples before any search, and unlikely those that it found but were too improbable.
	total, unlikely int
}

type entry struct {
	*slice
	row int32
	p   float64
}

func (s *scene) listing(ctx context.Context, q *query, o outline) (l listing, _ error) {
	l.relation = s.relation(q)
	l.period = q.period(o.latest())
	isWholeRun := q.number("all", 0, 0, 1) == 1
	if isWholeRun {
		l.relation = s.output(q)
		l.period = q.period(o.status.Next - 1)
	}
	least := q.probability("least")
	order := entryOrder(q, l.relation)
	if q.fault != nil {
		return l, q.fault
	}
	add := func(b slice) {
		l.total += b.Len
		for _, row := range s.search(b, q.Get("search")) {
			if p := b.Events.P(int(row)); p >= least {
				l.entries = append(l.entries, entry{&b, row, p})
			} else {
				l.unlikely++
			}
		}
	}
	if isWholeRun {
		if err := s.eachSlice(ctx, q, l.relation, s.listingStart(q, o, l), l.period+1, add); err != nil {
			return l, err
		}
	} else {
		b, err := s.slice(ctx, q, l.relation, l.period)
		if err != nil {
			return l, err
		}
		add(b)
	}
	slices.SortFunc(l.entries, func(x, y entry) int {
		return cmp.Or(order(x, y), cmp.Compare(y.period, x.period), cmp.Compare(x.row, y.row))
	})
	return l, nil
}

// listingStart returns the first period of a listing of the whole run, and warns if that leaves some out.
func (s *scene) listingStart(q *query, o outline, l listing) int64 {
	var tuples int64
	for _, stretch := range slices.Backward(o.stretches) {
		rows := stretch.rows[l.relation.ID]
		if stretch.first > l.period || rows == 0 {
			continue
		}
		if tuples > mostListed {
			from := s.graph.Clock.Text(stretch.last + 1)
			q.found.Warn(fmt.Sprintf("%s has too many tuples to list, so this begins at %s; `surmise export` gives all", l.relation.Name, from))
			return stretch.last + 1
		}
		tuples += rows
	}
	return o.status.First
}

// entryOrder reads sort=COLUMN, sort=p or the same with a minus for falling order.
func entryOrder(q *query, r runtime.Relation) func(x, y entry) int {
	name, falling := strings.CutPrefix(q.Get("sort"), "-")
	sign := 1
	if falling {
		sign = -1
	}
	switch {
	case name == "":
		return func(entry, entry) int { return 0 }
	case name == "p" && r.Schema.Index(name) < 0:
		return func(x, y entry) int { return sign * cmp.Compare(x.p, y.p) }
	}
	c := q.column(r, name)
	return func(x, y entry) int {
		a := x.Cols[c][x.row]
		b := y.Cols[c][y.row]
		if r.Schema[c].Type == tuple.String && a != tuple.Null && b != tuple.Null {
			return sign * strings.Compare(x.Dict.Text(a), y.Dict.Text(b)) // two periods need not share a dictionary
		}
		return sign * tuple.Compare(r.Schema[c].Type, x.Dict, a, b)
	}
}
