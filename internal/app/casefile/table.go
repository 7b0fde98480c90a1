package casefile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	approximate = "~" // marks a column that is compared within the tolerance
	probability = "p"
	// maxDifferences is the most rows that a diff shows.
	maxDifferences = 20
)

// A table is rows as text.
type table struct {
	columns []column
	rows    []row
}

type column struct {
	tuple.Column
	approximate bool
}

type row struct {
	cells []string
	p     float64
}

// expectation reads expected rows, whose columns are some of got's. It returns
// them beside got's rows in the same columns.
func expectation(text []byte, got table) (want, projected table, err error) {
	reader := csv.NewReader(bytes.NewReader(text))
	header, err := reader.Read()
	if err != nil {
		return want, projected, err
	}
	if projected, err = got.project(header); err != nil {
		return want, projected, err
	}
	records, err := reader.ReadAll()
	want.columns = projected.columns
	for _, cells := range records {
		want.rows = append(want.rows, want.parse(cells))
	}
	return want, projected, err
}

// parse spells numbers as results do, so that 2.0 is 2.
func (t table) parse(cells []string) row {
	r := row{cells: cells, p: 1}
	for c, column := range t.columns {
		number, err := strconv.ParseFloat(strings.TrimSpace(cells[c]), 64)
		if err != nil || column.Type != tuple.Float {
			continue
		}
		cells[c] = string(tuple.AppendFloat(nil, number))
		if column.Name == probability {
			r.p = number
		}
	}
	return r
}

func (t table) project(header []string) (table, error) {
	out := table{rows: make([]row, len(t.rows))}
	for _, heading := range header {
		name, marked := strings.CutPrefix(strings.TrimSpace(heading), approximate)
		c := slices.IndexFunc(t.columns, func(c column) bool { return strings.EqualFold(c.Name, name) })
		if c < 0 {
			return table{}, fmt.Errorf("there is no column %q; the columns are %s", name, strings.Join(t.header(), ","))
		}
		out.columns = append(out.columns, column{t.columns[c].Column, marked})
		for i, r := range t.rows {
			out.rows[i] = row{append(out.rows[i].cells, r.cells[c]), r.p}
		}
	}
	return out, nil
}

func (t table) header() []string {
	names := make([]string, len(t.columns))
	for c, column := range t.columns {
		names[c] = column.Name
		if column.approximate {
			names[c] = approximate + column.Name
		}
	}
	return names
}

// diff lays differences out under the header, as an error.
func (t table) diff(differences []difference, tolerance float64) error {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "the rows differ (- wanted, + got)\n \t%s\n", strings.Join(t.header(), "\t"))
	for _, d := range differences[:min(len(differences), maxDifferences)] {
		if d.want != nil {
			fmt.Fprintf(w, "-\t%s\n", visible(d.want.cells))
		}
		if d.got != nil {
			fmt.Fprintf(w, "+\t%s\n", visible(t.rounded(*d.got, tolerance)))
		}
	}
	if more := len(differences) - maxDifferences; more > 0 {
		fmt.Fprintf(w, "and %d more\n", more)
	}
	if err := w.Flush(); err != nil {
		return err
	}
	return errors.New(strings.TrimSpace(text.String()))
}

// visible quotes the cells in which a difference could not otherwise be seen.
func visible(cells []string) string {
	shown := slices.Clone(cells)
	for c, cell := range cells {
		if quoted := strconv.Quote(cell); cell == "" {
			shown[c] = "null"
		} else if quoted != `"`+strings.TrimSpace(cell)+`"` {
			shown[c] = quoted
		}
	}
	return strings.Join(shown, "\t")
}

// rounded keeps one digit more than the tolerance needs, so that expectations
// are easy to read and do not change with the last bit.
func (t table) rounded(r row, tolerance float64) []string {
	cells := slices.Clone(r.cells)
	for c, column := range t.columns {
		if column.approximate && column.Type == tuple.Float && cells[c] != "" && tolerance > 0 {
			digits := max(0, 1+int(math.Round(-math.Log10(tolerance))))
			near := number(strconv.FormatFloat(number(cells[c]), 'f', digits, 64))
			cells[c] = string(tuple.AppendFloat(nil, tuple.FloatValue(near).Float()))
		}
	}
	return cells
}

// csv returns the table as the text of a section.
func (t table) csv(tolerance float64) []byte {
	text := appendRecord(nil, t.header())
	for _, r := range t.rows {
		text = appendRecord(text, t.rounded(r, tolerance))
	}
	return text
}

// appendRecord also quotes what encoding/csv would not: a cell that would leave
// a blank line, or begin a section.
func appendRecord(text []byte, cells []string) []byte {
	for c, cell := range cells {
		if strings.ContainsAny(cell, ",\"\r\n") || strings.HasPrefix(cell, "-- ") || cell == "" && len(cells) == 1 {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		if c > 0 {
			text = append(text, ',')
		}
		text = append(text, cell...)
	}
	return append(text, '\n')
}
