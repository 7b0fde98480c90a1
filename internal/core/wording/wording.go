// Package wording prepares text for people: counts and lists for sentences, and
// users' text for terminals and spreadsheets.
package wording

import (
	"strings"

	"github.com/dustin/go-humanize"
)

// Count writes a number with its noun: "1 row", "1,200 rows".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// longestList is the most words that a message lists.
const longestList = 16

// List joins words as a sentence does: "a, b or c".
func List(words []string, conjunction string) string {
	n := len(words)
	switch {
	case n > longestList:
		return strings.Join(words[:longestList], ", ") + ", ..."
	case n > 1:
		return strings.Join(words[:n-1], ", ") + " " + conjunction + " " + words[n-1]
	}
	return strings.Join(words, "")
}
