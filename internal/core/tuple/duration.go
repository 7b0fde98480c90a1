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
	if parts := stopwatch().FindStringSubmatch(text); parts != nil {
		days, sign, hours, minutes, seconds := parts[1], parts[2], parts[3], parts[4], parts[5]
		const hoursPerDay = 24
		text = sign + hours + "h" + minutes + "m" + strings.Replace(seconds, ",", ".", 1) + "s"
		if n, err := strconv.Atoi(days); err == nil {
			text += strconv.Itoa(n*hoursPerDay) + "h"
		}
	} else if rest, ok := strings.CutPrefix(text, "PT"); ok {
		text = strings.ToLower(rest)
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		return Null
	}
	return Value(d)
}
