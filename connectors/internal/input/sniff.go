package input

import (
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/connectors/internal/csvsplit"
	"github.com/surmise-spe/surmise/connectors/internal/jsonsplit"
	"github.com/surmise-spe/surmise/connectors/internal/parquetsplit"
	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// A Description is what sniffing makes of a file.
type Description struct {
	Format endpoint.Format
	// Options are those that a diagram needs in order to read the file.
	Options endpoint.Options
	Columns []SniffedColumn
	// Rows is the number of rows that were sampled, from the first of so many Files.
	Rows, Files int
	// Kinds has the labels of a log's lines, if it has several. The option rows keeps the first.
	Kinds []string
}

// At most so many rows are sampled, and fewer if they are wide.
const (
	sniffedRows  = 20_000
	sniffedCells = 200_000
)

// A sampling holds the first cells of each column of a file.
type sampling struct {
	selectors []endpoint.Selector
	headings  []string
	cells     [][]string
	rows      int
	// isAnnotation may be nil.
	isAnnotation func(record []byte) bool
}

// Sniff describes the start of a source's first file.
func Sniff(source endpoint.Source, options Options) (Description, error) {
	files, err := locate(context.Background(), source, options)
	defer release(files)
	if err != nil {
		return Description{}, err
	}
	d := Description{Options: endpoint.Options{}, Files: len(files)}
	maps.Copy(d.Options, source.Options)
	var s sampling
	if err := d.sample(files[0], &s); err != nil {
		return Description{}, err
	}
	if len(s.selectors) == 0 {
		return Description{}, fmt.Errorf("%s has no columns to describe", files[0].name)
	}
	d.Rows = s.rows
	d.Columns = s.describe()
	return d, nil
}

// sample sets the format and any options, and samples every column.
func (d *Description) sample(f *file, s *sampling) error {
	content, err := f.open(nil, d.Options)
	if err != nil {
		return err
	}
	defer content.close()
	if content.format == endpoint.Parquet {
		d.Format = endpoint.Parquet
		if err := s.takeParquet(content.SectionReader); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
		return nil
	}
	if content.table != nil && len(content.table.Others) > 0 {
		d.Options["sheet"] = endpoint.Literal{Text: content.table.Name}
	}
	t, err := d.openKind(f.name, content)
	switch {
	case err != nil || t.splitter == nil:
		return err
	case t.layout == nil:
		d.Format = endpoint.JSON
		s.name(d.jsonPaths(jsonsplit.OutlineOf(t.sample)))
		t.splitter = jsonsplit.New(s.selectors, d.Options)
	default:
		d.Format = endpoint.CSV
		maps.Copy(d.Options, t.layout.Needs)
		if content.table != nil {
			d.Format = endpoint.Workbook
			delete(d.Options, "separator")
		}
		s.name(t.layout.Names)
		s.selectors = steadySelectors(t.layout.Names)
		s.isAnnotation = t.layout.IsAnnotation
	}
	if len(s.selectors) == 0 {
		return nil
	}
	return t.scan(s.take)
}

// openKind opens a text, for just one kind of its lines if it has several.
func (d *Description) openKind(name string, c *content) (*text, error) {
	fromStart := func() io.Reader { return io.NewSectionReader(c, 0, c.Size()) }
	plain, err := plainText(fromStart(), c.options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	sample, _ := io.ReadAll(io.LimitReader(plain, sampleSize)) // an error comes again below
	options := maps.Clone(c.options)
	if kinds, rows := csvsplit.Kinds(sample); kinds != nil {
		options["rows"] = endpoint.Literal{Text: rows}
		d.Options["rows"] = options["rows"]
		for _, kind := range kinds {
			d.Kinds = append(d.Kinds, kind.Label)
		}
	}
	return openText(name, fromStart(), nil, options)
}

func (s *sampling) name(names []string) {
	s.headings = names
	s.cells = make([][]string, len(names))
	for _, name := range names {
		s.selectors = append(s.selectors, endpoint.Selector{Name: name})
	}
}

func (s *sampling) takeParquet(content *io.SectionReader) error {
	table, err := parquetsplit.Open(content)
	if err != nil {
		return err
	}
	s.name(table.Names())
	var rows sheet.Sheet
	return table.Scan(s.selectors, &rows, func() bool { return s.take(&rows) })
}

// take adds a sheet's rows, and reports whether more are wanted.
func (s *sampling) take(rows *sheet.Sheet) bool {
	width := len(s.cells)
	for row, record := range rows.Records {
		if s.isAnnotation != nil && s.isAnnotation(rows.Bytes(record)) {
			continue
		}
		for c, span := range rows.Cells[row*width : (row+1)*width] {
			s.cells[c] = append(s.cells[c], strings.TrimSpace(sheet.Unicode(rows.Bytes(span))))
		}
		s.rows++
	}
	return s.rows < sniffedRows && s.rows*width < sniffedCells
}

// steadySelectors picks each column in a way that suits the device's other files:
// by its name less any serial number or offset, or else by its position.
func steadySelectors(names []string) []endpoint.Selector {
	particular := regexp.MustCompile(`(?i)\s*(\([^()]*(S/N|serial)\b.*|[,(]\s*(GMT|UTC) ?[-+]\d.*)$`)
	selectors := make([]endpoint.Selector, len(names))
	for i, name := range names {
		selectors[i].Name = particular.ReplaceAllString(name, "")
		picks, err := sheet.Pick(selectors[i:i+1], names)
		if err != nil || picks[0] != i || selectors[i].Name == "" {
			selectors[i] = endpoint.Selector{Position: i + 1}
		}
	}
	return selectors
}

// jsonPaths returns paths that can be read together. A lone document is taken
// to wrap its records, in the array that has the most to offer.
func (d *Description) jsonPaths(outline jsonsplit.Outline) []string {
	if outline.Documents == 1 && !d.Options.Has("records") {
		most := 1
		for _, array := range outline.Arrays {
			n := len(outline.Within(array).Paths)
			if n > most && 2*n >= len(outline.Paths) {
				d.Options["records"] = endpoint.Literal{Text: array}
				most = n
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
