package connectors_test

import (
	"encoding/hex"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

const divider = "----\n"

// TestRead runs the cases in testdata. Each is a declaration, the files a, b and
// so on, and the expected result, with dividers between. In a file, <0D> stands
// for that byte and <END> drops the last line break.
func TestRead(t *testing.T) {
	names, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(names) == 0 {
		t.Fatal("no cases", err)
	}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for i, file := range archive.Files {
			t.Run(filepath.Base(name)+"/"+file.Name, func(t *testing.T) {
				parts := strings.Split(string(file.Data), divider)
				last := len(parts) - 1
				got := run(t, parts[0], parts[1:last]) + "\n"
				if diff := cmp.Diff(parts[last], got); diff != "" && !*update {
					t.Errorf("(-want +got):\n%s", diff)
				}
				archive.Files[i].Data = []byte(strings.Join(append(parts[:last], got), divider))
			})
		}
		if *update {
			if err := os.WriteFile(name, txtar.Format(archive), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// declare compiles the stream or table s, by default with timestamps.
func declare(t *testing.T, declaration string) (endpoint.Source, connectors.ReadOptions) {
	t.Helper()
	if !strings.Contains(declaration, "period ") {
		declaration = "period 1s\n" + declaration
	}
	if !strings.Contains(declaration, "stream ") {
		declaration += "\nstream unused(t time)"
	}
	diagram, err := diagrams.Compile("test.qd", []byte(declaration), diagrams.Extensions{})
	if err != nil {
		t.Fatal(err)
	}
	source := diagram.Inputs[slices.IndexFunc(diagram.Inputs, func(in diagrams.Input) bool { return in.Name == "s" })].Source
	if source.Location == "" {
		source.Location = "?"
	}
	return source, connectors.ReadOptions{Zone: diagram.Graph.Clock.Zone}
}

func unescape(text string) []byte {
	return regexp.MustCompile(`<[0-9A-F]{2}>`).ReplaceAllFunc([]byte(strings.TrimSuffix(text, "<END>\n")), func(code []byte) []byte {
		b, _ := hex.DecodeString(string(code[1:3]))
		return b
	})
}

// run reports the rows, rejections and warnings. It also checks that, if no one
// collects rejections, the first is the error.
func run(t *testing.T, declaration string, contents []string) string {
	source, options := declare(t, declaration)
	files := fstest.MapFS{}
	for i, content := range contents {
		files[string(rune('a'+i))] = &fstest.MapFile{Data: unescape(content)}
	}
	options.FS = files
	_, strict := connectors.ReadAll(t.Context(), source, options)

	var rows, notes strings.Builder
	var first error
	options.Warn = func(message string) { fmt.Fprintln(&notes, "warning:", message) }
	options.Reject = func(r endpoint.Rejection) error {
		if fmt.Fprintln(&notes, "rejected:", r); first == nil {
			first = r
		}
		return nil
	}
	err := connectors.Read(t.Context(), source, options, func(b *tuple.Batch) error {
		rows.WriteString(show(b))
		return nil
	})
	if err != nil {
		fmt.Fprintln(&notes, "error:", err)
	}
	if first == nil {
		first = err
	}
	if !strings.HasPrefix(fmt.Sprint(strict), fmt.Sprint(first)) {
		t.Errorf("with no rejects, the error is %v, not %v", strict, first)
	}
	return rows.String() + notes.String()
}

// show writes a line for each row, with strings in quotes and times in UTC.
func show(b *tuple.Batch) string {
	var out strings.Builder
	for row := range b.Len {
		cells := make([]string, len(b.Cols))
		for c := range cells {
			if cells[c] = b.Text(row, c, time.UTC); b.Cols[c][row] == tuple.Null {
				cells[c] = "null"
			} else if b.Schema[c].Type == tuple.String {
				cells[c] = strconv.Quote(cells[c])
			}
		}
		fmt.Fprintln(&out, strings.Join(cells, " "))
	}
	return out.String()
}
