package cleanstage_test

// The oracle's fix-ups, found by trying every value and every moment.

import (
	"maps"
	"slices"
	"strings"
)

// addFixUps runs one round, and reports whether it added any.
func (w *world) addFixUps() (added bool) {
	offers := make(map[*naiveRelation][]*fact)
	for _, c := range w.constraints {
		for _, e := range w.extend(env{}, c.forAll, c.where) {
			if !c.isSettled(e) && !slices.ContainsFunc(c.bindings, func(old env) bool { return maps.Equal(old, e) }) {
				c.bindings = append(c.bindings, e)
			}
		}
		for _, e := range c.bindings {
			offers[c.from[0].naiveRelation] = append(offers[c.from[0].naiveRelation], w.offers(c, e)...)
		}
	}
	for _, s := range w.streams {
		for _, f := range offers[s] {
			old := s.duplicateOf(f, s.fixUps())
			if old != nil {
				old.p = max(old.p, f.p)
				old.time = min(old.time, f.time)
			} else {
				s.facts = append(s.facts, f)
				added = true
			}
		}
	}
	return added
}

// isSettled reports whether a binding could only be helped in its own period, which is over.
func (c *naiveConstraint) isSettled(e env) bool {
	streams := c.cleanedPremises()
	return len(streams) == 1 && e[streams[0].name].isFixed &&
		slices.ContainsFunc(c.count, func(c condition) bool { return c.noLaterThan == streams[0].name }) &&
		!slices.ContainsFunc(c.where, func(c condition) bool { return strings.Contains(c.text, "now()") })
}

func (w *world) shortfall(c *naiveConstraint, e env, b binding) float64 {
	if k, ok := c.atLeast(e); ok {
		return c.confidence*b.w*k - expectedSum(b.history) - b.read
	}
	return 0
}

// offers returns the fix-ups that a binding calls for, with their priors.
func (w *world) offers(c *naiveConstraint, e env) []*fact {
	b := w.bind(c, e)
	shortfall := w.shortfall(c, e, b)
	if shortfall <= tolerance {
		return nil
	}
	unread, read := w.candidates(c, e)
	for _, f := range read {
		if c.elseInsert && !b.counts(f) {
			shortfall -= f.p
		}
	}
	available := 0.0
	for _, f := range unread {
		available += w.amountOf(c, e, f, c.onValues())
	}
	for _, f := range unread {
		f.p = min(1, max(0, shortfall)/available)
	}
	return unread
}

// standIns returns the tuples that stand for what a binding with ELSE INSERT
// missed, but that its SELECT does not match.
func (w *world) standIns(c *naiveConstraint, e env, b binding) []*fact {
	if w.shortfall(c, e, b) <= tolerance {
		return nil
	}
	unread, found := w.candidates(c, e)
	for _, f := range unread {
		found = append(found, c.from[0].duplicateOf(f, c.from[0].fixUps()))
	}
	return slices.DeleteFunc(found, b.counts)
}

// candidates filters the whole cross product of the columns' values. It returns
// those that were not read, and the readings that have the others' values.
func (w *world) candidates(c *naiveConstraint, e env) (unread, read []*fact) {
	time, ok := w.fixUpTime(c, e)
	if !ok || c.from[0].isRaw {
		return nil, nil
	}
	s := c.from[0]
	readings := slices.DeleteFunc(s.current(), func(f *fact) bool { return f.isFixUp || c.elseInsert && s.keys == 0 })
	for _, cells := range c.crossProduct() {
		f := &fact{cells: cells, time: time, period: w.now, isFixUp: true}
		old := s.duplicateOf(f, readings)
		switch {
		case w.amountOf(c, e, f, c.onValues()) == 0:
		case old == nil && s.duplicateOf(f, unread) == nil:
			unread = append(unread, f)
		case old != nil && (cells[1] == "" || cells[1] == old.cells[1]) && !slices.Contains(read, old):
			read = append(read, old)
		}
	}
	return unread, read
}

func (c *naiveConstraint) onValues() []condition {
	return slices.DeleteFunc(slices.Clone(c.count), func(c condition) bool { return c.isTime })
}

func (c *naiveConstraint) crossProduct() [][3]string {
	product := [][3]string{{}}
	for col := range columnNames {
		values := []string{""}
		if slices.ContainsFunc(c.count, func(c condition) bool { return c.equates == col+1 }) {
			values = universe[col]
		} else if col < c.from[0].keys {
			values = c.from[0].domains[col]
		}
		var longer [][3]string
		for _, cells := range product {
			for _, cells[col] = range values {
				longer = append(longer, cells)
			}
		}
		product = longer
	}
	return product
}

// fixUpTime returns the exact time of a binding's fix-ups, if it may have any.
func (w *world) fixUpTime(c *naiveConstraint, e env) (int, bool) {
	allows := func(byPeriod bool, f fact) bool {
		e[c.from[0].name] = &f
		defer delete(e, c.from[0].name)
		fails := func(c condition) bool { return c.isTime && c.byPeriod == byPeriod && !c.holds(w, e) }
		return !slices.ContainsFunc(c.count, fails)
	}
	first := 0
	for first <= w.now && !allows(true, fact{period: first}) {
		first++
	}
	if first > w.now || first < w.now && !c.elseInsert {
		return 0, false
	}
	start := w.now * periodLength * ticks
	end := start + periodLength*ticks
	times := []int{start, end - 1}
	for _, f := range e {
		for _, shift := range shifts {
			times = append(times, f.time+shift*ticks-1, f.time+shift*ticks, f.time+shift*ticks+1)
		}
	}
	isLatest := c.elseInsert && slices.ContainsFunc(c.count, func(c condition) bool { return c.isDeadline })
	times = slices.DeleteFunc(times, func(t int) bool {
		return t >= end || t < start && !isLatest || !allows(false, fact{time: t})
	})
	switch {
	case len(times) == 0:
		return 0, false
	case isLatest:
		return slices.Max(times), true
	}
	return slices.Min(times), true
}

func (r *naiveRelation) fixUps() []*fact {
	return slices.DeleteFunc(r.current(), func(f *fact) bool { return !f.isFixUp })
}

// duplicateOf returns the one among some facts of this period that f would duplicate.
func (r *naiveRelation) duplicateOf(f *fact, facts []*fact) *fact {
	width := r.keys
	if width == 0 {
		width = len(f.cells)
	}
	for _, other := range facts {
		if slices.Equal(other.cells[:width], f.cells[:width]) {
			return other
		}
	}
	return nil
}
