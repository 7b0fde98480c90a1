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
	content *io.SectionReader
	file    *parquet.File
	leaves  []parquet.LeafColumn
	names   []string // of the leaves; a nested one's is its path
}

// damaged turns the library's errors, and the panics with which it meets some
// damage, into one kind of error.
func damaged(f func() error) (err error) {
	defer func() {
		problem := recover()
		if problem != nil {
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
	t := &Table{content: content}
	return t, damaged(func() (err error) {
		t.file, err = parquet.OpenFile(content, content.Size(), parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true))
		if err != nil {
			return err
		}
		for _, path := range t.file.Schema().Columns() {
			leaf, _ := t.file.Schema().Lookup(path...)
			list := slices.Index(path, "list")
			if leaf.MaxRepetitionLevel > 0 && list > 0 && list+1 < len(path) {
				path = slices.Concat(path[:list], path[list+2:]) // a list is named without the levels that encode it
			}
			t.leaves = append(t.leaves, leaf)
			t.names = append(t.names, strings.Join(path, "."))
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
	spellers := make([]speller, len(picks))
	for i, pick := range picks {
		err := damaged(func() (err error) {
			spellers[i], err = t.spellerOf(pick)
			return err
		})
		if err != nil {
			return err
		}
	}
	for group := range t.file.RowGroups() {
		more, err := t.scanGroup(group, picks, spellers, s, visit)
		if !more || err != nil {
			return err
		}
	}
	return nil
}

// spellerOf looks through a column of bare bytes, in which older programs store
// strings. It is text only if every value is, or else two could be spelled alike.
func (t *Table) spellerOf(leaf int) (speller, error) {
	kind := t.leaves[leaf].Node.Type()
	if !isBareBytes(kind) {
		return spellerFor(kind), nil
	}
	for group := range t.file.RowGroups() {
		isText, err := t.isAllText(group, leaf)
		if !isText {
			return spellHex, err
		}
	}
	return spellPlain, nil
}

func (t *Table) isAllText(group, leaf int) (bool, error) {
	c := t.openColumn(group, leaf)
	defer c.close()
	for range t.file.RowGroups()[group].NumRows() {
		value, err := c.next()
		if err != nil || !isText(value.ByteArray()) {
			return false, err
		}
	}
	return true, nil
}

func (t *Table) scanGroup(
	group int, picks []int, spellers []speller, s *sheet.Sheet, visit func() bool,
) (more bool, _ error) {
	var columns []*column
	defer func() {
		for _, c := range columns {
			c.close()
		}
	}()
	left := t.file.RowGroups()[group].NumRows()
	err := damaged(func() error {
		for _, pick := range picks {
			columns = append(columns, t.openColumn(group, pick))
		}
		if left < 0 {
			return errors.New("it has a negative number of rows")
		}
		return nil
	})
	for left > 0 && err == nil {
		err = damaged(func() error { return fill(s, columns, spellers, min(left, sheetRows)) })
		left -= int64(len(s.Records))
		if err == nil && !visit() {
			return false, nil
		}
	}
	return true, err
}

// fill writes up to the given number of rows into a sheet.
func fill(s *sheet.Sheet, columns []*column, spellers []speller, rows int64) error {
	s.Load()
	s.Text = s.Text[:0]
	s.Point = sheet.PointCertain
	for ; rows > 0 && len(s.Text) < sheetBytes; rows-- {
		rowStart := len(s.Text)
		for i, c := range columns {
			value, err := c.next()
			if err != nil {
				return err
			}
			start := len(s.Text)
			if !value.IsNull() {
				s.Text = spellers[i](s.Text, value)
			}
			s.Cells = append(s.Cells, sheet.SpanOf(start, len(s.Text)))
			s.Text = append(s.Text, ',')
			if len(s.Text)-rowStart > sheet.MaxRecord {
				return fmt.Errorf("a row is over the limit of %d MiB", sheet.MaxRecord>>20)
			}
		}
		s.Records = append(s.Records, sheet.SpanOf(rowStart, max(rowStart, len(s.Text)-1)))
	}
	s.Size = len(s.Text)
	s.Pad()
	return nil
}
