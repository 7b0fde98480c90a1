package replay

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/runtime"
)

// maxWarmUp keeps sums of reaches from overflowing.
const maxWarmUp = 1 << 60

// An edit is what becomes of a run's state when another diagram takes over.
type edit struct {
	// These list the new diagram's parts and relations by their fate.
	kept, warmed, fresh, stateless []string
	removed                        []string
	settings                       bool
	// reach is how many periods the warm-up needs.
	reach int64
}

// sameIn returns the test of whether a part of one graph is in another, unchanged.
func sameIn(other, g *runtime.Graph) func(part string) bool {
	same := map[string]bool{}
	for _, part := range g.Parts {
		same[part.Name] = slices.ContainsFunc(
			other.Parts, func(p runtime.Part) bool { return p.Name == part.Name && p.Definition == part.Definition },
		)
	}
	return func(part string) bool { return same[part] }
}

// unchanged reports whether a graph has a relation under the same name and definition.
func unchanged(g *runtime.Graph, r runtime.Relation) bool {
	namesake, found := g.Find(r.Name)
	return found && namesake.Definition == r.Definition
}

// sameTimeline refuses a diagram that cuts the readings in another way.
func sameTimeline(before, after *diagrams.Diagram) error {
	const wayOn = "; put it back, or give another directory to start a new run"
	switch {
	case !before.Graph.Clock.SamePeriods(after.Graph.Clock) || before.ByArrival != after.ByArrival:
		return errors.New("its periods are not those of this diagram, and a stored run cannot change them" + wayOn)
	case !strings.EqualFold(before.Partition, after.Partition):
		return errors.New("a stored run cannot change its `partition by`" + wayOn)
	}
	return nil
}

func newEdit(before, after *diagrams.Diagram) edit {
	e := edit{settings: !slices.Equal(before.Settings, after.Settings)}
	old := before.Graph
	g := after.Graph
	// By relation: how long a warm-up it needs, and whether none can be enough.
	reach := make([]int64, len(g.Relations))
	open := make([]bool, len(g.Relations))
	for _, input := range after.Inputs {
		r := g.Relations[input.Relation]
		namesake, found := old.Find(r.Name)
		open[r.ID] = r.Kind != runtime.Table && (!found || !covers(namesake.Schema, r.Schema))
		if !unchanged(old, r) {
			e.stateless = append(e.stateless, input.Name)
		}
	}
	for _, node := range slices.Concat(g.Clean, g.Query) {
		var inputs runtime.Part
		for _, id := range node.Inputs {
			inputs.Reach = max(inputs.Reach, reach[id])
			inputs.Open = inputs.Open || open[id]
		}
		whole := e.addNode(old, g, node, inputs)
		for _, id := range node.Outputs {
			if !unchanged(old, g.Relations[id]) {
				reach[id] = whole.Reach
				open[id] = whole.Open
			}
		}
		e.reach = max(e.reach, whole.Reach)
	}
	e.addRemoved(before, g)
	return e
}

// addNode settles the fate of a node's parts, given what its inputs need. It
// returns what its outputs do.
func (e *edit) addNode(old, g *runtime.Graph, node runtime.Node, inputs runtime.Part) runtime.Part {
	whole := inputs
	same := sameIn(old, g)
	parts := g.PartsOf(node)
	for _, part := range parts {
		remembers := part.Open || part.Reach > 0
		switch {
		case part.Minor:
		case same(part.Name) && remembers:
			e.kept = append(e.kept, part.Name)
		case same(part.Name):
		case !remembers:
			e.stateless = append(e.stateless, part.Name)
		case part.Open || inputs.Open:
			e.fresh = append(e.fresh, part.Name)
		default:
			e.warmed = append(e.warmed, part.Name)
		}
		if !same(part.Name) {
			whole.Reach = max(whole.Reach, min(maxWarmUp, inputs.Reach+min(maxWarmUp, part.Reach)))
			whole.Open = whole.Open || part.Open
		}
	}
	for _, id := range node.Outputs {
		// Other clauses of a tracker, or the merging of a stream, have changed.
		r := g.Relations[id]
		isStream := (r.Kind == runtime.Raw || r.Kind == runtime.Cleaned) && !strings.Contains(r.Name, "(")
		if isStream && !unchanged(old, r) && !slices.Contains(e.stateless, r.Name) {
			e.stateless = append(e.stateless, r.Name)
		}
	}
	return whole
}

func (e *edit) addRemoved(before *diagrams.Diagram, g *runtime.Graph) {
	for _, input := range before.Inputs {
		if _, found := g.Find(before.Graph.Relations[input.Relation].Name); !found {
			e.removed = append(e.removed, input.Name)
		}
	}
	for _, part := range before.Graph.Parts {
		if !part.Minor && !slices.ContainsFunc(g.Parts, func(p runtime.Part) bool { return p.Name == part.Name }) {
			e.removed = append(e.removed, part.Name)
		}
	}
}

// matters reports whether more than locations, source options and outputs differ.
func (e edit) matters() bool {
	return e.settings || len(e.warmed)+len(e.fresh)+len(e.stateless)+len(e.removed) > 0
}

// String lists the fates, a line for each.
func (e edit) String() string {
	var text strings.Builder
	line := func(fate string, names []string) {
		if len(names) > 0 {
			fmt.Fprintf(&text, "\n  %s: %s", fate, wording.List(names, "and"))
		}
	}
	line("keeps its state", e.kept)
	line("is warmed up from the stored readings", e.warmed)
	line("starts empty", e.fresh)
	line("changes, and loses nothing", e.stateless)
	line("is removed", e.removed)
	if e.settings {
		line("changes", []string{"a start, hindsight or external statement"})
	}
	return text.String()
}

// ErrEdited means that a diagram can take over a store only by a migration.
var ErrEdited = errors.New("it holds the run of another diagram")
