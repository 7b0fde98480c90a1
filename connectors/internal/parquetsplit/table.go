// Package parquetsplit fills sheets from a Parquet file. Values pass through
// text, so that a column's declared type and options mean the same in every format.
package parquetsplit

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// A sheet is full at either of these.
const (
	sheetRows  = 4096
	sheetBytes = 1 << 20
)

// A Table is an open Parquet file.
type Table struct {
	file   *parquet.File
	leaves []parquet.LeafColumn
	names  []string // of the leaves; a nested one's is its path
}

// damaged turns the library's errors, and the panics with which it meets some
// damage, into one kind of error.
func damaged(f func() error) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("%v", problem)
		}
		if err != nil {
			err = fmt.Errorf("the Parquet file is damaged: %w", err)
		}
	}()
	return f()
}

// Open reads a file's footer.
func Open(content *io.SectionReader) (*Table, error) {
	t := &Table{}
	return t, damaged(func() (err error) {
		t.file, err = parquet.OpenFile(content, content.Size(), parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true))
		if err != nil {
			return err
		}
		for _, path := range t.file.Schema().Columns() {
			leaf, _ := t.file.Schema().Lookup(path...)
			if leaf.MaxRepetitionLevel > 0 { // a list is named without the levels that encode it
				if i := slices.Index(path, "list"); i > 0 && i+1 < len(path) {
					path = slices.Concat(path[:i], path[i+2:])
				}
			}
			t.leaves, t.names = append(t.leaves, leaf), append(t.names, strings.Join(path, "."))
		}
		return nil
	})
}

// Rows returns the number of rows that the file claims to have.
func (t *Table) Rows() int64 { return t.file.NumRows() }

// Names returns the names of the columns that can be read.
func (t *Table) Names() []string {
	var names []string
	for i, leaf := range t.leaves {
		if leaf.MaxRepetitionLevel == 0 {
			names = append(names, t.names[i])
		}
	}
	return names
}

// Scan fills s again and again with the selected columns, for as long as visit returns true.
func (t *Table) Scan(selectors []endpoint.Selector, s *sheet.Sheet, visit func() bool) error {
	picks, err := sheet.Pick(selectors, t.names)
	if err != nil {
		return err
	}
	for _, pick := range picks {
		if t.leaves[pick].MaxRepetitionLevel > 0 {
			return fmt.Errorf("column %q is a list or a map; unnest it first", t.names[pick])
		}
	}
	for _, group := range t.file.RowGroups() {
		if more, err := t.scanGroup(group, picks, s, visit); !more || err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) scanGroup(group parquet.RowGroup, picks []int, s *sheet.Sheet, visit func() bool) (more bool, _ error) {
	columns := make([]column, len(picks))
	defer func() {
		for i := range columns {
			columns[i].close()
		}
	}()
	err := damaged(func() error {
		for i, pick := range picks {
			columns[i] = column{pages: group.ColumnChunks()[pick].Pages(), spell: speller(t.leaves[pick].Node.Type())}
		}
		if group.NumRows() < 0 {
			return errors.New("it has a negative number of rows")
		}
		return nil
	})
	for left := group.NumRows(); left > 0 && err == nil; left -= int64(len(s.Records)) {
		if err = damaged(func() error { return fill(s, columns, min(left, sheetRows)) }); err == nil && !visit() {
			return false, nil
		}
	}
	return true, err
}

// fill writes up to the given number of rows into a sheet.
func fill(s *sheet.Sheet, columns []column, rows int64) error {
	s.Load()
	s.Text, s.Point = s.Text[:0], sheet.PointCertain
	for ; rows > 0 && len(s.Text) < sheetBytes; rows-- {
		rowStart := len(s.Text)
		for i := range columns {
			value, err := columns[i].next()
			if err != nil {
				return err
			}
			start := len(s.Text)
			if !value.IsNull() {
				s.Text = columns[i].spell(s.Text, value)
			}
			s.Cells = append(s.Cells, sheet.SpanOf(start, len(s.Text)))
			if s.Text = append(s.Text, ','); len(s.Text)-rowStart > sheet.MaxRecord {
				return fmt.Errorf("a row is over the limit of %d MiB", sheet.MaxRecord>>20)
			}
		}
		s.Records = append(s.Records, sheet.SpanOf(rowStart, max(rowStart, len(s.Text)-1)))
	}
	s.Size = len(s.Text)
	s.Pad()
	return nil
}

// A column reads one column of a row group, value by value.
type column struct {
	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	buffer [256]parquet.Value
	at, n  int
	spell  func(dst []byte, v parquet.Value) []byte
}

func (c *column) next() (_ parquet.Value, err error) {
	for c.at == c.n {
		if c.reader == nil {
			parquet.Release(c.page)
			if c.page, err = c.pages.ReadPage(); errors.Is(err, io.EOF) {
				return parquet.Value{}, errors.New("a column ends before its last row")
			} else if err != nil {
				return parquet.Value{}, err
			}
			c.reader = c.page.Values()
		}
		c.at = 0
		if c.n, err = c.reader.ReadValues(c.buffer[:]); errors.Is(err, io.EOF) || err == nil && c.n == 0 {
			c.reader = nil
		} else if err != nil {
			return parquet.Value{}, err
		}
	}
	c.at++
	return c.buffer[c.at-1], nil
}

func (c *column) close() {
	if c.pages != nil {
		_ = c.pages.Close() // it only returns buffers to their pool
	}
}
