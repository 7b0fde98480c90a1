// Package workbook turns a sheet of an Excel workbook into CSV, so that titles,
// headers and values mean the same in both.
package workbook

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
)

// MaxUnpacked is the most bytes that a workbook may unpack to, and that its sheet
// may have as text.
const MaxUnpacked = 256 << 20

var errTooLarge = fmt.Errorf("the workbook unpacks to over the limit of %d MiB; save its sheet as CSV", MaxUnpacked>>20)

// A Table is one sheet.
type Table struct {
	// CSV has a record for each row, empty ones too.
	CSV []byte
	// Separator is a comma, unless some text is a number with a decimal comma. Only
	// then may a point be other than a decimal one.
	Separator byte
	// Name is the sheet's, and Others has those of the other visible sheets.
	Name   string
	Others []string

	// continued lists the lines of CSV that begin inside a cell.
	continued []int
}

// Row returns the number of the row that a line of the CSV is in.
func (t *Table) Row(line int) int {
	before, _ := slices.BinarySearch(t.continued, line+1)
	return line - before
}

// Read returns the sheet of the given name, or else the first visible one that
// suits the caller, or else the first that has cells.
func Read(content *io.SectionReader, name string, suits func(*Table) bool) (table *Table, err error) {
	defer func() {
		problem := recover()
		if problem != nil { // as the library meets some damage
			err = fmt.Errorf("the workbook is damaged: %v", problem)
		}
	}()
	if err := inspect(content); err != nil {
		return nil, err
	}
	limits := excelize.Options{UnzipSizeLimit: MaxUnpacked, UnzipXMLSizeLimit: MaxUnpacked}
	book, err := excelize.OpenReader(io.NewSectionReader(content, 0, content.Size()), limits)
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged: %w", err)
	}
	defer func() { _ = book.Close() }() // it has only been read
	spell, err := markDates(book)
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged: %w", err)
	}
	return choose(book, name, suits, spell)
}

// inspect refuses, from the archive's index alone, a workbook that is too large.
// No part can unpack to more than the index says. It then parses each sheet, since
// the library takes a fault in one for its end.
func inspect(content *io.SectionReader) error {
	if content.Size() > MaxUnpacked {
		return errTooLarge
	}
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return errors.New("it is not a workbook that can be read: it is cut short, has a password, or is of the old kind, .xls")
	}
	var unpacked uint64
	isWorkbook := false
	for _, part := range archive.File {
		unpacked += min(part.UncompressedSize64, MaxUnpacked+1)
		isWorkbook = isWorkbook || strings.EqualFold(path.Base(part.Name), "workbook.xml")
	}
	switch {
	case !isWorkbook:
		return errors.New("it is a ZIP archive, and no .xlsx workbook; unpack it, or save it as .xlsx or CSV")
	case unpacked > MaxUnpacked:
		return errTooLarge
	}
	for _, part := range archive.File {
		if !strings.EqualFold(path.Base(path.Dir(part.Name)), "worksheets") {
			continue
		}
		if err := parse(part); err != nil {
			return fmt.Errorf("the workbook is damaged: %s: %w", part.Name, err)
		}
	}
	return nil
}

func parse(part *zip.File) error {
	text, err := part.Open()
	if err != nil {
		return err
	}
	defer func() { _ = text.Close() }()
	decoder := xml.NewDecoder(text)
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	for depth := 0; depth <= sheet.MaxDepth; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
	}
	return fmt.Errorf("it is nested beyond the limit of %d levels", sheet.MaxDepth)
}

func choose(book *excelize.File, name string, suits func(*Table) bool, spell func(string) string) (*Table, error) {
	all := book.GetSheetList()
	if name != "" {
		i := slices.IndexFunc(all, func(other string) bool { return sheet.SameName(other, name) })
		if i < 0 {
			return nil, fmt.Errorf("there is no sheet %q among %q", name, all)
		}
		return convert(book, all[i], spell)
	}
	visible := slices.DeleteFunc(all, func(name string) bool {
		shown, err := book.GetSheetVisible(name)
		return err != nil || !shown
	})
	chosen := &Table{Separator: ','}
	for _, name := range slices.Clone(visible) {
		table, err := convert(book, name, spell)
		if err != nil {
			return nil, err
		}
		if len(table.CSV) == 0 {
			visible = slices.DeleteFunc(visible, func(other string) bool { return other == name })
			continue
		}
		if suits(table) {
			chosen = table
			break
		}
		if chosen.CSV == nil {
			chosen = table
		}
	}
	chosen.Others = slices.DeleteFunc(visible, func(other string) bool { return other == chosen.Name })
	return chosen, nil
}

// convert gives every row the width of the widest, as a spreadsheet saves them.
func convert(book *excelize.File, name string, spell func(string) string) (*Table, error) {
	rows, err := book.Rows(name)
	if err != nil {
		return nil, fmt.Errorf("sheet %q: %w", name, err)
	}
	defer func() { _ = rows.Close() }()
	var w writer
	for rows.Next() {
		cells, err := rows.Columns()
		if err != nil {
			return nil, fmt.Errorf("sheet %q, row %d: %w", name, len(w.rows)+1, err)
		}
		if err := w.add(cells, spell); err != nil {
			return nil, err
		}
	}
	table := &Table{Separator: ',', Name: name, continued: w.continued}
	if w.hasDecimalComma {
		table.Separator = ';'
	}
	table.CSV = w.padded(table.Separator)
	return table, rows.Error()
}

type writer struct {
	text            []byte // of all rows, with no line breaks between them
	rows            []rowEnd
	width           int
	filled          int // rows
	continued       []int
	hasDecimalComma bool
}

// between stands between cells until the separator is known. XML cannot hold it.
const between = 0x1f

type rowEnd struct{ end, cells int }

func (w *writer) add(cells []string, spell func(string) string) error {
	for i, cell := range cells {
		if i > 0 {
			w.text = append(w.text, between)
		}
		w.addCell(strings.TrimSpace(spell(cell)))
		if len(w.text) > MaxUnpacked { // as a long string may be shared by any number of cells
			return errTooLarge
		}
	}
	w.rows = append(w.rows, rowEnd{len(w.text), len(cells)})
	w.width = max(w.width, len(cells))
	if len(cells) > 0 {
		w.filled++
	}
	if len(w.text)+w.filled*w.width > MaxUnpacked {
		return errTooLarge
	}
	return nil
}

func (w *writer) addCell(cell string) {
	if !strings.ContainsAny(cell, ",;\"\r\n") {
		w.text = append(w.text, cell...)
		return
	}
	isNumber := strings.Trim(cell, "-0123456789.,") == ""
	w.hasDecimalComma = w.hasDecimalComma || isNumber && strings.LastIndexByte(cell, ',') > strings.LastIndexByte(cell, '.')
	w.text = fmt.Appendf(w.text, `"%s"`, strings.ReplaceAll(cell, `"`, `""`))
	for range sheet.CountLines([]byte(cell)) {
		lines := len(w.rows) + len(w.continued) + 1
		w.continued = append(w.continued, lines+1)
	}
}

func (w *writer) padded(separator byte) []byte {
	if w.filled == 0 {
		return nil
	}
	for i, c := range w.text {
		if c == between {
			w.text[i] = separator
		}
	}
	padding := bytes.Repeat([]byte{separator}, w.width)
	csv := make([]byte, 0, len(w.text)+len(w.rows))
	start := 0
	for _, row := range w.rows {
		csv = append(csv, w.text[start:row.end]...)
		if row.cells > 0 {
			csv = append(csv, padding[row.cells:]...)
		}
		csv = append(csv, '\n')
		start = row.end
	}
	return csv
}
