package csvsplit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/endpoint"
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
				if found == len(d.selectors) && d.fitRows(layout) {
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

// fitRows reports whether the rows have as many cells as a header has names. If
// they do only under another separator, the layout takes that one.
func (d *detector) fitRows(l *Layout) bool {
	for _, separator := range append([]byte{l.separator}, d.separators...) {
		width, _ := d.usualWidth(l.Start, separator)
		own := separator == l.separator
		if width == 0 && own || width >= lastNamed(l.Names) && width <= len(l.Names)+1 && (own || width > 1 && len(l.Names) > 1 && separator != ' ') {
			l.separator = separator
			return true
		}
	}
	return false
}

func lastNamed(names []string) int {
	n := len(names)
	for n > 0 && names[n-1] == "" {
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
	first := slices.IndexFunc(d.selectors, func(s endpoint.Selector) bool { return s.Position == 0 })
	return nil, at, fmt.Errorf("%w (%w)", sheet.Missing(d.selectors[first].Name, names, nil), ErrNoHeader)
}
