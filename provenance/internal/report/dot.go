package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/runtime"
)

// writeDOT draws tuples as boxes. A link that has something to say, or joins many
// tuples to many, gets a node of its own, which keeps the edges few.
func writeDOT(w io.Writer, g *lineage.Graph) {
	graph := g.Archive.Graph
	name := func(t *lineage.Tuple) string { return label(graph.TupleID(t.Ref)) }
	fmt.Fprintln(w, "digraph lineage {\n  rankdir=LR\n  node [shape=box]")
	for _, t := range g.Tuples {
		style := ""
		switch {
		case t.IsFixUp():
			style = ", style=dashed"
		case t.Earlier || t.Batch == nil:
			style = ", style=dotted"
		case t == g.Tuples[0]:
			style = ", style=bold"
		}
		fmt.Fprintf(w, "  %s [label=%s%s]\n", name(t), label(graph.TupleID(t.Ref), lineage.Values(graph, t)), style)
	}
	for i, link := range g.Links {
		role := ""
		if link.Role != runtime.Input {
			role = " [label=" + label(string(link.Role)) + "]"
		}
		target := fmt.Sprint("link", i)
		if link.Detail == "" && link.Rule == "" && len(link.Outputs) == 1 {
			target = name(link.Outputs[0])
		} else {
			fmt.Fprintf(w, "  %s [shape=note, label=%s]\n", target, label(wrap(Sentence(g, link))...))
			for _, t := range link.Outputs {
				fmt.Fprintf(w, "  %s -> %s\n", target, name(t))
			}
		}
		for _, t := range link.Inputs {
			fmt.Fprintf(w, "  %s -> %s%s\n", name(t), target, role)
		}
	}
	fmt.Fprintln(w, "}")
}

// label quotes lines of text for DOT.
func label(lines ...string) string {
	for i, line := range lines {
		line = strings.ReplaceAll(wording.Printable(line), `\`, `\\`)
		lines[i] = strings.ReplaceAll(strings.ReplaceAll(line, `"`, `\"`), "&", "&amp;")
	}
	return `"` + strings.Join(lines, `\n`) + `"`
}

const noteWidth = 48

func wrap(text string) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < noteWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
