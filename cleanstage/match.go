package cleanstage

import (
	"fmt"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// matches holds what the SELECT finds for each class.
type matches struct {
	// group gives each class's current tuples as a group of groups, or -1.
	group  []int32
	groups *tuple.Groups
	// earlier sums each class's history. It is empty if there is none.
	earlier []total
	// matchedAt is the counted stream's version when they were found.
	matchedAt int

	found lists
}

// matched returns the rows of the counted view, all of this period, that a class matches.
func (m *matches) matched(class int32) []int32 {
	if m.group[class] < 0 {
		return nil
	}
	return m.groups.Of(m.group[class])
}

// matchedHistory returns the summed probability of the history that a class matches.
func (m *matches) matchedHistory(class int32) float64 {
	if len(m.earlier) == 0 {
		return 0
	}
	return m.earlier[class].float()
}

func (r *rule) match() {
	j, v := r.count.joins[0], r.counted
	v.refresh()
	r.matchedAt, r.earlier = v.version, r.earlier[:0]
	if v.past > 0 {
		r.earlier = reuse.Filled(r.earlier, r.classes.n, total{})
	}
	if r.count.skipsHistory {
		r.matchByIndex(j)
	}
	if r.isDisjoint {
		r.group, r.groups = j.current, &j.index.groups
		return
	}
	r.found.reset()
	r.count.run(&r.classes, func(f *frame) {
		for i, row := range f.rows[v.source] {
			switch class := f.origin[i]; {
			case !r.found.isNew(class, row): // joined tables gave it twice
			case row < v.past:
				r.earlier[class] = r.earlier[class].plus(v.p[row])
			default:
				r.found.add(class, row)
			}
		}
		r.limitMatches(len(r.found.Rows))
	})
	r.found.close(r.classes.n)
	r.group, r.groups = r.counting(r.classes.n), &r.found.Groups
}

func (r *rule) limitMatches(n int) {
	if n > maxMatches {
		r.fail(fmt.Errorf("its bindings match over %d tuples in one period, which is the limit; narrow the SELECT with an equality", maxMatches))
	}
}

// matchByIndex answers a SELECT that is no more than a key and a window.
func (r *rule) matchByIndex(j *join) {
	j.lookUp(&r.classes)
	if len(j.bounds) == 0 && j.view.past == 0 {
		return
	}
	for class := range r.classes.n {
		w := r.window(j.view.reach, j.bounds, &r.classes, class)
		if run := j.runAt(class); run != nil {
			r.earlier[class] = run.sum(j.view, w)
		}
		if !w.periods.holds(r.step.Period) {
			j.current[class] = -1
		}
	}
}

// lists collects groups of rows from results that come group by group.
type lists struct {
	tuple.Groups
	// marks holds, by row, the last group that had it, counted on from epoch.
	marks       []int64
	epoch, last int64
}

func (l *lists) reset() {
	l.Starts, l.Rows, l.epoch = l.Starts[:0], l.Rows[:0], l.last+1
}

// isNew reports whether this is the first time that it is asked of a row in a group.
func (l *lists) isNew(group, row int32) bool {
	if missing := int(row) + 1 - len(l.marks); missing > 0 {
		l.marks = append(l.marks, make([]int64, missing)...)
	}
	l.last = l.epoch + int64(group)
	isNew := l.marks[row] != l.last
	l.marks[row] = l.last
	return isNew
}

func (l *lists) add(group, row int32) {
	l.close(int(group))
	l.Rows = append(l.Rows, row)
}

// close ends all groups below n.
func (l *lists) close(n int) {
	for len(l.Starts) <= n {
		l.Starts = append(l.Starts, int32(len(l.Rows)))
	}
}
