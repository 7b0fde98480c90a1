package cleanstage_test

// The oracle: constraints evaluated by nested loops over everything that was
// ever read, straight from the rules in docs/cleaning.md. It shares only the
// numerical solver with the stage.

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
)

const (
	periodLength = 10
	// ticks is how many of the oracle's moments make a unit of time.
	ticks     = 1000
	tolerance = 1e-6
)

// A fact is a tuple of any relation. An empty cell is null.
type fact struct {
	cells [3]string // x, y and n
	// time is in ticks. That of an inserted tuple may lie before its period.
	time, period int
	p            float64
	isFixed      bool // a table's row, or history
	isFixUp      bool
	// group numbers the alternatives that the fact is among, or is 0.
	group    int
	variable int32
}

func (f *fact) label() string {
	text := f.cells[0] + "," + f.cells[1] + "," + f.cells[2]
	if f.isFixUp {
		return "+" + text
	}
	return text
}

type naiveRelation struct {
	name     string
	isStream bool
	keys     int // the leading columns that are the key
	keep     int
	// exclusiveBy gives what its alternatives agree on. It is nil if it has none.
	exclusiveBy func(*fact) string
	domains     [3][]string
	isSeen      [3]bool // whether a domain grows with the readings
	facts       []*fact
}

// An env gives each alias its fact.
type env map[string]*fact

type alias struct {
	name string
	*naiveRelation
}

// A condition is its text and what that means.
type condition struct {
	text  string
	holds func(*world, env) bool
	// isTime means that it compares times, and byPeriod that it compares their periods.
	isTime, byPeriod bool
	// isDeadline means that it bounds an exact time from above.
	isDeadline bool
	// looksBack means that it allows nothing later than another alias.
	looksBack bool
	// equates is the counted column that it fixes, plus 1.
	equates int
}

type naiveConstraint struct {
	forAll, from []alias // the counted stream is first in from
	where, count []condition
	op           string
	k            func(env) (float64, bool)
	confidence   float64
	elseInsert   bool
	// bindings accumulate over a period's rounds.
	bindings []env
}

type world struct {
	now, start  int
	streams     []*naiveRelation
	constraints []*naiveConstraint
	system      solver.System
	written     map[string]bool
	groups      int
}

func (w *world) visible(r *naiveRelation) []*fact {
	return slices.DeleteFunc(slices.Clone(r.facts), func(f *fact) bool { return r.keep > 0 && w.now-f.period > r.keep })
}

func (w *world) all(conditions []condition, e env) bool {
	return !slices.ContainsFunc(conditions, func(c condition) bool { return !c.holds(w, e) })
}

// extend returns every way to bind the aliases that meets the conditions.
func (w *world) extend(e env, aliases []alias, conditions []condition) (found []env) {
	if len(aliases) == 0 {
		if w.all(conditions, e) {
			return []env{maps.Clone(e)}
		}
		return nil
	}
	for _, f := range w.visible(aliases[0].naiveRelation) {
		e[aliases[0].name] = f
		found = append(found, w.extend(e, aliases[1:], conditions)...)
	}
	delete(e, aliases[0].name)
	return found
}

func (w *world) selects(c *naiveConstraint, e env, f *fact, conditions []condition) bool {
	e[c.from[0].name] = f
	defer delete(e, c.from[0].name)
	return len(w.extend(e, c.from[1:], conditions)) > 0
}

// A tally is what the rules need to know of one binding.
type tally struct {
	y, x             []*fact
	history, read, w float64
}

func (w *world) tally(c *naiveConstraint, e env) tally {
	t := tally{w: 1}
	for _, f := range w.visible(c.from[0].naiveRelation) {
		switch {
		case !w.selects(c, e, f, c.count):
		case f.isFixed:
			t.history += f.p
		case f.isFixUp:
			t.y = append(t.y, f)
		default:
			t.y, t.read = append(t.y, f), t.read+f.p
		}
	}
	var seen []*fact
	for _, a := range c.forAll {
		switch f := e[a.name]; {
		case slices.Contains(seen, f):
		case f.isFixed:
			seen, t.w = append(seen, f), t.w*f.p
		default:
			seen, t.x = append(seen, f), append(t.x, f)
		}
	}
	return t
}

func (c *naiveConstraint) atLeast(e env) (float64, bool) {
	k, ok := c.k(e)
	if c.op == ">" {
		k++
	}
	return k, ok && k > 0 && c.op[0] != '<'
}

func (c *naiveConstraint) atMost(e env) (float64, bool) {
	k, ok := c.k(e)
	if c.op == "<" {
		k--
	}
	return max(0, k), ok && c.op[0] != '>'
}

// write adds Σy − weight·Σx against a bound, once.
func (w *world) write(sense solver.Sense, bound float64, y, x []*fact, weight float64) {
	var variables []int32
	var coefficients []float64
	for _, f := range y {
		variables, coefficients = append(variables, f.variable), append(coefficients, 1)
	}
	for _, f := range x {
		variables, coefficients = append(variables, f.variable), append(coefficients, -weight)
	}
	if text := fmt.Sprint(sense, bound, variables, coefficients); len(variables) > 0 && !w.written[text] {
		w.written[text] = true
		w.system.AddWeighted(sense, bound, variables, coefficients)
	}
}

func (w *world) include(c *naiveConstraint, e env) {
	k, ok := c.atLeast(e)
	t := w.tally(c, e)
	need := c.confidence*t.w*k - t.history
	switch {
	case !ok || c.confidence == 1 && need-t.read <= tolerance:
	case c.elseInsert:
		w.write(solver.AtLeast, need, slices.Concat(t.y, w.standIns(c, e, t)), nil, 0)
	case len(t.x) == 0:
		w.write(solver.AtLeast, need, t.y, nil, 0)
	default:
		prior := 1.0
		for _, x := range t.x {
			prior *= x.p
		}
		w.write(solver.AtLeast, -t.history-t.w*k*(float64(len(t.x)-1)+(1-c.confidence)*prior), t.y, t.x, t.w*k)
	}
}

func (w *world) exclude(c *naiveConstraint, e env) {
	k, ok := c.atMost(e)
	if !ok {
		return
	}
	t := w.tally(c, e)
	confidence, priors := c.confidence*t.w, 0.0
	w.groups++
	for _, f := range t.y {
		if priors += f.p; k == 1 && confidence > 1-tolerance && f.group == 0 {
			f.group = w.groups
		}
	}
	if k > 0 {
		w.write(solver.AtMost, max(0, k/confidence-t.history), t.y, nil, 0)
	} else {
		w.write(solver.AtMost, (1-confidence)*priors, t.y, nil, 0)
	}
	for _, x := range t.x {
		if t.history > k+tolerance && !slices.Contains(t.y, x) {
			w.write(solver.AtMost, x.p*(1-c.confidence*min(1, t.history-k)), []*fact{x}, nil, 0)
		}
	}
}

// keepExclusive groups a stream's own alternatives, and bounds each group.
func (w *world) keepExclusive(s *naiveRelation) {
	for _, first := range s.current() {
		if s.exclusiveBy == nil || first.group > 0 {
			continue
		}
		group := slices.DeleteFunc(s.current(), func(f *fact) bool { return s.exclusiveBy(f) != s.exclusiveBy(first) })
		w.groups++
		for _, f := range group {
			f.group = w.groups
		}
		w.write(solver.AtMost, 1, group, nil, 0)
	}
}

// clean solves the current facts, and reports whether there was a conflict.
func (w *world) clean() (hasConflict bool, err error) {
	for _, c := range w.constraints {
		c.bindings = nil
	}
	for added := true; added; {
		added = w.addFixUps()
	}
	w.system.Reset()
	w.written = make(map[string]bool)
	var current []*fact
	for _, s := range w.streams {
		for _, f := range s.current() {
			f.variable, current, w.system.Priors = int32(len(current)), append(current, f), append(w.system.Priors, f.p)
		}
		w.keepExclusive(s)
	}
	for _, c := range w.constraints {
		for _, e := range c.bindings {
			w.include(c, e)
		}
		for _, e := range w.extend(env{}, c.forAll, c.where) {
			w.exclude(c, e)
		}
	}
	solution, err := new(solver.Solver).Solve(context.Background(), &w.system)
	if err != nil {
		return false, err
	}
	for i, f := range current {
		f.p = solution.P[i]
	}
	return slices.ContainsFunc(solution.Shortfalls, func(s solver.Shortfall) bool { return s.By > 10*tolerance }), nil
}

func (r *naiveRelation) current() []*fact {
	return slices.DeleteFunc(slices.Clone(r.facts), func(f *fact) bool { return f.isFixed })
}
