package cli

import (
	"fmt"
	"strings"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/runtime"
)

// describePartitions returns the verdict on a diagram that has passed the proof.
func describePartitions(d *diagrams.Diagram) (entries [][]string) {
	if d.Partition == "" {
		return nil
	}
	list := func(heading string, names []string, more ...string) {
		if len(names) > 0 {
			entries = append(entries, append([]string{heading + ": " + strings.Join(names, ", ")}, more...))
		}
	}
	g := d.Graph
	placed := d.Placement
	var split, shared, trackers []string
	for _, in := range d.Inputs {
		if g.Relations[in.Relation].Schema.Index(d.Partition) >= 0 {
			split = append(split, in.Name)
		} else {
			shared = append(shared, in.Name)
		}
	}
	for _, r := range g.OfKind(runtime.Cleaned) {
		if stream, tracked := strings.CutPrefix(r.Name, "Antennas("); tracked {
			trackers = append(trackers, strings.TrimSuffix(stream, ")"))
		}
	}
	list("split by "+d.Partition, split)
	list("shared whole", shared)
	list("tracked apart in each partition", trackers, fmt.Sprintf("a tag that is read with two values of %s is two tags", d.Partition))
	list("constraints that stay inside a partition", summary.Constraints(g))
	list("nodes that stay inside a partition", nodeNames(placed.Apart))
	list("nodes that combine the partitions", nodeNames(placed.Combined), "from the tuples of "+relationNames(g, placed.Shipped))
	return entries
}

func nodeNames(nodes []runtime.Node) (names []string) {
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return names
}
