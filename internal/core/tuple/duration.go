package tuple

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// stopwatch matches hours, minutes and seconds between colons, after any days as
// Python or pandas write them. Two parts alone could be either pair.
var stopwatch = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(\d{1,5}) days?,? |(-))?(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)$`)
})

// ParseDuration reads 1m5.6s, 00:01:05.600 or PT1M5.6S. It returns null for other text.
func ParseDuration(text string) Value {
	parts := stopwatch().FindStringSubmatch(text)
	switch {
	case parts != nil:
		const days, sign, hours, minutes, seconds = 1, 2, 3, 4, 5 // the pattern's groups
		const hoursPerDay = 24
		text = parts[sign] + parts[hours] + "h" + parts[minutes] + "m" + strings.Replace(parts[seconds], ",", ".", 1) + "s"
		if n, err := strconv.Atoi(parts[days]); err == nil {
			text += strconv.Itoa(n*hoursPerDay) + "h"
		}
	case strings.HasPrefix(text, "PT"):
		text = strings.ToLower(text[len("PT"):])
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		return Null
	}
	return Value(d)
}
