package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// onDiagram runs a command on a file that holds text, and returns the file's new text too.
func onDiagram(t *testing.T, text string, args ...string) (status int, stdout, stderr, after string) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("q.qd", []byte(text), 0o640); err != nil {
		t.Fatal(err)
	}
	var out, errs strings.Builder
	status = Main(args, strings.NewReader(text), &out, &errs)
	data, err := os.ReadFile("q.qd")
	if files, _ := filepath.Glob("*"); err != nil || len(files) != 1 {
		t.Fatalf("the folder holds %v: %v", files, err)
	}
	return status, out.String(), errs.String(), string(data)
}

func TestDiagramCommands(t *testing.T) {
	const (
		untidy = "period  1h\nstream s(t time,q prob)\n"
		tidy   = "period 1h\nstream s(t time, q prob)\n"
		broken = "period  1h\nstream s(t time\n"
	)
	for _, c := range []struct {
		command, text         string
		status                int
		stdout, stderr, after string
	}{
		{"fmt q.qd", untidy, 0, tidy, "", untidy},
		{"fmt -", untidy, 0, tidy, "", untidy},
		{"fmt -w q.qd", untidy, 0, "", "", tidy},
		{"fmt -w missing.qd q.qd", untidy, 1, "", "missing.qd", tidy},
		{"fmt -w q.qd", broken, 1, "", "q.qd:2:16: this statement is unfinished", broken},
		{"fmt --check q.qd", untidy, 1, "q.qd\n", "", untidy},
		{"fmt --check q.qd", tidy, 0, "", "", tidy},
		{"check q.qd", tidy, 0, "q.qd: period 1h, time zone UTC\n\nInputs\n  stream s\n      t time, q prob\n", "has no output", tidy},
		{"check --quiet --strict q.qd", tidy, 1, "", "q.qd:2:8: warning:", tidy},
		{"check q.qd", broken, 1, "", "q.qd:2:16:", broken},
		{"graph q.qd", broken, 1, "", "q.qd:2:16:", broken},
	} {
		status, stdout, stderr, after := onDiagram(t, c.text, strings.Fields(c.command)...)
		if status != c.status || stdout != c.stdout || after != c.after || !strings.Contains(stderr, c.stderr) || (stderr == "") != (c.stderr == "") {
			t.Errorf("%s on %q: status %d, output %q, errors %q, file %q", c.command, c.text, status, stdout, stderr, after)
		}
	}
}
