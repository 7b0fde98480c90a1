package follow

import (
	"bytes"
	"fmt"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
)

const (
	// quotePatience is how long a line break is taken to be inside a quoted cell.
	// After that the quote was a stray one, and the decoder judges the row.
	quotePatience = time.Second
	longestLine   = sheet.MaxRecord
)

var tooLong = fmt.Sprintf("the line is over the limit of %d MiB", longestLine>>20)

// A cutter finds the end of the last whole record in growing text, so that a row is
// never read while it is half written.
type cutter struct {
	started, isJSON bool
	// quotedSince is when the first line break began to seem quoted, or is zero.
	quotedSince time.Time
}

// cut returns the length of the whole records at the start of text.
func (c *cutter) cut(text []byte) int {
	if start := bytes.TrimLeft(text, "\ufeff \t\r\n\x00"); !c.started && len(start) > 0 {
		c.started = true
		c.isJSON = start[0] == '{' || start[0] == '['
	}
	end := afterBreak(text)
	if c.isJSON {
		return end
	}
	unquoted := end
	for quotes := bytes.Count(text[:end], []byte{'"'}); quotes%2 == 1; {
		earlier := afterBreak(text[:unquoted-1])
		quotes -= bytes.Count(text[earlier:unquoted], []byte{'"'})
		unquoted = earlier
	}
	if unquoted == 0 && end > 0 && !c.isOutOfPatience() && end < chunkSize/2 {
		if c.quotedSince.IsZero() {
			c.quotedSince = time.Now()
		}
		return 0
	}
	c.quotedSince = time.Time{}
	if unquoted == 0 {
		return end
	}
	return unquoted
}

func (c *cutter) isOutOfPatience() bool {
	return !c.quotedSince.IsZero() && time.Since(c.quotedSince) > quotePatience
}

// afterBreak returns the position after the last line break. A final CR may be
// half of a CRLF, so it does not count yet.
func afterBreak(text []byte) int {
	return 1 + bytes.LastIndexAny(bytes.TrimSuffix(text, []byte{'\r'}), "\r\n")
}
