package surmise

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestADevicesClockIsCorrectedBeforeItsPeriodIsChosen(t *testing.T) {
	diagram, err := Compile("clocks.qd", `
		period 10
		table devices(device string key, fast float)
		stream s(t time, device string) clocks devices(ahead: fast)
		counts = Aggregate(s, n: count())
		output counts`)
	must(t, err)
	type reading struct {
		T      int
		Device string
	}
	type device struct {
		Device string
		Fast   float64
	}
	var got []string
	run := diagram.Start(t.Context())
	must(t, Receive(run, "counts", func(c Tuple[struct{ T, N float64 }]) { got = append(got, fmt.Sprint(c.Row)) }))
	if err := Push(run, "s", reading{1, "a"}); err == nil || !strings.Contains(err.Error(), "call SetTable for devices first") {
		t.Errorf("got %v", err)
	}
	must(t, SetTable(run, "devices", []device{{"a", 0}, {"b", 100.5}}))
	must(t, Push(run, "s", reading{1, "a"}, reading{110, "b"}), run.Close())
	if fmt.Sprint(got) != "[{0 2}]" {
		t.Errorf("got %v", got)
	}
}

func TestAProgramsTimesTakeNoZoneFromATable(t *testing.T) {
	diagram, err := Compile("zones.qd", `
		period 1s
		table devices(device string key, zone string)
		stream s(t time, device string) clocks devices(zone: zone)
		output s`)
	must(t, err)
	type reading struct {
		T      time.Time
		Device string
	}
	run := diagram.Start(t.Context())
	if err := Push(run, "s", reading{time.Unix(0, 0), "a"}); err == nil || !strings.Contains(err.Error(), "has its zone already") {
		t.Errorf("got %v", err)
	}
}
