package cli

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A storedRun is a finished run whose diagram and input have been deleted.
type storedRun struct {
	t     *testing.T
	store string
}

func storeRun(t *testing.T, dir, diagram string, flags ...string) storedRun {
	r := storedRun{t, filepath.Join(t.TempDir(), "store")}
	r.must(append([]string{"run", filepath.Join(dir, diagram)}, flags...)...)
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	return r
}

func storeLibrary(t *testing.T) storedRun {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../../examples/library")); err != nil {
		t.Fatal(err)
	}
	return storeRun(t, dir, "misshelved.qd")
}

func storeFiles(t *testing.T, files map[string]string, flags ...string) storedRun {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return storeRun(t, dir, "query.qd", flags...)
}

func (r storedRun) try(args ...string) (stdout, stderr string, status int) {
	var out, messages bytes.Buffer
	status = Main(append(args, "--store", r.store), strings.NewReader(""), &out, &messages)
	return out.String(), messages.String(), status
}

func (r storedRun) must(args ...string) string {
	r.t.Helper()
	stdout, stderr, status := r.try(args...)
	if status != 0 {
		r.t.Fatalf("surmise %v: status %d\n%s", args, status, stderr)
	}
	return stdout
}

func (r storedRun) expect(text string, patterns ...string) {
	r.t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			r.t.Errorf("nothing matches %s in\n%s", pattern, text)
		}
	}
}

func TestWhyExplainsTheBookThatWasNeverRead(t *testing.T) {
	r := storeLibrary(t)
	summary, _, _ := strings.Cut(r.must("why", "result:5:0"), "How it was made")
	r.expect(summary,
		`sid=S1 bid=b34 p=0.4016  \(never read\)\n +somewhere: .*b34.* needs at least 1 `,
		`sid=S3 bid=b34 p=0.1968  \(never read\)\n.*\n +shelf_capacity: .*S3.* at most 10 .* 20 readings`)
}

func TestWhyAsJSONLines(t *testing.T) {
	r := storeLibrary(t)
	var read, added []string
	for line := range strings.Lines(r.must("why", "wrong", "--format", "jsonl")) {
		var row struct {
			Node, Sid, Bid string
			ID             string `json:"_id"`
			FixUp          bool   `json:"_fix_up"`
			P              float64
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil || !strings.HasPrefix(row.ID, row.Node+":") || row.P <= 0 {
			t.Fatalf("%s: %v", line, err)
		}
		if row.Node == "Readings(sightings)" {
			read = append(read, row.Sid)
		}
		if row.FixUp {
			added = append(added, row.Sid+" "+row.Bid)
		}
	}
	// Only S3 read misshelved books, and all that it read competed for its capacity.
	if slices.Sort(added); !slices.Equal(read, slices.Repeat([]string{"S3"}, 20)) || !slices.Equal(added, []string{"S1 b34", "S2 b34", "S3 b34"}) {
		t.Errorf("the count rests on readings at %v and on the fix-ups %v", read, added)
	}
}

func TestWhyAsPROV(t *testing.T) {
	var doc map[string]map[string]json.RawMessage
	if err := json.Unmarshal([]byte(storeLibrary(t).must("why", "result", "--at", "5", "--format", "prov")), &doc); err != nil {
		t.Fatal(err)
	}
	kinds := map[string]string{"prov:activity": "activity", "prov:entity": "entity", "prov:generatedEntity": "entity", "prov:usedEntity": "entity"}
	for _, section := range []string{"used", "wasGeneratedBy", "wasDerivedFrom"} {
		if len(doc[section]) == 0 {
			t.Errorf("%s is empty", section)
		}
		for _, text := range doc[section] {
			var relation map[string]string
			if err := json.Unmarshal(text, &relation); err != nil {
				t.Fatal(err)
			}
			for key, name := range relation {
				prefix, _, _ := strings.Cut(name, ":")
				if kind := kinds[key]; kind != "" && (doc[kind][name] == nil || doc["prefix"][prefix] == nil) {
					t.Errorf("%s names the undeclared %s %s", section, kind, name)
				}
			}
		}
	}
}

func TestImpactAndExport(t *testing.T) {
	r := storeLibrary(t)
	r.expect(r.must("impact", "Readings(sightings)", "--where", "bid=b14"), `In result:\n  result:5:0 `)
	r.expect(r.must("impact", "Readings(sightings)", "--where", "bid=b4"), `lent_is_absent: dropped`)
	r.expect(r.must("replay"), `differences: 0\n`)
	rows, err := csv.NewReader(strings.NewReader(r.must("export", "misshelved"))).ReadAll()
	if err != nil || len(rows) != 13 {
		t.Fatalf("exported %v (%v), want a header and 12 rows", rows, err)
	}
	for _, row := range rows[1:] {
		r.expect(r.must("why", row[len(row)-1]), `\A\S+  t=5 sid=`+row[1]+" bid="+row[2]+" ")
	}
	path := filepath.Join(t.TempDir(), "books.parquet")
	r.must("export", "books", "--out", path)
	again := storeFiles(t, map[string]string{
		"query.qd": "period 1\nstream s(t time) from \"s.csv\"\ntable books(bid string key, home string) from \"-\"\noutput s", "s.csv": "t\n2\n",
	}, "--in", "books="+path)
	if got, want := again.must("export", "books"), r.must("export", "books"); got != want {
		t.Errorf("through Parquet the table became\n%s\nwant\n%s", got, want)
	}
}

func TestQuestionsThatCannotBeAnswered(t *testing.T) {
	r := storeLibrary(t)
	for question, want := range map[string]string{
		"why result:5:1":                "there is no tuple result:5:1",
		"why result:9:0":                "the store goes from 2 to 5",
		"why result:5:-1":               "is not an _id",
		"why result:5:0 --at 5":         "already names one tuple",
		"why nothing":                   `has no "nothing"`,
		"why sightings --where bid=b34": `(?s)several tuples.*sid=S3`,
		"why sightings --where bid=b99": "no tuple of sightings matches",
		"why sightings --where book=b1": `no column "book"`,
		"impact sightings --where bid":  "COLUMN=VALUE",
		"impact sightings --at noon":    "plain numbers",
		"replay --from 7":               "no periods",
		"export result --from 5 --to 2": "is before",
		"export result --out " + filepath.Join(r.store, "surmise.db"): "is part of the store",
	} {
		stdout, stderr, status := r.try(strings.SplitN(question, " ", 6)...)
		if r.expect(stderr, want); status == 0 || stdout != "" {
			t.Errorf("%s: status %d and output %q", question, status, stdout)
		}
	}
}

func TestLineageKeepsTextAsText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.csv")
	if err := os.WriteFile(path, []byte("t,node\n1,\"=a\"\" -> \x1b[2J\nb\"\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	r := storeFiles(t, map[string]string{
		"query.qd": "period 1\nstream s(t time, node string) from \"https://me:hunter2@example.invalid/s.csv\"\noutput s\n",
	}, "--in", "s="+path)
	r.expect(r.must("why", "s"), regexp.QuoteMeta(`node="=a\" -> \x1b[2J\nb"`))
	r.expect(r.must("why", "s", "--format", "dot"), regexp.QuoteMeta(`node=\"=a\\\" -> \\x1b[2J\\nb\""`))
	r.expect(r.must("why", "s", "--format", "jsonl"), regexp.QuoteMeta(`{"node":"s","_id":"s:1:0","t":1,"s.node":"=a\" `))
	r.expect(r.must("export", "s", "--spreadsheet"), `'=a`)
	if data, err := os.ReadFile(filepath.Join(r.store, "surmise.db")); err != nil || !bytes.Contains(data, []byte("example.invalid")) || bytes.Contains(data, []byte("hunter2")) {
		t.Errorf("the store should hold the location without its password (%v)", err)
	}
}
