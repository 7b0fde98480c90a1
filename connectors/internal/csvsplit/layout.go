package csvsplit

// A file's layout is found from its first lines. If the diagram names columns,
// the header is the line that has those names, under whichever separator makes
// it so and behind a comment mark if need be; whatever is above it is a title.
// If it gives positions, the separator is the one that gives most lines the same
// number of cells, and the first such line is a header if it is all words and the
// rest are not. With no diagram yet, the table is sought: see explore.go.

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

const (
	// usualSeparators are in order of preference. The comma is late because it is
	// also found inside the numbers of files that use the others.
	usualSeparators = "\t;|, "
	commentMarks    = "#/%; \t"
	// The header is sought in so many lines. So many rows show the shape, and so
	// many what the columns hold.
	searchedLines = 1000
	sampledRows   = 20
	profiledRows  = 500
)

// A detector works out a layout.
type detector struct {
	sheet        sheet.Sheet
	selectors    []endpoint.Selector
	options      endpoint.Options
	pattern      *regexp.Regexp // of the option rows, or nil
	separators   []byte
	lines        []int // where each line starts, but for blank and skipped ones
	cells        []sheet.Span
	headersTried int
}

// Detect finds the layout of a file from its first whole lines. With nil for
// selectors, it picks every column. The layout is nil if there is only blank
// space and comments. An error comes with the number of the line at fault.
func Detect(sample []byte, selectors []endpoint.Selector, options endpoint.Options) (_ *Layout, line int, err error) {
	d := newDetector(sample, selectors, options)
	if len(d.lines) == 0 {
		return nil, 0, nil
	}
	var layout *Layout
	var at int
	switch {
	case selectors == nil:
		layout, at, err = d.explore()
	case slices.ContainsFunc(selectors, endpoint.Selector.ByName):
		layout, at, err = d.byNames()
	default:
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
	d := &detector{selectors: selectors, options: options, pattern: options.Pattern("rows")}
	d.separators = []byte(usualSeparators)
	d.cells = make([]sheet.Span, min(len(sample)+1, sheet.MaxColumns))
	d.sheet.Load(sample)
	d.findLines(int(options.Number("skip", 0)))
	if separator, ok := endpoint.Separator(options.Text("separator", "")); ok {
		d.separators = []byte{separator}
	}
	return d
}

// findLines also looks further for rows, if a pattern says which lines those are.
func (d *detector) findLines(skip int) {
	most := searchedLines
	if d.pattern != nil {
		most += profiledRows
	}
	for pos := 0; pos < d.sheet.Size && len(d.lines) < most; skip-- {
		line := d.line(pos)
		separator, isHint := hintedSeparator(line)
		switch {
		case isHint && len(d.lines) == 0:
			d.separators = []byte{separator}
		case skip > 0 || len(bytes.Trim(line, usualSeparators+`"`)) == 0:
		case len(d.lines) < searchedLines || d.pattern.Match(line):
			d.lines = append(d.lines, pos)
		}
		pos = d.after(pos + len(line))
	}
}

// hintedSeparator reads a line such as sep=; which spreadsheets obey.
func hintedSeparator(line []byte) (separator byte, isHint bool) {
	hint, found := bytes.CutPrefix(bytes.Trim(line, `"`), []byte("sep="))
	if !found || len(hint) == 0 {
		return 0, false
	}
	return hint[0], isBlank(hint, hint[0]) && hint[0] != 0 && hint[0] != '"'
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

// mayBeRow is false for a comment, and for a line that the option rows leaves out.
func (d *detector) mayBeRow(pos int) bool {
	if d.pattern != nil {
		return d.pattern.Match(d.line(pos))
	}
	return !d.isRemark(pos)
}

// headerSuffix follows the label in the header of each kind of line, in the logs
// of Innovasea's receivers.
const headerSuffix = "_DESC"

// headsChosenRows reports whether a line would match the option rows, as a header of theirs.
func (d *detector) headsChosenRows(pos int) bool {
	return d.pattern != nil && d.pattern.Match(bytes.Replace(d.line(pos), []byte(headerSuffix), nil, 1))
}

// split returns the cells of the record at pos, or none if it is unsound.
func (d *detector) split(pos int, separator byte) (cells []string, end int) {
	n, end, f := record(&d.sheet, pos, separator, d.cells)
	if f != sound {
		return nil, d.sheet.LineEnd(pos)
	}
	return textsOf(&d.sheet, d.cells[:n]), end
}

// cutAll returns the cells of the record at pos, however many it has.
func (l *Layout) cutAll(s *sheet.Sheet, pos int, scratch []sheet.Span) ([]string, flaw) {
	if l.aligned != nil {
		n, _, f := l.aligned.cut(s, pos, scratch[:len(l.aligned)])
		return textsOf(s, scratch[:n]), f
	}
	n, _, f := record(s, pos, l.separator, scratch)
	return textsOf(s, scratch[:n]), f
}

// rowsFrom returns the first sound records from pos that may be rows.
func (d *detector) rowsFrom(pos int, l *Layout) []row {
	var rows []row
	for _, start := range d.lines {
		line := d.line(start)
		if start < pos || !d.mayBeRow(start) || isRuler(line) {
			continue
		}
		cells, f := l.cutAll(&d.sheet, start, d.cells)
		if l.separator == ' ' {
			cells = cells[:filledWidth(cells)]
		}
		if f == sound && len(cells) > 0 {
			rows = append(rows, newRow(start, cells, line, l.separator))
		}
		if len(rows) == profiledRows {
			break
		}
	}
	return rows
}

// firstRow returns the cells of the first line from pos that may be a row.
func (d *detector) firstRow(pos int, separator byte) []string {
	for _, start := range d.lines {
		if start >= pos && d.mayBeRow(start) {
			cells, _ := d.split(start, separator)
			return cells
		}
	}
	return nil
}

// usualWidth returns the commonest number of cells in the first rows from pos,
// and the share of those rows that have it.
func (d *detector) usualWidth(pos int, separator byte) (width int, share float64) {
	counts := map[int]int{}
	rows := 0
	for _, start := range d.lines {
		if start < pos || !d.mayBeRow(start) {
			continue
		}
		n, end, f := record(&d.sheet, start, separator, d.cells)
		if f == sound {
			pos = end
			counts[n]++
			if counts[n] > counts[width] || counts[n] == counts[width] && width == 1 {
				width = n
			}
		}
		rows++
		if rows == sampledRows {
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
func (d *detector) finish(l *Layout, at int) error {
	if err := l.pick(d.selectors); err != nil {
		return err
	}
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
	d.passRuler(l)
	l.profile = sync.OnceValue(func() *profile { return d.profileOf(l, at) })
	d.setWidths(l)
	return nil
}

func (l *Layout) pick(selectors []endpoint.Selector) (err error) {
	if selectors != nil {
		l.picks, err = sheet.Pick(selectors, l.Names)
		return err
	}
	for i := range l.Names {
		l.picks = append(l.picks, i)
	}
	return nil
}

// passRuler passes over a ruler under the header, which strings would take for a row.
func (d *detector) passRuler(l *Layout) {
	if l.HasHeader() && len(l.Names) > 1 && isRuler(d.line(l.Start)) {
		l.Start = d.after(d.sheet.LineEnd(l.Start))
		l.Titles++
	}
}

// setWidths settles how many cells a row may have. It may stop short if it has
// every column that is wanted, or as many as the device usually writes.
func (d *detector) setWidths(l *Layout) {
	l.ragged = d.options.Bool("ragged", false) || d.selectors == nil
	l.usual = len(l.Names)
	l.most = len(l.Names)
	l.fewest = min(l.fullWidth(), 1+slices.Max(append([]int{0}, l.picks...)))
	width, share := d.usualWidth(l.Start, l.separator)
	switch {
	case l.aligned != nil:
		l.fewest = 1 // its last cells may just be blank
		body := l.profile().body
		if len(body) > 0 {
			l.usual = len(body[0].cells)
		}
		return
	case l.HasHeader() && width > l.most:
		l.most = width // every row ends in a separator
	}
	switch {
	case l.separator == ' ':
		l.most++
		l.fewest = l.fullWidth() // a cell that is missing could be any of them
	case l.HasHeader() && (width < l.fullWidth() || share < 1):
		l.allowUsualWidth()
	}
	if d.options.Bool("ragged", false) {
		l.fewest = 1
	}
}

// allowUsualWidth is for devices that leave out the last columns of their own header.
func (l *Layout) allowUsualWidth() {
	body := l.profile().body
	if len(body) < 2 || l.profile().mixed {
		return
	}
	cells := body[0].cells
	mayBeEvents := !slices.ContainsFunc(body, func(r row) bool { return !r.mayBeEvent })
	if len(cells) > 1 && len(cells) < l.usual && !mayBeEvents {
		l.usual = len(cells)
		l.fewest = min(l.fewest, l.usual)
	}
}
