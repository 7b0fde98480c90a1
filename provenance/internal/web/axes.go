package web

import (
	"errors"
	"slices"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/provenance/internal/moves"
	"github.com/surmise-spe/surmise/runtime"
)

// axes are the columns that name a thing, and those that name its place. Either may be nil.
type axes struct{ thing, place []int }

// declaredAxes follows the columns of which the clean block says that they name things
// and places, through every operator that passes them on.
func declaredAxes(d *diagrams.Diagram) map[runtime.ID]axes {
	declared := map[runtime.ID]axes{}
	for _, a := range moves.AxesOf(d) {
		own := axes{slices.Concat(a.Partition, a.Thing), a.Place}
		declared[a.Stream.ID] = own
		declared[rawOf(d.Graph, a.Stream).ID] = own
	}
	for _, node := range d.Graph.Query {
		sources := operators.Sources(d.Graph, node)
		if _, ok := node.Plan.(operators.Changes); ok && sources[len(sources)-1].Kind == operators.Chosen {
			sources[len(sources)-1].Kind = operators.Copied // the new value, which follows the previous one
		}
		var best axes
		for i, input := range node.Inputs {
			passed := axes{copies(sources, i, declared[input].thing), copies(sources, i, declared[input].place)}
			if passed.thing != nil && best.place == nil {
				best = passed
			}
		}
		declared[node.Outputs[0]] = best
	}
	return declared
}

// copies returns where a result has some columns of an input, or nil unless it has them all.
func copies(sources []operators.Source, input int, columns []int) (positions []int) {
	for _, c := range columns {
		position := slices.IndexFunc(sources, func(s operators.Source) bool {
			return s.Kind == operators.Copied && slices.Contains(s.From, operators.InputColumn{Input: input, Col: c})
		})
		if position < 0 {
			return nil
		}
		positions = append(positions, position)
	}
	return positions
}

// rawOf returns the stream as read behind a cleaned stream, and any other relation itself.
func rawOf(g *runtime.Graph, r runtime.Relation) runtime.Relation {
	if raw, ok := g.Find("Raw(" + r.Name + ")"); ok && r.Kind == runtime.Cleaned {
		return raw
	}
	return r
}

func (s *scene) isPlaceable(r runtime.Relation) bool {
	isReport := r.Kind == runtime.Cleaned && rawOf(s.graph, r).ID == r.ID // of the clean stage, on antennas, sensors or links
	return r.Kind != runtime.Table && r.Kind != runtime.Readings && !isReport && len(moves.Naming(s.graph, r)) >= 2
}

// axesFor returns the axes that a request names, or else the relation's own, or else a guess.
func (s *scene) axesFor(q *query, r runtime.Relation, b *tuple.Batch) axes {
	if q.Has("thing") != q.Has("place") {
		_ = q.blame(errors.New("give both thing and place, or neither"))
	} else if q.Has("thing") {
		position := func(name string) int { return q.column(r, name) }
		return axes{each(first(q.Values["thing"], len(r.Schema)), position), each(first(q.Values["place"], len(r.Schema)), position)}
	}
	if own := s.axes[r.ID]; own.place != nil {
		return own
	}
	return guessAxes(moves.Naming(s.graph, r), b)
}

// guessAxes takes the most varied column for the thing, and the next for the place.
func guessAxes(columns []int, b *tuple.Batch) axes {
	variety := make([]int, len(b.Cols))
	for _, c := range columns {
		keys := tuple.NewKeys(1)
		keys.Add(nil, b.Cols[c:c+1], b.Len)
		variety[c] = keys.Len()
	}
	slices.SortStableFunc(columns, func(x, y int) int { return variety[y] - variety[x] })
	return axes{columns[:1], columns[1:2]}
}

func columnNames(r runtime.Relation, columns []int) []string {
	return each(columns, func(c int) string { return r.Schema[c].Name })
}
