package tuple

import (
	"math"
	"testing"
	"time"
)

func TestAppendText(t *testing.T) {
	for _, c := range []struct {
		t    Type
		v    Value
		want string
	}{
		{Float, FloatValue(0.1), "0.1"},
		{Float, FloatValue(2_500_000), "2500000"},
		{Float, FloatValue(1e-9), "1e-09"},
		{Float, FloatValue(math.Copysign(0, -1)), "0"},
		{Float, FloatValue(math.Inf(1)), ""},
		{Tick, 5 * TicksPerUnit, "5"},
		{Tick, -50_000, "-0.05"},
		{Timestamp, 1_500_000_000, "1970-01-01T01:00:01.5+01:00"},
		{Duration, Value(90 * time.Second), "1m30s"},
		{Bool, False, "false"},
		{String, Null, ""},
	} {
		if got := string(AppendText(nil, c.t, c.v, nil, time.FixedZone("", 3600))); got != c.want {
			t.Errorf("%s %d is written %q, want %q", c.t, c.v, got, c.want)
		}
	}
}
