package diagrams_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/internal/picture"
)

// FuzzDiagram checks that no text upsets the compiler, and that formatting keeps
// the content and the meaning of whatever parses, and then changes nothing more.
func FuzzDiagram(f *testing.F) {
	for _, s := range scripts(f, "*") {
		for _, section := range s.Files {
			f.Add(s.diagram(section))
		}
	}
	f.Fuzz(checkDiagram)
}

// FuzzSplice replaces a run of words in one script's diagram with a run from
// another. Far more of its texts parse than of those that are mutated by bytes.
func FuzzSplice(f *testing.F) {
	var texts [][]string
	spaced := strings.NewReplacer("(", " ( ", ")", " ) ", "[", " [ ", "]", " ] ", ",", " , ", "\n", " \n ")
	for _, s := range scripts(f, "*") {
		for _, section := range s.Files {
			texts = append(texts, strings.Split(spaced.Replace(string(s.diagram(section))), " "))
		}
	}
	f.Add(uint8(3), []byte{0, 9, 1, 5, 7, 1})
	f.Fuzz(func(t *testing.T, first uint8, edits []byte) {
		words := texts[int(first)%len(texts)]
		for ; len(edits) >= 6 && len(words) > 0; edits = edits[6:] {
			donor := texts[int(edits[3])%len(texts)]
			at, from := (int(edits[0])<<8+int(edits[1]))%len(words), int(edits[4])%len(donor)
			words = slices.Concat(words[:at], donor[from:min(len(donor), from+int(edits[5]%4))], words[min(len(words), at+int(edits[2]%4)):])
		}
		checkDiagram(t, []byte(strings.Join(words, " ")))
	})
}

func checkDiagram(t *testing.T, text []byte) {
	before := meaning(t, text)
	formatted, err := diagrams.Format("q.qd", text)
	if err != nil {
		return
	}
	if again, err := diagrams.Format("q.qd", formatted); err != nil || !bytes.Equal(again, formatted) {
		t.Fatalf("formatting\n%s\nagain gave\n%s\nand %v", formatted, again, err)
	}
	if content(text) != content(formatted) {
		t.Fatalf("formatting changed the content:\n%s", formatted)
	}
	if after := meaning(t, formatted); after != before {
		t.Fatalf("formatting changed\n%s\nto\n%s", before, after)
	}
}

// content is all that formatting must keep: everything but space, case and semicolons.
func content(text []byte) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == ';' {
			return -1
		}
		return r
	}, source.Fold(source.NewFile("", text).Text))
}

// meaning returns the graph that a text compiles to, or "" if it has faults.
func meaning(t *testing.T, text []byte) string {
	d, err := diagrams.Compile("q.qd", text, diagrams.Extensions{})
	if err != nil {
		faults, ok := errors.AsType[diagrams.Faults](err)
		if !ok || len(faults) == 0 || faults[0].Line < 1 || faults[0].Column < 1 {
			t.Fatalf("the error has no place: %v", err)
		}
		return ""
	}
	if _, err := diagrams.Compile("q.qd", []byte(d.Text), diagrams.Extensions{}); err != nil {
		t.Fatalf("the text with its passwords hidden does not compile: %v", err)
	}
	if svg := picture.Of(d).SVG(); strings.Contains(svg, `"NaN`) {
		t.Fatalf("the picture has no layout:\n%s", svg)
	}
	graph := fmt.Sprint(d.Graph.Clock, d.Graph.Start, d.Graph.Relations)
	for _, node := range slices.Concat(d.Graph.Clean, d.Graph.Query) {
		spec := node.Plan.Spec()
		graph += fmt.Sprintln(node.Name, node.Inputs, spec.Operator, spec.Windows, spec.Trigger)
	}
	return graph
}
