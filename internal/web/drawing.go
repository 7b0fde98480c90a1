package web

import (
	"context"
	"unicode/utf8"

	"github.com/surmise-spe/surmise/internal/layout"
	"github.com/surmise-spe/surmise/internal/picture"
)

// drawingsAnswer has the diagram laid out twice: in full, and with titles alone to
// go beside a lineage. The page draws the boxes, as it has rates to add.
type drawingsAnswer struct {
	Nodes       []picture.Node
	Edges       []layout.Edge
	Full, Small layout.Drawing
}

// The sizes of the text in a box, which graph.css and graph.js must match.
const (
	titleAdvance = 8.0
	lineAdvance  = 6.7
	lineHeight   = 15
	smallAdvance = 12.2
	padding      = 28
)

func (s *Server) drawings(context.Context, *query) (drawingsAnswer, error) {
	p := picture.Of(s.archive.Diagram)
	return drawingsAnswer{
		Nodes: p.Nodes, Edges: append([]layout.Edge{}, p.Edges...),
		Full: layout.Arrange(each(p.Nodes, fullSize), p.Edges), Small: layout.Arrange(each(p.Nodes, smallSize), p.Edges),
	}, nil
}

func fullSize(n picture.Node) layout.Size {
	const rateWidth = 108
	widest, lines := max(rateWidth, letters(n.Title)*titleAdvance), 2+len(n.Lines)
	for _, line := range n.Lines {
		widest = max(widest, letters(line)*lineAdvance)
	}
	if n.Relation != "" {
		lines++
	}
	return layout.Size{Width: widest + padding, Height: float64(lines*lineHeight + 2)}
}

func smallSize(n picture.Node) layout.Size {
	const countWidth = 56
	return layout.Size{Width: letters(n.Title)*smallAdvance + countWidth + padding, Height: 36}
}

func letters(text string) float64 { return float64(utf8.RuneCountInString(text)) }
