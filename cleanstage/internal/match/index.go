package match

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

	isFresh     bool
	currentKeys *tuple.Keys
	// groups has, for each current key, rows of the relation.
	groups tuple.Groups

	// indexed is the number of rows of history that are in the postings.
	indexed     int32
	historyKeys *tuple.Keys
	postings    []postings
	// hasTotals asks for running totals, so that no history is summed twice. They
	// are of the amount, or of probabilities if that is nil.
	hasTotals bool
	amount    *amount

	numbers, added, starts []int32
	sorted                 tuple.Groups
}

// A postings list is the history of one key, in order of period.
type postings struct {
	rows []int32
	// totals[i] sums rows[:i+1].
	totals []total
	// isShuffled means that exact times are out of order, as ELSE INSERT can leave them.
	isShuffled bool
}

func (v *view) newIndex(key columns) *index {
	width := len(key.list)
	x := &index{view: v, key: key, currentKeys: tuple.NewKeys(width), historyKeys: tuple.NewKeys(width)}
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
	x.currentKeys.Reset()
	x.number(x.currentKeys, v.currentFrame())
	if slices.IsSorted(x.numbers) {
		// Readings come in order of their key, so this is common.
		x.starts = FirstOfEach(x.starts, x.numbers, x.currentKeys.Len())
		x.starts = append(x.starts, int32(len(v.passing)))
		x.groups = tuple.Groups{Starts: x.starts, Rows: v.passing}
		return
	}
	x.sorted.Fill(x.numbers, x.currentKeys.Len())
	if len(v.passing) < v.Len {
		x.sorted.Rows = reuse.Gathered(x.sorted.Rows, v.passing, x.sorted.Rows)
	}
	x.groups = x.sorted
}

// FirstOfEach returns the position at which each of n numbers first appears, in dst's memory.
func FirstOfEach(dst, numbers []int32, n int) []int32 {
	dst = reuse.Resized(dst, n)
	for position := len(numbers) - 1; position >= 0; position-- {
		dst[numbers[position]] = int32(position)
	}
	return dst
}

// number sets numbers to the key of each of a frame's positions.
func (x *index) number(keys *tuple.Keys, f *frame) {
	x.numbers = x.numbers[:0]
	if f.n > 0 {
		x.numbers = keys.Add(x.numbers, x.key.values(f), f.n)
	}
}

// extend adds the history that has come since the last refresh.
func (x *index) extend() {
	v := x.view
	x.added = reuse.Resized(x.added, int(v.past-x.indexed))
	for i := range x.added {
		x.added[i] = x.indexed + int32(i)
	}
	x.indexed = v.past

	added := v.frameOf(x.added)
	x.number(x.historyKeys, added)
	amounts := x.amount.of(added)
	keys := x.historyKeys.Len()
	x.postings = slices.Grow(x.postings, keys-len(x.postings))[:keys]
	for i, row := range x.added {
		list := &x.postings[x.numbers[i]]
		n := len(list.rows)
		if n > 0 && v.time(row) < v.time(list.rows[n-1]) {
			list.isShuffled = true
		}
		if x.hasTotals {
			list.totals = append(list.totals, list.totalOfFirst(n).plus(expected(v.p[row], amounts, i)))
		}
		list.rows = append(list.rows, row)
	}
}

// forgetHistory empties the postings, and keeps their memory.
func (x *index) forgetHistory() {
	for i, list := range x.postings {
		x.postings[i] = postings{rows: list.rows[:0], totals: list.totals[:0]}
	}
	x.postings = x.postings[:0]
	x.indexed = 0
	x.historyKeys.Reset()
}

func (l *postings) totalOfFirst(n int) total {
	if n == 0 {
		return total{}
	}
	return l.totals[n-1]
}

// within returns the stretch of the list that is in a window. If the list is
// shuffled, the exact times are still to be checked.
func (l *postings) within(v *view, w window) (first, end int) {
	if l.isShuffled {
		w.times = always
	}
	first = sort.Search(len(l.rows), func(i int) bool {
		return v.refs[l.rows[i]].Period >= w.periods.from && v.time(l.rows[i]) >= w.times.from
	})
	end = sort.Search(len(l.rows), func(i int) bool {
		return v.refs[l.rows[i]].Period > w.periods.to || v.time(l.rows[i]) > w.times.to
	})
	return first, max(first, end)
}

// sum returns the total of the rows in a window.
func (l *postings) sum(v *view, w window) total {
	first, end := l.within(v, w)
	sum := l.totalOfFirst(end).minus(l.totalOfFirst(first))
	if !l.isShuffled || w.times == always {
		return sum
	}
	for i := first; i < end; i++ {
		if !w.times.holds(v.time(l.rows[i])) {
			sum = sum.minus(l.totals[i].minus(l.totalOfFirst(i)))
		}
	}
	return sum
}
