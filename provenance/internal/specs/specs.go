// Package specs lists and composes the coarse-grained provenance of a diagram.
//
// Huq, Apers and Wombacher infer the window behind one step's result and leave
// chains of steps open. Our operators fire in known periods, so along a chain
// their windows simply add up, and where paths meet the longest one counts.
package specs

import (
	"slices"

	"github.com/surmise-spe/surmise/runtime"
)

// A Node is a spec with the names of what it reads and writes.
type Node struct {
	Name    string   `json:"node"`
	Sources []string `json:"sources"`
	Outputs []string `json:"outputs"`
	runtime.Spec
}

// List returns the spec of every node, in the order that they run.
func List(g *runtime.Graph) []Node {
	var list []Node
	for _, node := range slices.Concat(g.Clean, g.Query) {
		list = append(list, Node{Name: node.Name, Sources: names(g, node.Inputs), Outputs: names(g, node.Outputs), Spec: node.Plan.Spec()})
	}
	return list
}

func names(g *runtime.Graph, ids []runtime.ID) []string {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = g.Relations[id].Name
	}
	return list
}

// A Reach says how far back a result can depend on a relation.
type Reach struct {
	// Periods counts the periods before the result's own.
	Periods int64
	// Open means that a row window or carried state may reach further.
	Open bool
}

// Widen returns the least reach that covers both.
func (r Reach) Widen(other Reach) Reach {
	return Reach{Periods: max(r.Periods, other.Periods), Open: r.Open || other.Open}
}

func (r Reach) through(window runtime.Extent) Reach {
	switch window.Unit {
	case runtime.Periods:
		r.Periods += window.Size - 1
	case runtime.Rows, runtime.Carried:
		r.Open = true
	}
	return r
}

// Compose returns the reach of the given results into each relation that they
// depend on, themselves included.
func Compose(g *runtime.Graph, results ...runtime.ID) map[runtime.ID]Reach {
	reaches := make(map[runtime.ID]Reach)
	for _, id := range results {
		reaches[id] = Reach{}
	}
	for _, node := range slices.Backward(slices.Concat(g.Clean, g.Query)) {
		var out Reach
		needed := false
		for _, id := range node.Outputs {
			if reach, ok := reaches[id]; ok {
				out = out.Widen(reach)
				needed = true
			}
		}
		if !needed {
			continue
		}
		for i, window := range node.Plan.Spec().Windows {
			reaches[node.Inputs[i]] = reaches[node.Inputs[i]].Widen(out.through(window))
		}
	}
	return reaches
}

// Everything returns the reach of all of a graph's results into each relation.
func Everything(g *runtime.Graph) map[runtime.ID]Reach {
	all := make([]runtime.ID, len(g.Relations))
	for i := range all {
		all[i] = runtime.ID(i)
	}
	return Compose(g, all...)
}

// LongestWindow returns the most periods that any one node on the way to a
// relation reads at once.
func LongestWindow(g *runtime.Graph, result runtime.ID) int64 {
	longest := int64(1)
	reaches := Compose(g, result)
	for _, node := range g.Query {
		if _, ok := reaches[node.Outputs[0]]; ok {
			longest = max(longest, Window(node))
		}
	}
	return longest
}

// Window returns the size of a node's longest time window, which is at least 1.
func Window(node runtime.Node) int64 {
	size := int64(1)
	for _, window := range node.Plan.Spec().Windows {
		if window.Unit == runtime.Periods {
			size = max(size, window.Size)
		}
	}
	return size
}
