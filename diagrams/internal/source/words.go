package source

import (
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Fold returns the spelling that a name shares with those that differ only in case.
func Fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// Nearest returns the first candidate that is closest to a misspelt name, or ""
// if none is close.
func Nearest(name string, candidates []string) string {
	name = Fold(name)
	length := utf8.RuneCountInString(name)
	nearest := ""
	// One slip in three letters is close, but nothing is close to a single letter.
	least := min(length, max(1, length/3)+1)
	for _, candidate := range candidates {
		d := distance(name, Fold(candidate))
		if d < least {
			nearest = candidate
			least = d
		}
	}
	return nearest
}

// distance counts edits, of which swapping two neighbouring letters is one.
func distance(a, b string) int {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			if a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:] {
				return 1
			}
			break
		}
	}
	return levenshtein.ComputeDistance(a, b)
}
