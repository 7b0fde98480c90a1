package follow

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
)

// quotePatience is how long a line break is taken to be inside a quoted cell.
// After that the quote was a stray one, and the decoder judges the row.
const quotePatience = time.Second

// records cuts growing text after its last whole record, so that a row is never
// read while it is half written.
type records struct {
	pending []byte
	started bool
	isJSON  bool
	// quotedSince is when pending first had a line break that seemed to be quoted.
	quotedSince time.Time
}

var errNotText = errors.New("only uncompressed UTF-8 or Windows-1252 text can be followed")

// add returns the records that a chunk completes, or everything if it is the last.
func (r *records) add(chunk []byte, last bool) ([]byte, error) {
	r.pending = append(r.pending, chunk...)
	if text := bytes.TrimLeft(r.pending, "\ufeff \t\r\n"); !r.started && len(text) > 1 {
		for _, magic := range []string{"\xff\xfe", "\xfe\xff", "\x1f\x8b", "PAR1"} {
			if bytes.HasPrefix(text, []byte(magic)) {
				return nil, errNotText
			}
		}
		r.started, r.isJSON = true, text[0] == '{' || text[0] == '['
	}
	end := len(r.pending)
	if !last {
		end = r.lastBreak()
	}
	whole := r.pending[:end:end]
	if r.pending = r.pending[end:]; len(r.pending) > sheet.MaxRecord-2*chunkSize {
		return nil, fmt.Errorf("a line is over the limit of about %d MiB", sheet.MaxRecord>>20)
	}
	return whole, nil
}

func (r *records) lastBreak() int {
	end := afterBreak(r.pending)
	if r.isJSON {
		return end
	}
	unquoted := end
	for quotes := bytes.Count(r.pending[:end], []byte{'"'}); quotes%2 == 1; {
		earlier := afterBreak(r.pending[:unquoted-1])
		quotes, unquoted = quotes-bytes.Count(r.pending[earlier:unquoted], []byte{'"'}), earlier
	}
	if unquoted == end || unquoted > 0 || r.quotedSince.IsZero() {
		r.quotedSince = time.Now()
	}
	if time.Since(r.quotedSince) > quotePatience || end-unquoted > chunkSize {
		return end
	}
	return unquoted
}

// afterBreak returns the position after the last line break. A final CR may be
// half of a CRLF, so it does not count yet.
func afterBreak(text []byte) int {
	return 1 + bytes.LastIndexAny(bytes.TrimSuffix(text, []byte{'\r'}), "\r\n")
}
