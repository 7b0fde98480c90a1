package draft

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A column is the declaration of one of a file's columns.
type column struct {
	connectors.SniffedColumn
	name, typeName string
	options        endpoint.Options
}

func declare(sniffed []connectors.SniffedColumn) []column {
	columns := make([]column, len(sniffed))
	taken := make(map[string]bool)
	for i, s := range sniffed {
		last := s.From[len(s.From)-1]
		base := identifier(last.Name, fmt.Sprintf("column%d", max(last.Position, i+1)))
		name := base
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s_%d", base, n)
		}
		columns[i], taken[name] = column{SniffedColumn: s, name: name, typeName: s.Type.String()}, true
		if s.Type == tuple.Timestamp { // only one can be the time
			columns[i].typeName = tuple.String.String()
		}
	}
	return columns
}

// identifier returns text as a name that can stand anywhere in a diagram.
func identifier(text, fallback string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	name := strings.Join(words, "_")
	switch {
	case name == "":
		return fallback
	case unicode.IsDigit([]rune(name)[0]):
		return "n" + name
	case slices.Contains(strings.Fields("p and or not in is between null true false exists"), name):
		return name + "_"
	}
	return name
}

// The Unix times, in seconds, that a number must lie between to be taken for one: 2001 to 2065.
const earliest, latest = 1e9, 3e9

// chooseTime makes the likeliest column the time, and returns a period to suit it.
func chooseTime(columns []column) (period string, found bool) {
	best, bestScore := -1, 0
	for i, c := range columns {
		if score := c.timeliness(); score > bestScore {
			best, bestScore = i, score
		}
	}
	if best < 0 {
		return "", false
	}
	c := &columns[best]
	c.typeName = "time"
	if c.From[0].Position > 0 && !slices.ContainsFunc(columns, func(other column) bool { return other.name == "t" }) {
		c.name = "t"
	}
	if unit := c.epochUnit(); unit != "" {
		c.options = endpoint.Options{"time_format": {Text: unit}}
	} else if c.Type != tuple.Timestamp {
		return "1", true
	}
	return "1m", true
}

func (c column) timeliness() int {
	named := slices.ContainsFunc(strings.Split(c.name, "_"), func(word string) bool {
		return strings.HasPrefix(word, "time") || slices.Contains([]string{"t", "ts", "tick", "epoch"}, word)
	})
	switch {
	case c.Nulls > 0 && c.Type == tuple.Timestamp:
		return 1
	case c.Nulls > 0:
		return 0
	case c.Type == tuple.Timestamp:
		return 5
	case named && c.epochUnit() != "":
		return 4
	case named && c.Type.IsNumber():
		return 3
	case c.epochUnit() != "":
		return 2
	}
	return 0
}

// epochUnit returns the time_format under which the column's numbers are recent times, or "".
func (c column) epochUnit() string {
	scale := 1.0
	for _, unit := range []string{"unix", "unix_ms", "unix_us", "unix_ns"} {
		if c.within(earliest*scale, latest*scale) {
			return unit
		}
		scale *= 1000
	}
	return ""
}

func chooseProb(columns []column) {
	if i := slices.IndexFunc(columns, func(c column) bool {
		return slices.Contains([]string{"p_", "prob", "probability"}, c.name) && c.within(0, 1)
	}); i >= 0 {
		columns[i].typeName = "prob"
	}
}

func (c column) within(low, high float64) bool {
	return c.Type.IsNumber() && !slices.ContainsFunc(c.Samples, func(sample string) bool {
		n, err := strconv.ParseFloat(strings.TrimSpace(strings.ReplaceAll(sample, ",", ".")), 64)
		return err != nil || n < low || n > high
	})
}

func (c column) String() string {
	text := c.name + " " + c.typeName
	if len(c.From) > 1 || !strings.EqualFold(c.From[0].Name, c.name) {
		selectors := make([]string, len(c.From))
		for i, s := range c.From {
			if selectors[i] = verbatim(s.Name); s.Position > 0 {
				selectors[i] = s.String()
			}
		}
		text += " as " + strings.Join(selectors, " + ")
	}
	return text + with(c.options)
}

// examples returns a few of the column's values, fit for a comment.
func (c column) examples() string {
	const enough = 30
	var shown []string
	for _, sample := range c.Samples {
		if len(strings.Join(shown, ", ")) >= enough/2 {
			break
		}
		quoted := fmt.Sprintf("%.*q", enough, sample)
		shown = append(shown, quoted[1:len(quoted)-1])
	}
	if shown == nil {
		return "always empty"
	}
	return strings.Join(shown, ", ")
}
