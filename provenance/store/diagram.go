package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/surmise-spe/surmise/provenance/internal/specs"
	"github.com/surmise-spe/surmise/runtime"
)

// A Diagram is the source of a graph. Its text is the compiler's, in which
// passwords are hidden.
type Diagram struct {
	Filename, Text string
	Arithmetic     runtime.Arithmetic
}

// A ChangedError means that a store belongs to another diagram.
type ChangedError struct {
	// Line is where the new diagram first departs from the stored one.
	Line int
}

func (e *ChangedError) Error() string {
	return fmt.Sprintf("it holds the run of a diagram that differs from this one at line %d; "+
		"give another directory to start a new run, or put back the diagram that `surmise specs --diagram` prints to resume this one", e.Line)
}

// tokens finds a diagram's comments, strings, quoted names, words and signs.
var tokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`#.*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\x60[^\x60]*\x60|[\pL\pN_]+|\S`)
})

func isComment(token string) bool { return token[0] == '#' }
func isString(token string) bool  { return len(token) > 1 && (token[0] == '"' || token[0] == '\'') }

// A word is a token that matters, in a standard spelling.
type word struct {
	text   string
	offset int
}

func words(text string) []word {
	var list []word
	for _, span := range tokens().FindAllStringIndex(text, -1) {
		switch token := text[span[0]:span[1]]; {
		case isString(token):
			list = append(list, word{`"` + token[1:len(token)-1], span[0]})
		case !isComment(token):
			list = append(list, word{strings.ToLower(token), span[0]})
		}
	}
	return list
}

// compareDiagrams returns a [ChangedError] if two texts differ in more than
// comments, layout and the case of names.
func compareDiagrams(stored, given string) error {
	before, after := words(stored), append(words(given), word{offset: len(strings.TrimSpace(given))})
	for i, w := range append(before, word{}) {
		if w.text != after[i].text {
			return &ChangedError{Line: 1 + strings.Count(given[:after[i].offset], "\n")}
		}
	}
	return nil
}

// layout describes what the numbers in blocks and snapshots refer to.
func layout(g *runtime.Graph) string {
	var text strings.Builder
	for _, r := range g.Relations {
		fmt.Fprint(&text, r.ID, " ", r.Name, ":")
		for _, column := range r.Schema {
			fmt.Fprint(&text, " ", column.Name, " ", column.Type)
		}
		fmt.Fprintln(&text)
	}
	for _, node := range slices.Concat(g.Clean, g.Query) {
		fmt.Fprintln(&text, node.Inputs, "->", node.Outputs)
	}
	return text.String()
}

func saveDiagram(t *transaction, d Diagram, g *runtime.Graph) {
	list, err := json.Marshal(specs.List(g))
	t.err = errors.Join(t.err, err)
	t.exec(`INSERT INTO diagram VALUES(?, ?, ?, ?, ?)`, d.Filename, d.Text, layout(g), string(list), checksum(d.Text))
}

// loadGraph has compile make the graph of the stored diagram, and checks that it
// is the graph that was run.
func (d database) loadGraph(compile func(Diagram) (*runtime.Graph, error)) (*runtime.Graph, error) {
	var diagram Diagram
	var stored string
	var sum uint32
	if err := d.db.QueryRow(`SELECT filename, text, layout, checksum FROM diagram`).Scan(&diagram.Filename, &diagram.Text, &stored, &sum); err != nil {
		return nil, err
	}
	if err := verify("diagram", diagram.Text, sum); err != nil {
		return nil, err
	}
	diagram.Arithmetic = runtime.PresentArithmetic()
	if d.version == 1 {
		diagram.Arithmetic = runtime.FirstArithmetic()
	}
	g, err := compile(diagram)
	if err != nil {
		return nil, err
	}
	if !strings.EqualFold(layout(g), stored) {
		return nil, errors.New("its diagram now compiles to other relations than it did; use the version of Surmise that wrote it")
	}
	return g, nil
}
