package runtime

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// São Paulo skipped a midnight in 2018, and Warsaw has days of 23 and 25 hours.
func TestDaysFollowTheZone(t *testing.T) {
	for _, name := range []string{"Europe/Warsaw", "America/Sao_Paulo", "America/Havana", "Asia/Kolkata"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		clock := Clock{Type: tuple.Timestamp, Length: day, Zone: zone}
		for at := time.Date(2018, 1, 1, 0, 30, 0, 0, zone); at.Year() == 2018; at = at.Add(time.Hour) {
			n := clock.Period(tuple.Value(at.UnixNano()))
			start := time.Unix(0, int64(clock.Start(n))).In(zone)
			if start.YearDay() != at.YearDay() || start.Add(-1).YearDay() == at.YearDay() {
				t.Fatalf("%s: the day of %v starts at %v", name, at, start)
			}
		}
	}
}

func TestPeriodsBeforeZeroRoundDown(t *testing.T) {
	clock := Clock{Type: tuple.Tick, Length: 5}
	for at, want := range map[tuple.Value]int64{-6: -2, -5: -1, -1: -1, 0: 0, 4: 0, 5: 1} {
		if got := clock.Period(at); got != want {
			t.Errorf("time %d is in period %d, want %d", at, got, want)
		}
	}
}
