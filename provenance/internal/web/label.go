package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// label returns the values of some columns of a tuple, as one text.
func label(b *tuple.Batch, row int, columns []int) string {
	if len(columns) != 1 {
		return strings.Join(each(columns, func(c int) string { return cmp.Or(b.Text(row, c, time.UTC), nullWord) }), " · ")
	}
	if v := b.Cols[columns[0]][row]; b.Schema[columns[0]].Type == tuple.String && v != tuple.Null {
		return b.Dict.Text(v) // the usual case, with no copy
	}
	return b.Text(row, columns[0], time.UTC)
}

// distinct numbers a batch's rows by their values in some columns, and gives each number's label.
func distinct(b *tuple.Batch, columns []int) (numbers []int32, labels []string) {
	numbers = tuple.NewKeys(len(columns)).Add(nil, b.Select(columns), b.Len)
	for row, number := range numbers {
		if int(number) == len(labels) {
			labels = append(labels, label(b, row, columns))
		}
	}
	return numbers, labels
}

// compareNames puts shorter names first, so that b9 comes before b10.
func compareNames(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}

// between lists the columns in [first, end).
func between(first, end int) (columns []int) {
	for c := first; c < end; c++ {
		columns = append(columns, c)
	}
	return columns
}

// rowsLabelled returns the rows whose label is the given one.
func rowsLabelled(b *tuple.Batch, columns []int, wanted string) (rows []int) {
	for row := range b.Len {
		if label(b, row, columns) == wanted {
			rows = append(rows, row)
		}
	}
	return rows
}

// rowsNaming returns the rows in which some column of text or whole numbers has a value.
func rowsNaming(b *tuple.Batch, value string) (rows []int32) {
	number, err := strconv.ParseInt(value, 10, 64)
	for c, column := range b.Schema {
		for row, v := range b.Cols[c] {
			isText := column.Type == tuple.String && v != tuple.Null && b.Dict.Text(v) == value
			if isText || column.Type == tuple.Int && err == nil && int64(v) == number {
				rows = append(rows, int32(row))
			}
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}
