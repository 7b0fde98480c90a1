package worlds

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// A part is some or all of a node's input over a span: a batch for each input, in
// each period.
type part [][]*tuple.Batch

// inputOf leaves a linked stream and its links empty, as they are in a world.
func (c *checker) inputOf(periods []*runtime.Period) (whole part) {
	linkage := c.plan.Worlds().Linkage
	for _, p := range periods {
		var batches []*tuple.Batch
		for input, id := range c.node.Inputs {
			b := p.Batches[id]
			if linkage != nil && input >= len(linkage.Things) {
				b = tuple.NewBatch(b.Schema, b.Dict)
			}
			batches = append(batches, b)
		}
		whole = append(whole, batches)
	}
	return whole
}

// events returns the events of the part's tuples, leaving out batches that are certain.
func (p part) events() (events []probops.Event) {
	for _, b := range slices.Concat(p...) {
		for row := range b.Events.Probabilities() {
			events = append(events, b.Events.At(row))
		}
	}
	return events
}

// A position is where a tuple is in a part.
type position struct{ period, input, row int }

// split divides an input into parts whose results add up to those of the whole.
// What is expected of a sum is the sum of what is expected of its terms, so the
// parts need not be independent.
func (c *checker) split(whole part) []part {
	var labels []string
	members := make(map[string][]position)
	for period, batches := range whole {
		for input, b := range batches {
			for row := 0; row < b.Len && !c.isShared(input); row++ {
				at := position{period, input, row}
				label := c.label(b, at)
				if members[label] == nil {
					labels = append(labels, label)
				}
				members[label] = append(members[label], at)
			}
		}
	}
	if len(labels) <= 1 {
		return []part{whole}
	}
	parts := make([]part, len(labels))
	for i, label := range labels {
		parts[i] = c.extract(whole, members[label])
	}
	return parts
}

// isShared reports whether every part needs all of an input.
func (c *checker) isShared(input int) bool {
	isTable := c.graph.Relations[c.node.Inputs[input]].Kind == runtime.Table
	return isTable && !c.plan.Partitioning().AnswersForTable
}

// label returns the same text for tuples that have to be in one part.
func (c *checker) label(b *tuple.Batch, at position) string {
	partitioning := c.plan.Partitioning()
	var cols []int
	if partitioning.Scope == operators.ByKey {
		cols = partitioning.Keys[at.input]
	}
	worlds := c.plan.Worlds()
	if worlds.Additive && worlds.Terms == nil {
		return fmt.Sprint(at)
	}
	var values []tuple.Value
	for _, col := range slices.Concat(cols, worlds.Terms) {
		values = append(values, b.Cols[col][at.row])
	}
	return fmt.Sprint(values)
}

func (c *checker) extract(whole part, members []position) part {
	extracted := make(part, len(whole))
	for period, batches := range whole {
		for input, b := range batches {
			var rows []int32
			for _, at := range members {
				if at.period == period && at.input == input {
					rows = append(rows, int32(at.row))
				}
			}
			if !c.isShared(input) {
				b = b.Gather(rows)
			}
			extracted[period] = append(extracted[period], b)
		}
	}
	return extracted
}
