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

// byNames returns the first header that has every name and the shape of the rows
// below it. Failing that, it returns the one with the most names.
func (d *detector) byNames() (best *Layout, at int, err error) {
	if !d.options.Bool("header", true) {
		return nil, 0, errors.New("with no header, every column needs a position, such as `as 1`")
	}
	most := 0
	for i, pos := range d.lines {
		line := d.line(pos)
		bare := bytes.TrimLeft(bytes.TrimPrefix(line, []byte(d.options.Text("comment", ""))), commentMarks)
		for _, nameStart := range slices.Compact([]int{pos, pos + len(line) - len(bare)}) {
			for _, separator := range d.separatorsIn(line) {
				layout := d.headed(pos, nameStart, separator)
				found := d.countNames(layout.Names)
				if found == len(d.selectors) && d.fitRows(layout, nameStart > pos) {
					return layout, i, nil
				}
				// Any sentence splits at its spaces, so that proves less.
				if found > most && (separator != ' ' || found > 1) {
					best, at, most = layout, i, found
				}
			}
		}
	}
	if best != nil {
		return best, at, nil
	}
	return d.noHeader()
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
func (d *detector) countNames(names []string) int {
	named, placed := 0, 0
	for _, selector := range d.selectors {
		wanted := sheet.Unicode([]byte(selector.Name))
		if selector.Position > 0 {
			placed++
		} else if slices.ContainsFunc(names, func(name string) bool { return sheet.SameName(name, wanted) }) {
			named++
		}
	}
	return named + placed*min(named, 1)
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
		if width == 0 && own || width >= filledWidth(l.Names) && width <= len(l.Names) && (own || width > 1) {
			l.separator = separator
			return true
		}
	}
	return false
}

// filledWidth counts cells up to the last that is not empty.
func filledWidth(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

// noHeader explains that no line has any of the names.
func (d *detector) noHeader() (_ *Layout, at int, err error) {
	layout, at, err := d.byShape()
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
