package runtime

import "github.com/surmise-spe/surmise/internal/core/tuple"

// A Chain says that each thing of a cleaned stream is a Markov chain. In a
// period, a thing's tuples are alternatives that differ in the column State.
// With what they leave of 1 it is in none of the listed states, written as null.
//
// The relation Links ties them to the period before. Its tuples are certain, and
// its columns are the time, the By columns, the state, "previous" and "chance":
// the probability that the thing was in the state previous, given that it is now
// in the state. Only changes are listed. What a state's links leave of 1 is the
// chance that the thing was in that state before. So a thing that has just
// appeared has, for each of its states, a link to null with chance 1.
//
// A state that a period does not list counts as null there. If null has no links, what
// it has gained since the period before came from that period's states, in proportion.
// So a thing keeps its past when it is forgotten, or a constraint rules it out.
//
// Constraints change the probabilities of states, but not these conditionals.
type Chain struct {
	// By and State are columns of the stream. In a partitioned diagram By has the
	// partition's column.
	By    []int
	State int
	Links ID
}

// Schema returns the schema of the relation Links, given the stream's.
func (c *Chain) Schema(stream tuple.Schema) tuple.Schema {
	schema := tuple.Schema{stream[0]}
	for _, column := range c.By {
		schema = append(schema, stream[column])
	}
	state := stream[c.State]
	previous := tuple.Column{Name: "previous", Type: state.Type}
	return append(schema, state, previous, tuple.Column{Name: "chance", Type: tuple.Float})
}
