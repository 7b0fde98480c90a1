package match

// The bounds on an alias's time tell how far from the current period it can look.
// History beyond that is dropped, and a look beyond the hindsight draws a warning.

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// conjuncts splits a query's condition at each "and". For a stream as read, it also
// splits "abs(a.t - b.t) <= span" into the two bounds that it stands for.
func (s *scope) conjuncts(query Select) []*scalar.Expr {
	var all []*scalar.Expr
	for _, c := range query.Where.Conjuncts() {
		all = append(all, s.splitDistance(c)...)
	}
	return all
}

func (s *scope) splitDistance(c *scalar.Expr) []*scalar.Expr {
	whole := []*scalar.Expr{c}
	if c.Op != scalar.Lt && c.Op != scalar.Le {
		return whole
	}
	distance := c.Args[0]
	limit := c.Args[1]
	isDistance := distance.Op == scalar.Call && distance.Func.Name == "abs"
	if !isDistance || limit.Op != scalar.Literal || limit.Value == tuple.Null {
		return whole
	}
	above := comparison(c.Op, distance.Args[0], limit)
	_, comparesTimes := timeComparison(above)
	isRaw := func(source int) bool { return s.views[source] != nil && s.views[source].IsRaw() }
	if !comparesTimes || !slices.ContainsFunc(c.Sources(), isRaw) {
		return whole
	}
	negated := -limit.Value
	if limit.Type == tuple.Float {
		negated = tuple.FloatValue(-limit.Value.Float())
	}
	below := comparison(c.Op.Mirror(), distance.Args[0], scalar.NewLiteral(limit.Type, negated))
	return []*scalar.Expr{above, below}
}

// boundsOn returns the bounds that a query sets on one alias's time.
func (s *scope) boundsOn(source int, query Select) []timeBound {
	var bounds []timeBound
	for _, condition := range s.conjuncts(query) {
		if b, ok := s.timeBoundOn(source, condition); ok {
			bounds = append(bounds, b)
		}
	}
	return bounds
}

// limitReach lowers the reach of a query's aliases to what its conditions allow.
func (s *scope) limitReach(query Select) {
	for range query.From { // each pass follows a chain of bounds one link further
		for _, source := range query.From {
			v := s.views[source]
			for _, b := range s.boundsOn(source, query) {
				if b.isLower() {
					v.reach = min(v.reach, s.greatestAge(b))
				}
			}
		}
	}
}

// greatestAge returns how many periods back a lower bound allows.
func (s *scope) greatestAge(b timeBound) int64 {
	var age int64
	if b.right != nil {
		age = s.views[b.right.Source].reach
		if age == forever || !s.isStreamTime(b.right) {
			return forever
		}
	}
	switch {
	case b.byPeriod:
		return max(0, -b.narrow(always, -age).from)
	case b.offset < 0:
		return age - b.offset/s.env.Clock.Length + 2 // one for rounding, and one for a short day
	}
	return age
}

// leads returns, by source, how many periods ahead of the current one an alias's
// conditions let it look, or forever. Only times that are tied to the current period
// count, since what lies ahead of history may well be past.
func (s *scope) leads() []int64 {
	leads := slices.Repeat([]int64{forever}, len(s.views))
	for range s.views { // each pass follows a chain of bounds one link further
		for _, query := range s.pattern.selects() {
			for _, source := range query.From {
				for _, b := range s.boundsOn(source, query) {
					leads[source] = min(leads[source], s.greatestLead(s.views[source], b, leads))
				}
			}
		}
	}
	return leads
}

// greatestLead returns how many periods ahead a bound allows.
func (s *scope) greatestLead(v *view, b timeBound, leads []int64) int64 {
	if !b.isUpper() || b.right != nil && !s.isStreamTime(b.right) {
		return forever
	}
	var lead int64
	if b.right != nil {
		other := s.views[b.right.Source]
		switch {
		case other.IsRaw() && v.IsRaw():
			lead = leads[other.source]
		case !other.isPinned() && !v.IsRaw():
			return forever
		}
	}
	length := s.env.Clock.Length
	switch {
	case lead == forever:
		return forever
	case b.byPeriod:
		return b.narrow(always, lead).to
	case v.IsRaw():
		return lead + runtime.FloorDiv(b.offset+length-1, length)
	}
	return lead + runtime.FloorDiv(b.offset, length) // a little slack is not meant to reach the next period
}

// conditions returns a query's conjuncts, simplified by the fact that the period of
// a pinned alias is the current one.
func (s *scope) conditions(query Select) []*scalar.Expr {
	isNow := func(e *scalar.Expr) bool { return e == nil || s.isStreamTime(e) && s.views[e.Source].isPinned() }
	var conditions []*scalar.Expr
	for _, condition := range s.conjuncts(query) {
		b, ok := timeComparison(condition)
		comparesNowWithNow := ok && b.op != scalar.Ne && b.byPeriod && isNow(b.left) && isNow(b.right)
		if comparesNowWithNow && b.narrow(always, 0).holds(0) {
			continue
		}
		conditions = append(conditions, replacePeriods(condition, isNow))
	}
	return conditions
}

// replacePeriods puts now() for the period of each time that isNow accepts.
func replacePeriods(e *scalar.Expr, isNow func(*scalar.Expr) bool) *scalar.Expr {
	return e.Replace(func(n *scalar.Expr) *scalar.Expr {
		if n.Op == scalar.PeriodOf && isNow(n.Args[0]) {
			return &scalar.Expr{Op: scalar.Now, Type: tuple.Int}
		}
		return nil
	})
}
