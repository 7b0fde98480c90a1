package worlds

import (
	"fmt"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A catalogue numbers tuples by the values of their first columns.
type catalogue struct {
	keys   *tuple.Keys
	schema tuple.Schema
	dict   *tuple.Dictionary
}

func newCatalogue(b *tuple.Batch, width int) catalogue {
	return catalogue{keys: tuple.NewKeys(width), schema: b.Schema[:width], dict: b.Dict}
}

func (c catalogue) number(b *tuple.Batch) []int32 {
	return c.keys.Add(nil, b.Cols[:len(c.schema)], b.Len)
}

func (c catalogue) describe(number int, zone *time.Location) string {
	var text []string
	for col, values := range c.keys.Columns() {
		value := tuple.AppendText(nil, c.schema[col].Type, values[number], c.dict, zone)
		text = append(text, fmt.Sprintf("%s=%s", c.schema[col].Name, value))
	}
	return "(" + strings.Join(text, ", ") + ")"
}
