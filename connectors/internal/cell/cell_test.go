package cell

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
	_ "time/tzdata" // the zones, on a machine that has none

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

func columnOf(t *testing.T, typ tuple.Type, zone *time.Location, options endpoint.Options) *column {
	t.Helper()
	c, err := newColumn(endpoint.Field{Type: typ}, options, zone)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestFloatsAgreeWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	c := columnOf(t, tuple.Float, nil, endpoint.Options{"decimal": {Text: "."}})
	c.adapt(0)
	for range 50_000 {
		text := strconv.FormatFloat(random.NormFloat64()*1000, "fe"[random.IntN(2)], random.IntN(18), 64)
		want, _ := strconv.ParseFloat(text, 64)
		if got, err := c.read([]byte(text)); got != tuple.FloatValue(want) || err != nil {
			t.Fatalf("%s: got %v, %v", text, got.Float(), err)
		}
	}
}

func TestZonesInHeadings(t *testing.T) {
	for heading, want := range map[string]string{
		"Date Time, GMT-04:00": "-04:00", "Time (UTC+2)": "+02:00", "time_utc": "+00:00", "UTC_Date_&_Time": "+00:00",
		"Date (GMT) Time (GMT)": "+00:00", "Date-Time (EST/EDT)": "EST/EDT",
		"date_time_gmt_04_00": "gmt_04_00", "Date.Time..GMT.04.00": "GMT.04.00",
		"outcome": "", "Local time (from UTC)": "", "UTCOffset": "", "Time (GMT+77)": "",
	} {
		zone, got := ZoneIn(heading)
		if zone != nil {
			got = time.Unix(0, 0).In(zone).Format("-07:00")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", heading, got, want)
		}
	}
}

// The zones have changes of an hour, of half an hour, at midnight and of a whole day.
func TestLocalTimesAgreeWithPackageTime(t *testing.T) {
	layouts := []string{time.DateTime, "02/01/2006 3:04:05 PM", time.RFC1123Z, time.ANSIC, "20060102T150405"}
	random := rand.New(rand.NewPCG(2, 2))
	for _, name := range []string{"UTC", "Europe/Warsaw", "Australia/Lord_Howe", "America/Sao_Paulo", "Pacific/Apia"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		c := columnOf(t, tuple.Timestamp, zone, endpoint.Options{"date_order": {Text: "dmy"}})
		for at := time.Unix(1.3e9, 0).In(zone); at.Year() < 2013; at = at.Add(time.Duration(random.IntN(14400)) * time.Second) {
			layout := layouts[random.IntN(len(layouts))]
			text := at.Format(layout)
			want := at
			for _, back := range []time.Duration{30 * time.Minute, time.Hour} {
				if at.Add(-back).Format(layout) == text { // the clocks went back, and the first pass is meant
					want = at.Add(-back)
				}
			}
			if got, err := c.read([]byte(text)); int64(got) != want.UnixNano() || err != nil {
				t.Fatalf("%s in %s: got %v, %v", text, name, time.Unix(0, int64(got)).In(zone), err)
			}
		}
	}
}
