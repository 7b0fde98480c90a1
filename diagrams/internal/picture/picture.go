// Package picture draws a diagram as SVG, or writes it for Graphviz or Mermaid.
package picture

import (
	"slices"
	"strings"
	"unicode"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/diagrams/internal/check"
	"github.com/surmise-spe/surmise/diagrams/internal/layout"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/runtime"
)

// A Picture is a diagram as boxes and arrows.
type Picture struct {
	Nodes []Node
	Edges []layout.Edge
}

// A Node is one box. Its text is short and printable, but not escaped.
type Node struct {
	Kind  Kind
	Title string
	Lines []string
	// Relation names the relation whose tuples the box stands for, if any.
	Relation string
}

// A Kind says what a box stands for. It is also the box's class in the SVG.
type Kind string

// The kinds of box.
const (
	Stream   Kind = "stream"
	Table    Kind = "table"
	Clean    Kind = "clean"
	Operator Kind = "operator"
	External Kind = "external"
	Output   Kind = "output"
)

func (k Kind) colours() (fill, stroke string) {
	switch k {
	case Stream:
		return "#e3f0fc", "#3b7dbd"
	case Table:
		return "#fdf3dc", "#b8860b"
	case Clean:
		return "#e2f5e9", "#2f8f5b"
	case External:
		return "#f1f2f4", "#6b7480"
	case Output:
		return "#f0e9fb", "#7a54b8"
	default:
		return "#ffffff", "#6b7480"
	}
}

// Limits on the text in a box.
const (
	longestLine = 40
	mostLines   = 8
)

type builder struct {
	Picture
	diagram *check.Diagram
	// boxes holds the box of each relation that has one, and clean that of the stage.
	boxes map[runtime.ID]int
	clean int
}

// Of returns the picture of a diagram.
func Of(d *check.Diagram) *Picture {
	b := &builder{diagram: d, boxes: map[runtime.ID]int{}}
	for _, in := range d.Inputs {
		b.input(in)
	}
	for _, node := range d.Graph.Clean {
		if plan, ok := node.Plan.(*cleanstage.Plan); ok {
			b.clean = b.add(Node{Kind: Clean, Title: "clean", Lines: rules(d.Graph, node, plan)}, node.Inputs...)
		} else if d.Graph.Prepares(node) {
			b.operator(node)
		} else { // a stream's box stands for its readings and for their merge
			b.boxes[node.Outputs[0]] = b.boxes[node.Inputs[0]]
			b.Nodes[b.boxes[node.Inputs[0]]].Relation = node.Name
		}
	}
	for _, step := range d.Externals {
		box := b.add(Node{Kind: External, Title: "external step", Lines: []string{"lineage: " + string(step.Spec.Method)}}, step.Inputs...)
		b.Edges = append(b.Edges, layout.Edge{From: box, To: b.boxes[step.Output]})
	}
	for _, node := range d.Graph.Query {
		b.operator(node)
	}
	for _, out := range d.Outputs {
		b.add(Node{Kind: Output, Title: "output", Lines: locationLines(out.Sink.Location)}, out.Relation)
	}
	return &b.Picture
}

func (b *builder) input(in check.Input) {
	node := Node{Kind: Stream, Title: in.Name, Relation: in.Name}
	if in.Source.Table {
		node.Kind = Table
	}
	node.Lines = append([]string{string(node.Kind)}, locationLines(in.Source.Location)...)
	b.boxes[in.Relation] = b.add(node)
}

func (b *builder) operator(node runtime.Node) {
	result := b.diagram.Graph.Relations[node.Outputs[0]]
	box := Node{Kind: Operator, Title: node.Name, Lines: operatorLines(node.Plan.Spec()), Relation: result.Name}
	b.boxes[result.ID] = b.add(box, node.Inputs...)
}

// add returns the position of a new box, with an arrow from each input.
func (b *builder) add(node Node, inputs ...runtime.ID) int {
	var from []int
	for _, id := range inputs {
		from = append(from, b.box(id))
	}
	if len(node.Lines) > mostLines {
		node.Lines = append(node.Lines[:mostLines-1], "…")
	}
	node.Title = shorten(node.Title)
	for i, line := range node.Lines {
		node.Lines[i] = shorten(line)
	}
	slices.Sort(from)
	for _, box := range slices.Compact(from) {
		b.Edges = append(b.Edges, layout.Edge{From: box, To: len(b.Nodes)})
	}
	b.Nodes = append(b.Nodes, node)
	return len(b.Nodes) - 1
}

// box returns a relation's box. An output of the clean stage gets one only when
// something reads it.
func (b *builder) box(id runtime.ID) int {
	if _, drawn := b.boxes[id]; !drawn {
		name := b.diagram.Graph.Relations[id].Name
		b.boxes[id] = b.add(Node{Kind: Clean, Title: name, Lines: []string{"after cleaning"}, Relation: name})
		b.Edges = append(b.Edges, layout.Edge{From: b.clean, To: b.boxes[id]})
	}
	return b.boxes[id]
}

func rules(g *runtime.Graph, node runtime.Node, plan *cleanstage.Plan) []string {
	var lines []string
	for _, id := range node.Outputs {
		if stream, tracked := strings.CutPrefix(g.Relations[id].Name, "Antennas("); tracked {
			lines = append(lines, "track "+strings.TrimSuffix(stream, ")"))
		}
	}
	for _, stream := range plan.Smoothed() {
		lines = append(lines, "smooth "+stream.SmoothedColumn())
	}
	for _, constraint := range plan.Describe() {
		lines = append(lines, constraint.Name)
	}
	return lines
}

func operatorLines(spec runtime.Spec) []string {
	lines := []string{spec.Operator}
	for _, p := range spec.Parameters {
		if p.Name == "condition" || p.Name == "column" {
			lines = append(lines, p.Value)
		} else {
			lines = append(lines, p.Name+": "+p.Value)
		}
	}
	return lines
}

func locationLines(location string) []string {
	if location == "" {
		return nil
	}
	return []string{endpoint.Redact(location)}
}

// shorten also replaces control characters, which XML cannot hold.
func shorten(text string) string {
	runes := []rune(text)
	if len(runes) > longestLine {
		runes = append(runes[:longestLine-1], '…')
	}
	for i, r := range runes {
		if !unicode.IsGraphic(r) {
			runes[i] = ' '
		}
	}
	return string(runes)
}
