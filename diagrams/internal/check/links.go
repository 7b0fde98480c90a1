package check

import (
	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/runtime"
)

// chainOf returns how the periods of a cleaned stream are linked, or nil if the
// relation is no such stream. The first call adds the relation of links to the
// graph and sets the stream's Chain there, so links cost nothing until asked for.
func (c *checker) chainOf(stream runtime.ID) *runtime.Chain {
	if len(c.graph.Clean) == 0 {
		return nil
	}
	node := &c.graph.Clean[len(c.graph.Clean)-1]
	plan, ok := node.Plan.(*cleanstage.Plan)
	if !ok {
		return nil
	}
	chain := plan.Link(c.graph, stream)
	*node = plan.Node()
	return chain
}
