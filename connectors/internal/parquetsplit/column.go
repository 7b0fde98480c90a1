package parquetsplit

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
)

// A column reads one column of a row group, value by value.
type column struct {
	headers *headers
	pages   parquet.Pages
	page    parquet.Page
	reader  parquet.ValueReader // of the page, or nil
	nulls   int32               // still to come from a page that has nothing else

	buffer [256]parquet.Value
	at, n  int
}

func (t *Table) openColumn(group, leaf int) *column {
	meta := &t.file.Metadata().RowGroups[group].Columns[leaf].MetaData
	return &column{
		headers: newHeaders(t.content, t.content.Size(), meta),
		pages:   t.file.RowGroups()[group].ColumnChunks()[leaf].Pages(),
	}
}

func (c *column) next() (parquet.Value, error) {
	for c.at == c.n {
		if c.nulls > 0 {
			c.nulls--
			return parquet.NullValue(), nil
		}
		if err := c.refill(); err != nil {
			return parquet.Value{}, err
		}
	}
	c.at++
	return c.buffer[c.at-1], nil
}

func (c *column) refill() (err error) {
	if c.reader == nil {
		return c.turnPage()
	}
	c.at = 0
	c.n, err = c.reader.ReadValues(c.buffer[:])
	if errors.Is(err, io.EOF) || err == nil && c.n == 0 {
		c.reader = nil
		return nil
	}
	return err
}

func (c *column) turnPage() error {
	parquet.Release(c.page)
	c.page = nil
	header, err := c.headers.next()
	if err != nil {
		return err
	}
	read := func() (err error) {
		c.page, err = c.pages.ReadPage()
		return err
	}
	if holdsOnlyNulls(header) {
		_ = damaged(read) // it is past the page whether or not it could decode it
		c.nulls = valuesIn(header)
		return nil
	}
	if err := read(); err != nil {
		return err
	}
	c.reader = c.page.Values()
	return nil
}

func (c *column) close() {
	_ = c.pages.Close() // it only returns buffers to their pool
}
