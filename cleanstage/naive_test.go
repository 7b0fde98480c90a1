package cleanstage_test

// The oracle: constraints evaluated by nested loops over everything that was
// ever read, straight from the rules in docs/constraint-equations.md. It shares only the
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
	isRaw    bool
	// raw is the stream as read, with the facts of all periods that have been made.
	raw  *naiveRelation
	keys int // the leading columns that are the key
	keep int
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
	// noLaterThan names an alias after which it allows nothing.
	noLaterThan string
	// equates is the counted column that it fixes, plus 1.
	equates int
}

type naiveConstraint struct {
	forAll, from []alias // the counted stream is first in from
	where, count []condition
	// amount is nil for COUNT. It adds once for each fact, or for each joined row.
	amount      func(env) float64
	addsEachRow bool
	op          string
	k           func(env) (float64, bool)
	confidence  float64
	elseInsert  bool
	// bindings accumulate over a period's rounds.
	bindings []env
}

type world struct {
	now, start, hindsight int
	streams               []*naiveRelation
	constraints           []*naiveConstraint
	system                solver.System
	written               map[string]bool
	groups, rivals        int
}

func (w *world) visible(r *naiveRelation) []*fact {
	return slices.DeleteFunc(slices.Clone(r.facts), func(f *fact) bool {
		return r.keep > 0 && w.now-f.period > r.keep || f.period > w.now+w.hindsight
	})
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

// amountOf returns what a fact adds to a binding's sum, which is 0 if it is not selected.
func (w *world) amountOf(c *naiveConstraint, e env, f *fact, conditions []condition) float64 {
	e[c.from[0].name] = f
	defer delete(e, c.from[0].name)
	amount := 0.0
	for _, joined := range w.extend(e, c.from[1:], conditions) {
		switch {
		case c.amount == nil:
			return 1
		case !c.addsEachRow:
			return c.amount(joined)
		}
		amount += c.amount(joined)
	}
	return amount
}

// A term is a fact in a sum.
type term struct {
	*fact
	amount float64
}

func termsOf(facts []*fact, amount float64) (terms []term) {
	for _, f := range facts {
		terms = append(terms, term{f, amount})
	}
	return terms
}

func expectedSum(terms []term) (sum float64) {
	for _, t := range terms {
		sum += t.amount * t.p
	}
	return sum
}

// A binding is what the rules need to know of one.
type binding struct {
	// y and history are what it counts, and x is its premise's variables.
	y, history []term
	x          []*fact
	read, w    float64
}

func (b binding) counts(f *fact) bool {
	return slices.ContainsFunc(b.y, func(t term) bool { return t.fact == f })
}

func (w *world) bind(c *naiveConstraint, e env) binding {
	b := binding{w: 1}
	for _, f := range w.visible(c.from[0].naiveRelation) {
		t := term{f, w.amountOf(c, e, f, c.count)}
		switch {
		case t.amount == 0:
		case f.isFixed:
			b.history = append(b.history, t)
		case f.isFixUp:
			b.y = append(b.y, t)
		default:
			b.y = append(b.y, t)
			b.read += t.amount * f.p
		}
	}
	var seen []*fact
	for _, a := range c.forAll {
		f := e[a.name]
		switch {
		case slices.Contains(seen, f):
		case f.isFixed:
			b.w *= f.p
		default:
			b.x = append(b.x, f)
		}
		seen = append(seen, f)
	}
	return b
}

func (c *naiveConstraint) cleanedPremises() []alias {
	return slices.DeleteFunc(slices.Clone(c.forAll), func(a alias) bool { return !a.isStream || a.isRaw })
}

func (c *naiveConstraint) atLeast(e env) (float64, bool) {
	k, ok := c.k(e)
	if c.op == ">" && c.amount == nil {
		k++
	}
	return k, ok && k > 0 && c.op[0] != '<'
}

func (c *naiveConstraint) atMost(e env) (float64, bool) {
	k, ok := c.k(e)
	if c.op == "<" && c.amount == nil {
		k--
	}
	return max(0, k), ok && c.op[0] != '>'
}

// write adds a bound on a sum, once.
func (w *world) write(sense solver.Sense, bound float64, terms []term) {
	var variables []int32
	var coefficients []float64
	for _, t := range terms {
		variables = append(variables, t.variable)
		coefficients = append(coefficients, t.amount)
	}
	text := fmt.Sprint(sense, bound, variables, coefficients)
	if len(variables) > 0 && !w.written[text] {
		w.written[text] = true
		w.system.AddWeighted(sense, bound, variables, coefficients)
	}
}

func (w *world) include(c *naiveConstraint, e env) {
	k, ok := c.atLeast(e)
	b := w.bind(c, e)
	history := expectedSum(b.history)
	need := c.confidence*b.w*k - history
	switch {
	case !ok || c.confidence == 1 && need-b.read <= tolerance:
	case c.elseInsert:
		w.write(solver.AtLeast, need, slices.Concat(b.y, termsOf(w.standIns(c, e, b), 1)))
	case len(b.x) == 0:
		w.write(solver.AtLeast, need, b.y)
	default:
		prior := 1.0
		for _, x := range b.x {
			prior *= x.p
		}
		allowance := float64(len(b.x)-1) + (1-c.confidence)*prior
		w.write(solver.AtLeast, -history-b.w*k*allowance, slices.Concat(b.y, termsOf(b.x, -b.w*k)))
	}
}

// A veto is one fact's ban on another.
type veto struct{ x, y *fact }

// vetoes lists the bans of a binding that take just one other fact of this period.
func (w *world) vetoes(c *naiveConstraint, e env) (vetoes []veto) {
	if k, ok := c.atMost(e); !ok || k > 0 {
		return nil
	}
	b := w.bind(c, e)
	for _, y := range b.y {
		others := slices.DeleteFunc(slices.Clone(b.x), func(x *fact) bool { return x == y.fact })
		if len(others) == 1 {
			vetoes = append(vetoes, veto{others[0], y.fact})
		}
	}
	return vetoes
}

// exclude takes all of the period's vetoes, and returns the rivals that must not both be true.
func (w *world) exclude(c *naiveConstraint, e env, all []veto) (exclusive []veto) {
	k, ok := c.atMost(e)
	if !ok {
		return nil
	}
	b := w.bind(c, e)
	confidence := c.confidence * b.w
	banned := slices.Clone(b.y)
	for _, v := range w.vetoes(c, e) {
		if !slices.Contains(all, veto{v.y, v.x}) {
			continue
		}
		banned = slices.DeleteFunc(banned, func(t term) bool { return t.fact == v.y })
		w.write(solver.AtMost, 1+(1-confidence)*v.x.p*v.y.p, termsOf([]*fact{v.x, v.y}, 1))
		if confidence > 1-tolerance {
			exclusive = append(exclusive, v)
		}
	}
	w.groups++
	for _, y := range b.y {
		if k == 1 && c.amount == nil && confidence > 1-tolerance && y.group == 0 {
			y.group = w.groups
		}
	}
	if k > 0 {
		w.write(solver.AtMost, max(0, k/confidence-expectedSum(b.history)), b.y)
	} else {
		w.write(solver.AtMost, (1-confidence)*expectedSum(banned), banned)
	}
	w.capPremise(c, b, k)
	return exclusive
}

func (w *world) capPremise(c *naiveConstraint, b binding, k float64) {
	excess := expectedSum(b.history) - k
	if excess <= tolerance {
		return
	}
	proof := 1.0
	if c.amount != nil {
		var largest, whole float64
		for _, t := range b.history {
			largest = max(largest, t.amount)
			whole += t.amount
		}
		proof = min(largest, whole-k)
	}
	for _, x := range b.x {
		if !b.counts(x) {
			w.write(solver.AtMost, x.p*(1-c.confidence*min(1, excess/proof)), []term{{x, 1}})
		}
	}
}

// excludeAll writes the exclusions, and then makes alternatives of rivals that are in no group.
func (w *world) excludeAll() {
	var vetoes, exclusive []veto
	for _, c := range w.constraints {
		for _, e := range w.extend(env{}, c.forAll, c.where) {
			vetoes = append(vetoes, w.vetoes(c, e)...)
		}
	}
	for _, c := range w.constraints {
		for _, e := range w.extend(env{}, c.forAll, c.where) {
			exclusive = append(exclusive, w.exclude(c, e, vetoes)...)
		}
	}
	for _, v := range exclusive {
		w.rivals++
		hasBoth := func(s *naiveRelation) bool { return slices.Contains(s.facts, v.x) && slices.Contains(s.facts, v.y) }
		if v.x.group == 0 && v.y.group == 0 && slices.ContainsFunc(w.streams, hasBoth) {
			w.groups++
			v.x.group = w.groups
			v.y.group = w.groups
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
		w.write(solver.AtMost, 1, termsOf(group, 1))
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
			f.variable = int32(len(current))
			current = append(current, f)
			w.system.Priors = append(w.system.Priors, f.p)
		}
		w.keepExclusive(s)
	}
	for _, c := range w.constraints {
		for _, e := range c.bindings {
			w.include(c, e)
		}
	}
	w.excludeAll()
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
