package csvsplit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/connectors/internal/cell"
	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// ErrShapeless means that not one line can be cut into cells.
var ErrShapeless = errors.New("bad CSV")

// byShape finds a layout with no names to go by.
func (d *detector) byShape() (_ *Layout, at int, err error) {
	separator, width := d.steadiestSeparator()
	first := slices.IndexFunc(d.lines, func(pos int) bool {
		cells, _ := d.split(pos, separator)
		// A short line that holds values is a damaged row, and no title.
		isDamaged := len(cells) > 1 && !allWords(cells) && d.selectors != nil
		return d.mayBeRow(pos) && (len(cells) == width || isDamaged)
	})
	if width == 0 || first < 0 {
		return d.shapeless(separator)
	}
	pos := d.lines[first]
	cells, end := d.split(pos, separator)
	isHeader := allWords(cells) && (d.selectors == nil || !allWords(d.firstRow(end, separator)))
	if d.pattern == nil {
		isHeader = d.options.Bool("header", isHeader)
	}
	if isHeader {
		return d.headed(pos, pos, separator), first, nil
	}
	if first > 0 && !d.options.Has("header") {
		above := d.lines[first-1]
		layout := cmp.Or(d.commentedHeader(above, width), d.widerHeader(above, separator, width))
		if layout != nil {
			layout.separator = separator
			return layout, first - 1, nil
		}
	}
	return &Layout{Names: make([]string, width), Start: pos, separator: separator}, first, nil
}

// widerHeader returns a layout if the line at pos names more columns than the rows
// mostly have, or calls the first #.
func (d *detector) widerHeader(pos int, separator byte, width int) *Layout {
	layout := d.headed(pos, pos, separator)
	if separator == ' ' || width < 2 || len(layout.Names) < width || !allWords(layout.Names) {
		return nil
	}
	numbersRows := layout.Names[0] == "#" // and is no comment
	if numbersRows || !d.isRemark(pos) && filledWidth(layout.Names) > width {
		return layout
	}
	return nil
}

// steadiestSeparator returns the separator under which the largest share of rows
// have the same number of cells, and that number.
func (d *detector) steadiestSeparator() (best byte, width int) {
	best = d.separators[0]
	most := 0.0
	if len(d.separators) > 1 {
		best = ','
	}
	width, _ = d.usualWidth(0, best)
	needed := 2
	for _, selector := range d.selectors {
		needed = max(needed, selector.Position)
	}
	for _, separator := range d.separators {
		n, share := d.usualWidth(0, separator)
		if n >= needed && share > most && (separator != ' ' || most == 0) {
			best = separator
			width = n
			most = share
		}
	}
	return best, width
}

// shapeless explains a sample with no sound row. There may be only comments.
func (d *detector) shapeless(separator byte) (_ *Layout, at int, err error) {
	at = slices.IndexFunc(d.lines, d.mayBeRow)
	if at < 0 && len(d.lines) == searchedLines && d.pattern == nil {
		const format = "the first %d lines are all comments; pass over them, as in with (skip: %[1]d)"
		return nil, 0, fmt.Errorf(format, searchedLines)
	}
	if at < 0 {
		return nil, 0, nil
	}
	_, _, f := record(&d.sheet, d.lines[at], separator, d.cells)
	if f == tooManyCells {
		return nil, at, fmt.Errorf("%w: the row is over the limit of %d columns", ErrShapeless, sheet.MaxColumns)
	}
	return nil, at, fmt.Errorf("%w: a quote is opened and not closed where its cell ends", ErrShapeless)
}

// commentedHeader returns a layout if the line at pos is a comment that names
// the given number of columns.
func (d *detector) commentedHeader(pos, width int) *Layout {
	line := d.line(pos)
	nameStart := pos + len(line) - len(bytes.TrimLeft(line, commentMarks))
	for _, separator := range d.separatorsIn(line) {
		layout := d.headed(pos, nameStart, separator)
		if nameStart > pos && separator != ' ' && width > 1 && len(layout.Names) == width && allWords(layout.Names) {
			return layout
		}
	}
	return nil
}

// allWords reports whether no cell is a number, a time or a truth value.
func allWords(cells []string) bool {
	return !slices.ContainsFunc(cells, func(text string) bool {
		guess := cell.Guess([]byte(text))
		return guess != tuple.String && guess != tuple.Unknown
	})
}
