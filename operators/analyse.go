package operators

import "github.com/surmise-spe/surmise/runtime"

// Chains knows which cleaned streams can have their periods linked.
type Chains interface {
	// Linkable returns the columns of a stream's chain, or nil if it can have none.
	Linkable(stream runtime.ID) *runtime.Chain
	// Link adds the stream's links to the graph, and returns its whole chain.
	Link(stream runtime.ID) *runtime.Chain
}

// A Caveat says that an operator takes for independent what is not.
type Caveat struct {
	// Relation is the operator's result.
	Relation runtime.ID
	Message  string
}

// Analyse completes a graph whose nodes have all been added. It marks the relations
// that may hold estimates, tells each operator what it may assume of its inputs,
// and gives the links between periods to those that can use them.
func Analyse(g *runtime.Graph, chains Chains) (caveats []Caveat) {
	known := make([]Dependence, len(g.Relations))
	analyse := func(node *runtime.Node) {
		a := analysis{graph: g, node: node, plan: Of(g, *node)}
		for _, id := range node.Inputs {
			a.inputs = append(a.inputs, known[id])
		}
		a.link(chains)
		id := node.Outputs[0]
		message := a.caveat(chains)
		if message != "" {
			caveats = append(caveats, Caveat{id, message})
		}
		known[id] = a.finish()
		g.Relations[id].MayEstimate = known[id].estimated
	}
	for i, node := range g.Clean {
		if g.Prepares(node) {
			analyse(&g.Clean[i])
			continue
		}
		for _, id := range node.Outputs {
			known[id] = streamDependence(g, node)
			if g.Arithmetic.Operators >= 2 {
				known[id].tracking = trackingOf(id, chains.Linkable(id))
			}
		}
	}
	for i := range g.Query {
		analyse(&g.Query[i])
	}
	return caveats
}

// An analysis is that of one node.
type analysis struct {
	graph  *runtime.Graph
	node   *runtime.Node
	plan   Plan
	inputs []Dependence
	// linkage is nil unless the node has been given links.
	linkage *Linkage
}

// finish gives the node its final plan, and returns the dependence of its results.
func (a *analysis) finish() Dependence {
	plan, result := a.plan.Analyse(a.inputs)
	a.node.Plan = plan
	result.tracking = a.follow(result.tracking)
	return result
}
