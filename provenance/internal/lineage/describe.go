package lineage

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Describe returns a tuple's _id and values as one line for a person.
func Describe(g *runtime.Graph, t *Tuple) string { return g.TupleID(t.Ref) + "  " + Values(g, t) }

// Values returns a tuple's [Cells] as one line.
func Values(g *runtime.Graph, t *Tuple) string { return strings.Join(Cells(g, t), " ") }

// Cells returns a tuple's values for a person, and then its probability if it is
// not certain. Figures are rounded.
func Cells(g *runtime.Graph, t *Tuple) []string {
	if t.Batch == nil {
		return []string{"(not in the store)"}
	}
	var parts []string
	for c, column := range t.Batch.Schema {
		v := t.Batch.Cols[c][t.Row]
		text := t.Batch.Text(int(t.Row), c, g.Clock.Zone)
		switch {
		case v == tuple.Null:
			text = "null"
		case column.Type == tuple.Float:
			text = rounded(v.Float(), 7)
		case column.Type == tuple.String && needsQuotes(text):
			text = strconv.Quote(text)
		}
		parts = append(parts, column.Name+"="+text)
	}
	if p := t.P(); p < 1 {
		parts = append(parts, "p="+rounded(p, 4))
	}
	if margins := t.Batch.Margins; margins != nil && margins[t.Row] > 0 {
		parts = append(parts, fmt.Sprintf("(an estimate, within %.2g)", margins[t.Row]))
	}
	return parts
}

// rounded writes f to the given number of significant digits, or to the unit if
// that takes more.
func rounded(f float64, digits int) string {
	whole := strconv.FormatFloat(f, 'f', 0, 64)
	f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'g', max(digits, len(whole)), 64), 64)
	return string(tuple.AppendFloat(nil, f))
}

func needsQuotes(text string) bool {
	return text == "" || text == "null" || strings.ContainsFunc(text, func(r rune) bool {
		return r == ' ' || r == '"' || r == '=' || !unicode.IsPrint(r)
	})
}
