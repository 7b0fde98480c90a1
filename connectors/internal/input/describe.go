package input

import (
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/connectors/internal/cell"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A SniffedColumn is one column of a [Description].
type SniffedColumn struct {
	// From is the column's name or JSON path, or its position if no name will do. It
	// has several selectors for the parts of a time that stand side by side.
	From []endpoint.Selector
	// Heading is what the file calls it, or "".
	Heading string
	// Type is String, Int, Float, Bool, Timestamp, or Duration for times of day.
	Type tuple.Type
	// Options are those that its values need.
	Options endpoint.Options
	// Samples holds the first few distinct values, as text.
	Samples []string
	// Nulls counts the sampled rows in which it is empty.
	Nulls int
	// StatesZone means that a time's heading or its cells say what zone it is in.
	// Abbreviation is set if the heading has only one of those, such as EDT.
	StatesZone   bool
	Abbreviation string
}

const keptSamples = 5

// IsNullWord reports whether devices write a text in place of a number that they lack.
func IsNullWord(text string) bool {
	const words = "unknown unavailable missing error err invalid nodata undefined inf -inf +inf infinity -infinity " +
		"mm m ? * #div/0! #value! #num! #ref! -999 -999.0 -999.9 -999.99 -888.88 -6999 -7999 -9999 -9999.0 -9999.9 -99999"
	return strings.Trim(text, "-.") == "" || slices.Contains(strings.Fields(words), strings.ToLower(text))
}

func (s *sampling) describe() []SniffedColumn {
	var columns []SniffedColumn
	for first := 0; first < len(s.cells); {
		parts, format := s.timeParts(first)
		c := SniffedColumn{Options: endpoint.Options{}}
		var headings []string
		for _, part := range parts {
			c.From = append(c.From, s.selectors[part])
			headings = append(headings, s.headings[part])
		}
		c.Heading = strings.TrimSpace(strings.Join(headings, " "))
		c.judge(s.joined(parts))
		if format != "" {
			c.Type = tuple.Timestamp
			c.Options["time_format"] = endpoint.Literal{Text: format}
		}
		if c.Type == tuple.Timestamp {
			zone, abbreviation := cell.ZoneIn(c.Heading)
			c.StatesZone = zone != nil || len(c.Samples) > 0 && cell.HasZone([]byte(c.Samples[0]))
			c.Abbreviation = abbreviation
		}
		columns = append(columns, c)
		first += len(parts)
	}
	return columns
}

// timeParts returns the columns from the first that together make a time, in the
// order to join them, and any format that they need. Mostly it is that one alone.
func (s *sampling) timeParts(first int) (parts []int, format string) {
	var directives []string
	for c := first; c < len(s.cells) && len(directives) < len(calendarParts); c++ {
		part := calendarParts[len(directives)]
		if !slices.Contains(strings.Fields(part.names), strings.ToLower(strings.TrimPrefix(s.headings[c], "#"))) {
			break
		}
		parts = append(parts, c)
		directives = append(directives, part.directive)
	}
	const dateParts = 3
	if len(parts) >= dateParts && len(s.cells[first]) > 0 {
		if len(s.cells[first][0]) <= len("26") {
			directives[0] = "%y"
		}
		return parts, strings.Join(directives, " ")
	}
	next := first + 1
	switch {
	case next == len(s.cells):
	case areDatesAndClocks(s.cells[first], s.cells[next]):
		if next+1 < len(s.cells) && areHalvesOfDay(s.cells[next+1]) {
			return []int{first, next, next + 1}, ""
		}
		return []int{first, next}, ""
	case areDatesAndClocks(s.cells[next], s.cells[first]):
		return []int{next, first}, ""
	}
	return []int{first}, ""
}

var calendarParts = []struct{ names, directive string }{
	{"year yr yyyy yy", "%Y"}, {"month mon mo mm", "%m"}, {"day dy dd", "%d"},
	{"hour hr hh", "%H"}, {"minute min mn mm", "%M"}, {"second sec ss", "%S"},
}

func areDatesAndClocks(dates, clocks []string) bool {
	row := slices.IndexFunc(clocks, func(clock string) bool { return clock != "" })
	if row < 0 || !cell.IsClock([]byte(clocks[row])) {
		return false
	}
	return cell.Guess([]byte(dates[row]+" "+clocks[row])) == tuple.Timestamp
}

func areHalvesOfDay(cells []string) bool {
	return strings.EqualFold(cells[0], "am") || strings.EqualFold(cells[0], "pm")
}

func (s *sampling) joined(parts []int) []string {
	values := slices.Clone(s.cells[parts[0]])
	for _, part := range parts[1:] {
		for row, text := range s.cells[part] {
			values[row] = strings.TrimSpace(values[row] + " " + text)
		}
	}
	return values
}

// judge sets the type that suits a column's values. A few that are no times do not
// stop it from being one, since a run can set bad rows aside.
func (c *SniffedColumn) judge(values []string) {
	counts := map[tuple.Type]int{}
	var nullWords []string
	for _, value := range values {
		guess := cell.Guess([]byte(value))
		switch {
		case guess == tuple.Unknown:
			c.Nulls++
			continue
		case IsNullWord(value):
			nullWords = append(nullWords, value)
			continue
		case guess == tuple.String && tuple.ParseDuration(value) != tuple.Null && strings.Contains(value, ":"):
			guess = tuple.Duration
		}
		counts[guess]++
		if len(c.Samples) < keptSamples && !slices.Contains(c.Samples, value) {
			c.Samples = append(c.Samples, value)
		}
	}
	c.Type = commonType(counts)
	slices.Sort(nullWords)
	nullWords = slices.Compact(nullWords)
	if c.Type.IsNumber() && nullWords != nil {
		c.Options["null"] = endpoint.Literal{Kind: endpoint.Texts, Texts: nullWords}
	} else if c.Samples == nil {
		c.Samples = nullWords
	}
}

func commonType(counts map[tuple.Type]int) tuple.Type {
	all := 0
	for _, n := range counts {
		all += n
	}
	for t, n := range counts {
		if n == all {
			return t
		}
	}
	switch {
	case all == 0:
	case counts[tuple.Int]+counts[tuple.Float] == all:
		return tuple.Float
	case 2*counts[tuple.Timestamp] > all:
		return tuple.Timestamp
	}
	return tuple.String
}
