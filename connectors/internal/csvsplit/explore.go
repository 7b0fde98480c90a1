package csvsplit

// With no diagram to go by, a table must be found among whatever a device writes
// around it. Its rows come first: under the right separator, the lines of one width
// hold more numbers and times than under any other. Its header is then the line
// above them that is most like one.

import (
	"bytes"
	"slices"

	"github.com/surmise-spe/surmise/connectors/internal/cell"
	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

func (d *detector) explore() (_ *Layout, at int, err error) {
	layout, at, err := d.byShape()
	if layout != nil && d.isPlain(layout, at) {
		return layout, at, nil
	}
	separator, body := d.richestBody()
	first := slices.IndexFunc(body, func(r row) bool { return isMostlyLike(r, body) })
	if first < 0 {
		return layout, at, err
	}
	body = body[first:]
	// A title may have a number in a column of numbers, but seldom a time as well.
	timed := slices.IndexFunc(body, func(r row) bool { return r.hasTime() && isMostlyLike(r, body) })
	for _, start := range slices.Compact([]int{0, max(0, timed)}) {
		headed, at := d.headerAbove(separator, body[start:])
		if headed != nil && d.options.Bool("header", true) {
			return headed, at, nil
		}
	}
	top, _ := slices.BinarySearch(d.lines, body[0].pos)
	layout = &Layout{Names: make([]string, len(body[0].cells)), Start: body[0].pos, separator: separator}
	layout.Needs = endpoint.Options{"separator": {Text: string(separator)}}
	skip := sheet.CountLines(d.sheet.Text[:body[0].pos])
	if skip > 0 && d.pattern == nil {
		layout.Needs["skip"] = endpoint.Literal{Kind: endpoint.Number, Number: float64(skip)}
	}
	return layout, top, nil
}

// isPlain reports whether a layout accounts for every line of the sample.
func (d *detector) isPlain(l *Layout, at int) bool {
	hasTitle := slices.ContainsFunc(d.lines[:at], func(pos int) bool { return !d.isRemark(pos) })
	rows := d.rowsFrom(l.Start, l)
	mayHideHeader := at > 0 && !l.HasHeader()
	if hasTitle || mayHideHeader || len(l.Names) == 1 && len(rows) > 1 || isRuler(d.line(l.Start)) {
		return false
	}
	isOdd := func(r row) bool { return len(r.cells) < l.fullWidth() || filledWidth(r.cells) > len(l.Names) }
	hasValues := slices.ContainsFunc(rows, func(r row) bool { return r.valueBytes > 0 })
	lacksTime := hasValues && !rows[0].hasTime() && rows[len(rows)-1].hasTime()
	return !slices.ContainsFunc(rows, isOdd) && !lacksTime && (!hasValues || isMostlyLike(rows[0], rows))
}

func (r row) hasTime() bool { return slices.ContainsFunc(r.cells, isTime) }

// isMostlyLike reports whether a row has values in most of the columns where the others do.
func isMostlyLike(r row, others []row) bool {
	surplus := 0
	for c, holds := range valueColumns(others, len(r.cells)) {
		switch {
		case holds && isValue(r.cells[c]):
			surplus++
		case holds && !isNull(r.cells[c]):
			surplus--
		}
	}
	return surplus > 0
}

// richestBody returns the separator under which the table's rows weigh most, and those rows.
func (d *detector) richestBody() (best byte, body []row) {
	most := 0
	for _, separator := range d.separators {
		rows := d.rowsFrom(0, &Layout{separator: separator})
		rows = slices.DeleteFunc(rows, func(r row) bool { return len(r.cells) < 2 || r.valueBytes == 0 })
		rows = bodyOf(rows)
		weight := 0
		for _, r := range rows {
			weight += r.valueBytes
		}
		if separator == ' ' {
			weight /= 2 // spaces cut values out of any text
		}
		if weight > most {
			best = separator
			body = rows
			most = weight
		}
	}
	return best, body
}

// headerAbove returns the layout of the likeliest header before a table's first row, or nil.
func (d *detector) headerAbove(separator byte, body []row) (best *Layout, bestAt int) {
	const mostTried = 200
	top, _ := slices.BinarySearch(d.lines, body[0].pos)
	most := 0.0
	for at := top - 1; at >= max(0, top-mostTried); at-- {
		pos := d.lines[at]
		if isRuler(d.line(pos)) {
			continue
		}
		layouts := []*Layout{d.headed(pos, pos, separator), d.headed(pos, d.pastCommentMarks(pos), separator)}
		if bytes.Contains(d.line(pos), []byte("  ")) && d.mayHeadAligned(at, separator) {
			layouts = append(layouts, d.alignedUnder(at))
		}
		for _, l := range layouts {
			// Of two that are alike, the upper is the header and the lower its units.
			merit := d.merit(l, pos, body)
			if merit > 0 && merit >= most {
				best = l
				bestAt = at
				most = merit
			}
		}
	}
	return best, bestAt
}

func (d *detector) mayHeadAligned(at int, separator byte) bool {
	words, _ := d.split(d.lines[at], ' ')
	return separator == ' ' && !slices.ContainsFunc(words, isTime)
}

var timeName = pattern(`(?i)date|time|^(t|ts|arr|zeit|datum|fecha|heure)$`)

// merit says how well a line would head the rows. It is 0 if it cannot.
func (d *detector) merit(l *Layout, pos int, body []row) float64 {
	if l == nil {
		return 0
	}
	pieces := len(body[0].cells)
	if l.aligned != nil {
		body = bodyOf(d.rowsFrom(body[0].pos, l))
	}
	width := filledWidth(l.Names)
	if len(body) == 0 || width < 2 || slices.ContainsFunc(l.Names, isTime) {
		return 0
	}
	cells := body[0].cells
	timeColumn := slices.IndexFunc(cells, isTime)
	namesTime := timeColumn >= 0 && timeColumn < width && timeName().MatchString(l.Names[timeColumn])
	if width < filledWidth(cells) || !namesTime && !allWords(l.Names) {
		return 0
	}
	if l.aligned == nil && l.separator == ' ' && width != len(cells) {
		return 0
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(l.Names)))
	merit := float64(len(slices.DeleteFunc(distinct, isNull))) / float64(max(width, pieces))
	if namesTime {
		merit++
	}
	if len(l.Names) == len(cells) || width == len(cells) || l.aligned != nil {
		merit++
	}
	if d.headsChosenRows(pos) {
		merit *= 2
	}
	return merit
}

func isTime(text string) bool {
	return cell.Guess([]byte(text)) == tuple.Timestamp || cell.IsClock([]byte(text))
}
