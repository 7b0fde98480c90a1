package sheet

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// Unicode returns text as UTF-8 with its accents composed, so that equal words
// are equal strings. Text that is not UTF-8 is taken for Windows-1252.
func Unicode(text []byte) string {
	if utf8.Valid(text) {
		return norm.NFC.String(string(text))
	}
	runes := make([]rune, len(text))
	for i, b := range text {
		runes[i] = charmap.Windows1252.DecodeByte(b)
	}
	return string(runes)
}

// SameName reports whether two names agree but for case and outer spaces.
func SameName(a, b string) bool {
	return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b))
}

// Answers reports whether a column answers to a name that may lack its unit or
// its serial number, as "Temp, °C (S/N: 1001)" does to "Temp, °C" and to "Temp".
func Answers(name, wanted string) bool {
	if SameName(name, wanted) {
		return true
	}
	wanted = strings.TrimSpace(wanted)
	if len(name) <= len(wanted) || !strings.EqualFold(name[:len(wanted)], wanted) {
		return false
	}
	rest := strings.TrimSpace(name[len(wanted):])
	return strings.IndexAny(rest, "([,") == 0
}

// Pick returns the index among a file's columns of each selector. A name that is
// spelled exactly as declared is preferred to one in another case, and that to a
// longer one.
func Pick(selectors []endpoint.Selector, names []string) ([]int, error) {
	picks := make([]int, len(selectors))
	for i, selector := range selectors {
		if selector.Position > len(names) {
			return nil, fmt.Errorf("there is no column %d: the rows have %d", selector.Position, len(names))
		}
		if selector.Position > 0 {
			picks[i] = selector.Position - 1
			continue
		}
		wanted := Unicode([]byte(selector.Name))
		found := closest(names, wanted)
		if len(found) == 0 {
			return nil, Missing(wanted, names, selectors)
		}
		if len(found) > 1 {
			const format = "columns %d and %d are both named %q; choose one by position, with `as %[1]d`"
			return nil, fmt.Errorf(format, found[0]+1, found[1]+1, wanted)
		}
		picks[i] = found[0]
	}
	return picks, nil
}

// closest returns the indexes of the names that match best.
func closest(names []string, wanted string) []int {
	identical := func(a, b string) bool { return a == b }
	var found []int
	for _, matches := range []func(name, wanted string) bool{identical, SameName, Answers} {
		for i, name := range names {
			if matches(name, wanted) {
				found = append(found, i)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// A message lists at most mostListed names, each cut to longestListed letters.
const (
	mostListed    = 20
	longestListed = 60
)

// Missing returns the error for a column that is not among a file's names.
func Missing(wanted string, names []string, taken []endpoint.Selector) error {
	if meansFileName(wanted) {
		return fmt.Errorf("there is no column %q; for the file's name, write `as @file` with no quotes", wanted)
	}
	near := Nearest(wanted, names, taken)
	if near != "" {
		return fmt.Errorf("there is no column %q; did you mean %q?", wanted, near)
	}
	var listed []string
	for _, name := range names[:min(len(names), mostListed)] {
		listed = append(listed, fmt.Sprintf("%.*q", longestListed, name))
	}
	if len(names) > mostListed {
		listed = append(listed, "…")
	}
	return fmt.Errorf("there is no column %q among %s; name its source with `as`", wanted, strings.Join(listed, ", "))
}

// meansFileName recognises the ways in which other programs name a row's file.
func meansFileName(wanted string) bool {
	isMarked := strings.IndexAny(wanted, "_$@") == 0
	return isMarked && (letters(wanted) == "file" || letters(wanted) == "filename")
}

// Nearest returns the name that wanted was probably meant to be, or "". Names
// that are taken by other columns are not considered.
func Nearest(wanted string, names []string, taken []endpoint.Selector) string {
	goal := letters(wanted)
	best := ""
	bound := (len(goal)+1)/3 + 1 // about one slip in three letters
	for _, name := range names {
		if slices.ContainsFunc(taken, func(s endpoint.Selector) bool { return SameName(s.Name, name) }) {
			continue
		}
		lastStep := name[strings.LastIndexByte(name, '.')+1:]
		for _, spelling := range []string{letters(name), letters(lastStep)} {
			if len(spelling) >= len(goal)+bound {
				continue
			}
			distance := levenshtein.ComputeDistance(goal, spelling)
			if distance < bound {
				best = name
				bound = distance
			}
		}
	}
	return best
}

// letters drops case and punctuation, so that tag_code is "Tag Code".
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
