package web

import (
	"context"
	"unicode/utf8"

	"github.com/surmise-spe/surmise/diagrams"
)

// drawingsAnswer has the diagram laid out twice: in full, and with titles alone to
// go beside a lineage. The page draws the boxes, as it has rates to add.
type drawingsAnswer struct {
	Nodes       []diagrams.Box
	Edges       []diagrams.Arrow
	Full, Small diagrams.Drawing
}

// The sizes of the text in a box, which graph.css and graph.js must match.
const (
	titleAdvance = 8.0
	lineAdvance  = 6.7
	lineHeight   = 15
	smallAdvance = 12.2
	padding      = 28
)

func (s *scene) drawings(context.Context, *query) (drawingsAnswer, error) {
	p := diagrams.Draw(s.archive.Diagram)
	return drawingsAnswer{
		Nodes: p.Nodes, Edges: append([]diagrams.Arrow{}, p.Edges...),
		Full: p.Arrange(fullSize), Small: p.Arrange(smallSize),
	}, nil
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
