package web

import (
	"errors"
	"slices"

	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// axes are the columns that name a thing, and those that name a place.
type axes struct{ thing, place []int }

// declaredAxes returns the axes of the streams whose diagram says what a thing is.
func declaredAxes(g *runtime.Graph) map[runtime.ID]axes {
	declared := map[runtime.ID]axes{}
	plan := cleanPlan(g)
	if plan == nil {
		return declared
	}
	for _, r := range g.OfKind(runtime.Cleaned) {
		thing, place := plan.Whereabouts(r.ID)
		if place == nil {
			place = without(naming(g, r), thing)
		}
		if len(thing) > 0 && len(place) > 0 {
			declared[r.ID] = axes{thing, place}
		}
	}
	return declared
}

// rawOf returns the stream as read behind a cleaned stream, and any other relation itself.
func rawOf(g *runtime.Graph, r runtime.Relation) runtime.Relation {
	if raw, ok := g.Find("Raw(" + r.Name + ")"); ok && r.Kind == runtime.Cleaned {
		return raw
	}
	return r
}

// naming returns the columns that could name a thing or a place: the key if that
// is enough, and otherwise every column of text or whole numbers.
func naming(g *runtime.Graph, r runtime.Relation) []int {
	if key := without(rawOf(g, r).Key, []int{0}); len(key) >= 2 {
		return key
	}
	var columns []int
	for c, column := range r.Schema {
		if column.Type == tuple.String || column.Type == tuple.Int {
			columns = append(columns, c)
		}
	}
	return columns
}

func without(columns, unwanted []int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(c int) bool { return slices.Contains(unwanted, c) })
}

func isPlaceable(g *runtime.Graph, r runtime.Relation) bool {
	isHealth := summary.IsHealth(r) || summary.IsSensors(r)
	return r.Kind != runtime.Table && r.Kind != runtime.Readings && !isHealth && len(naming(g, r)) >= 2
}

// axesFor returns the axes that a request names, or else the relation's own.
func (s *Server) axesFor(q *query, r runtime.Relation, b *tuple.Batch) axes {
	if q.Has("thing") != q.Has("place") {
		_ = q.blame(errors.New("give both thing and place, or neither"))
	} else if q.Has("thing") {
		position := func(name string) int { return q.column(r, name) }
		limit := paging{limit: len(r.Schema)}
		return axes{each(pageOf(q.Values["thing"], limit), position), each(pageOf(q.Values["place"], limit), position)}
	}
	if known, ok := s.axes[r.ID]; ok {
		return known
	}
	guess, sure := guessAxes(naming(s.graph, r), b)
	if sure {
		s.axes[r.ID] = guess // so that the view does not flip from period to period
	}
	return guess
}

// guessAxes takes the most varied column for the thing, and the next for the place.
func guessAxes(columns []int, b *tuple.Batch) (guess axes, sure bool) {
	variety := make([]int, len(b.Cols))
	for _, c := range columns {
		keys := tuple.NewKeys(1)
		keys.Add(nil, b.Cols[c:c+1], b.Len)
		variety[c] = keys.Len()
	}
	slices.SortStableFunc(columns, func(x, y int) int { return variety[y] - variety[x] })
	return axes{columns[:1], columns[1:2]}, variety[columns[0]] > variety[columns[1]]
}
