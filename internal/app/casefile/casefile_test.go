package casefile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	query = `period 1
stream v(t time, name string, x float, q prob) from "v.csv"
m = Map(v, name: name, third: x / 3)
output m
`
	rows = "t,name,x,q\n1,a,1,0.5\n1,a,2,0.5\n2,,3,1e-9\n"
	base = "-- query.qd --\n" + query + "-- v.csv --\n" + rows
)

func write(t *testing.T, folder, name, text string) string {
	t.Helper()
	file := filepath.Join(folder, name)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func failures(t *testing.T, file string) string {
	t.Helper()
	c, err := Load(file)
	if err == nil {
		err = errors.Join(c.Check(t.Context(), Options{}).Failures...)
	}
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestVerdicts(t *testing.T) {
	const want = "-- want/m.csv --\n"
	const right = want + "name,~third\na,0.666667\na,0.333333\n"
	live := strings.Replace(query, `"v.csv"`, `"mqtt://broker.invalid/reads"`, 1)
	for name, c := range map[string]struct{ text, failure string }{
		"rows in any order":   {base + right, ""},
		"saved on Windows":    {"\ufeff" + strings.ReplaceAll("tolerance 0.1\n"+base+want+"~Third\n0.3\n0.7\n", "\n", "\r\n"), ""},
		"numbers by value":    {base + want + "t,p\n1,0.50\n1,5e-1\n", ""},
		"a diagram beside it": {"diagram beside.qd\n" + right, ""},
		"its own rows first":  {"diagram beside.qd\n-- v.csv --\nt,name,x,q\n1,z,0,1\n" + want + "name\nz\n", ""},
		"rows for a broker":   {"-- q.qd --\n" + live + "-- in/v.csv --\n" + rows + right, ""},
		"a message":           {base + "-- want/stderr --\nran 2 periods\n", ""},

		"a tight tolerance":  {"tolerance 1e-8\n" + base + right, "-  a     0.333333\n+  a     0.333333333\n"},
		"a missing row":      {base + right + "b,1\n", "-  b     1"},
		"a lost duplicate":   {base + want + "name\na\n", "+  a"},
		"null is no number":  {base + want + "name,~third\na,\na,0.333333\n", "-  a     null"},
		"an unknown column":  {base + want + "nme\n", `no column "nme"`},
		"an unknown node":    {base + "-- want/n.csv --\nt\n", "no stream, table or node named n"},
		"a ragged row":       {base + want + "t,name\n1\n", "line 2"},
		"an empty section":   {base + want, "--update fills it in"},
		"no expectation":     {base, "expects nothing"},
		"a misnamed section": {base + "-- want/m.txt --\n", "should be want/NODE.csv"},
		"rows for nothing":   {base + "-- in/w.csv --\n" + right, "for no stream or table"},
		"a misnamed input":   {"diagram beside.qd\n-- vv.csv --\n" + rows + right, "vv.csv is for no stream or table"},
		"a section twice":    {base + right + right, "two sections"},
		"a bad tolerance":    {"tolerance NaN\n" + base + right, "must be a number"},
		"no diagram":         {right, "there is no diagram"},
		"no error":           {base + "-- want/error --\ncycle\n", "the run succeeded"},
		"another error":      {"-- q.qd --\nperiod\n-- want/error --\ncycle\n", `"cycle" is not in`},
		"another message":    {base + "-- want/stderr --\nconflict\n", `"conflict" is not in`},
		"a broker, no rows":  {"-- q.qd --\n" + live + right, "in/v.csv"},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			write(t, folder, "beside.qd", query)
			write(t, folder, "v.csv", rows)
			got := failures(t, write(t, folder, "case.txtar", c.text))
			if !strings.Contains(got, c.failure) || c.failure == "" && got != "" {
				t.Errorf("got %q, want %q", got, c.failure)
			}
		})
	}
}

func TestUpdate(t *testing.T) {
	const whole = "-- want/m.csv --\nt,name,~third,~p\n1,a,0.3333333,0.5\n1,a,0.6666667,0.5\n2,,1,0\n"
	const holds = "-- want/v.csv --\n~x\n2.0\n1.0\n"
	for name, c := range map[string]struct{ before, after string }{
		"no section":        {"", whole},
		"an empty section":  {"-- want/m.csv --\n", whole},
		"keeps the columns": {"-- want/m.csv --\nname\nb\n" + holds, "-- want/m.csv --\nname\na\na\n\"\"\n" + holds},
	} {
		t.Run(name, func(t *testing.T) {
			file := write(t, t.TempDir(), "case.txtar", "About it.\n"+base+c.before)
			test, err := Load(file)
			if err != nil {
				t.Fatal(err)
			}
			report := test.Check(t.Context(), Options{Update: true})
			if err := errors.Join(append(report.Failures, test.Save(file))...); err != nil {
				t.Fatal(err)
			}
			if got, _ := os.ReadFile(file); string(got) != "About it.\n"+base+c.after {
				t.Errorf("got\n%s", got)
			}
			if got := failures(t, file); got != "" {
				t.Errorf("it then fails: %s", got)
			}
		})
	}
}
