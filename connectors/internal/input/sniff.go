package input

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/connectors/internal/cell"
	"github.com/surmise-spe/surmise/connectors/internal/jsonsplit"
	"github.com/surmise-spe/surmise/connectors/internal/parquetsplit"
	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Description is what sniffing makes of a file.
type Description struct {
	Format endpoint.Format
	// Options are those that a diagram needs in order to read the file.
	Options endpoint.Options
	Columns []SniffedColumn
	// Rows is the number of rows that were sampled.
	Rows int
}

// A SniffedColumn is one column of a [Description].
type SniffedColumn struct {
	// From is the column's name or JSON path, or its position if there is no
	// header. It has two selectors for a date and a time of day side by side.
	From []endpoint.Selector
	// Type is String, Int, Float, Bool or Timestamp.
	Type tuple.Type
	// Samples holds the first few distinct values, as text.
	Samples []string
	// Distinct and Nulls count values among the sampled rows.
	Distinct, Nulls int
}

const (
	sniffedRows = 20_000
	keptSamples = 5
)

// Sniff describes the start of a source's first file.
func Sniff(source endpoint.Source, options Options) (Description, error) {
	files, err := locate(context.Background(), source, options)
	defer release(files)
	if err != nil {
		return Description{}, err
	}
	d := Description{Options: endpoint.Options{}}
	maps.Copy(d.Options, source.Options)
	selectors, err := d.findColumns(files[0])
	if err != nil {
		return Description{}, err
	}
	if len(selectors) == 0 {
		return Description{}, fmt.Errorf("%s has no columns to describe", files[0].name)
	}
	picks := selectors
	if d.Format == endpoint.CSV {
		picks = nil // all of them, laid out as they were just found to be
	}
	cells := make([][]string, len(selectors))
	err = scan(files[0], picks, d.Options, func(s *sheet.Sheet) bool {
		for i, span := range s.Cells {
			cells[i%len(cells)] = append(cells[i%len(cells)], sheet.Unicode(s.Bytes(span)))
		}
		d.Rows += len(s.Records)
		return d.Rows < sniffedRows && d.Rows*len(cells) < 10*sniffedRows
	})
	for i := 0; i < len(cells); i++ {
		from, values := selectors[i:i+1:i+1], cells[i]
		if i+1 < len(cells) && areDatesAndClocks(values, cells[i+1]) {
			i++
			from = append(from, selectors[i])
			for row, clock := range cells[i] {
				values[row] = strings.TrimSpace(values[row] + " " + clock)
			}
		}
		d.Columns = append(d.Columns, describe(from, values))
	}
	return d, err
}

// findColumns sets the format and any options, and returns a selector for each column.
func (d *Description) findColumns(f file) ([]endpoint.Selector, error) {
	content, done, err := f.open()
	if err != nil {
		return nil, err
	}
	defer done()
	if isParquet(f.name, content, d.Options) {
		table, err := parquetsplit.Open(content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.name, err)
		}
		d.Format = endpoint.Parquet
		return named(table.Names()), nil
	}
	t, err := openText(f.name, content, nil, d.Options)
	switch {
	case err != nil || t.splitter == nil:
		return nil, err
	case t.layout == nil:
		d.Format = endpoint.JSON
		return named(d.jsonPaths(jsonsplit.OutlineOf(t.sample))), nil
	}
	d.Format = endpoint.CSV
	selectors := named(t.layout.Names)
	for i := range selectors {
		// A column with no name, or with one that is not its own alone, goes by position.
		if _, err := sheet.Pick(selectors[i:i+1], t.layout.Names); err != nil || selectors[i].Name == "" {
			selectors[i] = endpoint.Selector{Position: i + 1}
		}
	}
	return selectors, nil
}

// jsonPaths returns paths that can be read together. A lone document is taken
// to wrap its records, in the array that has the most to offer.
func (d *Description) jsonPaths(outline jsonsplit.Outline) []string {
	if most := 1; outline.Documents == 1 && !d.Options.Has("records") {
		for _, array := range outline.Arrays {
			if n := len(outline.Within(array).Paths); n > most && 2*n >= len(outline.Paths) {
				d.Options["records"], most = endpoint.Literal{Text: array}, n
			}
		}
	}
	outline = outline.Within(d.Options.Text("records", ""))
	// Only one array, with those inside it, can give a row per element.
	inside := func(path, array string) bool { return path == array || strings.HasPrefix(path, array+".") }
	spread := ""
	return slices.DeleteFunc(outline.Paths, func(path string) bool {
		for _, array := range outline.Arrays {
			if !inside(path, array) || inside(spread, array) {
				continue
			}
			if spread != "" && !inside(array, spread) {
				return true
			}
			spread = array
		}
		return false
	})
}

func named(names []string) []endpoint.Selector {
	selectors := make([]endpoint.Selector, len(names))
	for i, name := range names {
		selectors[i].Name = name
	}
	return selectors
}

func areDatesAndClocks(dates, clocks []string) bool {
	row := slices.IndexFunc(clocks, func(clock string) bool { return clock != "" })
	return row >= 0 && cell.IsClock([]byte(clocks[row])) && cell.Guess([]byte(dates[row]+" "+clocks[row])) == tuple.Timestamp
}

func describe(from []endpoint.Selector, values []string) SniffedColumn {
	c := SniffedColumn{From: from}
	seen := map[string]bool{}
	for _, value := range values {
		guess := cell.Guess([]byte(value))
		switch {
		case guess == tuple.Unknown:
			c.Nulls++
			continue
		case c.Type == tuple.Unknown || c.Type == guess:
			c.Type = guess
		case c.Type.IsNumber() && guess.IsNumber():
			c.Type = tuple.Float
		default:
			c.Type = tuple.String
		}
		if !seen[value] && len(c.Samples) < keptSamples {
			c.Samples = append(c.Samples, value)
		}
		seen[value] = true
	}
	c.Type, c.Distinct = cmp.Or(c.Type, tuple.String), len(seen)
	return c
}
