package web

import (
	"cmp"
	"context"
	"slices"
	"unicode/utf8"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/runtime"
)

// drawingsAnswer has the diagram laid out twice: in full, and with titles alone to
// go beside a lineage. The page draws the boxes, as it has rates to add.
type drawingsAnswer struct {
	Nodes           []diagrams.Box
	Edges           []diagrams.Arrow
	Full, Small     diagrams.Drawing
	Text, Partition string
	// Apart says of each box whether every partition has its own.
	Apart []bool
}

// The sizes of the text in a box, which graph.css and graph.js must match.
const (
	titleAdvance = 8.0
	lineAdvance  = 6.7
	lineHeight   = 15
	smallAdvance = 12.2
	padding      = 28
)

// drawings draws the diagram of an epoch, or the latest if that no longer compiles.
func (s *scene) drawings(_ context.Context, q *query) (drawingsAnswer, error) {
	last := int64(len(s.archive.Epochs) - 1)
	d := cmp.Or(s.archive.Epochs[q.number("epoch", last, 0, last)].Diagram, s.archive.Diagram)
	p := diagrams.Draw(d)
	return drawingsAnswer{
		Nodes: p.Nodes, Edges: append([]diagrams.Arrow{}, p.Edges...),
		Full: p.Arrange(fullSize), Small: p.Arrange(smallSize), Text: d.Text, Partition: d.Partition,
		Apart: each(p.Nodes, func(box diagrams.Box) bool { return isApart(d, box) }),
	}, nil
}

func isApart(d *diagrams.Diagram, box diagrams.Box) bool {
	r, isRelation := d.Graph.Find(box.Relation)
	switch {
	case d.Partition == "":
		return false
	case !isRelation:
		return box.Kind == "clean"
	case r.Kind == runtime.Table:
		return r.Schema.Index(d.Partition) >= 0
	}
	return !slices.ContainsFunc(d.Placement.Combined, func(node runtime.Node) bool { return node.Outputs[0] == r.ID })
}

func fullSize(n diagrams.Box) diagrams.Size {
	const rateWidth = 108
	widest := max(rateWidth, letters(n.Title)*titleAdvance)
	lines := 2 + len(n.Lines)
	for _, line := range n.Lines {
		widest = max(widest, letters(line)*lineAdvance)
	}
	if n.Relation != "" {
		lines++
	}
	return diagrams.Size{Width: widest + padding, Height: float64(lines*lineHeight + 2)}
}

func smallSize(n diagrams.Box) diagrams.Size {
	const countWidth = 56
	return diagrams.Size{Width: letters(n.Title)*smallAdvance + countWidth + padding, Height: 36}
}

func letters(text string) float64 { return float64(utf8.RuneCountInString(text)) }
