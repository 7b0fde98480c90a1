package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/testkit"
)

func TestSystemdAcceptsTheUnit(t *testing.T) {
	analyze := testkit.Program(t, "systemd-analyze")
	page, err := os.ReadFile("deploy.md")
	testkit.Must(t, err)
	var unit string
	for _, match := range fence.FindAllStringSubmatch(string(page), -1) {
		if match[2] == "surmise.service" {
			unit = strings.ReplaceAll(match[3], "/usr/local/bin/surmise", testkit.Program(t, "surmise"))
		}
	}
	path := filepath.Join(t.TempDir(), "surmise.service")
	testkit.Must(t, os.WriteFile(path, []byte(unit), 0o644))
	// A setting that it does not know is only remarked on.
	if output, err := exec.Command(analyze, "verify", path).CombinedOutput(); err != nil || strings.Contains(string(output), "surmise.service") {
		t.Errorf("%v: %s", err, output)
	}
}
