package draft

import (
	"maps"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A number is taken for a time only from about 2001 to 2065: in seconds from 1970,
// or in a spreadsheet's days.
const (
	earliestSecond, latestSecond = 1e9, 3e9
	earliestDay, latestDay       = 37_000, 60_000
)

// chooseTime makes the likeliest column the time, with a period to suit it, and
// reports whether there is one.
func (d *draft) chooseTime() bool {
	c := slices.MaxFunc(d.columns, func(a, b *column) int { return a.timeliness() - b.timeliness() })
	if c.timeliness() == 0 {
		return false
	}
	c.typeName = "time"
	c.options = endpoint.Options{}
	if len(c.From) > 1 || c.Heading == "" {
		c.name = d.freeName("t")
	}
	d.period = "1m"
	switch {
	case c.Type == tuple.Timestamp:
		maps.Copy(c.options, c.Options)
		d.chooseZone(c)
	case c.epochUnit() != "":
		c.options["time_format"] = endpoint.Literal{Text: c.epochUnit()}
		if !c.isNamedAsTime() {
			d.doubt("Only the size of its numbers suggests that %s is the time.", c.name)
		}
	case c.within(earliestDay, latestDay) && c.Type == tuple.Float:
		c.options["time_format"] = endpoint.Literal{Text: "excel"}
		d.doubt("The numbers of %s were taken for a spreadsheet's days.", c.name)
		d.chooseZone(c)
	default:
		d.period = "1"
	}
	return true
}

func (d *draft) time() *column {
	i := slices.IndexFunc(d.columns, func(c *column) bool { return c.typeName == "time" })
	if i < 0 {
		return nil
	}
	return d.columns[i]
}

func (d *draft) timeByArrival() {
	d.period = "1s by arrival"
	d.columns = slices.Insert(d.columns, 0, &column{name: d.freeName("t"), typeName: "time"})
	d.doubt("No key looks like a time, so each message takes that of its arrival. " +
		"For data that never changes, declare a table.")
}

func (c *column) isNamedAsTime() bool {
	isTimeWord := func(word string) bool { return strings.HasPrefix(word, "time") || strings.HasPrefix(word, "date") }
	return slices.ContainsFunc(c.words(), isTimeWord) || c.hasWord("t", "ts", "tick", "epoch", "unix")
}

// timeliness ranks the columns as the time. It is 0 for one that cannot be.
func (c *column) timeliness() int {
	hasClock := slices.ContainsFunc(c.Samples, func(sample string) bool { return strings.ContainsAny(sample, ": T") })
	isTimestamp := c.Type == tuple.Timestamp
	ranks := []bool{ // from the least likely
		isTimestamp,
		c.Nulls == 0 && c.epochUnit() != "" && !c.hasWord("id", "tag", "code", "serial"),
		c.Nulls == 0 && c.isNamedAsTime() && c.Type.IsNumber(),
		c.Nulls == 0 && isTimestamp,
		c.Nulls == 0 && c.isNamedAsTime() && c.epochUnit() != "",
		c.Nulls == 0 && isTimestamp && hasClock && c.StatesZone,
	}
	// Within a rank, a time of day says more than a bare date.
	for rank, holds := range slices.Backward(ranks) {
		if holds && hasClock {
			return 2*(rank+1) + 1
		}
		if holds {
			return 2 * (rank + 1)
		}
	}
	return 0
}

// epochUnit returns the time_format under which the column's numbers are recent times, or "".
func (c *column) epochUnit() string {
	scale := 1.0
	for _, unit := range []string{"unix", "unix_ms", "unix_us", "unix_ns"} {
		if c.within(earliestSecond*scale, latestSecond*scale) {
			return unit
		}
		scale *= 1000
	}
	return ""
}

// abbreviations has the zones that a heading's letters are most often meant for.
var abbreviations = map[string]string{
	"EST": "GMT-05:00", "EDT": "GMT-04:00", "EST/EDT": "America/New_York",
	"CST": "GMT-06:00", "CDT": "GMT-05:00", "CST/CDT": "America/Chicago",
	"MST": "GMT-07:00", "MDT": "GMT-06:00", "MST/MDT": "America/Denver",
	"PST": "GMT-08:00", "PDT": "GMT-07:00", "PST/PDT": "America/Los_Angeles",
	"AKST": "GMT-09:00", "AKDT": "GMT-08:00", "AKST/AKDT": "America/Anchorage", "HST": "GMT-10:00",
	"BST": "GMT+01:00", "GMT/BST": "Europe/London",
	"CET": "GMT+01:00", "CEST": "GMT+02:00", "CET/CEST": "Europe/Berlin",
	"EET": "GMT+02:00", "EEST": "GMT+03:00", "EET/EEST": "Europe/Helsinki",
	"AEST": "GMT+10:00", "AEDT": "GMT+11:00", "AEST/AEDT": "Australia/Sydney",
	"NZST": "GMT+12:00", "NZDT": "GMT+13:00", "NZST/NZDT": "Pacific/Auckland",
}

func (d *draft) chooseZone(c *column) {
	zone, isKnown := abbreviations[c.Abbreviation]
	switch {
	case c.StatesZone:
	case isKnown:
		c.options["timezone"] = endpoint.Literal{Text: zone}
		d.doubt("%s in the header was taken for %s.", c.Abbreviation, zone)
	default:
		d.doubt(`The times do not say their zone, so they are read as UTC. ` +
			`For local times add a line such as: timezone "Europe/Warsaw"`)
	}
}
