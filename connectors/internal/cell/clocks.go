package cell

import (
	"maps"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// convertByDevice reads the time of each of a sheet's rows by its device's clock.
// The other columns, which tell the device, are in the batch already.
func (c *Converter) convertByDevice(s *sheet.Sheet, into *tuple.Batch) {
	col := c.columns[0]
	defer col.times.enter(nil)
	for row := range s.Records {
		clock, warning := c.clocks.Of(into, into.Len+row)
		col.times.enter(clock.Zone)
		t, err := col.read(s.Bytes(s.Cells[row*c.width+col.first]))
		if err == nil {
			t = clock.Correct(t)
		}
		switch {
		case err != nil:
			c.refuse(col, s, row, err)
		case t == tuple.Null:
			c.refuse(col, s, row, flaw("is out of range once its device's clock is corrected"))
		case warning != "":
			col.doubt(doubt(warning))
		}
		into.Cols[0][into.Len+row] = t
	}
}

// enter makes a device's zone that of the times to come, or with nil the column's
// own again. Each zone keeps its calendar, as devices take turns from row to row.
func (r *timeReader) enter(zone *time.Location) {
	if zone == r.deviceZone {
		return
	}
	const mostKept = 1000 // a refreshed table brings new zones each time
	if len(r.calendars) > mostKept {
		maps.DeleteFunc(r.calendars, func(kept *time.Location, _ calendar) bool { return kept != nil })
	}
	if r.calendars == nil {
		r.calendars = map[*time.Location]calendar{}
	}
	r.calendars[r.deviceZone] = r.calendar
	next, ok := r.calendars[zone]
	if !ok {
		next = calendar{zone: zone, doubt: r.doubt}
	}
	r.calendar = next
	r.deviceZone = zone
}
