package report

import (
	"strings"

	"github.com/surmise-spe/surmise/provenance/internal/lineage"
)

// Summary returns the sentences with which the text of a why begins: what the
// tuple rests on, and what went wrong in its period.
func Summary(g *lineage.Graph) []string {
	var text strings.Builder
	p := &page{w: &text, g: g}
	p.sources()
	p.caveats()
	return strings.Split(strings.TrimSpace(text.String()), "\n")
}

// Ranker returns a function that sorts the tuples of one graph as the text does:
// by the most doubtful of all that they were made from.
func Ranker() func([]*lineage.Tuple) []*lineage.Tuple {
	ranks := ranking{}
	return func(tuples []*lineage.Tuple) []*lineage.Tuple { return mostDoubtfulFirst(tuples, ranks.score) }
}
