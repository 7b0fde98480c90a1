package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/app/cli"
)

func commandLine(args ...string) (status int, output string) {
	var out strings.Builder
	return cli.Main(args, strings.NewReader(""), &out, &out), out.String()
}

func TestEveryExampleIsWrittenWholeWithATestOfEachDiagram(t *testing.T) {
	t.Chdir(t.TempDir())
	_, names := commandLine("init")
	if !strings.Contains(names, "river\n") {
		t.Fatalf("the examples are %q", names)
	}
	for name := range strings.FieldsSeq(names) {
		for _, command := range []string{"init", "test"} {
			if status, output := commandLine(command, name); status != 0 {
				t.Errorf("%s %s: %s", command, name, output)
			}
		}
	}
	diagrams, _ := filepath.Glob("*/*.qd")
	for _, diagram := range diagrams {
		if _, err := os.Stat(strings.TrimSuffix(diagram, ".qd") + ".txtar"); err != nil {
			t.Error(err)
		}
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "weir.csv"), []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	status, output := commandLine("init", "river", folder)
	files, _ := os.ReadDir(folder)
	kept, _ := os.ReadFile(filepath.Join(folder, "weir.csv"))
	if status != 1 || len(files) != 1 || string(kept) != "mine" {
		t.Errorf("status %d, %d files, weir.csv holds %q: %s", status, len(files), kept, output)
	}
}

func TestInitOfAFileSuggestsFrom(t *testing.T) {
	status, output := commandLine("init", "reads.csv")
	if status != 1 || !strings.Contains(output, "init --from reads.csv") {
		t.Errorf("status %d: %s", status, output)
	}
}

func TestTooManyWorldsAreRefused(t *testing.T) {
	test := filepath.Join(t.TempDir(), "crowd.txtar")
	text := `-- query.qd --
period 1
stream s(t time, q prob) from "s.csv"
any = Distinct(s)
output any
-- s.csv --
t,q
` + strings.Repeat("1,0.1\n", 30)
	if err := os.WriteFile(test, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	status, output := commandLine("test", "--worlds", test)
	if status != 1 || !strings.Contains(output, "too many possible worlds") {
		t.Errorf("status %d: %s", status, output)
	}
}
