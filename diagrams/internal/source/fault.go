package source

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// A Fault is an error or a warning at one place in a diagram.
type Fault struct {
	Filename string `json:"filename"`
	// Line and Column count from 1. Column and Length are in characters.
	Line   int `json:"line"`
	Column int `json:"column"`
	Length int `json:"length"`
	// Message says what is wrong, in one line.
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty"`
	// Excerpt is the line at fault, and under it a line with a caret.
	Excerpt string `json:"excerpt"`
}

// Summary returns the place and the message, without the excerpt.
func (f Fault) Summary() string {
	label := ""
	if f.Warning {
		label = "warning: "
	}
	return fmt.Sprintf("%s:%d:%d: %s%s", f.Filename, f.Line, f.Column, label, f.Message)
}

// String returns the summary and then the excerpt.
func (f Fault) String() string {
	if f.Excerpt == "" {
		return f.Summary()
	}
	return f.Summary() + "\n" + f.Excerpt
}

// Faults is an error that lists faults in the order of their places.
type Faults []Fault

func (faults Faults) Error() string {
	texts := make([]string, len(faults))
	for i, f := range faults {
		texts[i] = f.String()
	}
	return strings.Join(texts, "\n")
}

// excerptReach is how many characters of a long line show on each side of a fault.
const excerptReach = 100

// excerpt returns a line with the characters from start to end underlined.
func excerpt(line []rune, start, end int) string {
	first := max(0, start-excerptReach)
	last := min(len(line), start+excerptReach)
	var text, marks strings.Builder
	if first > 0 {
		text.WriteString("...")
		marks.WriteString("   ")
	}
	for i, r := range line[first:last] {
		r = printable(r)
		text.WriteRune(r)
		at := first + i
		if at < start {
			marks.WriteString(strings.Repeat(" ", Width(string(r))))
		} else if at < end {
			marks.WriteString(strings.Repeat("^", Width(string(r))))
		}
	}
	if last < len(line) {
		text.WriteString("...")
	}
	if !strings.HasSuffix(marks.String(), "^") {
		marks.WriteString("^")
	}
	return strings.TrimRight("    "+text.String(), " ") + "\n    " + marks.String()
}

// Printable returns text without the control characters that could drive a terminal.
func Printable(text string) string { return strings.Map(printable, text) }

func printable(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case !unicode.IsGraphic(r):
		return unicode.ReplacementChar
	}
	return r
}

// Width returns how many cells of a terminal some text fills.
func Width(text string) int {
	cells := 0
	for _, r := range text {
		kind := width.LookupRune(r).Kind()
		switch {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}
