package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/testkit"
)

// buildDrifted builds the command with one constant of the tracker changed, as a
// release would be that forgot to raise the version of its arithmetic.
func buildDrifted(t *testing.T) string {
	constants, err := filepath.Abs("../../cleanstage/internal/track/constants.go")
	testkit.Must(t, err)
	original := readFile(t, constants)
	changed := regexp.MustCompile(`(priorOwn +=) \S+`).ReplaceAll(original, []byte("$1 0.55"))
	if string(changed) == string(original) {
		t.Fatal("the constant was not changed")
	}
	dir := t.TempDir()
	replacement := filepath.Join(dir, "constants.go")
	testkit.Must(t, os.WriteFile(replacement, changed, 0o600))
	overlay, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{constants: replacement}})
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
	program := filepath.Join(dir, "drifted.exe")
	succeed(t, exec.CommandContext(t.Context(), "go", "build", "-overlay", filepath.Join(dir, "overlay.json"), "-o", program, "."))
	return program
}

func TestEveryCommandThatRecomputesNoticesOtherArithmetic(t *testing.T) {
	t.Parallel()
	drifted := buildDrifted(t)
	noticed := regexp.MustCompile(`does not reproduce the store|differences: [1-9]`)
	store := t.TempDir()
	const examples = "../../examples/library"
	succeed(t, surmise(t, examples, "run", "tracked.qd", "--store", store, "-q"))
	for _, command := range []string{
		"export sightings",
		"why sightings:3:0",
		"why --not alerts --where bid=b1 --at 3",
		"impact Readings(sightings):3:0",
		"where b27 --at 3",
		"replay",
		"replay --with tracked.qd --from 3",
	} {
		args := append(strings.Fields(command), "--store", store)
		succeed(t, surmise(t, examples, args...))

		process := exec.CommandContext(t.Context(), drifted, args...)
		process.Dir = examples
		output, err := process.CombinedOutput()
		_, failed := errors.AsType[*exec.ExitError](err)
		if !failed || !noticed.Match(output) {
			t.Errorf("surmise %s ended with %v, and said\n%.1000s", command, err, output)
		}
	}
}
