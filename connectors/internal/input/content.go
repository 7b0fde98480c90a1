package input

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"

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

func (f *file) open(options endpoint.Options) (*content, error) {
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
	table, err := workbook.Read(c.SectionReader, options.Text("sheet", ""))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return sheetContent(table, options), nil
}

func sheetContent(table *workbook.Table, options endpoint.Options) *content {
	asCSV := endpoint.Options{}
	maps.Copy(asCSV, options)
	maps.Copy(asCSV, endpoint.Options{"format": {Text: "csv"}, "separator": {Text: ","}, "encoding": {Text: "utf-8"}})
	text := io.NewSectionReader(bytes.NewReader(table.CSV), 0, int64(len(table.CSV)))
	return &content{SectionReader: text, format: endpoint.Workbook, options: asCSV, table: table, close: func() {}}
}

// binaryFormat tells the formats that are not text: by the option, by how they
// begin, or for Parquet by its name. Programs do save plain text as .xlsx.
func binaryFormat(name string, raw *io.SectionReader, options endpoint.Options) endpoint.Format {
	switch stated := statedFormat(options); stated {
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
