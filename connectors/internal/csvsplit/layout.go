package csvsplit

// A file's layout is found from its first lines. If the diagram names columns,
// the header is the line that has those names, under whichever separator makes
// it so and behind a comment mark if need be; whatever is above it is a title.
// Otherwise the separator is the one that gives most lines the same number of
// cells, and the first such line is a header if it is all words and the rest are not.

import (
	"bytes"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

const (
	// usualSeparators are in order of preference. The comma is late because it is
	// also found inside the numbers of files that use the others.
	usualSeparators = "\t;|, "
	commentMarks    = "#/%; \t"
	// The header is sought in so many lines, and so many rows show the shape.
	searchedLines = 1000
	sampledRows   = 20
)

// A detector works out a layout.
type detector struct {
	sheet      sheet.Sheet
	selectors  []endpoint.Selector
	options    endpoint.Options
	separators []byte
	lines      []int // where each line starts, but for blank and skipped ones
	cells      []sheet.Span
}

// Detect finds the layout of a file from its first whole lines. With no
// selectors, it picks every column. The layout is nil if there is only blank
// space and comments. An error comes with the number of the line at fault.
func Detect(sample []byte, selectors []endpoint.Selector, options endpoint.Options) (_ *Layout, line int, err error) {
	d := newDetector(sample, selectors, options)
	if len(d.lines) == 0 {
		return nil, 0, nil
	}
	var layout *Layout
	var at int
	if slices.ContainsFunc(selectors, endpoint.Selector.ByName) {
		layout, at, err = d.byNames()
	} else {
		layout, at, err = d.byShape()
	}
	if layout != nil {
		err = d.finish(layout, at)
	}
	if err != nil {
		return nil, 1 + sheet.CountLines(sample[:d.lines[at]]), err
	}
	return layout, 0, nil
}

func newDetector(sample []byte, selectors []endpoint.Selector, options endpoint.Options) *detector {
	d := &detector{selectors: selectors, options: options, separators: []byte(usualSeparators)}
	d.cells = make([]sheet.Span, min(len(sample)+1, sheet.MaxColumns))
	d.sheet.Load(sample)
	skip := int(options.Number("skip", 0))
	for pos := 0; pos < len(sample) && len(d.lines) < searchedLines; skip-- {
		line := d.line(pos)
		hint, isHint := bytes.CutPrefix(bytes.Trim(line, `"`), []byte("sep="))
		switch {
		case isHint && len(hint) > 0 && len(d.lines) == 0 && isBlank(hint, hint[0]) && hint[0] != 0 && hint[0] != '"':
			d.separators = hint[:1]
		case skip <= 0 && len(bytes.Trim(line, usualSeparators+`"`)) > 0:
			d.lines = append(d.lines, pos)
		}
		pos = d.after(pos + len(line))
	}
	if separator, ok := endpoint.Separator(options.Text("separator", "")); ok {
		d.separators = []byte{separator}
	}
	return d
}

func (d *detector) line(pos int) []byte { return d.sheet.Text[pos:d.sheet.LineEnd(pos)] }

// after returns the position past the line break at pos.
func (d *detector) after(pos int) int {
	if bytes.HasPrefix(d.sheet.Text[pos:], []byte("\r\n")) {
		pos++
	}
	return min(pos+1, d.sheet.Size)
}

func (d *detector) isRemark(pos int) bool {
	comment := d.options.Text("comment", "")
	return sheet.IsRemark(d.line(pos)) || comment != "" && bytes.HasPrefix(d.line(pos), []byte(comment))
}

// split returns the cells of the record at pos, or none if it is unsound.
func (d *detector) split(pos int, separator byte) (cells []string, end int) {
	n, end, f := record(&d.sheet, pos, separator, d.cells)
	if f != sound {
		return nil, d.sheet.LineEnd(pos)
	}
	for _, span := range d.cells[:n] {
		cells = append(cells, strings.TrimSpace(sheet.Unicode(d.sheet.Bytes(span))))
	}
	return cells, end
}

// firstRow returns the cells of the first line from pos that is no comment.
func (d *detector) firstRow(pos int, separator byte) []string {
	for _, start := range d.lines {
		if start >= pos && !d.isRemark(start) {
			cells, _ := d.split(start, separator)
			return cells
		}
	}
	return nil
}

// usualWidth returns the commonest number of cells in the first rows from pos,
// and the share of those rows that have it.
func (d *detector) usualWidth(pos int, separator byte) (width int, share float64) {
	counts, rows := map[int]int{}, 0
	for _, start := range d.lines {
		if start < pos || d.isRemark(start) {
			continue
		}
		n, end, f := record(&d.sheet, start, separator, d.cells)
		if f == sound {
			pos = end
			if counts[n]++; counts[n] > counts[width] || counts[n] == counts[width] && width == 1 {
				width = n
			}
		}
		if rows++; rows == sampledRows {
			break
		}
	}
	return width, float64(counts[width]) / float64(max(rows, 1))
}

// headed returns the layout whose header is the record at pos, less any comment
// marks before nameStart.
func (d *detector) headed(pos, nameStart int, separator byte) *Layout {
	names, end := d.split(nameStart, separator)
	return &Layout{Names: names, Start: d.after(end), separator: separator, header: slices.Clone(d.sheet.Text[pos:end])}
}

// finish fills in the rest of a layout that begins at the given line.
func (d *detector) finish(l *Layout, at int) (err error) {
	l.comment = d.options.Text("comment", "")
	for _, start := range []string{l.comment, string(l.header), sheet.ByteOrderMark} {
		if start != "" {
			l.suspect[start[0]] = true
		}
	}
	for _, pos := range d.lines[:at] {
		if !d.isRemark(pos) {
			l.Titles++
		}
	}
	l.fewest, l.most = len(l.Names), len(l.Names)
	if l.HasHeader() {
		l.fewest = filledWidth(l.Names)
		if width, _ := d.usualWidth(l.Start, l.separator); width > l.most {
			l.most = width // every row ends in a separator
		}
	}
	if l.separator == ' ' {
		l.most++
	}
	if d.selectors != nil {
		l.picks, err = sheet.Pick(d.selectors, l.Names)
		return err
	}
	for i := range l.Names {
		l.picks = append(l.picks, i)
	}
	return nil
}
