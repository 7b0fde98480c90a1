package web

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	// mostWords bounds the work of a search.
	mostWords = 8
	// nullWord finds nulls, as it is what the page shows for them.
	nullWord = "null"
)

// A word has no spaces outside its quotes.
var wordPattern = regexp.MustCompile(`("[^"]*"|\S)+`)

// search returns the rows that hold every word of a text, in any case. A word of
// the form COLUMN=VALUE must be the whole of that column.
func (s *scene) search(b *tuple.Batch, text string) []int32 {
	rows := make([]int32, b.Len)
	for row := range rows {
		rows[row] = int32(row)
	}
	for _, word := range wordPattern.FindAllString(strings.ToLower(text), mostWords) {
		holds := s.wordTest(b, strings.ReplaceAll(word, `"`, ""))
		rows = slices.DeleteFunc(rows, func(row int32) bool { return !holds(row) })
	}
	return rows
}

func (s *scene) wordTest(b *tuple.Batch, word string) func(row int32) bool {
	var cell []byte
	text := func(row int32, c int) []byte {
		cell = tuple.AppendText(cell[:0], b.Schema[c].Type, b.Cols[c][row], b.Dict, s.graph.Clock.Zone)
		return cell
	}
	if c, value := namedColumn(b.Schema, word); c >= 0 {
		wanted := []byte(value)
		return func(row int32) bool {
			return value == nullWord && b.Cols[c][row] == tuple.Null || bytes.EqualFold(text(row, c), wanted)
		}
	}
	wanted := []byte(word)
	return func(row int32) bool {
		for c, column := range b.Schema {
			if c == 0 && column.Type.IsTime() {
				continue // a period's tuples share their time, so it would match all or none
			}
			if word == nullWord && b.Cols[c][row] == tuple.Null || bytes.Contains(bytes.ToLower(text(row, c)), wanted) {
				return true
			}
		}
		return false
	}
}

// namedColumn reads COLUMN=VALUE. For anything else the column is -1.
func namedColumn(schema tuple.Schema, word string) (column int, value string) {
	name, value, found := strings.Cut(word, "=")
	if !found {
		return -1, ""
	}
	return schema.Index(name), value
}
