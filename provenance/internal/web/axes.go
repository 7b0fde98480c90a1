package web

import (
	"errors"
	"slices"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/moves"
	"github.com/surmise-spe/surmise/runtime"
)

// axes are the columns that name a thing, and those that name a place.
type axes struct{ thing, place []int }

// declaredAxes returns the axes of the streams whose diagram says what a thing is.
func declaredAxes(d *diagrams.Diagram) map[runtime.ID]axes {
	declared := map[runtime.ID]axes{}
	for _, a := range moves.AxesOf(d) {
		declared[a.Stream.ID] = axes{slices.Concat(a.Partition, a.Thing), a.Place}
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

func isPlaceable(g *runtime.Graph, r runtime.Relation) bool {
	isHealth := summary.IsHealth(r) || summary.IsSensors(r)
	return r.Kind != runtime.Table && r.Kind != runtime.Readings && !isHealth && len(moves.Naming(g, r)) >= 2
}

// axesFor returns the axes that a request names, or else the relation's own.
func (s *scene) axesFor(q *query, r runtime.Relation, b *tuple.Batch) axes {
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
	guess, sure := guessAxes(moves.Naming(s.graph, r), b)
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
