package operators

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/runtime"
)

// This file follows a tracked stream through a diagram, to find the operators that
// can use its links, and those that go without.

// tracking says how a relation's events come from a tracked stream.
type tracking struct {
	tracked bool
	stream  runtime.ID
	// own means that each tuple is certain, or has the event of one of the stream's
	// tuples in its period. things then lists, for each of the columns that name a
	// thing, those that hold it here.
	own    bool
	things [][]int
	// summarised means that events stand for a thing's history. Two such events of one
	// thing depend on each other more than they show. Tuples that agree in one column
	// from each list in apart are of different things, unless they are tangled.
	summarised bool
	apart      [][]int
	tangled    bool
}

func trackingOf(stream runtime.ID, chain *runtime.Chain) tracking {
	if chain == nil {
		return tracking{}
	}
	t := tracking{tracked: true, stream: stream, own: true}
	for _, col := range chain.By {
		t.things = append(t.things, []int{col})
	}
	return t
}

// mixedWith is for the events of two uncertain relations together.
func (t tracking) mixedWith(other tracking) tracking {
	if !t.tracked {
		t, other = other, t
	}
	t.own = t.own && other.own && t.stream == other.stream
	t.tangled = t.tangled || other.tangled || t.summarised && other.summarised
	t.summarised = t.summarised || other.summarised
	return t
}

// link gives the node a stream's links, if it can use them.
func (a *analysis) link(chains Chains) {
	linking := a.plan.Linking()
	first := slices.IndexFunc(a.inputs, func(in Dependence) bool { return in.tracked })
	if linking.With == nil || first < 0 {
		return
	}
	stream := a.inputs[first].stream
	for _, in := range a.inputs {
		if in.periodsShare || in.estimated || in.tracked && (!in.own || in.stream != stream) {
			return
		}
	}
	things := make([][]int, len(a.inputs))
	for part := range a.inputs[first].things {
		cols := a.thingColumns(part, linking.AnyKeys)
		if cols == nil {
			return
		}
		for input, col := range cols {
			things[input] = append(things[input], col)
		}
	}
	a.linkage = &Linkage{Chain: *chains.Link(stream), Things: things}
	a.plan = linking.With(a.linkage)
	a.node.Inputs = append(a.node.Inputs, stream, a.linkage.Links)
}

// thingColumns returns the key, in each input, that holds one part of a thing's name.
func (a *analysis) thingColumns(part int, anyKeys bool) []int {
	keys := a.keys()
	for i := range keys[0] {
		var cols []int
		for input, in := range a.inputs {
			if !in.tracked || slices.Contains(in.things[part], keys[input][i]) {
				cols = append(cols, keys[input][i])
			}
		}
		if len(cols) == len(a.inputs) {
			return cols
		}
	}
	holders := a.inputs[0].things
	if anyKeys && len(holders[part]) > 0 {
		return holders[part][:1]
	}
	return nil
}

// keys returns, for each input, the columns in which tuples agree if they are combined.
func (a *analysis) keys() [][]int {
	keys := make([][]int, len(a.inputs))
	copy(keys, a.plan.Partitioning().Keys)
	keys[0] = slices.Concat(keys[0], a.plan.Worlds().Terms)
	return keys
}

// follow finds where the columns that tracking lists are in the node's result.
func (a *analysis) follow(result tracking) tracking {
	result.things = nil
	result.apart = nil
	for input, in := range a.inputs {
		if result.own && in.own && result.things == nil {
			for part := range in.things {
				result.things = append(result.things, a.copies(func(from int) ([]int, bool) {
					return partOf(a.inputs[from].things, part), a.inputs[from].own
				}))
			}
		}
		for _, cols := range a.apartIn(input) {
			result.apart = append(result.apart, a.copies(func(from int) ([]int, bool) { return cols, from == input }))
		}
	}
	return result
}

func partOf(things [][]int, part int) []int {
	if part < len(things) {
		return things[part]
	}
	return nil
}

// apartIn returns the columns of an input that tell one thing's results apart.
func (a *analysis) apartIn(input int) (apart [][]int) {
	if a.linkage == nil {
		return a.inputs[input].apart
	}
	for _, col := range a.keys()[0] {
		if input == 0 && !slices.Contains(a.linkage.Things[0], col) {
			apart = append(apart, []int{col})
		}
	}
	return apart
}

// copies returns the columns of the result that hold some value. holders lists the
// columns of an input that do, or says that the input's tuples do not matter.
func (a *analysis) copies(holders func(input int) (cols []int, matters bool)) (found []int) {
	keys := a.keys()
	holds := func(c InputColumn) bool {
		cols, matters := holders(c.Input)
		return matters && slices.Contains(cols, c.Col)
	}
	// The tuples of a pair agree in their keys.
	matchesHolder := func(c InputColumn) bool {
		i := slices.Index(keys[c.Input], c.Col)
		return i >= 0 && len(keys) == 2 && i < len(keys[1-c.Input]) && holds(InputColumn{1 - c.Input, keys[1-c.Input][i]})
	}
	strays := func(c InputColumn) bool {
		_, matters := holders(c.Input)
		return matters && !holds(c)
	}
	for col, source := range Sources(a.graph, *a.node) {
		has := slices.ContainsFunc(source.From, holds) || slices.ContainsFunc(source.From, matchesHolder)
		if source.Kind == Copied && has && !slices.ContainsFunc(source.From, strays) {
			found = append(found, col)
		}
	}
	return found
}

// caveat says what the node takes for independent that is not, if anything.
func (a *analysis) caveat(chains Chains) string {
	linking := a.plan.Linking()
	for input, in := range a.inputs {
		if !in.tracked || linking.Joint == NoJoint {
			continue
		}
		stream := a.graph.Relations[in.stream]
		singly := slices.Contains(linking.Singly, input)
		var others []Dependence // the later inputs from the same stream
		for _, other := range a.inputs[input+1:] {
			if other.tracked && other.stream == in.stream {
				others = append(others, other)
			}
		}
		switch {
		case linking.Joint == AcrossPeriods && (!singly || others != nil):
			return a.independentPeriods(stream, chains)
		case in.summarised && (together(others).summarised || !singly && a.mixesSummaries(input)):
			return fmt.Sprintf("%s takes its tuples as independent, though several can rest on the same periods of %s; "+
				"ask one operator the whole question if you can", a.node.Name, stream.Name)
		}
	}
	return ""
}

func (a *analysis) independentPeriods(stream runtime.Relation, chains Chains) string {
	message := fmt.Sprintf("%s takes the periods of %s as independent, though they are linked, "+
		"so its figures can be far off", a.node.Name, stream.Name)
	if a.plan.Linking().With == nil {
		return message
	}
	var names []string
	for _, column := range pick(stream.Schema, chains.Linkable(stream.ID).By) {
		names = append(names, column.Name)
	}
	return fmt.Sprintf("%s; to use the links, group by %s, and give it the tuples of %s through row-wise operators only",
		message, wording.List(names, "and"), stream.Name)
}

// mixesSummaries reports whether one result can be made from two of an input's summaries
// of one thing.
func (a *analysis) mixesSummaries(input int) bool {
	keys := a.keys()[input]
	ignores := func(cols []int) bool {
		return !slices.ContainsFunc(cols, func(col int) bool { return slices.Contains(keys, col) })
	}
	return a.inputs[input].tangled || slices.ContainsFunc(a.inputs[input].apart, ignores)
}
