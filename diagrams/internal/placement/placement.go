// Package placement proves that a graph's operators can run partition by
// partition, and finds the remainder that has to see all partitions at once.
//
// It follows the partition column through the graph. An operator that matches
// or groups tuples stays inside a partition if it matches or groups by that
// column. One with no groups at all combines: it takes the tuples of every
// partition with their events, since an expected minimum or a number of distinct
// values cannot be had from the partitions' own.
package placement

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/runtime"
)

// A Placement divides a graph's operators.
type Placement struct {
	// Apart lists the operators after cleaning that each partition can run alone, and
	// Combined the rest.
	Apart, Combined []runtime.Node
	// Shipped lists the relations that are made apart and read by a combined operator.
	Shipped []runtime.ID
	// Faults lists the operators that are neither.
	Faults []Fault
}

// A Fault is an operator that spans partitions.
type Fault struct {
	// Relation is the operator's result.
	Relation runtime.ID
	Message  string
}

// A spread says how a relation's tuples lie.
type spread uint8

const (
	split    spread = iota // each is in one partition
	shared                 // every partition has them all
	combined               // they are made from all partitions
	mixed                  // combined, in an order that depends on how the partitions were run
	faulty                 // nothing more is to be said of them
)

// A layout is what is known of one relation.
type layout struct {
	spread spread
	// cols lists the columns of a split relation that hold its partition's value.
	cols []int
}

// Of places the operators of a graph whose streams all have the column.
func Of(g *runtime.Graph, column string) Placement {
	var p Placement
	layouts := make([]layout, len(g.Relations))
	for id, r := range g.Relations {
		layouts[id].spread = shared
		if r.Schema.Index(column) >= 0 {
			layouts[id] = layout{split, []int{r.Schema.Index(column)}}
		}
	}
	for _, node := range g.Operators() {
		placer := newPlacer(g, node, column, layouts)
		result, err := placer.place()
		if err == nil {
			err = checkCleanable(g.Relations[node.Outputs[0]], result, column)
		}
		if err != nil {
			p.Faults = append(p.Faults, Fault{node.Outputs[0], node.Name + " " + err.Error()})
			result.spread = faulty
		}
		layouts[node.Outputs[0]] = result
		if !g.Prepares(node) {
			p.add(node, result.spread, placer.in)
		}
	}
	return p
}

// checkCleanable sees that a result which the clean block reads has the partition's
// value under the column's own name.
func checkCleanable(r runtime.Relation, result layout, column string) error {
	if r.Kind != runtime.Raw || result.spread == faulty || slices.Contains(result.cols, r.Schema.Index(column)) {
		return nil
	}
	return fmt.Errorf("is cleaned partition by partition, so it must pass on the column %s unchanged", column)
}

func (p *Placement) add(node runtime.Node, result spread, inputs []input) {
	if result == split {
		p.Apart = append(p.Apart, node)
		return
	}
	p.Combined = append(p.Combined, node)
	for _, in := range inputs {
		if in.isSplitStream() && !slices.Contains(p.Shipped, in.ID) {
			p.Shipped = append(p.Shipped, in.ID)
		}
	}
}
