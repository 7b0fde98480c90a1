package runtime

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// ArrangeTable puts a table's rows in canonical order, and keeps one of any rows
// with a key that are wholly the same. It refuses two different rows with one key.
func (g *Graph) ArrangeTable(id ID, rows *tuple.Batch) (*tuple.Batch, error) {
	return g.arrangeTable(id, rows, new(Arranger))
}

func (g *Graph) arrangeTable(id ID, rows *tuple.Batch, arranger *Arranger) (*tuple.Batch, error) {
	table := g.Relations[id]
	rows = arranger.Arrange(rows, table.Key)
	if len(table.Key) == 0 {
		return rows, nil
	}
	starts := runStarts(rows, table.Key)
	if starts == nil {
		return rows, nil
	}
	firsts := starts[:len(starts)-1]
	for i, first := range firsts {
		last := starts[i+1] - 1
		if slices.ContainsFunc(rows.Cols, func(column []tuple.Value) bool { return column[first] != column[last] }) {
			return nil, fmt.Errorf(
				"the table %s has different rows with the key%s; mend the table, or drop `key` to allow that", table.Name,
				g.Clock.describe(rows, int(first), table.Key),
			)
		}
	}
	return rows.Gather(firsts), nil
}

// describe lists some of a tuple's values for a message, each after a space.
func (c Clock) describe(b *tuple.Batch, row int, cols []int) string {
	var text strings.Builder
	for _, col := range cols {
		fmt.Fprintf(&text, " %s=%q", b.Schema[col].Name, b.Text(row, col, c.Zone))
	}
	return text.String()
}
