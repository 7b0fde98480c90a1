package csvsplit

// Devices put more than rows in a table: units under the header, rulers, prompts,
// and events such as "Reader started". A profile of the first rows tells these
// annotations from rows that are damaged, by what stands in the columns that hold
// values, which are numbers and times. An annotation has words there. A damaged row
// still has some of its values, or is cut off in the middle of one.
//
// Only a line that cannot be a whole row is ever judged, so no profile can hide one.

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/surmise-spe/surmise/connectors/internal/cell"
	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// mostUnitRows is how many lines under the header may describe its columns.
const mostUnitRows = 10

// A row is one of a sample's records.
type row struct {
	pos   int
	cells []string
	// valueBytes is the length of its numbers and times.
	valueBytes int
	// mayBeEvent means that it ends in words.
	mayBeEvent bool
}

func newRow(pos int, cells []string, line []byte, separator byte) row {
	r := row{pos: pos, cells: cells}
	last := cells[max(0, filledWidth(cells)-1)]
	r.mayBeEvent = isProse(last) || separator == ' ' && isSentence(string(line))
	for _, text := range cells {
		if isValue(text) {
			r.valueBytes += len(text)
		}
	}
	return r
}

// weight says how much a record looks like a table's row. An event counts for
// little, since a log may have far more of them than readings.
func (r row) weight() int {
	if r.mayBeEvent {
		return 1
	}
	return profiledRows * (1 + r.valueBytes)
}

// bodyOf returns the rows of the width that weighs most.
func bodyOf(rows []row) []row {
	weights := map[int]int{}
	best := 0
	for _, r := range rows {
		weights[len(r.cells)] += r.weight()
		if weights[len(r.cells)] > weights[best] {
			best = len(r.cells)
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return len(r.cells) != best })
}

// A profile is what a table's first rows are like.
type profile struct {
	body        []row
	holdsValues []bool // by column
	// labels has the words that the rows begin with, if all have one such as TAG.
	labels map[string]bool
	// mixed means that there are lines with other labels, and other widths.
	mixed bool
	nulls []string
	// heading holds the lines around the header, which come again where files were joined.
	heading map[string]bool
}

func (d *detector) profileOf(l *Layout, at int) *profile {
	rows := d.rowsFrom(l.Start, l)
	p := &profile{body: bodyOf(rows), nulls: d.options.Texts("null"), heading: map[string]bool{}}
	p.holdsValues = valueColumns(p.body, len(l.Names))
	p.labels = labelsOf(p.body)
	p.mixed = slices.ContainsFunc(rows, func(r row) bool { return p.hasOtherLabel(r.cells) })
	for _, pos := range d.lines[:at] {
		p.heading[string(d.line(pos))] = true
	}
	for _, r := range rows[:min(len(rows), mostUnitRows)] {
		if !p.describesColumns(r.cells) {
			break
		}
		p.heading[string(d.line(r.pos))] = true
	}
	return p
}

// valueColumns marks the columns in which most filled cells are values. Rows with
// none at all, such as units, have no say.
func valueColumns(rows []row, width int) []bool {
	surplus := make([]int, width)
	for _, r := range rows {
		if !slices.ContainsFunc(r.cells, isValue) {
			continue
		}
		for c, text := range r.cells[:min(width, len(r.cells))] {
			if isValue(text) {
				surplus[c]++
			} else if !isNull(text) {
				surplus[c]--
			}
		}
	}
	holds := make([]bool, width)
	for c := range holds {
		holds[c] = surplus[c] > 0
	}
	return holds
}

func labelsOf(rows []row) map[string]bool {
	labels := map[string]bool{}
	for _, r := range rows {
		if !kindWord().MatchString(r.cells[0]) {
			return nil
		}
		labels[r.cells[0]] = true
	}
	return labels
}

func (p *profile) hasOtherLabel(cells []string) bool {
	return len(p.labels) > 0 && len(cells) > 1 && !p.labels[cells[0]] && kindWord().MatchString(cells[0])
}

// A census counts what a line has in the columns that hold values.
type census struct{ values, words, prose int }

func (p *profile) census(cells []string) census {
	var found census
	for c, text := range cells[:min(len(cells), len(p.holdsValues))] {
		switch {
		case !p.holdsValues[c] || isNull(text) || slices.Contains(p.nulls, text):
		case isValue(text):
			found.values++
		case isProse(text):
			found.prose++
			found.words++
		case !unicode.IsDigit(rune(text[0])) || isUnit(text):
			found.words++
		}
	}
	return found
}

// describesColumns reports whether a line under the header gives units or the like.
func (p *profile) describesColumns(cells []string) bool {
	if len(cells) > 1 && !slices.ContainsFunc(cells, func(text string) bool { return !fieldFormat().MatchString(text) }) {
		return true
	}
	found := p.census(cells)
	valueColumns := 0
	for _, holds := range p.holdsValues {
		if holds {
			valueColumns++
		}
	}
	// With a single column of values, a row whose value is bad would look the same.
	return found.values == 0 && found.words > 0 && (valueColumns > 1 || slices.ContainsFunc(cells, isUnit))
}

// isEvent reports whether a line that stops short has a message in place of values.
func (p *profile) isEvent(cells []string) bool { return p.census(cells).prose > 0 }

// HoldsValues reports whether some column has numbers or times in several rows.
func (l *Layout) HoldsValues() bool {
	p := l.profile()
	return len(p.body) > 1 && slices.Contains(p.holdsValues, true)
}

// InHeading reports whether a record that is no row is a ruler, a title or a row
// of units.
func (l *Layout) InHeading(record []byte) bool {
	return isRuler(record) || l.profile().heading[strings.TrimPrefix(string(record), sheet.ByteOrderMark)]
}

// IsAnnotation reports whether a record that is no row was never meant for one.
func (l *Layout) IsAnnotation(record []byte) bool {
	if l.InHeading(record) {
		return true
	}
	var s sheet.Sheet
	s.Load(record)
	spans := make([]sheet.Span, min(len(record)+l.most, sheet.MaxColumns+1))
	cells, f := l.cutAll(&s, 0, spans)
	if f == astride {
		return isSentence(string(record)) || l.profile().isEvent(cells) || l.profile().census(cells).values == 0
	}
	if f != sound || len(cells) == 0 {
		return false
	}
	p := l.profile()
	found := p.census(cells)
	filled := filledWidth(cells)
	switch {
	case IsTotal(record), !strings.ContainsFunc(string(record), isLetterOrDigit) && filled == 1:
		return true
	case filled == 1 && len(l.Names) > 1:
		return isProse(cells[0]) || strings.ContainsAny(cells[0][len(cells[0])-1:], ":>")
	case found.values == 0 && found.words > 1:
		return true
	case len(cells) < l.fullWidth():
		return found.prose > 0
	}
	// A spreadsheet fills a short line out with empty cells.
	return found.prose > 0 && filled < l.usual && isSentence(cells[filled-1])
}

// IsTotal reports whether a record's first word calls it the sum of those above it.
func IsTotal(record []byte) bool { return total().Match(record) }

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	total = pattern(`^[\s,;|"]*(?i:(grand |sub)?totals?|sum)\s*([\t,;|":]|  |\s\d|$)`)
	// kindWord is how logs label their lines, as in TAG: or DET.
	kindWord = pattern(`^[A-Z$*<][A-Z_:>]*$`)
	// fieldFormat is a column's width and type in the RDB files of river gauges, as in 20d.
	fieldFormat = pattern(`^\d+[sdn]$`)
	// A sentence has two words in a row. Prose has one, beside anything.
	sentence = pattern(`(^|\s)\pL{2,}[:,.]? \pL{2,}([\s:,.!]|$)`)
	prose    = pattern(`(^| )\pL{2,}[:,.]? \S|\S \pL{2,}[:,.!)]?$`)
	unit     = pattern(`^[(\[].*[)\]]$|^[°%]|(?i)^(ts|utc|units?)$|yyyy|hh:mm`)
)

func isSentence(text string) bool { return sentence().MatchString(text) }

func isProse(text string) bool {
	return strings.Contains(text, " ") && prose().MatchString(text) && !isValue(text)
}

func isUnit(text string) bool { return unit().MatchString(text) }

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isNull(text string) bool { return cell.Guess([]byte(text)) == tuple.Unknown }

// isValue reports whether a cell is a number, a date or a time of day.
func isValue(text string) bool {
	guess := cell.Guess([]byte(text))
	if guess == tuple.String {
		return strings.Trim(text, "0123456789.") == "" && strings.Trim(text, ".") != "" || cell.IsClock([]byte(text))
	}
	return guess != tuple.Unknown && guess != tuple.Bool
}
