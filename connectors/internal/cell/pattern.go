package cell

import (
	"bytes"
	"strings"
	"time"
)

// match reads text by a pattern in the manner of strptime.
func match(pattern string, text []byte) (t civil, ok bool) {
	t = civil{month: 1, day: 1}
	rest := scanner(text)
	var dayOfYear int
	var meridiem []byte
	for i := 0; i < len(pattern); i++ {
		c := pattern[i]
		switch {
		case c == ' ':
			ok = rest.skip(' ')
			rest = bytes.TrimLeft(rest, " ")
		case c != '%' || i+1 == len(pattern):
			ok = rest.skip(c)
		default:
			i++
			switch pattern[i] {
			case 'j':
				ok = rest.number(&dayOfYear, 3) && dayOfYear > 0
			case 'H':
				if strings.HasPrefix(pattern[i:], "H%M") && t.unpaddedClock(&rest) {
					i += len("%M")
					ok = true
				} else {
					ok = t.directive('H', pattern[i+1:], &rest)
				}
			case 'p':
				meridiem = rest.word()
				ok = len(meridiem) > 0
			default:
				ok = t.directive(pattern[i], pattern[i+1:], &rest)
			}
		}
		if !ok {
			return t, false
		}
	}
	if dayOfYear > 0 {
		date := time.Date(t.year, time.January, dayOfYear, 0, 0, 0, 0, time.UTC)
		t.month = int(date.Month())
		t.day = date.Day()
		ok = date.Year() == t.year
	}
	return t, ok && len(rest) == 0 && (meridiem == nil || t.meridiem(meridiem))
}

// unpaddedClock takes hours and minutes that are written as one number with no
// zeros before it, as 130 is for 01:30.
func (t *civil) unpaddedClock(rest *scanner) bool {
	digits := len(leadingDigits(*rest))
	if digits == 0 || digits >= len("hhmm") {
		return false
	}
	number := atoi(rest.digits(digits))
	t.hour = number / 100
	t.minute = number % 100
	t.hasClock = true
	return true
}

// directive takes the text for one letter of a pattern, given the pattern after it.
func (t *civil) directive(letter byte, after string, rest *scanner) bool {
	switch letter {
	case 'Y':
		return rest.number(&t.year, 4)
	case 'y':
		ok := rest.number(&t.year, 2)
		t.year = fullYear(t.year)
		return ok
	case 'm':
		return rest.number(&t.month, 2)
	case 'd', 'e':
		return rest.number(&t.day, 2)
	case 'H', 'I':
		t.hasClock = true
		return rest.number(&t.hour, 2)
	case 'M':
		return rest.number(&t.minute, 2)
	case 'S':
		ok := rest.number(&t.second, 2)
		if (after == "" || after[0] != '.') && rest.skipBeforeDigit('.') {
			t.nanos = rest.fraction() // a fraction needs no mention
		}
		return ok
	case 'f':
		ok := len(leadingDigits(*rest)) > 0
		t.nanos = rest.fraction()
		return ok
	case 'b', 'B':
		t.month = monthNamed(rest.word())
		return t.month != 0
	case 'a', 'A':
		return isWeekday(rest.word())
	case 'z':
		return rest.offset(t)
	case 'Z':
		return t.nameZone(rest.word())
	}
	return rest.skip(letter)
}
