package input

import (
	"fmt"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/wording"
)

// A lineCount counts lines of some kind, and keeps the first to show.
type lineCount struct {
	n     int
	file  string
	line  int
	first string
}

func countOf(s *sheet.Sheet, count sheet.Count, file string) lineCount {
	if count.N == 0 {
		return lineCount{}
	}
	const longest = 60
	first := s.Bytes(count.First)
	first = first[:min(len(first), 4*longest)]
	return lineCount{
		n: count.N, file: file, line: sheet.CountLines(s.Text[:count.First.Start]),
		first: wording.Printable(fmt.Sprintf("%.*s", longest, sheet.Unicode(first))),
	}
}

// add adds later lines. Their numbers go through place.
func (c *lineCount) add(later lineCount, place func(line int) int) {
	if c.n > 0 {
		c.n += later.n
		return
	}
	*c = later
	c.line = place(later.line)
}

func (c lineCount) example() string { return fmt.Sprintf("%s:%d: %s", c.file, c.line, c.first) }

// omissions counts what a source has beside its rows, so that nothing is left out
// in silence, and yet a long log draws a single warning.
type omissions struct {
	titles, unmatched  int
	annotations, short lineCount
}

func (o *omissions) add(res result, place func(line int) int) {
	o.unmatched += res.unmatched
	o.annotations.add(res.annotations, place)
	o.short.add(res.short, place)
}

func (o *omissions) warnings() []string {
	var kinds, warnings []string
	if o.titles > 0 {
		kinds = append(kinds, wording.Count(o.titles, "title line")+" above the table")
	}
	if o.unmatched > 0 {
		kinds = append(kinds, wording.Count(o.unmatched, "line")+" not matched by rows")
	}
	if o.annotations.n > 0 {
		kinds = append(kinds, wording.Count(o.annotations.n, "line")+" of units or notes")
	}
	if kinds != nil {
		warnings = append(warnings, wording.List(kinds, "and")+" passed over")
	}
	if o.annotations.n > 0 {
		warnings[0] += ", such as " + o.annotations.example()
	}
	if o.short.n > 0 {
		count := wording.Count(o.short.n, "row")
		warnings = append(warnings, "read "+count+" with fewer cells than the others, such as "+o.short.example())
	}
	return warnings
}
