package diagrams_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/diagrams/internal/source"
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

// FuzzSplice runs the same checks on texts that splice makes.
func FuzzSplice(f *testing.F) {
	texts := wordsOfScripts(f)
	for seed := range uint64(100) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		checkDiagram(t, splice(rand.New(rand.NewPCG(seed, 0)), texts))
	})
}

// wordsOfScripts splits up the diagrams that parse.
func wordsOfScripts(t testing.TB) (texts [][]string) {
	spaced := strings.NewReplacer("(", " ( ", ")", " ) ", "[", " [ ", "]", " ] ", ",", " , ", "\n", " \n ")
	for _, s := range scripts(t, "*") {
		for _, section := range s.Files {
			if text, err := diagrams.Format("q.qd", s.diagram(section)); err == nil && len(text) > 0 {
				texts = append(texts, strings.FieldsFunc(spaced.Replace(string(text)), func(r rune) bool { return r == ' ' }))
			}
		}
	}
	return texts
}

// splice changes a few words of one text, taking new ones from after the same
// word elsewhere. Far more of its results parse than of those mutated by bytes.
func splice(random *rand.Rand, texts [][]string) []byte {
	words := texts[random.IntN(len(texts))]
	for range 1 + random.IntN(3) {
		at := 1 + random.IntN(len(words))
		donor := texts[random.IntN(len(texts))]
		donor = donor[random.IntN(len(donor)):]
		donor = donor[slices.Index(donor, words[at-1])+1:]
		n := min(1+random.IntN(2), len(donor), len(words)-at)
		added := donor[:n]
		if filler := []string{"\n", "# note\n", "\n\n# note\n\n", ";"}; random.IntN(4) == 0 {
			added = []string{filler[random.IntN(len(filler))]}
			n = 0
		}
		words = slices.Concat(words[:at], added, words[at+n:])
	}
	return []byte(strings.Join(words, " "))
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
	if svg := diagrams.Draw(d).SVG(); strings.Contains(svg, `"NaN`) {
		t.Fatalf("the picture has no layout:\n%s", svg)
	}
	graph := fmt.Sprint(d.Graph.Clock, d.Graph.Start, d.Graph.Relations)
	for _, node := range slices.Concat(d.Graph.Clean, d.Graph.Query) {
		spec := node.Plan.Spec()
		graph += fmt.Sprintln(node.Name, node.Inputs, spec.Operator, spec.Windows, spec.Trigger)
	}
	return graph
}
