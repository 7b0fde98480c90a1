package match

import (
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// chunk is about how many bindings pass from one join to the next at a time, so
// that a cross product with a strict filter needs little memory.
const chunk = 4096

// run extends each binding of a frame in every way, and passes the results to
// emit in order of their origin. A result lasts until emit returns.
func (q *query) run(in *frame, emit func(*frame)) {
	if in.n == 0 {
		return
	}
	start := &frame{n: in.n, rows: in.rows, origin: q.scope.env.sequence(in.n), isIdentity: in.isIdentity}
	if q.filter != nil {
		q.kept.gather(start, q.filter.holds(start))
		start = &q.kept
	}
	q.advance(0, start, emit)
}

// exists returns a column that says which bindings have a result.
func (q *query) exists(in *frame) *tuple.Batch {
	q.found.Cols = reuse.Resized(q.found.Cols, 1)
	found := reuse.Filled(q.found.Cols[0], in.n, tuple.False)
	q.run(in, func(f *frame) {
		for _, position := range f.origin {
			found[position] = tuple.True
		}
	})
	q.found.Cols[0] = found
	q.found.Len = in.n
	return &q.found
}

// advance takes a frame through the joins from a depth on.
func (q *query) advance(depth int, in *frame, emit func(*frame)) {
	env := q.scope.env
	if in.n == 0 || env.Err != nil {
		return
	}
	if depth == len(q.joins) {
		emit(in)
		return
	}
	j := q.joins[depth]
	if j.view.Len == 0 && j.view.past == 0 {
		return
	}
	j.lookUp(in)
	wantsOne := q.wantsOne && depth == len(q.joins)-1 && j.filter == nil
	for position := 0; position < in.n && env.Err == nil; position++ {
		first := len(j.rows)
		w := j.view.window(j.bounds, in, position)
		if !q.skipsHistory {
			j.addHistory(in, position, w, wantsOne)
		}
		j.addCurrent(position, w, wantsOne)
		for range j.rows[first:] {
			j.positions = append(j.positions, int32(position))
		}
		if len(j.rows) >= chunk || position == in.n-1 {
			q.advance(depth+1, j.flush(in), emit)
		}
	}
}

// lookUp finds the key of each binding in the index.
func (j *join) lookUp(in *frame) {
	j.index.refresh()
	key := j.probe.values(in)
	j.currentKey = find(j.currentKey, j.index.currentKeys, key, in.n)
	if j.view.past > 0 {
		j.historyKey = find(j.historyKey, j.index.historyKeys, key, in.n)
	}
}

// find is [tuple.Keys.Find], except that null equals nothing.
func find(dst []int32, keys *tuple.Keys, key [][]tuple.Value, n int) []int32 {
	dst = keys.Find(dst, key, n)
	for _, column := range key {
		for i, v := range column[:n] {
			if v == tuple.Null {
				dst[i] = -1
			}
		}
	}
	return dst
}

// postingsAt returns the history of a position's key, or nil if it has none.
func (j *join) postingsAt(position int) *postings {
	if j.view.past == 0 || j.historyKey[position] < 0 {
		return nil
	}
	return &j.index.postings[j.historyKey[position]]
}

// sumHistory returns the total of what addHistory would add.
func (j *join) sumHistory(in *frame, position int, w window) total {
	list := j.postingsAt(position)
	if list == nil {
		return total{}
	}
	sum := list.sum(j.view, w)
	if j.hole != nil {
		sum = sum.minus(list.sum(j.view, j.view.window(j.hole, in, position)))
	}
	return sum
}

func (j *join) addHistory(in *frame, position int, w window, wantsOne bool) {
	list := j.postingsAt(position)
	if list == nil {
		return
	}
	v := j.view
	hole := window{never, never}
	if j.hole != nil {
		hole = v.window(j.hole, in, position)
	}
	first, end := list.within(v, w)
	for _, row := range list.rows[first:end] {
		time := v.time(row)
		if v.retired[row] || !w.times.holds(time) || hole.times.holds(time) && hole.periods.holds(v.period(row)) {
			continue
		}
		j.rows = append(j.rows, row)
		if wantsOne {
			return
		}
	}
}

func (j *join) addCurrent(position int, w window, wantsOne bool) {
	v := j.view
	if j.currentKey[position] < 0 || !w.periods.holds(v.scope.env.Step.Period) {
		return
	}
	rows := j.index.groups.Of(j.currentKey[position])
	if w.times == always && !wantsOne && v.past == 0 {
		j.rows = append(j.rows, rows...)
		return
	}
	for _, row := range rows {
		row += v.past
		if w.times != always && !w.times.holds(v.time(row)) {
			continue
		}
		j.rows = append(j.rows, row)
		if wantsOne {
			return
		}
	}
}

// flush turns the pairs found so far into bindings, and filters them.
func (j *join) flush(in *frame) *frame {
	out := &j.out
	out.gather(in, j.positions)
	spare := out.rows[j.view.source][:0]
	out.rows[j.view.source] = j.rows
	j.rows = spare
	j.positions = j.positions[:0]
	if j.filter != nil && out.n > 0 {
		out.gather(out, j.filter.holds(out))
	}
	j.view.scope.env.checkCancelled()
	return out
}
