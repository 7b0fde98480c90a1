package tuple

import (
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	const none = time.Duration(Null)
	for text, want := range map[string]time.Duration{
		"00:00:05.600": 5600 * time.Millisecond, "-0:01:00,5": -60500 * time.Millisecond, "100:00:00": 100 * time.Hour,
		"2 days 00:00:01": 48*time.Hour + time.Second, "1 day, 2:00:00": 26 * time.Hour,
		"1m30s": 90 * time.Second, "PT1H0.5S": time.Hour + time.Second/2,
		"05:30": none, "00:61:00": none, "5": none, "9999999:00:00": none, "": none,
	} {
		if got := time.Duration(ParseDuration(text)); got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
