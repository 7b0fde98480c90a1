package csvsplit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// ErrNoHeader means that no line has any of the names that the diagram asks for.
var ErrNoHeader = errors.New("if the file has no header, choose columns by position, with `as 1`")

// A candidate is a line that may be the header.
type candidate struct {
	layout *Layout
	at     int
	found  int // of the selectors
}

// byNames returns the first header that has every name and the shape of the rows
// below it. Failing that, it returns the one with the most names.
func (d *detector) byNames() (_ *Layout, at int, err error) {
	if !d.options.Bool("header", true) {
		return nil, 0, errors.New("with no header, every column needs a position, such as `as 1`")
	}
	best := d.bestHeader(sheet.SameName)
	if best.found < len(d.selectors) {
		qualified := d.bestHeader(sheet.Answers)
		if qualified.found > best.found {
			best = qualified
		}
	}
	if best.layout == nil {
		return d.noHeader()
	}
	return best.layout, best.at, nil
}

// A nameTest reports whether a header's name is the one that is wanted.
type nameTest func(name, wanted string) bool

func (d *detector) bestHeader(same nameTest) candidate {
	var best candidate
	for _, at := range d.headerOrder() {
		c, fits := d.delimitedHeader(at, same)
		if c.layout == nil || c.layout.separator == ' ' || c.found < len(d.selectors) {
			aligned := d.alignedHeader(at, same)
			if aligned.layout != nil && (!fits || d.readsMore(aligned.layout, c.layout)) {
				return aligned
			}
		}
		if fits {
			return c
		}
		if c.found > best.found {
			best = c
		}
	}
	return best
}

// headerOrder lists the lines to try. A log may have a header for each kind of line.
func (d *detector) headerOrder() []int {
	var chosen, others []int
	for at, pos := range d.lines {
		if d.headsChosenRows(pos) {
			chosen = append(chosen, at)
		} else {
			others = append(others, at)
		}
	}
	return append(chosen, others...)
}

// delimitedHeader returns the best way to cut a line into names, and whether that
// has them all and fits the rows.
func (d *detector) delimitedHeader(at int, same nameTest) (best candidate, fits bool) {
	pos := d.lines[at]
	for _, nameStart := range slices.Compact([]int{pos, d.pastCommentMarks(pos)}) {
		for _, separator := range d.separatorsIn(d.line(pos)) {
			c := candidate{layout: d.headed(pos, nameStart, separator), at: at}
			c.found = d.countNames(c.layout.Names, same)
			if c.found == len(d.selectors) && d.fitRows(c.layout, nameStart > pos) {
				return c, true
			}
			// Any sentence splits at its spaces, so that proves less.
			if c.found > best.found && (separator != ' ' || c.found > 1) {
				best = c
			}
		}
	}
	return best, false
}

func (d *detector) pastCommentMarks(pos int) int {
	line := d.line(pos)
	bare := bytes.TrimPrefix(line, []byte(d.options.Text("comment", "")))
	return pos + len(line) - len(bytes.TrimLeft(bare, commentMarks))
}

// alignedHeader returns a candidate if the line heads an aligned table with all the names.
func (d *detector) alignedHeader(at int, same nameTest) candidate {
	lower := bytes.ToLower(d.line(d.lines[at]))
	for _, selector := range d.selectors {
		if !bytes.Contains(lower, bytes.ToLower([]byte(selector.Name))) {
			return candidate{}
		}
	}
	layout := d.alignedUnder(at)
	if layout == nil || d.countNames(layout.Names, same) < len(d.selectors) {
		return candidate{}
	}
	return candidate{layout: layout, at: at, found: len(d.selectors)}
}

// readsMore reports whether more rows line up with a header than have a word for
// each of its own.
func (d *detector) readsMore(aligned, spaced *Layout) bool {
	whole := slices.DeleteFunc(d.rowsFrom(spaced.Start, spaced), func(r row) bool {
		width := len(r.cells)
		if width+1 == filledWidth(spaced.Names) && d.endsBlank(r, aligned) {
			width++
		}
		return width < filledWidth(spaced.Names) || width > len(spaced.Names)
	})
	return len(d.rowsFrom(aligned.Start, aligned)) > len(whole)
}

// endsBlank reports whether a space at the end of a row stands before a blank last cell.
// It is only padding if each of the row's cells has an aligned column to itself.
func (d *detector) endsBlank(r row, aligned *Layout) bool {
	placed, _ := aligned.cutAll(&d.sheet, r.pos, d.cells)
	placed = slices.DeleteFunc(placed, func(cell string) bool { return cell == "" })
	return bytes.HasSuffix(d.line(r.pos), []byte(" ")) && !slices.Equal(placed, r.cells)
}

// separatorsIn returns the separators worth trying on a line.
func (d *detector) separatorsIn(line []byte) []byte {
	found := slices.DeleteFunc(slices.Clone(d.separators), func(c byte) bool { return bytes.IndexByte(line, c) < 0 })
	switch {
	case len(d.separators) == 1:
		return d.separators
	case len(found) == 0 || found[0] == ' ':
		return append([]byte{','}, found...)
	}
	return found
}

// countNames returns how many selectors a header satisfies, or 0 if it
// satisfies only positions.
func (d *detector) countNames(names []string, same nameTest) int {
	var named, placed int
	for _, selector := range d.selectors {
		wanted := sheet.Unicode([]byte(selector.Name))
		if selector.Position > 0 {
			placed++
		} else if slices.ContainsFunc(names, func(name string) bool { return same(name, wanted) }) {
			named++
		}
	}
	if named == 0 {
		return 0
	}
	return named + placed
}

// fitRows reports whether the rows have as many cells as a header has names,
// under its separator or another, which the layout then takes. A header in a
// comment is prose, so its separator has no special claim.
func (d *detector) fitRows(l *Layout, commented bool) bool {
	candidates := slices.DeleteFunc(slices.Clone(d.separators), func(c byte) bool { return c == ' ' || len(l.Names) == 1 })
	if commented {
		candidates = append(candidates, l.separator)
	} else {
		candidates = slices.Insert(candidates, 0, l.separator)
	}
	for _, separator := range candidates {
		width, _ := d.usualWidth(l.Start, separator)
		if width > len(l.Names) && filledWidth(d.firstRow(l.Start, separator)) <= len(l.Names) {
			width = len(l.Names) // the rest are empty
		}
		own := separator == l.separator
		hasNoRows := width == 0
		suits := width >= filledWidth(l.Names) && width <= len(l.Names)
		if own && (hasNoRows || suits) || suits && width > 1 {
			l.separator = separator
			return true
		}
	}
	return false
}

// noHeader explains that no line has any of the names.
func (d *detector) noHeader() (_ *Layout, at int, err error) {
	layout, at, err := d.explore()
	if layout == nil {
		return nil, at, err
	}
	names := layout.Names
	if !layout.HasHeader() {
		names, _ = d.split(d.lines[at], layout.separator)
	}
	first := slices.IndexFunc(d.selectors, endpoint.Selector.ByName)
	return nil, at, fmt.Errorf("%w (%w)", sheet.Missing(d.selectors[first].Name, names, nil), ErrNoHeader)
}
