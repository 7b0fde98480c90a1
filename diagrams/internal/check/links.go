package check

import (
	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

// chains implements [operators.Chains] with the clean stage. Links are added to the
// graph when they are first asked for, so they cost nothing until then.
type chains struct{ graph *runtime.Graph }

// stage returns the clean stage's node and plan. The plan is nil if there is no such stage.
func (c chains) stage() (*runtime.Node, *cleanstage.Plan) {
	node := &c.graph.Clean[len(c.graph.Clean)-1]
	plan, _ := node.Plan.(*cleanstage.Plan)
	return node, plan
}

func (c chains) Linkable(stream runtime.ID) *runtime.Chain {
	_, plan := c.stage()
	if plan == nil {
		return nil
	}
	return plan.Linkable(stream)
}

func (c chains) Link(stream runtime.ID) *runtime.Chain {
	node, plan := c.stage()
	chain := plan.Link(c.graph, stream)
	node.Outputs = plan.Node().Outputs
	return chain
}

// analyse completes the graph, and warns of what its operators take for independent.
func (c *checker) analyse() {
	for _, caveat := range operators.Analyse(c.graph, chains{c.graph}) {
		c.Warnf(c.operatorAt[caveat.Relation], "%s", caveat.Message)
	}
}
