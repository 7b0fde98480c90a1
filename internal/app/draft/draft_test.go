package draft

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/app/casefile"
)

func TestDraftsRun(t *testing.T) {
	for name, c := range map[string]struct{ data, declares, rows string }{
		"plain.csv":  {"t,Tag ID,p\n1,a,0.5\n", `p_ prob as "p"`, "t,tag_id,p\n1,a,0.5\n"},
		"2026.txt":   {"2026-03-01\t12:00:00\t7\n2026-03-01\t12:00:01\t7\n", "t time as 1 + 2", "column3\n7\n7\n"},
		"epoch.csv":  {"id,when\n1,1772366400123\n", "unix_ms", "when\n2026-03-01T12:00:00.123Z\n"},
		"two.csv":    {"left;seen;x\n;2026-03-01 12:00:00;1,5\n2026-03-02 08:00:00;2026-03-01 12:00:01;2\n", "left string", "x\n1.5\n2\n"},
		"in.csv":     {"time,\"a \"\"b\"\"\",a\\b,not,2nd,żółw\n1,x,y,z,w,v\n", `as "a ""b"""`, "a_b,a_b_2,not_,n2nd,żółw\nx,y,z,w,v\n"},
		"stream.csv": {"t,key,as,output,from\n1,a,b,c,\"x\ny\"\n", `# x\ny`, "key,as,output\na,b,c\n"},
		"deep.jsonl": {`{"at":"2026-03-01T12:00:00Z","tag":{"epc":"e1"}}` + "\n", `tag_epc string as "tag.epc"`, "tag_epc\ne1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			text := draftOf(t, name, c.data)
			if !strings.Contains(text, c.declares) {
				t.Errorf("it lacks %s:\n%s", c.declares, text)
			}
			words := strings.Fields(text)
			file := write(t, "case.txtar", "-- q.qd --\n"+text+"-- want/"+words[len(words)-1]+".csv --\n"+c.rows)
			test, err := casefile.Load(file)
			if err == nil {
				err = errors.Join(test.Check(t.Context(), casefile.Options{}).Failures...)
			}
			if err != nil {
				t.Errorf("%v\n%s", err, text)
			}
		})
	}
}

func TestAFileWithNoTimeIsATable(t *testing.T) {
	text := draftOf(t, "shelves.csv", "shelf,capacity\nS1,10\n")
	if !strings.Contains(text, "table shelves(") {
		t.Errorf("got\n%s", text)
	}
}

func draftOf(t *testing.T, name, data string) string {
	t.Helper()
	drafted, err := Diagram(t.Context(), write(t, name, data), nil)
	if err != nil {
		t.Fatal(err)
	}
	return drafted.Text
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}
