package input

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"

	"github.com/surmise-spe/surmise/connectors/internal/csvsplit"
	"github.com/surmise-spe/surmise/connectors/internal/workbook"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// A file is input that can be read any number of times, as a survey requires.
type file struct {
	name string
	size int64
	// held is the content, unless that is on disk under name.
	held io.ReaderAt
}

// A content is an open file. That of a workbook is one of its sheets, as CSV.
type content struct {
	*io.SectionReader
	// format is Parquet or Workbook, or else "" for any text.
	format endpoint.Format
	// options are those to read it with.
	options endpoint.Options
	table   *workbook.Table // nil unless it is a workbook's
	close   func()
}

// open takes the selectors, which may be nil, only to choose among a workbook's sheets.
func (f *file) open(selectors []endpoint.Selector, options endpoint.Options) (*content, error) {
	c := &content{options: options, close: func() {}}
	held := f.held
	if held == nil {
		opened, err := os.Open(f.name)
		if err != nil {
			return nil, err
		}
		held = opened
		c.close = func() { _ = opened.Close() }
	}
	c.SectionReader = io.NewSectionReader(held, 0, f.size)
	c.format = binaryFormat(f.name, c.SectionReader, options)
	if c.format != endpoint.Workbook {
		return c, nil
	}
	defer c.close()
	suits := func(table *workbook.Table) bool {
		return hasTable(firstChunk(table.CSV, sampleSize), selectors, asCSV(table, options))
	}
	table, err := workbook.Read(c.SectionReader, options.Text("sheet", ""), suits)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	text := io.NewSectionReader(bytes.NewReader(table.CSV), 0, int64(len(table.CSV)))
	return &content{
		SectionReader: text, format: endpoint.Workbook, options: asCSV(table, options), table: table, close: func() {},
	}, nil
}

// asCSV returns the options with which to read a sheet's text.
func asCSV(table *workbook.Table, given endpoint.Options) endpoint.Options {
	options := endpoint.Options{}
	maps.Copy(options, given)
	options["format"] = endpoint.Literal{Text: string(endpoint.CSV)}
	options["separator"] = endpoint.Literal{Text: string(table.Separator)}
	options["encoding"] = endpoint.Literal{Text: "utf-8"}
	return options
}

// hasTable reports whether a sheet has the selected columns, or with no selectors
// whether it has a table of values, as a cover or a page of notes does not.
func hasTable(csv []byte, selectors []endpoint.Selector, options endpoint.Options) bool {
	layout, _, _ := csvsplit.Detect(csv, selectors, options)
	return layout != nil && (selectors != nil || layout.HoldsValues())
}

// binaryFormat tells the formats that are not text: by the option, by how they
// begin, or for Parquet by its name. Programs do save plain text as .xlsx.
func binaryFormat(name string, raw *io.SectionReader, options endpoint.Options) endpoint.Format {
	stated := statedFormat(options)
	switch stated {
	case endpoint.Parquet, endpoint.Workbook:
		return stated
	case endpoint.CSV, endpoint.JSON:
		return ""
	}
	var start [len(parquetMagic) + 1]byte
	_, err := raw.ReadAt(start[:], 0)
	// Parquet's magic is followed by a page header or the footer, and never by text.
	isParquet := err == nil && bytes.HasPrefix(start[:], []byte(parquetMagic)) && start[len(parquetMagic)] < ' '
	switch {
	case isParquet || endpoint.FormatOf(name) == endpoint.Parquet:
		return endpoint.Parquet
	case bytes.HasPrefix(start[:], []byte(zipMagic)):
		return endpoint.Workbook
	}
	return ""
}

// place returns the number that a user knows a line by.
func (c *content) place(line int) int {
	if c.table != nil {
		return c.table.Row(line)
	}
	return line
}

// share returns how much has been read, from 0 to 1.
func (c *content) share() float64 {
	offset, _ := c.Seek(0, io.SeekCurrent)
	return float64(offset) / float64(max(c.Size(), 1))
}
