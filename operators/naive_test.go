package operators_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// The naive evaluator says what each node should give for the input that it
// really had, straight from the definitions: nested loops over the whole run, no
// state, and probabilities by enumerating worlds.

// A fact is an input tuple.
type fact struct {
	values []tuple.Value
	event  probops.Event
	ref    runtime.Ref
}

// An answer is a tuple that a node should give.
type answer struct {
	period int64
	values []tuple.Value
	p      float64
	links  []string
	// spare holds links that it may have too.
	spare []string
}

type naive struct {
	graph   *runtime.Graph
	periods []*runtime.Period
	node    runtime.Node
	answers []answer
}

// facts returns the possible tuples of an input, from period first to period last.
func (n *naive) facts(input int, first, last int64) (facts []fact) {
	id := n.node.Inputs[input]
	for _, p := range n.periods {
		b := p.Batches[id]
		for row := 0; row < b.Len && first <= p.Number && p.Number <= last; row++ {
			f := fact{event: b.Events.At(row), ref: runtime.Ref{Relation: id, Period: p.Number, Row: int32(row)}}
			for _, column := range b.Cols {
				f.values = append(f.values, column[row])
			}
			if f.event.P() > 0 {
				facts = append(facts, f)
			}
		}
	}
	return facts
}

func (n *naive) eval(e *scalar.Expr, facts ...fact) tuple.Value {
	in := scalar.Input{Len: 1, Dict: n.periods[0].Dict}
	for _, f := range facts {
		b := tuple.NewBatch(n.graph.Relations[f.ref.Relation].Schema, in.Dict)
		b.AppendRow(f.values...)
		in.Sources = append(in.Sources, scalar.Source{Batch: b, P: []float64{f.event.P()}})
	}
	column, err := scalar.NewEvaluator(e).Eval(in)
	if err != nil {
		panic(err)
	}
	return column[0]
}

// eachWorld calls visit with each world's probability, and which facts hold in it.
func eachWorld(facts []fact, visit func(p float64, holds []bool)) {
	var events []probops.Event
	for _, f := range facts {
		events = append(events, f.event)
	}
	worlds, _ := probops.Worlds(events)
	holds := make([]bool, len(facts))
	for w := range worlds {
		for i, e := range events {
			holds[i] = w.Holds(e)
		}
		visit(w.P, holds)
	}
}

func chance(facts []fact, test func(holds []bool) bool) (chance float64) {
	eachWorld(facts, func(p float64, holds []bool) {
		if test(holds) {
			chance += p
		}
	})
	return chance
}

func some(holds []bool) bool { return slices.Contains(holds, true) }

func linkText(role runtime.Role, ref runtime.Ref) string { return fmt.Sprint(role, ref) }

func (n *naive) links(role runtime.Role, facts ...fact) (links []string) {
	for _, f := range facts {
		if role == runtime.Input && n.graph.Relations[f.ref.Relation].Kind == runtime.Table {
			links = append(links, linkText(runtime.Lookup, f.ref))
		} else {
			links = append(links, linkText(role, f.ref))
		}
	}
	return links
}

func (n *naive) give(p *runtime.Period, values []tuple.Value, chance float64, links ...[]string) {
	if chance > 0 {
		n.answers = append(n.answers, answer{period: p.Number, values: values, p: chance, links: slices.Concat(links...)})
	}
}

func project(f fact, cols []int) (values []tuple.Value) {
	for _, c := range cols {
		values = append(values, f.values[c])
	}
	return values
}

func matches(f fact, cols []int, others []fact, otherCols []int) []fact {
	key := project(f, cols)
	return slices.DeleteFunc(slices.Clone(others), func(other fact) bool {
		return slices.Contains(key, tuple.Null) || !slices.Equal(key, project(other, otherCols))
	})
}

func partition(facts []fact, by []int) (groups [][]fact) {
	for _, f := range facts {
		i := slices.IndexFunc(groups, func(g []fact) bool { return slices.Equal(project(g[0], by), project(f, by)) })
		if i < 0 {
			i = len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], f)
	}
	return groups
}

// step adds one period's answers, and reports whether it knows the operator.
func (n *naive) step(p *runtime.Period) bool {
	now := n.facts(0, p.Number, p.Number)
	if operators.Of(n.graph, n.node).Worlds().Linkage != nil {
		return false // only paths can tell
	}
	switch plan := n.node.Plan.(type) {
	case operators.Read:
		n.read(p, plan, now)
	case operators.Filter:
		for _, f := range now {
			if n.eval(plan.Condition, f) == tuple.True {
				n.give(p, f.values, f.event.P(), n.links(runtime.Input, f))
			}
		}
	case operators.Map:
		for _, f := range now {
			values := []tuple.Value{f.values[0]}
			for _, c := range plan.Columns {
				values = append(values, n.eval(c.Value, f))
			}
			n.give(p, values, f.event.P(), n.links(runtime.Input, f))
		}
	case operators.Union:
		for i, cols := range plan.Columns {
			for _, f := range n.facts(i, p.Number, p.Number) {
				n.give(p, project(f, cols), f.event.P(), n.links(runtime.Input, f))
			}
		}
	case operators.Join:
		n.join(p, plan)
	case operators.Except:
		n.except(p, plan, now)
	case operators.Likeliest:
		for _, group := range partition(now, plan.By) {
			slices.SortStableFunc(group, func(a, b fact) int { return cmp.Compare(b.event.P(), a.event.P()) })
			n.give(p, group[0].values, group[0].event.P(), n.links(runtime.Input, group[0]), n.links(runtime.Rival, group[1:]...))
		}
	case operators.Distinct:
		n.groups(p, plan.Grouping, func(values []tuple.Value, group []fact) {
			n.give(p, values, chance(group, some), n.links(runtime.Input, group...))
		})
	case operators.CountDistinct:
		n.groups(p, plan.Grouping, func(values []tuple.Value, group []fact) {
			count := 0.0
			for _, same := range partition(group, []int{plan.Column}) {
				if same[0].values[plan.Column] != tuple.Null {
					count += chance(same, some)
				}
			}
			n.give(p, append(values, tuple.FloatValue(count)), 1, n.links(runtime.Input, group...))
		})
	case operators.Aggregate:
		return n.aggregate(p, plan)
	case operators.Sustained:
		n.sustained(p, plan, now)
	case operators.Hold:
		n.hold(p, plan, now)
	case operators.ExceptInSpan:
		n.exceptInSpan(p, plan)
	case operators.Sequence:
		n.sequence(p, plan)
	default:
		return false
	}
	return true
}

func (n *naive) read(p *runtime.Period, plan operators.Read, now []fact) {
	var added []int
	for c := range n.graph.Relations[n.node.Inputs[1]].Schema {
		if !slices.Contains(plan.TableOn, c) {
			added = append(added, c)
		}
	}
	for _, f := range now {
		rows := matches(f, plan.On, n.facts(1, p.Number, p.Number), plan.TableOn)
		for _, row := range rows {
			n.give(p, slices.Concat(f.values, project(row, added)), f.event.P(), n.links(runtime.Input, f, row))
		}
		if len(rows) == 0 {
			n.give(p, slices.Concat(f.values, tuple.Repeat(tuple.Null, len(added))), f.event.P(), n.links(runtime.Input, f))
		}
	}
}

func (n *naive) join(p *runtime.Period, plan operators.Join) {
	rights := n.facts(1, p.Number-plan.Within, p.Number)
	for _, left := range n.facts(0, p.Number-plan.Within, p.Number) {
		for _, right := range matches(left, plan.On[0], rights, plan.On[1]) {
			pair := []fact{left, right}
			var times []tuple.Value
			for side, f := range pair {
				if !plan.Table[side] {
					times = append(times, f.values[0])
				}
			}
			late := slices.Max(times)
			if n.graph.Clock.Period(late) != p.Number || plan.Within > 0 && int64(late-slices.Min(times)) > plan.Within*n.graph.Clock.Length-plan.Excess ||
				plan.Condition != nil && n.eval(plan.Condition, left, right) != tuple.True {
				continue
			}
			values := []tuple.Value{late}
			for _, c := range plan.Columns {
				values = append(values, pair[c.Side].values[c.Col])
			}
			n.give(p, values, chance(pair, func(holds []bool) bool { return holds[0] && holds[1] }), n.links(runtime.Input, pair...))
		}
	}
}

func (n *naive) except(p *runtime.Period, plan operators.Except, now []fact) {
	second := n.facts(1, p.Number, p.Number)
	for _, f := range now {
		values := f.values
		against := matches(f, plan.By[0], second, plan.By[1])
		if plan.Table[0] {
			values = slices.Insert(values, 0, n.graph.Clock.Start(p.Number))
			if p.Phase == runtime.Draining && second == nil {
				continue
			}
		}
		alone := chance(append(slices.Clone(against), f), func(holds []bool) bool { return slices.Index(holds, true) == len(against) })
		n.give(p, values, alone, n.links(runtime.Input, f), n.links(runtime.Absent, against...))
	}
}

// groups calls visit with the first values, and the tuples, of each result.
func (n *naive) groups(p *runtime.Period, g operators.Grouping, visit func(values []tuple.Value, group []fact)) {
	w := g.Window
	clock := n.graph.Clock
	if w.Unit == runtime.Rows {
		countBy := g.By
		if w.SharesRows {
			countBy = nil
		}
		for _, rows := range partition(n.facts(0, math.MinInt64, p.Number), countBy) {
			for end := int(w.Every); end <= len(rows); end += int(w.Every) {
				for _, group := range partition(rows[max(0, end-int(w.Size)):end], g.By) {
					last := rows[end-1]
					if last.ref.Period == p.Number {
						visit(slices.Concat(last.values[:1], project(group[0], g.By)), group)
					}
				}
			}
		}
		return
	}
	first := p.Number
	times := []tuple.Value{clock.Start(p.Number)}
	if w.Unit == runtime.Periods {
		first = p.Number + 1 - w.Size
		if (p.Number+1)%w.Every != 0 {
			return
		}
		times = append(times, clock.Start(first), clock.Start(p.Number+1))
	}
	facts := n.facts(0, first, p.Number)
	for _, group := range partition(facts, g.By) {
		visit(slices.Concat(times, project(group[0], g.By)), group)
	}
	running := func(q *runtime.Period) bool {
		return q.Phase == runtime.Running && first <= q.Number && q.Number <= p.Number
	}
	if len(facts) == 0 && len(g.By) == 0 && slices.ContainsFunc(n.periods, running) {
		visit(times, nil)
	}
}

// measure returns NaN for null. It can leave out the worlds in which the group has no tuple.
func (n *naive) measure(m operators.Measure, group []fact, givenSome bool) float64 {
	values := make([]tuple.Value, len(group))
	for i, f := range group {
		if m.Value != nil {
			values[i] = n.eval(m.Value, f)
		}
	}
	var total, count, count2, sum, sum2, low, high, nonEmpty, passes float64
	eachWorld(group, func(p float64, holds []bool) {
		if givenSome && !some(holds) {
			return
		}
		numbers := numbersIn(m, values, holds)
		c := float64(len(numbers))
		s := floats.Sum(numbers)
		total += p
		count += p * c
		count2 += p * c * c
		sum += p * s
		sum2 += p * s * s
		if c > 0 {
			low += p * slices.Min(numbers)
			high += p * slices.Max(numbers)
			nonEmpty += p
		}
		accepting := [][]scalar.Op{{scalar.Lt, scalar.Le, scalar.Ne}, {scalar.Le, scalar.Eq, scalar.Ge}, {scalar.Ge, scalar.Gt, scalar.Ne}}
		if slices.Contains(accepting[1+cmp.Compare(c, m.Bound)], m.Compare) {
			passes += p
		}
	})
	if nonEmpty == 0 {
		sum = math.NaN()
	}
	return map[operators.Function]float64{
		operators.Count: count / total, operators.Sum: sum / total, operators.Avg: sum / count,
		operators.Min: low / nonEmpty, operators.Max: high / nonEmpty, operators.Chance: passes / total,
		operators.CountVariance: count2/total - count*count/(total*total),
		operators.SumVariance:   sum2/total - sum*sum/(total*total),
	}[m.Function]
}

// numbersIn returns the values that exist in a world, and are not null.
func numbersIn(m operators.Measure, values []tuple.Value, holds []bool) (numbers []float64) {
	for i, v := range values {
		switch {
		case !holds[i] || v == tuple.Null:
		case m.Value == nil:
			numbers = append(numbers, 0)
		default:
			numbers = append(numbers, v.Number(m.Value.Type))
		}
	}
	return numbers
}
