package match

// In a period with no tuples, only the passing of time can change what a matcher
// finds. It does so when a tuple of history comes to an age at which a comparison
// with now() flips, or at which it is out of reach. Those ages are known from the
// plan, and history is in order of period, so the next change takes a binary search
// for each.

import (
	"slices"
	"sort"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/runtime"
)

// A Timer tells when a matcher's findings may next change with no new tuples.
type Timer struct {
	matcher *Matcher
	// ages holds, by source, the ages in periods at which a tuple may begin or cease to match.
	ages [][]int64
	// isRestless means that any period may differ from the last.
	isRestless bool
}

// NewTimer plans the timer of a matcher.
func (m *Matcher) NewTimer() *Timer {
	t := &Timer{matcher: m, ages: make([][]int64, len(m.views))}
	for _, v := range m.historyViews {
		if v.reach != forever {
			t.ages[v.source] = append(t.ages[v.source], v.reach+1)
		}
		// Readings that lie ahead come into view unannounced.
		t.isRestless = t.isRestless || v.IsRaw() && m.env.Hindsight > 0
	}
	for _, e := range m.pattern.expressions() {
		t.addAges(e)
	}
	return t
}

func (t *Timer) addAges(e *scalar.Expr) {
	b, ok := timeComparison(e)
	if ok && b.right == nil && t.matcher.isStreamTime(b.left) {
		t.ages[b.left.Source] = append(t.ages[b.left.Source], b.flips()...)
		return
	}
	t.isRestless = t.isRestless || e.Op == scalar.Now
	for _, arg := range e.Args {
		t.addAges(arg)
	}
}

// flips returns the ages at which a comparison with now() differs from the period before.
func (b timeBound) flips() []int64 {
	equal := -b.offset
	switch b.op {
	case scalar.Le, scalar.Gt:
		return []int64{equal}
	case scalar.Lt, scalar.Ge:
		return []int64{equal + 1}
	}
	return []int64{equal, equal + 1}
}

// CanBind reports whether tables and history alone may bind the FORALL.
func (t *Timer) CanBind() bool {
	m := t.matcher
	for _, premise := range m.cleanedPremises() {
		if premise.countLive() == 0 {
			return false
		}
	}
	return slices.ContainsFunc(m.binders, func(b binder) bool { return b.from == nil })
}

// NextChange takes a period that had no tuples, and has been remembered. It returns
// the first later one that may have other bindings or matches, or [runtime.Never].
func (t *Timer) NextChange(after int64) int64 {
	if t.isRestless {
		return after + 1
	}
	next := runtime.Never
	for _, v := range t.matcher.historyViews {
		if v.lastExpiry == after {
			return after + 1
		}
		refs := v.refs[v.expired:v.past]
		for _, age := range t.ages[v.source] {
			i := sort.Search(len(refs), func(i int) bool { return refs[i].Period+age > after })
			if i < len(refs) {
				next = min(next, refs[i].Period+age)
			}
		}
	}
	return next
}

// Longest returns the longest time, in periods, for which a tuple's age can matter.
func (t *Timer) Longest() int64 {
	var longest int64
	for _, v := range t.matcher.historyViews {
		if v.reach != forever {
			longest = max(longest, v.reach)
			continue
		}
		for _, age := range t.ages[v.source] {
			longest = max(longest, age)
		}
	}
	return longest
}
