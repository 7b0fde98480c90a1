// Package casefile runs the tests of diagrams. A test is one txtar file that
// holds input rows and expected rows; docs/testing.md describes it.
package casefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/txtar"
)

// The names that a test gives meaning to.
const (
	extension    = ".txtar"
	inputFolder  = "in/"
	wantFolder   = "want/"
	wantError    = "want/error"
	wantMessages = "want/stderr"
)

const defaultTolerance = 1e-6

// A Case is one test.
type Case struct {
	archive   *txtar.Archive
	tolerance float64
	// diagram is a section's name or, if the diagram is outside, a path.
	diagram string
	outside bool
	// folder holds the files that the archive does not.
	folder string
}

// Find returns the given files, and the tests at any depth in the given folders.
func Find(paths []string) ([]string, error) {
	var found []string
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil {
			return nil, err
		} else if !info.IsDir() {
			found = append(found, root)
			continue
		}
		before := len(found)
		err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return fmt.Errorf("%s: %w", root, err)
			case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case !entry.IsDir() && path.Ext(name) == extension:
				found = append(found, filepath.Join(root, name))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(found) == before {
			return nil, fmt.Errorf("there is no %s file in %s", extension, root)
		}
	}
	return found, nil
}

// Load reads a test. A diagram's own file counts as a test that expects nothing.
func Load(filename string) (*Case, error) {
	if isDiagram(filename) {
		return &Case{archive: new(txtar.Archive), diagram: filename, outside: true, folder: filepath.Dir(filename)}, nil
	}
	data, err := os.ReadFile(filename)
	if err != nil {
		return nil, err
	}
	// Only the markers lose their carriage returns, since input is tested as it is.
	data = regexp.MustCompile(`(?m)^(-- .+ --)[ \t\r]+$`).ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("$1"))
	return New(txtar.Parse(data), filepath.Dir(filename))
}

// New returns the test in an archive. A diagram that it names is relative to folder.
func New(archive *txtar.Archive, folder string) (*Case, error) {
	c := &Case{archive: archive, tolerance: defaultTolerance, folder: folder}
	for line := range strings.Lines(string(archive.Comment)) {
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch rest = strings.TrimSpace(rest); {
		case word == "tolerance" && rest != "":
			tolerance, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
			if err != nil || !(tolerance >= 0) || math.IsInf(tolerance, 0) {
				return nil, fmt.Errorf("the tolerance must be a number such as 1e-6, not %q", rest)
			}
			c.tolerance = tolerance
		case word == "diagram" && isDiagram(rest):
			if c.diagram, c.outside = filepath.FromSlash(rest), true; !filepath.IsAbs(c.diagram) {
				c.diagram = filepath.Join(folder, c.diagram)
			}
			c.folder = filepath.Dir(c.diagram)
		}
	}
	return c, c.checkSections()
}

func isDiagram(name string) bool { return strings.EqualFold(filepath.Ext(name), ".qd") }

func (c *Case) checkSections() error {
	for i, file := range c.archive.Files {
		switch name := file.Name; {
		case c.section(name) != &c.archive.Files[i]:
			return fmt.Errorf("there are two sections named %s", name)
		case !fs.ValidPath(name):
			return fmt.Errorf("the section %s needs a plain relative name, such as reads.csv", name)
		case strings.HasPrefix(name, wantFolder) && name != wantError && name != wantMessages && wantedNode(name) == "":
			return fmt.Errorf("the section %s should be want/NODE.csv, %s or %s", name, wantError, wantMessages)
		case isDiagram(name) && c.diagram != "":
			return fmt.Errorf("there are two diagrams, %s and %s", c.diagram, name)
		case isDiagram(name):
			c.diagram = name
		}
	}
	if c.diagram == "" {
		return errors.New(`there is no diagram: add a section "-- query.qd --", or a first line such as "diagram query.qd"`)
	}
	return nil
}

// section returns the named section, or nil.
func (c *Case) section(name string) *txtar.File {
	i := slices.IndexFunc(c.archive.Files, func(f txtar.File) bool { return f.Name == name })
	if i < 0 {
		return nil
	}
	return &c.archive.Files[i]
}

// wantedNode returns the node whose rows a section expects, or "".
func wantedNode(section string) string {
	name, inFolder := strings.CutPrefix(section, wantFolder)
	if name, isCSV := strings.CutSuffix(name, ".csv"); inFolder && isCSV {
		return name
	}
	return ""
}

// Save writes the test to a file, which it replaces only once all is written.
func (c *Case) Save(filename string) error {
	data := txtar.Format(c.archive)
	if len(txtar.Parse(data).Files) != len(c.archive.Files) {
		return errors.New("cannot update: a result has a line that looks like the start of a section")
	}
	filename, err := filepath.EvalSymlinks(filename)
	if err != nil {
		return err
	}
	info, err := os.Stat(filename)
	if err != nil {
		return err
	}
	draft := filename + ".updating"
	if err := os.WriteFile(draft, data, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Rename(draft, filename)
}
