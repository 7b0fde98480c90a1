package operators_test

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

// This file is the naive evaluator of the operators that follow groups through time.

// admits reports whether a result's links are the answer's, and perhaps some spare ones.
func (a answer) admits(links []string) bool {
	if a.spare == nil {
		return slices.Equal(slices.Sorted(slices.Values(a.links)), links)
	}
	lacks := func(link string) bool { return !slices.Contains(links, link) }
	isStray := func(link string) bool { return !slices.Contains(a.links, link) && !slices.Contains(a.spare, link) }
	return !slices.ContainsFunc(a.links, lacks) && !slices.ContainsFunc(links, isStray)
}

// mayLink lets the answer that was just given, if one was, have some more links.
func (n *naive) mayLink(given int, links ...[]string) {
	if len(n.answers) > given {
		n.answers[given].spare = append([]string{}, slices.Concat(links...)...)
	}
}

func (f fact) time() int64 { return int64(f.values[0]) }

func where(facts []fact, keep func(fact) bool) []fact {
	return slices.DeleteFunc(slices.Clone(facts), func(f fact) bool { return !keep(f) })
}

func sameGroup(f fact, by []int, facts []fact) []fact {
	return where(facts, func(other fact) bool { return slices.Equal(project(f, by), project(other, by)) })
}

// chanceThat returns the probability that a test passes, of some lists of facts with only
// those that exist.
func chanceThat(test func(existing [][]fact) bool, lists ...[]fact) float64 {
	return chance(slices.Concat(lists...), func(holds []bool) bool {
		existing := make([][]fact, len(lists))
		for i, list := range lists {
			for _, f := range list {
				if holds[0] {
					existing[i] = append(existing[i], f)
				}
				holds = holds[1:]
			}
		}
		return test(existing)
	})
}

func (n *naive) sustained(p *runtime.Period, plan operators.Sustained, now []fact) {
	for _, group := range partition(now, plan.By) {
		span := sameGroup(group[0], plan.By, n.facts(0, p.Number-plan.For+1, p.Number))
		always := chanceThat(func(existing [][]fact) bool {
			periods := make(map[int64]bool)
			for _, f := range existing[0] {
				periods[f.ref.Period] = true
			}
			return len(periods) == int(plan.For)
		}, span)
		values := append([]tuple.Value{n.graph.Clock.Start(p.Number)}, project(group[0], plan.By)...)
		n.give(p, values, always, n.links(runtime.Input, span...))
	}
}

func (n *naive) hold(p *runtime.Period, plan operators.Hold, now []fact) {
	for _, f := range now {
		n.give(p, f.values, f.event.P(), n.links(runtime.Input, f))
	}
	span := n.facts(0, p.Number-plan.For, p.Number)
	var others []int
	for col := 1; col < len(n.graph.Relations[n.node.Inputs[0]].Schema); col++ {
		others = append(others, col)
	}
	for _, twins := range partition(n.facts(0, p.Number-plan.For, p.Number-1), others) {
		group := sameGroup(twins[0], plan.By, span)
		latest := chanceThat(func(existing [][]fact) bool {
			if existing[0] == nil || p.Phase != runtime.Running {
				return false
			}
			last := existing[0][len(existing[0])-1]
			return last.ref.Period < p.Number && slices.Equal(last.values[1:], twins[0].values[1:])
		}, group)
		given := len(n.answers)
		n.give(p, append([]tuple.Value{n.graph.Clock.Start(p.Number)}, twins[0].values[1:]...), latest)
		n.mayLink(given, n.links(runtime.Input, twins...), n.links(runtime.Absent, group...))
	}
}

func (n *naive) exceptInSpan(p *runtime.Period, plan operators.ExceptInSpan) {
	for _, f := range n.facts(0, math.MinInt64, p.Number) {
		deadline := f.time() + plan.After.Length
		values := f.values
		if plan.After.Length > 0 {
			values = slices.Concat([]tuple.Value{tuple.Value(deadline)}, f.values[1:], f.values[:1])
		}
		if n.graph.Clock.Period(tuple.Value(deadline)) != p.Number || plan.After.Length > 0 && p.Phase != runtime.Running {
			continue
		}
		against := where(matches(f, plan.By[0], n.facts(1, math.MinInt64, p.Number), plan.By[1]), func(other fact) bool {
			return f.time()-plan.Before.Length <= other.time() && other.time() <= deadline
		})
		alone := chanceThat(func(existing [][]fact) bool { return existing[0] != nil && existing[1] == nil }, []fact{f}, against)
		n.give(p, values, alone, n.links(runtime.Input, f), n.links(runtime.Absent, against...))
	}
}

func (n *naive) sequence(p *runtime.Period, plan operators.Sequence) {
	last := plan.Steps - 1
	for _, f := range n.facts(last, p.Number, p.Number) {
		lists := make([][]fact, plan.Steps+1)
		var spare []string
		for input, by := range plan.By {
			lists[input] = where(matches(f, plan.By[last], n.facts(input, math.MinInt64, p.Number), by), func(other fact) bool {
				return f.time()-plan.Within.Length <= other.time() && other.time() < f.time()
			})
			role := runtime.Input
			if input == plan.Steps {
				role = runtime.Absent
			}
			spare = append(spare, n.links(role, lists[input]...)...)
		}
		lists[last] = []fact{f}
		needed := n.links(runtime.Input, f)
		given := len(n.answers)
		n.give(p, f.values, chanceThat(func(existing [][]fact) bool { return n.completes(plan, existing, nil) }, lists...), needed)
		n.mayLink(given, spare)
	}
}

// completes reports whether some steps can be extended to a whole match.
func (n *naive) completes(plan operators.Sequence, lists [][]fact, steps []fact) bool {
	if len(steps) == plan.Steps {
		between := func(f fact) bool { return steps[0].time() < f.time() && f.time() < steps[len(steps)-1].time() }
		return !slices.ContainsFunc(lists[plan.Steps], between) && (plan.Where == nil || n.eval(plan.Where, steps...) == tuple.True)
	}
	return slices.ContainsFunc(lists[len(steps)], func(next fact) bool {
		rises := len(steps) == 0 || next.time() > steps[len(steps)-1].time()
		return rises && n.completes(plan, lists, append(slices.Clip(steps), next))
	})
}

func (n *naive) aggregate(p *runtime.Period, plan operators.Aggregate) bool {
	give := func(values []tuple.Value, group []fact, exists float64, row ...fact) {
		for _, m := range plan.Measures {
			values = append(values, n.figure(m, group, exists, row))
		}
		n.give(p, values, exists, n.links(runtime.Input, group...), n.links(runtime.Input, row...))
	}
	switch {
	case plan.Window.Gap.Length > 0:
		n.sessions(p, plan.Grouping, func(values []tuple.Value, group []fact) { give(values, group, chance(group, some)) })
	case plan.Over == nil:
		n.groups(p, plan.Grouping, func(values []tuple.Value, group []fact) { give(values, group, 1) })
	default:
		n.groups(p, operators.Grouping{Window: plan.Window}, func(times []tuple.Value, all []fact) {
			for _, row := range n.facts(1, p.Number, p.Number) {
				key := project(row, plan.Over)
				group := where(all, func(f fact) bool { return slices.Equal(project(f, plan.By), key) })
				give(slices.Concat(times, key), group, 1, row)
			}
		})
	}
	return true
}

// sessions is groups for those that end in a period.
func (n *naive) sessions(p *runtime.Period, g operators.Grouping, visit func(values []tuple.Value, group []fact)) {
	gap := g.Window.Gap.Length
	for _, rest := range partition(n.facts(0, math.MinInt64, math.MaxInt64), g.By) {
		for len(rest) > 0 {
			last := rest[slices.IndexFunc(rest, func(f fact) bool {
				next := where(rest, func(other fact) bool { return f.time() < other.time() && other.time() <= f.time()+gap })
				return chance(next, some) < 0.5
			})]
			end := tuple.Value(last.time() + gap)
			session := where(rest, func(f fact) bool { return f.values[0] <= end })
			rest = rest[len(session):]
			start := slices.IndexFunc(session, func(f fact) bool {
				return chance(where(session, func(other fact) bool { return other.time() <= f.time() }), some) >= 0.5
			})
			if n.graph.Clock.Period(end) == p.Number {
				visit(append([]tuple.Value{end, session[max(0, start)].values[0], end}, project(last, g.By)...), session)
			}
		}
	}
}

// figure returns a measure of a group, given that the result exists.
func (n *naive) figure(m operators.Measure, group []fact, exists float64, row []fact) tuple.Value {
	if m.RowBound != nil {
		m.Bound = n.eval(m.RowBound, row[0]).Number(m.RowBound.Type)
	}
	if !m.Chooses() && !m.Weighs() {
		return tuple.FloatValue(n.measure(m, group, exists < 1))
	}
	group = where(group, func(f fact) bool {
		return n.eval(m.Value, f) != tuple.Null && (m.Key == nil || n.eval(m.Key, f) != tuple.Null)
	})
	compare := func(e *scalar.Expr, a, b fact) int {
		return tuple.Compare(e.Type, n.periods[0].Dict, n.eval(e, a), n.eval(e, b))
	}
	slices.SortStableFunc(group, func(a, b fact) int { return cmp.Or(cmp.Compare(a.time(), b.time()), compare(m.Value, a, b)) })
	switch m.Function {
	case operators.Last:
		slices.Reverse(group)
	case operators.ArgMin:
		slices.SortStableFunc(group, func(a, b fact) int { return compare(m.Key, a, b) })
	case operators.ArgMax:
		slices.SortStableFunc(group, func(a, b fact) int { return compare(m.Key, b, a) })
	case operators.Quantile:
		slices.SortStableFunc(group, func(a, b fact) int { return compare(m.Value, a, b) })
		return n.quantile(m, group)
	case operators.StdDev:
		return n.deviation(m, group, exists)
	case operators.List:
		return n.list(m, group)
	default:
	}
	return n.likeliestWinner(m, group)
}

func (n *naive) likeliestWinner(m operators.Measure, ranked []fact) tuple.Value {
	wins := make(map[tuple.Value]float64)
	canWin := make([]bool, len(ranked))
	eachWorld(ranked, func(p float64, holds []bool) {
		winner := slices.Index(holds, true)
		if winner >= 0 {
			wins[n.eval(m.Value, ranked[winner])] += p
			canWin[winner] = true
		}
	})
	best := tuple.Null
	for i, f := range ranked {
		v := n.eval(m.Value, f)
		if canWin[i] && wins[v] > wins[best]+1e-12 {
			best = v
		}
	}
	return best
}

func expectedCount(facts []fact) (count float64) {
	for _, f := range facts {
		count += f.event.P()
	}
	return count
}

func (n *naive) quantile(m operators.Measure, sorted []fact) tuple.Value {
	for i, f := range sorted {
		if expectedCount(sorted[:i+1]) >= m.Level*expectedCount(sorted)*(1-1e-9) {
			return n.eval(m.Value, f)
		}
	}
	return tuple.Null
}

func (n *naive) deviation(m operators.Measure, group []fact, exists float64) tuple.Value {
	var values, weights []float64
	for _, f := range group {
		values = append(values, n.eval(m.Value, f).Number(m.Value.Type))
		weights = append(weights, f.event.P()/exists)
	}
	if expectedCount(group)/exists < 2-1e-12 {
		return tuple.Null
	}
	return tuple.FloatValue(math.Sqrt(max(0, stat.Variance(values, weights))))
}

func (n *naive) list(m operators.Measure, sorted []fact) tuple.Value {
	dict := n.periods[0].Dict
	var texts []string
	for _, f := range where(sorted, func(f fact) bool { return f.event.P() > 0.5 }) {
		texts = append(texts, string(tuple.AppendText(nil, m.Value.Type, n.eval(m.Value, f), dict, time.UTC)))
	}
	if texts == nil {
		return tuple.Null
	}
	return dict.Intern(strings.Join(texts, m.Separator))
}
