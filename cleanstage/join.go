package cleanstage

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
	start := &frame{n: in.n, rows: in.rows, origin: q.scope.counting(in.n)}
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
	q.found.Cols[0], q.found.Len = found, in.n
	return &q.found
}

func (q *query) advance(depth int, in *frame, emit func(*frame)) {
	if in.n == 0 || q.scope.err != nil {
		return
	}
	if depth == len(q.joins) {
		emit(in)
		return
	}
	j := q.joins[depth]
	if j.view.n == 0 && j.view.past == 0 {
		return
	}
	j.lookUp(in)
	wantsOne := q.wantsOne && depth == len(q.joins)-1 && j.filter == nil
	for position := 0; position < in.n && q.scope.err == nil; position++ {
		first, w := len(j.rows), q.scope.window(j.view.reach, j.bounds, in, position)
		if !q.skipsHistory {
			j.addHistory(position, w, wantsOne)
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
	j.current = find(j.current, j.index.current, key, in.n)
	if j.view.past > 0 {
		j.earlier = find(j.earlier, j.index.earlier, key, in.n)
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

// runAt returns the history of a position's key, or nil if it has none.
func (j *join) runAt(position int) *run {
	if j.view.past == 0 || j.earlier[position] < 0 {
		return nil
	}
	return &j.index.runs[j.earlier[position]]
}

func (j *join) addHistory(position int, w window, wantsOne bool) {
	r, v := j.runAt(position), j.view
	if r == nil {
		return
	}
	first, end := r.within(v, w)
	for _, row := range r.rows[first:end] {
		if !v.retired[row] && w.times.holds(v.time(row)) {
			if j.rows = append(j.rows, row); wantsOne {
				return
			}
		}
	}
}

func (j *join) addCurrent(position int, w window, wantsOne bool) {
	if j.current[position] < 0 || !w.periods.holds(j.view.scope.step.Period) {
		return
	}
	rows := j.index.groups.Of(j.current[position])
	if w.times == always && !wantsOne {
		j.rows = append(j.rows, rows...)
		return
	}
	for _, row := range rows {
		if w.times == always || w.times.holds(j.view.time(row)) {
			if j.rows = append(j.rows, row); wantsOne {
				return
			}
		}
	}
}

// flush turns the pairs found so far into bindings, and filters them.
func (j *join) flush(in *frame) *frame {
	out, source := &j.out, j.view.source
	out.gather(in, j.positions)
	out.rows[source], j.rows, j.positions = j.rows, out.rows[source][:0], j.positions[:0]
	if j.filter != nil && out.n > 0 {
		out.gather(out, j.filter.holds(out))
	}
	j.view.scope.checkCancelled()
	return out
}
