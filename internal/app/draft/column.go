package draft

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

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

const measures = "value state temp temperature humidity pressure depth level rssi latitude longitude lat lon"

func (d *draft) add(sniffed connectors.SniffedColumn) {
	c := &column{SniffedColumn: sniffed, options: endpoint.Options{}}
	heading := sniffed.Heading
	if len(sniffed.From) == 1 && sniffed.From[0].ByName() {
		heading = sniffed.From[0].Name
	}
	last := sniffed.From[len(sniffed.From)-1]
	c.name = d.freeName(identifier(heading, fmt.Sprintf("column%d", cmp.Or(last.Position, len(d.columns)+1))))
	c.typeName = tuple.String.String() // which also suits a time, since only one can be the stream's
	switch {
	case c.Type == tuple.Bool, c.Type.IsNumber() && !c.isIdentifier(),
		c.Type == tuple.Duration && c.hasWord("dur", "duration", "elapsed"):
		c.typeName = c.Type.String()
		maps.Copy(c.options, sniffed.Options)
	}
	// These may be whole in one file, and not in the next.
	if c.typeName == tuple.Int.String() && c.hasWord(strings.Fields(measures)...) {
		c.typeName = tuple.Float.String()
	}
	d.columns = append(d.columns, c)
}

func (d *draft) column(name string) *column {
	i := slices.IndexFunc(d.columns, func(c *column) bool { return c.name == name })
	if i < 0 {
		return nil
	}
	return d.columns[i]
}

func (d *draft) freeName(base string) string {
	name := base
	for n := 2; d.column(name) != nil; n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	return name
}

var (
	capital = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	// code matches an animal's tag as ISO 11784 writes it, or more digits than a quantity has.
	code = regexp.MustCompile(`^(\d{3}\.\d{12}|\d{10,})$`)
)

// words returns those of the heading, of which tagId has two.
func (c *column) words() []string {
	return strings.Split(identifier(capital.ReplaceAllString(c.Heading, "$1 $2"), ""), "_")
}

func (c *column) hasWord(words ...string) bool {
	return slices.ContainsFunc(c.words(), func(word string) bool { return slices.Contains(words, word) })
}

// isIdentifier reports whether a column's numbers are names, which arithmetic has no
// use for and a float would round.
func (c *column) isIdentifier() bool {
	const nouns = "id uid guid tag tagid tagcode code epc tid pit pittag rfid serial sn mac imei barcode gtin ean upc sku " +
		"transmitter receiver device logger badge card"
	words := c.words()
	n := len(words)
	if n > 1 && slices.Contains([]string{"number", "num", "no", "nr", "dec", "hex"}, words[n-1]) {
		words = words[:n-1]
	}
	isNamed := slices.Contains(strings.Fields(nouns), words[len(words)-1]) || words[0] == "id"
	return isNamed || !slices.ContainsFunc(c.Samples, func(sample string) bool { return !code.MatchString(sample) })
}

func (d *draft) chooseProb() {
	for _, c := range d.columns {
		if slices.Contains([]string{"p_", "prob", "probability"}, c.name) && c.within(0, 1) {
			c.typeName = "prob"
			return
		}
	}
}

func (c *column) within(low, high float64) bool {
	return c.Type.IsNumber() && !slices.ContainsFunc(c.Samples, func(sample string) bool {
		n, err := strconv.ParseFloat(strings.ReplaceAll(sample, ",", "."), 64)
		return err != nil || n < low || n > high
	})
}

func (c *column) String() string {
	text := c.name + " " + c.typeName
	if len(c.From) > 1 || len(c.From) == 1 && !strings.EqualFold(c.From[0].Name, c.name) {
		selectors := make([]string, len(c.From))
		for i, s := range c.From {
			selectors[i] = s.String()
			if s.ByName() {
				selectors[i] = quote(s.Name)
			}
		}
		text += " as " + strings.Join(selectors, " + ")
	}
	return text + with(c.options)
}

// examples returns a few of the column's values, fit for a comment.
func (c *column) examples() string {
	switch {
	case len(c.From) == 0:
		return "when it is read"
	case c.From[0].Part == endpoint.FromFile:
		return "the file's name"
	case c.Samples == nil:
		return "always empty"
	}
	const enough = 30
	var shown []string
	for _, sample := range c.Samples {
		if len(strings.Join(shown, ", ")) >= enough/2 {
			break
		}
		quoted := fmt.Sprintf("%.*q", enough, sample)
		shown = append(shown, quoted[1:len(quoted)-1])
	}
	return strings.Join(shown, ", ")
}
