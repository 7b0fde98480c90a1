package casefile

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// key returns what identifies a row: its cells in the exact columns.
func (t table) key(r row) string {
	var key []byte
	for c, column := range t.columns {
		if !column.approximate {
			key = strconv.AppendQuote(key, r.cells[c])
		}
	}
	return string(key)
}

// A difference is a row that is missing, unexpected, or there with other figures.
type difference struct{ want, got *row }

// compare returns how the rows differ, whatever their order. A row whose
// probability is within the tolerance of 0 may be absent from either side.
func compare(want, got table, tolerance float64) []difference {
	var keys []string
	groups := make(map[string]*[2][]row)
	for side, t := range []table{want, got} {
		for _, r := range t.rows {
			key := t.key(r)
			if groups[key] == nil {
				keys = append(keys, key)
				groups[key] = new([2][]row)
			}
			groups[key][side] = append(groups[key][side], r)
		}
	}
	var differences []difference
	for _, key := range keys {
		missing, extra := want.unmatched(groups[key][0], groups[key][1], tolerance)
		for i := range max(len(missing), len(extra)) {
			differences = append(differences, difference{rowAt(missing, i), rowAt(extra, i)})
		}
	}
	return differences
}

func rowAt(rows []row, i int) *row {
	if i >= len(rows) {
		return nil
	}
	return &rows[i]
}

// unmatched pairs off rows of one key. Sorted, they are in order of the first
// approximate column, so a row's partner is among the few that are near in that.
func (t table) unmatched(want, got []row, tolerance float64) (missing, extra []row) {
	for _, rows := range [][]row{want, got} {
		slices.SortStableFunc(rows, func(a, b row) int { return slices.CompareFunc(a.cells, b.cells, byNumber) })
	}
	lead := max(0, slices.IndexFunc(t.columns, func(c column) bool { return c.approximate }))
	near := func(a, b string) bool { return a == b || math.Abs(number(a)-number(b)) <= tolerance }
	wellBelow := func(a, b row) bool {
		return byNumber(a.cells[lead], b.cells[lead]) < 0 && !near(a.cells[lead], b.cells[lead])
	}
	for _, w := range want {
		for len(got) > 0 && wellBelow(got[0], w) {
			extra = append(extra, got[0])
			got = got[1:]
		}
		matches := func(g row) bool { return slices.EqualFunc(w.cells, g.cells, near) }
		i := slices.IndexFunc(got, func(g row) bool { return matches(g) || wellBelow(w, g) })
		if i >= 0 && matches(got[i]) {
			copy(got[1:], got[:i])
			got = got[1:]
		} else if w.p > tolerance {
			missing = append(missing, w)
		}
	}
	return missing, slices.DeleteFunc(append(extra, got...), func(g row) bool { return g.p <= tolerance })
}

// number returns NaN for a cell that is not a number.
func number(cell string) float64 {
	f, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return math.NaN()
	}
	return f
}

func byNumber(a, b string) int { return cmp.Compare(number(a), number(b)) }
