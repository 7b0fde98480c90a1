// Package docs_test runs the examples in the README and the manual.
//
// Each page is run from top to bottom in a scratch folder that holds a copy of
// examples/. A fence with title="NAME" writes that file, a qd fence must compile,
// and a console fence holds commands, each followed by its standard output.
package docs_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/cli"
	"github.com/surmise-spe/surmise/internal/testkit"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"surmise": func() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }})
}

var (
	fence       = regexp.MustCompile("(?ms)^```(\\w*)(?: title=\"([^\"]+)\")?\n(.*?)^```$")
	prompt      = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	link        = regexp.MustCompile(`\]\(([^)#:]*)(#[^)]*)?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	trailing    = regexp.MustCompile(`(?m)[ \t]+$`)
)

func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	pages, err := filepath.Glob("*.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range append(pages, "../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			test(t, page, string(text))
		})
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, match := range link.FindAllStringSubmatch(fence.ReplaceAllString(text, ""), -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Error(err)
			} else if match[2] != "" && !slices.Contains(anchors(t, target), match[2]) {
				t.Errorf("%s has no heading %s", target, match[2])
			}
		}
	})
}

// anchors returns those that GitHub gives a page's headings.
func anchors(t *testing.T, path string) (list []string) {
	text, err := os.ReadFile(path)
	testkit.Must(t, err)
	for _, match := range heading.FindAllStringSubmatch(fence.ReplaceAllString(string(text), ""), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		list = append(list, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return list
}

func TestExamplesRun(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the examples are written for a POSIX shell")
	}
	eachPage(t, func(t *testing.T, _, text string) {
		shell := shell{t: t, dir: t.TempDir()}
		if err := os.CopyFS(filepath.Join(shell.dir, "examples"), os.DirFS("../examples")); err != nil {
			t.Fatal(err)
		}
		for _, match := range fence.FindAllStringSubmatch(text, -1) {
			language := match[1]
			title := match[2]
			body := match[3]
			if title != "" {
				shell.write(title, body)
			}
			switch language {
			case "qd":
				if _, err := diagrams.Compile("example.qd", []byte(body), diagrams.Extensions{}); err != nil {
					t.Error(err)
				}
			case "console":
				outputs := prompt.Split(body, -1)[1:]
				for i, command := range prompt.FindAllStringSubmatch(body, -1) {
					shell.run(command[1], outputs[i])
				}
			}
		}
	})
}

// Go runs the examples, so a fragment that is cut from one is run too.
func TestGoFragmentsAreCutFromExamples(t *testing.T) {
	unindented := func(text string) string { return regexp.MustCompile(`(?m)^\t+`).ReplaceAllString(text, "") }
	var examples string
	for _, folder := range []string{"..", "../provenance", "../surmisetest"} {
		text, err := os.ReadFile(filepath.Join(folder, "example_test.go"))
		testkit.Must(t, err)
		examples += unindented(string(text))
	}
	page, err := os.ReadFile("go-api.md")
	testkit.Must(t, err)
	for _, match := range fence.FindAllStringSubmatch(string(page), -1) {
		for piece := range strings.SplitSeq(unindented(match[3]), "\n...\n") {
			if !strings.Contains(examples, piece) {
				t.Errorf("no example has\n%s", piece)
			}
		}
	}
}

type shell struct {
	t   *testing.T
	dir string
}

func (s *shell) write(name, text string) {
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		s.t.Fatal(err)
	}
}

// run runs a command, which may fail only if the page shows it failing. The page
// may show standard error too, and "..." stands for any text.
func (s *shell) run(command, want string) {
	if folder, ok := strings.CutPrefix(command, "cd "); ok && !strings.Contains(folder, " ") {
		s.dir = filepath.Join(s.dir, folder)
		return
	}
	var stdout, stderr bytes.Buffer
	process := exec.CommandContext(s.t.Context(), "sh", "-c", strings.ReplaceAll(command, "go run ./cmd/run", "surmise run"))
	process.Dir = s.dir
	process.Stdout = &stdout
	process.Stderr = &stderr
	err := process.Run()
	pattern := strings.NewReplacer(`\.\.\.`+"\n", `(?s:.*)`, `\.\.\.`, `.*`).Replace(regexp.QuoteMeta(trailing.ReplaceAllString(want, "")))
	matches := func(got string) bool {
		return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(trailing.ReplaceAllString(got, ""))
	}
	if err != nil && strings.Trim(want, ".\n") == "" || !matches(stdout.String()) && !matches(stdout.String()+stderr.String()) {
		s.t.Errorf("$ %s\n%s%s(%v)\nbut the page says:\n%s", command, &stdout, &stderr, err, want)
	}
}
