package docs_test

import (
	"errors"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/testkit"
)

const module = "github.com/surmise-spe/surmise"

// packages returns the folder of each package that has more than tests, with those of ours that it imports.
func packages(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	testkit.Must(t, fs.WalkDir(os.DirFS(".."), ".", func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if folder != "." && strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata" {
			return fs.SkipDir
		}
		p, err := build.ImportDir(filepath.Join("..", folder), 0)
		if _, empty := errors.AsType[*build.NoGoError](err); empty || len(p.GoFiles) == 0 {
			return nil
		}
		imports[folder] = nil
		for _, path := range p.Imports {
			if rest, ours := strings.CutPrefix(path, module); ours {
				imports[folder] = append(imports[folder], filepath.ToSlash(filepath.Clean("."+rest)))
			}
		}
		return err
	}))
	return imports
}

func isUnder(folder, parent string) bool {
	return folder == parent || strings.HasPrefix(folder, parent+"/")
}

// A place is an entry of the table of layers, and its row, counted from the top.
type place struct {
	entry string
	row   int
}

func layers(t *testing.T) (places []place) {
	page, err := os.ReadFile("architecture.md")
	testkit.Must(t, err)
	_, section, _ := strings.Cut(string(page), "## The layers")
	section, _, _ = strings.Cut(section, "\n## ")
	for row, cell := range regexp.MustCompile("(?m)^\\| (`.*?`) \\|").FindAllStringSubmatch(section, -1) {
		for _, entry := range strings.Fields(cell[1]) {
			places = append(places, place{strings.Trim(entry, "`"), row})
		}
	}
	return places
}

func TestImportsGoDownTheLayers(t *testing.T) {
	places := layers(t)
	placeOf := func(folder string) place {
		i := slices.IndexFunc(places, func(p place) bool { return isUnder(folder, p.entry) })
		if i < 0 {
			t.Fatalf("%s is in no layer", folder)
		}
		return places[i]
	}
	for folder, imports := range packages(t) {
		if isUnder(folder, "internal/testkit") {
			continue
		}
		from := placeOf(folder)
		for _, imported := range imports {
			if to := placeOf(imported); to != from && to.row <= from.row {
				t.Errorf("%s imports %s, which is not below it", folder, imported)
			}
		}
	}
}

func TestNoPackageLinksWhatItMustNot(t *testing.T) {
	imports := packages(t)
	for start, forbidden := range map[string][]string{
		".":                         {"connectors", "provenance"},
		"provenance":                {"connectors"},
		"surmisetest":               {"connectors"},
		"provenance/internal/store": {"diagrams", "operators", "cleanstage", "provenance/internal/replay"},
	} {
		linked := slices.Clone(imports[start])
		if len(linked) == 0 {
			t.Errorf("there is no package %s", start)
		}
		for i := 0; i < len(linked); i++ {
			for _, folder := range imports[linked[i]] {
				if !slices.Contains(linked, folder) {
					linked = append(linked, folder)
				}
			}
			if slices.Contains(forbidden, linked[i]) {
				t.Errorf("%s links %s", start, linked[i])
			}
		}
	}
}

func TestNewPackagesAreInternal(t *testing.T) {
	public := []string{
		".", "beam", "cleanstage", "connectors", "diagrams", "examples", "operators", "probops", "provenance", "runtime",
		"surmisetest",
	}
	for folder := range packages(t) {
		steps := strings.Split(folder, "/")
		isProgram := slices.Contains(steps, "cmd") || folder == "bench"
		if !isProgram && !slices.Contains(steps, "internal") && !slices.Contains(public, folder) {
			t.Errorf("%s can be imported, and would become a promise", folder)
		}
	}
}
