package cell

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

var (
	offsetInHeading = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:^|[^a-z])(?:UTC|GMT)(?: ?([-+−] ?\d{1,4}(?::\d\d)?)|[^a-z0-9]*(?:$|[^a-z0-9][a-z]))`)
	})
	// signlessOffset is what programs that tidy names leave of an offset, as in GMT.04.00.
	signlessOffset = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:^|[^a-z])((?:UTC|GMT)[ ._–]+[01]\d[:._]?[034][05])(?:$|\D)`)
	})
	nameInHeading = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[(\[,] ?([A-Z]{2,3}T(?:/[A-Z]{2,3}T)?) ?(?:[)\]]|$)`)
	})
)

// ZoneIn returns the zone that a column's heading states, as "Date Time, GMT-04:00"
// and "time_utc" do. If it has only an abbreviation, or an offset with no sign,
// several zones may be meant, and that is returned instead.
func ZoneIn(heading string) (zone *time.Location, abbreviation string) {
	named := nameInHeading().FindStringSubmatch(heading)
	if named != nil && named[1] != "GMT" {
		return nil, named[1]
	}
	signless := signlessOffset().FindStringSubmatch(heading)
	if signless != nil {
		return nil, signless[1]
	}
	// Such a heading may tell what the time was converted from.
	isLocal := strings.Contains(strings.ToLower(heading), "local")
	found := offsetInHeading().FindStringSubmatch(heading)
	switch {
	case found == nil || found[1] == "" && isLocal:
		return nil, ""
	case found[1] == "":
		return time.UTC, ""
	}
	zone, _ = endpoint.LoadZone("GMT" + found[1]) // nil if there is no such offset
	return zone, ""
}

// head picks the zone of the times under a heading: the option's, or else the
// heading's, or else the diagram's.
func (r *timeReader) head(heading string) {
	if heading == r.heading {
		return
	}
	r.heading = heading
	r.calendar = calendar{zone: r.given, doubt: r.doubt}
	zone, abbreviation := ZoneIn(heading)
	switch {
	case zone != nil && !r.zoneStated:
		r.zone = zone
	case zone != nil && !sameOffsets(zone, r.given):
		r.localDoubt = doubt(fmt.Sprintf("is headed %q, but was read in %s, as its option timezone says", heading, r.given))
	case abbreviation != "" && !r.zoneStated && r.given == time.UTC:
		const format = `is headed %q, but was read in UTC; add its zone, as in with (timezone: "GMT-04:00")`
		r.localDoubt = doubt(fmt.Sprintf(format, heading))
	}
}

// sameOffsets compares two zones in both halves of one year.
func sameOffsets(a, b *time.Location) bool {
	agree := func(month time.Month) bool {
		return time.Date(2025, month, 1, 0, 0, 0, 0, a).Equal(time.Date(2025, month, 1, 0, 0, 0, 0, b))
	}
	return agree(time.January) && agree(time.July)
}
