package report

import (
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/runtime"
)

// Sentence says in plain words what a link did.
func Sentence(g *lineage.Graph, link *lineage.Link) string {
	sentence := link.Detail
	if sentence == "" {
		sentence = verb(link.Role) + " " + census(g, link.Inputs)
	}
	if link.Rule != "" {
		sentence = link.Rule + ": " + sentence
	}
	return sentence
}

func verb(role runtime.Role) string {
	switch role {
	case runtime.Lookup:
		return "looked up"
	case runtime.Absent:
		return "holds only in the absence of"
	case runtime.Rival:
		return "competed with"
	case runtime.Premise:
		return "called for by"
	case runtime.Support:
		return "supported by"
	case runtime.Earlier:
		return "carried over from"
	default:
		return "made from"
	}
}

// census counts tuples by relation: "3 readings of sightings and 1 row of books".
func census(g *lineage.Graph, tuples []*lineage.Tuple) string {
	relations := g.Archive.Graph.Relations
	counts := make([]int, len(relations))
	for _, t := range tuples {
		counts[t.Relation]++
	}
	var parts []string
	for id, n := range counts {
		name := relations[id].Name
		noun := "tuple"
		switch relations[id].Kind {
		case runtime.Table:
			noun = "row"
		case runtime.Readings:
			name = strings.TrimSuffix(strings.TrimPrefix(name, "Readings("), ")")
			noun = "reading"
		}
		if n > 0 {
			parts = append(parts, wording.Count(n, noun)+" of "+name)
		}
	}
	if len(parts) == 0 {
		return "no tuples"
	}
	return wording.List(parts, "and")
}

// operation names the operator that made a tuple,
// or is empty for a source.
func operation(g *lineage.Graph, t *lineage.Tuple) string {
	if maker := g.Archive.Maker(t.Ref); maker != nil {
		return maker.Plan.Spec().Operator
	}
	return ""
}

func filter(tuples []*lineage.Tuple, keep func(*lineage.Tuple) bool) []*lineage.Tuple {
	return slices.DeleteFunc(slices.Clone(tuples), func(t *lineage.Tuple) bool { return !keep(t) })
}
