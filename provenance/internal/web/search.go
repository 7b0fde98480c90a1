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

var (
	// A word has no spaces outside its quotes.
	wordPattern = regexp.MustCompile(`("[^"]*"|\S)+`)
	// timePattern is the start of a time of day, or of a date.
	timePattern      = regexp.MustCompile(`^(\d\d:\d\d|\d{4}-\d\d-\d\d)`)
	thousandsPattern = regexp.MustCompile(`^-?\d{1,3}(,\d{3})+(\.\d*)?$`)
)

// search returns the rows that hold every word of a text, in any case. A word of
// the form COLUMN=VALUE must be the whole of that column.
func (s *scene) search(b slice, text string) []int32 {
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

func (s *scene) wordTest(b slice, word string) func(row int32) bool {
	if c, value := namedColumn(b.Schema, word); c >= 0 {
		return s.cellTest(b, c, value, true)
	}
	var tests []func(row int32) bool
	for c, column := range b.Schema {
		// Any digit would be found in most tuples' times.
		if c > 0 || !column.Type.IsTime() || timePattern.MatchString(word) {
			tests = append(tests, s.cellTest(b, c, word, false))
		}
	}
	return func(row int32) bool {
		return slices.ContainsFunc(tests, func(holds func(int32) bool) bool { return holds(row) })
	}
}

// cellTest looks for a value, or for part of one, as it is stored or as the page writes it.
func (s *scene) cellTest(b slice, c int, value string, isWhole bool) func(row int32) bool {
	kind := b.Schema[c].Type
	switch {
	case kind.IsNumber() && thousandsPattern.MatchString(value):
		value = strings.ReplaceAll(value, ",", "")
	case kind == tuple.Timestamp && timePattern.MatchString(value):
		value = strings.Replace(value, " ", "t", 1)
		isWhole = false // the page leaves out the day, or the offset
		if value[2] == ':' {
			value = "t" + value // or 02:59 would find 11:02:59
		}
	}
	wanted := []byte(value)
	wantsNull := value == nullWord && !slices.Contains(s.absent(b.relation, b.period, b.Schema), c)
	var cell []byte
	return func(row int32) bool {
		if wantsNull && b.Cols[c][row] == tuple.Null {
			return true
		}
		cell = tuple.AppendText(cell[:0], kind, b.Cols[c][row], b.Dict, s.graph.Clock.Zone)
		if isWhole {
			return bytes.EqualFold(cell, wanted)
		}
		return bytes.Contains(bytes.ToLower(cell), wanted)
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
