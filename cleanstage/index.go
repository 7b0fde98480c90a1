package cleanstage

import (
	"slices"
	"sort"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// An index finds a view's rows by the values of some expressions. The part for
// current tuples is rebuilt when they change, and the part for history only grows.
type index struct {
	view *view
	key  columns

	isFresh bool
	current *tuple.Keys
	groups  tuple.Groups

	indexed int32 // rows of history that are in runs
	earlier *tuple.Keys
	runs    []run
	// hasTotals asks for running totals, so that no history is summed twice.
	hasTotals bool

	numbers, added, starts []int32
	sorted                 tuple.Groups
}

// A run is the history of one key, in order of period.
type run struct {
	rows []int32
	// totals[i] sums the probabilities of rows[:i+1].
	totals []total
	// isShuffled means that exact times are out of order, as ELSE INSERT can leave them.
	isShuffled bool
}

func (v *view) newIndex(key columns) *index {
	x := &index{view: v, key: key, current: tuple.NewKeys(len(key.list)), earlier: tuple.NewKeys(len(key.list))}
	v.indexes = append(v.indexes, x)
	return x
}

// refresh catches up with the view.
func (x *index) refresh() {
	v := x.view
	v.refresh()
	if x.indexed < v.past {
		x.extend()
	}
	if x.isFresh {
		return
	}
	x.isFresh = true
	x.current.Reset()
	x.number(x.current, v.current)
	if slices.IsSorted(x.numbers) {
		// Readings come in order of their key, so this is common.
		x.starts = append(firstOfEach(x.starts, x.numbers, x.current.Len()), int32(len(v.current)))
		x.groups = tuple.Groups{Starts: x.starts, Rows: v.current}
		return
	}
	x.sorted.Fill(x.numbers, x.current.Len())
	if len(v.current) < v.batch.Len {
		gather(x.sorted.Rows, v.current, x.sorted.Rows)
	}
	x.groups = x.sorted
}

func (x *index) number(keys *tuple.Keys, rows []int32) {
	if x.numbers = x.numbers[:0]; len(rows) > 0 {
		x.numbers = keys.Add(x.numbers, x.key.values(x.view.frameOf(rows)), len(rows))
	}
}

// extend adds the history that has come since the last refresh.
func (x *index) extend() {
	v := x.view
	rows := reuse.Resized(x.added, int(v.past-x.indexed))
	x.added = rows
	for i := range rows {
		rows[i] = x.indexed + int32(i)
	}
	x.number(x.earlier, rows)
	x.indexed, x.runs = v.past, slices.Grow(x.runs, x.earlier.Len()-len(x.runs))[:x.earlier.Len()]
	for i, row := range rows {
		r := &x.runs[x.numbers[i]]
		if n := len(r.rows); n > 0 && v.time(row) < v.time(r.rows[n-1]) {
			r.isShuffled = true
		}
		if x.hasTotals {
			r.totals = append(r.totals, r.before(len(r.rows)).plus(v.p[row]))
		}
		r.rows = append(r.rows, row)
	}
}

// forgetHistory empties the runs, and keeps their memory.
func (x *index) forgetHistory() {
	for i, r := range x.runs {
		x.runs[i] = run{rows: r.rows[:0], totals: r.totals[:0]}
	}
	x.indexed, x.runs = 0, x.runs[:0]
	x.earlier.Reset()
}

// before returns the total of the first n rows.
func (r *run) before(n int) total {
	if n == 0 {
		return total{}
	}
	return r.totals[n-1]
}

// within returns the stretch of a run that is in a window. If the run is
// shuffled, the exact times are still to be checked.
func (r *run) within(v *view, w window) (first, end int) {
	if r.isShuffled {
		w.times = always
	}
	first = sort.Search(len(r.rows), func(i int) bool {
		return v.refs[r.rows[i]].Period >= w.periods.from && v.time(r.rows[i]) >= w.times.from
	})
	end = sort.Search(len(r.rows), func(i int) bool {
		return v.refs[r.rows[i]].Period > w.periods.to || v.time(r.rows[i]) > w.times.to
	})
	return first, max(first, end)
}

// sum returns the probability of a run's rows in a window.
func (r *run) sum(v *view, w window) total {
	first, end := r.within(v, w)
	if !r.isShuffled || w.times == always {
		return r.before(end).minus(r.before(first))
	}
	var sum total
	for _, row := range r.rows[first:end] {
		if w.times.holds(v.time(row)) {
			sum = sum.plus(v.p[row])
		}
	}
	return sum
}
