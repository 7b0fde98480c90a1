package worlds

import (
	"fmt"
	"iter"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// Where periods are linked, a world has a path for each tracked thing: its state in each
// period. A path's probability is that of its last state, times the chance of each state
// given the one after it. So the worlds differ for each period that is checked.

// A Path is one history of a tracked thing.
type Path struct {
	P float64
	// States has its state in each period, and Events the event of the stream's tuple for that.
	States []tuple.Value
	Events []probops.Event
}

// Paths yields the paths of a thing through some periods, as they were believed in the last
// of those that was running. Each is valid until the next.
func Paths(g *runtime.Graph, stream runtime.ID, periods []*runtime.Period, thing []tuple.Value) iter.Seq[Path] {
	return func(yield func(Path) bool) {
		w := walker{stream: stream, chain: g.Relations[stream].Chain, periods: periods, thing: thing, yield: yield}
		w.states = tuple.Repeat(tuple.Null, len(periods))
		w.events = make([]probops.Event, len(periods))
		last := w.runningBefore(len(periods))
		w.branch(last, 1, w.beliefs(last))
	}
}

type walker struct {
	stream  runtime.ID
	chain   *runtime.Chain
	periods []*runtime.Period
	thing   []tuple.Value
	states  []tuple.Value
	events  []probops.Event
	yield   func(Path) bool
}

// An option is a state, which may be null, and its probability.
type option struct {
	state tuple.Value
	p     float64
}

// runningBefore returns the last period before one that was running, or -1.
func (w *walker) runningBefore(i int) int {
	i--
	for i >= 0 && w.periods[i].Phase != runtime.Running {
		i--
	}
	return i
}

// rows returns those of a batch that have the thing in some columns, and can exist.
func (w *walker) rows(b *tuple.Batch, cols [][]tuple.Value) (rows []int) {
	for row := range b.Len {
		if slices.Equal(valuesAt(cols, row), w.thing) && b.Events.P(row) > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

func valuesAt(cols [][]tuple.Value, row int) (values []tuple.Value) {
	for _, column := range cols {
		values = append(values, column[row])
	}
	return values
}

// beliefs returns the thing's states in a period, with null last.
func (w *walker) beliefs(i int) (options []option) {
	rest := 1.0
	if i >= 0 {
		b := w.periods[i].Batches[w.stream]
		for _, row := range w.rows(b, b.Select(w.chain.By)) {
			options = append(options, option{b.Cols[w.chain.State][row], b.Events.P(row)})
			rest -= b.Events.P(row)
		}
	}
	return append(options, option{tuple.Null, rest})
}

// origins returns where the thing was before a period, given its state in it.
func (w *walker) origins(i int, state tuple.Value) (options []option) {
	links := w.periods[i].Batches[w.chain.Links]
	rows := w.rows(links, links.Cols[1:1+len(w.thing)])
	rest := 1.0
	cols := links.Cols[1+len(w.thing):]
	for _, row := range rows {
		if cols[0][row] == state {
			options = append(options, option{cols[1][row], cols[2][row].Float()})
			rest -= cols[2][row].Float()
		}
	}
	if options == nil && state == tuple.Null {
		return unlinkedOrigins(w.beliefs(w.runningBefore(i)), w.beliefs(i))
	}
	return append(options, option{state, rest})
}

// unlinkedOrigins returns those of null when it has no links.
func unlinkedOrigins(before, now []option) (options []option) {
	was := max(0, before[len(before)-1].p)
	is := now[len(now)-1].p
	if is <= was {
		return []option{{tuple.Null, 1}}
	}
	for _, o := range before[:len(before)-1] {
		options = append(options, option{o.state, o.p / (1 - was) * (is - was) / is})
	}
	return append(options, option{tuple.Null, was / is})
}

// negligible is the probability of paths that are left out. All that a check may have
// together are well within its tolerance.
const negligible = 1e-15

// branch yields the paths that take each option in a period, and reports whether to go on.
func (w *walker) branch(i int, p float64, options []option) bool {
	if i < 0 {
		return w.yield(Path{p, w.states, w.events})
	}
	b := w.periods[i].Batches[w.stream]
	rows := w.rows(b, b.Select(w.chain.By))
	for _, o := range options {
		if p*o.p < negligible {
			continue
		}
		w.states[i] = tuple.Null // as is any that the period does not list
		w.events[i] = probops.Event{}
		for _, row := range rows {
			if b.Cols[w.chain.State][row] == o.state {
				w.states[i] = o.state
				w.events[i] = b.Events.At(row)
			}
		}
		if !w.branch(w.runningBefore(i), p*o.p, w.origins(i, w.states[i])) {
			return false
		}
	}
	return true
}

// An outcome is a part of the input in which the tracked things' paths have been settled.
type outcome struct {
	part
	p float64
}

// maxPaths is the most paths that one thing may have in a span.
const maxPaths = 1 << 20

// outcomes returns what a part can become, by its things' paths. Their tuples are then
// certain or gone, and the others are as they were.
func (c *checker) outcomes(periods []*runtime.Period, in part) ([]outcome, error) {
	all := []outcome{{in, 1}}
	for _, thing := range c.trackedIn(periods, in) {
		fates, err := c.fates(periods, in, thing)
		if err == nil && len(all)*len(fates) > maxWorlds {
			err = c.admit(float64(len(all)*len(fates)), periods[len(periods)-1])
		}
		if err != nil {
			return nil, err
		}
		var next []outcome
		for _, o := range all {
			for _, f := range fates {
				next = append(next, outcome{o.settled(thing.tuples, f.exists), o.p * f.p})
			}
		}
		all = next
	}
	return all, nil
}

// A trackedThing has those of a part's tuples that have the events of its states.
type trackedThing struct {
	name   []tuple.Value
	tuples []position
}

func (c *checker) trackedIn(periods []*runtime.Period, in part) (things []*trackedThing) {
	linkage := c.plan.Worlds().Linkage
	if linkage == nil {
		return nil
	}
	for period, batches := range in {
		states := periods[period].Batches[c.node.Inputs[len(linkage.Things)]]
		for input, cols := range linkage.Things {
			b := batches[input]
			for row := range b.Len {
				name := valuesAt(b.Select(cols), row)
				isState := func(state int) bool { return states.Events.At(state) == b.Events.At(row) }
				if !slices.ContainsFunc((&walker{thing: name}).rows(states, states.Select(linkage.By)), isState) {
					continue
				}
				i := slices.IndexFunc(things, func(t *trackedThing) bool { return slices.Equal(t.name, name) })
				if i < 0 {
					i = len(things)
					things = append(things, &trackedThing{name: name})
				}
				things[i].tuples = append(things[i].tuples, position{period, input, row})
			}
		}
	}
	return things
}

// A fate says which of a thing's tuples exist, on some of its paths.
type fate struct {
	exists []bool
	p      float64
}

func (c *checker) fates(periods []*runtime.Period, in part, thing *trackedThing) (fates []fate, err error) {
	stream := c.node.Inputs[len(c.plan.Worlds().Linkage.Things)]
	numbers := make(map[string]int)
	paths := 0
	for path := range Paths(c.graph, stream, periods, thing.name) {
		paths++
		if paths > maxPaths {
			return nil, c.admit(float64(paths), periods[len(periods)-1])
		}
		var exists []bool
		for _, at := range thing.tuples {
			exists = append(exists, in[at.period][at.input].Events.At(at.row) == path.Events[at.period])
		}
		label := fmt.Sprint(exists)
		if _, seen := numbers[label]; !seen {
			numbers[label] = len(fates)
			fates = append(fates, fate{exists: exists})
		}
		fates[numbers[label]].p += path.P
	}
	return fates, nil
}

// settled returns the part with some of its tuples made certain, or impossible.
func (p part) settled(tuples []position, exists []bool) part {
	settled := make(part, len(p))
	for period, batches := range p {
		for input, b := range batches {
			var events probops.Builder
			for row := range b.Len {
				i := slices.Index(tuples, position{period, input, row})
				switch {
				case i < 0:
					events.Append(b.Events.At(row))
				case exists[i]:
					events.Append(probops.Certain())
				default:
					events.Append(probops.Event{})
				}
			}
			changed := *b
			changed.Events = events.Events()
			settled[period] = append(settled[period], &changed)
		}
	}
	return settled
}
