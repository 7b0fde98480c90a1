package cell

import (
	"bytes"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// Guess returns the type that a cell looks like, or Unknown for a null. Digits
// with a zero before them, or too many for an int, are a name and so a String.
func Guess(text []byte) tuple.Type {
	text = bytes.TrimSpace(text)
	var numbers numberReader
	digits := len(leadingDigits(text))
	switch {
	case len(text) == 0 || meansNull(text):
		return tuple.Unknown
	case len(text) > longestValue:
		return tuple.String
	case isAny(text, "true", "false"):
		return tuple.Bool
	case numbers.suitable(text) == 0:
		if looksLikeDate(text) {
			return tuple.Timestamp
		}
		return tuple.String
	case digits > 1 && text[0] == '0':
		return tuple.String
	case bytes.ContainsAny(text, ".,") || bytes.ContainsAny(text[1:], "-+"):
		return tuple.Float
	}
	if _, _, fits := fixedPoint(numbers.plain, 0); !fits || bytes.ContainsAny(text, "eE") {
		return tuple.String // hexadecimal, as likely as not
	}
	return tuple.Int
}

// IsClock reports whether a cell is a time of day with no date.
func IsClock(text []byte) bool {
	s := spelling{n: 3}
	return bytes.IndexByte(text, ':') > 0 && s.scan(text) && s.hasClock && s.clockExists()
}

// HasZone reports whether a cell is a time that has its own offset from UTC.
func HasZone(text []byte) bool {
	var s spelling
	return s.scan(text) && s.hasOffset
}
