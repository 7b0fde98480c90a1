package picture

import (
	"fmt"
	"html"
	"strings"

	"golang.org/x/text/width"

	"github.com/surmise-spe/surmise/diagrams/internal/layout"
)

// The text is monospaced, so that its width is known without a font at hand.
const (
	fonts       = "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
	titleSize   = 13
	lineSize    = 11
	advance     = 0.61 // a character's width over the font's size
	lineHeight  = 15
	padding     = 12
	leastWidth  = 96
	arrowLength = 8

	titleColour = "#1b2330"
	lineColour  = "#4a5564"
	edgeColour  = "#7d8794"
)

// SVG returns the picture as an image that needs no script, style sheet or other
// file. Each box is a group whose class is its [Kind], with the name of its
// relation, if it has one, in data-relation.
func (p *Picture) SVG() string {
	drawing := p.Arrange(Node.size)
	var out strings.Builder
	fmt.Fprintf(
		&out,
		`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" font-family="%s" text-anchor="middle">`+"\n",
		drawing.Width,
		drawing.Height,
		fonts,
	)
	for _, route := range drawing.Routes {
		writeArrow(&out, route)
	}
	for i, node := range p.Nodes {
		writeBox(&out, node, drawing.Boxes[i])
	}
	return out.String() + "</svg>\n"
}

// Arrange lays the picture out, given the size of each box.
func (p *Picture) Arrange(size func(Node) layout.Size) layout.Drawing {
	sizes := make([]layout.Size, len(p.Nodes))
	for i, node := range p.Nodes {
		sizes[i] = size(node)
	}
	return layout.Arrange(sizes, p.Edges)
}

func (n Node) size() layout.Size {
	widest := textWidth(n.Title, titleSize)
	for _, line := range n.Lines {
		widest = max(widest, textWidth(line, lineSize))
	}
	return layout.Size{Width: max(leastWidth, widest+2*padding), Height: float64(lineHeight*(1+len(n.Lines)) + padding + 4)}
}

func textWidth(text string, size float64) float64 {
	total := 0.0
	for _, r := range text {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			total += size
		} else {
			total += size * advance
		}
	}
	return total
}

func writeArrow(out *strings.Builder, route []layout.Point) {
	tip := route[len(route)-1]
	fmt.Fprintf(out, `<path fill="none" stroke="%s" stroke-width="1.4" d="M%.1f %.1f`, edgeColour, route[0].X, route[0].Y)
	for i, to := range route[1:] {
		if to == tip {
			to.Y -= arrowLength
		}
		middle := (route[i].Y + to.Y) / 2
		fmt.Fprintf(out, "C%.1f %.1f %.1f %.1f %.1f %.1f", route[i].X, middle, to.X, middle, to.X, to.Y)
	}
	fmt.Fprintf(out, `"/>`+"\n"+`<path fill="%s" d="M%.1f %.1fl-4 -%dh8z"/>`+"\n", edgeColour, tip.X, tip.Y, arrowLength)
}

func writeBox(out *strings.Builder, node Node, box layout.Box) {
	fmt.Fprintf(out, `<g class="%s"`, node.Kind)
	if node.Relation != "" {
		fmt.Fprintf(out, ` data-relation="%s"`, html.EscapeString(node.Relation))
	}
	fill, stroke := node.Kind.colours()
	fmt.Fprintf(out, ">\n"+`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="7" fill="%s" stroke="%s" stroke-width="1.3"/>`+"\n",
		box.X, box.Y, box.Width, box.Height, fill, stroke)
	x := box.X + box.Width/2
	y := box.Y + padding/2 + titleSize
	fmt.Fprintf(
		out, `<text x="%.1f" y="%.1f" font-size="%d" font-weight="bold" fill="%s">%s</text>`+"\n", x, y, titleSize, titleColour,
		html.EscapeString(node.Title),
	)
	for _, line := range node.Lines {
		y += lineHeight
		fmt.Fprintf(
			out, `<text x="%.1f" y="%.1f" font-size="%d" fill="%s">%s</text>`+"\n", x, y+1, lineSize, lineColour,
			html.EscapeString(line),
		)
	}
	out.WriteString("</g>\n")
}
