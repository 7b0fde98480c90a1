package endpoint

import (
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"time"
)

var fixedOffset = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i:GMT|UTC?)? ?([-+−]) ?(\d{1,2}?)(?::?([0-5]\d))?$`)
})

// LoadZone returns a zone by its name, such as Europe/Warsaw, or by a fixed offset
// east of Greenwich, such as GMT-04:00, UTC+2 or +0530.
func LoadZone(name string) (*time.Location, error) {
	parts := fixedOffset().FindStringSubmatch(name)
	if parts == nil {
		return time.LoadLocation(name)
	}
	const mostHours = 14
	hours, _ := strconv.Atoi(parts[2])
	minutes, _ := strconv.Atoi(parts[3]) // 0 if there are none
	if hours > mostHours {
		return nil, fmt.Errorf("no zone is %d hours from Greenwich", hours)
	}
	offset := hours*3600 + minutes*60
	if parts[1] != "+" {
		offset = -offset
	}
	return time.FixedZone(name, offset), nil
}
