package cli

import (
	"strings"
	"testing"
)

func outputOf(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if status := Main(args, nil, &stdout, &stderr); status != 0 {
		t.Fatalf("surmise %v: status %d\n%s", args, status, &stderr)
	}
	return stdout.String()
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	commands := strings.Fields(outputOf(t, "__complete", "surmise", ""))
	if len(commands) < 10 {
		t.Fatalf("the commands are %v", commands)
	}
	for _, command := range commands {
		_, example, _ := strings.Cut(outputOf(t, command, "--help"), "Example")
		if !strings.Contains(example, "surmise "+command) {
			t.Errorf("the help of %s has no example", command)
		}
	}
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"surmise ru":            "run\n",
		"surmise run d.qd --fo": "--format\n--follow\n",
		"surmise run --format ": "auto\ntable\ncsv\njsonl\n",
		"surmise run ":          "",
		"surmise completion z":  "zsh\n",
	} {
		if got := outputOf(t, append([]string{"__complete"}, strings.Split(line, " ")...)...); got != want {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
}
