package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/surmise-spe/surmise/beam/internal/prismtest"
	"github.com/surmise-spe/surmise/internal/testkit/chaintest"
)

// save writes the chain's files and a diagram to a new folder, and goes there.
func save(t *testing.T, diagram string) {
	t.Helper()
	t.Chdir(t.TempDir())
	files := map[string][]byte{"chain.qd": []byte(diagram)}
	for name, lines := range chaintest.Files() {
		files[name+".csv"] = chaintest.Text(lines)
	}
	for name, data := range files {
		if err := os.WriteFile(name, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// execute runs chain.qd, and returns a reader of its results.
func execute(t *testing.T) func(name string) string {
	t.Helper()
	prismtest.NeedIsolation(t)
	beam.Init()
	pipeline, err := build(t.Context(), "chain.qd", "results", "csv")
	if err == nil {
		_, err = prism.Execute(t.Context(), pipeline)
	}
	if err != nil {
		t.Fatal(err)
	}
	return func(name string) string {
		data, err := os.ReadFile(filepath.Join("results", name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
}

func TestFilesInAndOut(t *testing.T) {
	d := chaintest.Diagram(t, "cleaned")
	save(t, d.Text+"none = Filter(returns, false)\noutput none\n")
	read := execute(t)
	rows := make(map[string]string)
	for _, out := range d.Outputs {
		name := d.Graph.Relations[out.Relation].Name
		_, rows[name], _ = strings.Cut(read(name+".csv"), "\n")
	}
	prismtest.Compare(t, d, chaintest.Run(t, d, chaintest.Files()), rows)
	if got := read("none.csv"); got != "t,site,bid,p\n" {
		t.Errorf("an output with no rows is %q", got)
	}
	if notes := read(notesFile); !strings.Contains(notes, `"kind":"fix-ups","subject":"somewhere"`) {
		t.Errorf("the notes lack the fix-ups:\n%s", notes)
	}
}

func TestAColumnComesFromAFilesFolder(t *testing.T) {
	save(t, `period 1; partition by site
		stream log(t time, site string as @file[1]) from "*/log.csv"
		table staff(site string key as @file[1], head string) from "*/staff.csv"
		led = Read(log, staff)
		output led`)
	err := os.CopyFS(".", fstest.MapFS{
		"north/log.csv": {Data: []byte("t\n1\n")}, "north/staff.csv": {Data: []byte("head\nn\n")},
		"south/log.csv": {Data: []byte("t\n2\n")}, "south/staff.csv": {Data: []byte("head\ns\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := execute(t)("led.csv"); got != "t,site,head,p\n1,north,n,1\n2,south,s,1\n" {
		t.Errorf("got %q", got)
	}
}

func TestRefusals(t *testing.T) {
	for location, want := range map[string]string{
		"returns.csv": "would overwrite the input",
		"absent*.csv": `returns: no file matches "absent*.csv"`,
		"-":           "reads only files",
	} {
		save(t, `period 1; partition by site; stream returns(t time, site string) from "`+location+`"; output returns`)
		if _, err := build(t.Context(), "chain.qd", ".", "csv"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOnlyAPrismOfOurOwnCallsForAWarning(t *testing.T) {
	if !startsPrism("", "") || !startsPrism("PrismRunner", "") || startsPrism("prism", "localhost:8073") || startsPrism("dot", "") {
		t.Error("the wrong runners are warned of")
	}
}
