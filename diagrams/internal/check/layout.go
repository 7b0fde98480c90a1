package check

// This file names the columns of a Join or a Read. The time comes first, then
// the left input's columns, then the right's. A column keeps its name if no other
// has it; otherwise it is called after its input, as in wrong.count.

import (
	"slices"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
)

// longestRoute is how many of the latest inputs that a column came through can qualify it.
const longestRoute = 16

// A layout lists the columns of a result, and where each comes from.
type layout struct {
	sides   []binding
	columns []placed
}

type placed struct {
	reference
	origin
}

// layOut places the columns of two inputs. A right column that is matched with a
// left one is left out if merges says so, and then either input qualifies the left one.
func (k *call) layOut(on [2][]int, merges func(left, right int) bool) *layout {
	l := &layout{sides: k.sides().bindings}
	left := l.sides[0]
	right := l.sides[1]
	l.columns = []placed{l.time()}
	for col := left.firstValue(); col < len(left.Schema); col++ {
		l.columns = append(l.columns, place(left, col))
	}
	for col := right.firstValue(); col < len(right.Schema); col++ {
		column := place(right, col)
		i := slices.Index(on[1], col)
		if i < 0 || !merges(on[0][i], col) {
			l.columns = append(l.columns, column)
			continue
		}
		twin := &l.columns[on[0][i]+1-left.firstValue()]
		if same(twin.bare, column.bare) {
			twin.through = route(twin.through, column.through...)
		}
	}
	return l
}

// firstValue returns the first column that is not the time.
func (r *relation) firstValue() int {
	if r.isTable() {
		return 0
	}
	return 1
}

func place(side binding, col int) placed {
	from := side.origins[col]
	return placed{reference{side, col}, origin{from.bare, route(from.through, source.Fold(side.alias))}}
}

func route(through []string, more ...string) []string {
	all := distinct(slices.Concat(through, more))
	return all[max(0, len(all)-longestRoute):]
}

// time places the result's time. That is the later of a pair's, so an input
// qualifies it only if its own time is sure to be the same.
func (l *layout) time() placed {
	left := l.sides[0]
	right := l.sides[1]
	switch {
	case left.isTable():
		return place(right, 0)
	case right.isTable():
		return place(left, 0)
	}
	time := place(left, 0)
	time.through = nil
	if left.aligned && right.aligned {
		time.through = route(place(left, 0).through, place(right, 0).through...)
	}
	return time
}

// keepBothTimes adds each side's own time, for pairs from different periods.
func (l *layout) keepBothTimes() {
	l.columns[0].through = nil
	l.columns = append(l.columns, place(l.sides[0], 0), place(l.sides[1], 0))
}

func (l *layout) schema() tuple.Schema {
	bare := map[string]int{}
	tried := map[string]int{}
	for _, c := range l.columns {
		bare[source.Fold(c.bare)]++
	}
	schema := make(tuple.Schema, len(l.columns))
	for i, c := range l.columns {
		schema[i] = c.Schema[c.col]
		if i > 0 && bare[source.Fold(c.bare)] > 1 && schema[i].Name == c.bare {
			schema[i].Name = c.alias + "." + c.bare
		}
		tried[source.Fold(schema[i].Name)]++
	}
	// In a join of joins, even a.x may be taken.
	for i, c := range l.columns {
		if i > 0 && tried[source.Fold(schema[i].Name)] > 1 {
			schema[i].Name = c.alias + "." + c.Schema[c.col].Name
		}
	}
	return schema
}

func (l *layout) joined() []operators.Joined {
	var joined []operators.Joined
	for i, column := range l.schema()[1:] {
		c := l.columns[i+1]
		joined = append(joined, operators.Joined{Name: column.Name, Side: c.source, Col: c.col})
	}
	return joined
}

func (l *layout) result(plan operators.Plan) *result {
	made := &result{plan: plan, schema: l.schema()}
	for _, c := range l.columns {
		made.origins = append(made.origins, c.origin)
	}
	return made
}
