package diagrams_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/runtime"
)

var update = flag.Bool("update", false, "rewrite the expectations in testdata")

// A script is a file of testdata. Each of its sections is a diagram, a line of
// dashes and what is expected. The text above the first section is added to the
// end of every diagram, so that line numbers stay small.
type script struct {
	path string
	*txtar.Archive
}

const divider = "----\n"

func scripts(t testing.TB, pattern string) []script {
	paths, err := filepath.Glob(filepath.Join("testdata", pattern+".txtar"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts match %s: %v", pattern, err)
	}
	var found []script
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		found = append(found, script{path, archive})
	}
	return found
}

func (s script) diagram(section txtar.File) []byte {
	text, _, _ := strings.Cut(string(section.Data), divider)
	return append([]byte(text), s.Comment...)
}

func (s script) run(t *testing.T, result func([]byte) string) {
	for i, section := range s.Files {
		text, want, _ := strings.Cut(string(section.Data), divider)
		got := result(s.diagram(section))
		s.Files[i].Data = []byte(text + divider + got)
		if diff := cmp.Diff(want, got); diff != "" && !*update {
			t.Errorf("%s, %s (-want +got):\n%s", s.path, section.Name, diff)
		}
	}
	if *update {
		if err := os.WriteFile(s.path, txtar.Format(s.Archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// outcome returns a diagram's errors, or else its warnings and its nodes' columns.
func outcome(text []byte) string {
	d, err := diagrams.Compile("q.qd", text, diagrams.Extensions{})
	if err != nil {
		return err.Error() + "\n"
	}
	var out strings.Builder
	for _, warning := range d.Warnings {
		if !strings.Contains(warning.Message, "has no output") {
			fmt.Fprintln(&out, warning.Summary())
		}
	}
	for _, r := range d.Graph.OfKind(runtime.Derived) {
		var columns []string
		for _, column := range r.Schema {
			columns = append(columns, column.Name+" "+column.Type.String())
		}
		fmt.Fprintf(&out, "%s(%s)%s\n", r.Name, strings.Join(columns, ", "), map[bool]string{true: " may estimate"}[r.MayEstimate])
	}
	return out.String()
}

func TestCompileScripts(t *testing.T) {
	for _, s := range scripts(t, "compile-*") {
		s.run(t, outcome)
	}
}

func TestFormatScripts(t *testing.T) {
	for _, s := range scripts(t, "format") {
		s.run(t, func(text []byte) string {
			formatted, err := diagrams.Format("q.qd", text)
			if err != nil {
				t.Fatal(err)
			}
			return string(formatted)
		})
	}
}
