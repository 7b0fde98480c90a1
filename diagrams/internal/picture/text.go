package picture

import (
	"fmt"
	"strings"
	"unicode"
)

// DOT returns the picture in Graphviz's language.
func (p *Picture) DOT() string {
	// Graphviz reads entities and backslash sequences even in a quoted label.
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	var out strings.Builder
	out.WriteString("digraph diagram {\n  node [shape=box, style=\"rounded,filled\", fontname=\"Helvetica\"];\n")
	for i, node := range p.Nodes {
		fill, stroke := node.Kind.colours()
		fmt.Fprintf(&out, "  n%d [label=\"%s\", fillcolor=%q, color=%q];\n", i, node.label(escape, `\n`), fill, stroke)
	}
	for _, edge := range p.Edges {
		fmt.Fprintf(&out, "  n%d -> n%d;\n", edge.From, edge.To)
	}
	return out.String() + "}\n"
}

// Mermaid returns the picture as a Mermaid flowchart.
func (p *Picture) Mermaid() string {
	var out, classes strings.Builder
	out.WriteString("flowchart TD\n")
	defined := map[Kind]bool{}
	for i, node := range p.Nodes {
		fmt.Fprintf(&out, "  n%d(\"%s\"):::%s\n", i, node.label(escapeMermaid, "<br>"), node.Kind)
		if fill, stroke := node.Kind.colours(); !defined[node.Kind] {
			fmt.Fprintf(&classes, "  classDef %s fill:%s,stroke:%s,color:%s\n", node.Kind, fill, stroke, titleColour)
			defined[node.Kind] = true
		}
	}
	for _, edge := range p.Edges {
		fmt.Fprintf(&out, "  n%d --> n%d\n", edge.From, edge.To)
	}
	return out.String() + classes.String()
}

func (n Node) label(escape func(string) string, lineBreak string) string {
	label := escape(n.Title)
	for _, line := range n.Lines {
		label += lineBreak + escape(line)
	}
	return label
}

// escapeMermaid writes as a code every character that could begin HTML,
// Markdown, an icon or a directive.
func escapeMermaid(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,=/()_", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
