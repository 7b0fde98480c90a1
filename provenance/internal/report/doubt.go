package report

import (
	"cmp"
	"slices"

	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/runtime"
)

// Doubt scores how much a tuple deserves a reader's attention. A tuple that was
// never read comes first, and then those nearest to even odds.
func Doubt(t *lineage.Tuple) float64 {
	if t.IsFixUp() {
		return 1 + t.P()
	}
	return min(t.P(), 1-t.P())
}

// A ranking orders tuples by the most doubtful of all that they were made from.
type ranking map[*lineage.Tuple]float64

func (r ranking) score(t *lineage.Tuple) float64 {
	if score, ok := r[t]; ok {
		return score
	}
	score := Doubt(t)
	r[t] = score // ends a cycle
	for _, link := range t.Causes {
		if link.Role != runtime.Input {
			continue
		}
		for _, input := range link.Inputs {
			score = max(score, r.score(input))
		}
	}
	r[t] = score
	return score
}

// mostDoubtfulFirst returns tuples in falling order of a score, and otherwise as
// they were.
func mostDoubtfulFirst(tuples []*lineage.Tuple, score func(*lineage.Tuple) float64) []*lineage.Tuple {
	type scored struct {
		*lineage.Tuple
		score float64
	}
	list := make([]scored, len(tuples))
	for i, t := range tuples {
		list[i] = scored{t, score(t)}
	}
	slices.SortStableFunc(list, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	sorted := make([]*lineage.Tuple, len(list))
	for i, s := range list {
		sorted[i] = s.Tuple
	}
	return sorted
}

// Doubtful returns the tuples at which doubt entered a graph, most doubtful first:
// those that cleaning added or lowered, and those that were read as uncertain.
func Doubtful(g *lineage.Graph) []*lineage.Tuple {
	return mostDoubtfulFirst(filter(g.Tuples, func(t *lineage.Tuple) bool {
		r := g.Archive.Graph.Relations[t.Relation]
		// The raw form of a cleaned stream would say the same thing twice.
		entry := r.Kind == runtime.Cleaned || r.Kind == runtime.Raw && r.Name[len(r.Name)-1] != ')'
		return entry && !t.Earlier && Doubt(t) > 0
	}), Doubt)
}
