package follow

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// An entry is a regular file.
type entry struct {
	path string
	info os.FileInfo
	// matched means that the source's pattern matches it.
	matched bool
}

// locate sets the follower's pattern, and returns the location as a plain path.
func (f *follower) locate(location string) (string, error) {
	base, err := filepath.Abs(f.source.Base)
	if filepath.IsAbs(location) {
		base = ""
	}
	literal := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")
	f.path = filepath.Join(base, location)
	f.pattern = filepath.Join(literal.Replace(base), location)
	return f.path, err
}

// list returns the files that the source names.
func (f *follower) list() []entry {
	files := entries([]string{f.path})
	if files == nil {
		paths, _ := filepath.Glob(f.pattern) // a bad pattern matches nothing
		files = entries(paths)
	}
	files = slices.DeleteFunc(files, func(e entry) bool { return slices.Contains(f.source.Written, e.path) })
	for i := range files {
		files[i].matched = true
	}
	return files
}

func listFolder(folder string) []entry {
	names, _ := os.ReadDir(folder) // then there is nothing to be found in it
	var paths []string
	for _, name := range names {
		paths = append(paths, filepath.Join(folder, name.Name()))
	}
	return entries(paths)
}

// entries returns the regular files among some paths, oldest first.
func entries(paths []string) []entry {
	var files []entry
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, entry{path: path, info: info})
		}
	}
	slices.SortFunc(files, byAge)
	return files
}

func byAge(a, b entry) int {
	// The shorter name first puts 9 before 10.
	return cmp.Or(a.info.ModTime().Compare(b.info.ModTime()), len(a.path)-len(b.path), strings.Compare(a.path, b.path))
}

// isNamedAfter reports whether a path might be a copy of another, as in.csv.1 and
// in-2026-03-14.csv might be of in.csv.
func isNamedAfter(path, original string) bool {
	return path != original && strings.HasPrefix(path, strings.TrimSuffix(original, filepath.Ext(original)))
}

// rotation matches what a rotation adds to a name: a number or a date, and perhaps .gz.
var rotation = regexp.MustCompile(`[._-]\d[\d._T-]*(\.gz)?$`)

// unrotated returns in.csv for in.csv.1, in.csv.2.gz and in.csv-20260314, and otherwise "".
func unrotated(path string) string {
	if suffix := rotation.FindString(filepath.Base(path)); suffix != "" {
		return strings.TrimSuffix(path, suffix)
	}
	return ""
}

var digits = regexp.MustCompile(`\d+`)

// shape returns what the names in one series have in common.
func shape(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".gz")
	return filepath.Join(filepath.Dir(path), digits.ReplaceAllString(name, "0"))
}
