package cell

// A time in no stated format is read in two steps. The scan walks its text and
// sets aside what explains itself: a clock, AM or PM, an offset, and the names of
// months, weekdays and zones. That must leave three parts for the date, which
// are then arranged by their lengths, by a month's name, or by the column's way.

import (
	"bytes"
	"unicode/utf8"
)

// A spelling is a time whose date has not been put in order yet.
type spelling struct {
	civil
	parts [3]datePart
	n     int
	// yearAssumedLast is set by arrange if the year may have been first.
	yearAssumedLast bool
}

type datePart struct {
	value  int
	digits int // 0 for a month's name
}

func (s *spelling) scan(text []byte) bool {
	for rest := scanner(text); len(rest) > 0; {
		var ok bool
		switch c := rest[0]; {
		case c-'0' <= 9:
			ok = s.scanNumber(&rest)
		case isLetter(c):
			ok = s.scanWord(&rest)
		case (c == '+' || c == '-') && s.hasClock && (s.n == len(s.parts) || c == '+' || len(leadingDigits(rest[1:])) == 4):
			ok = rest.offset(&s.civil)
		case (c == '[' || c == '(') && s.hasOffset:
			rest, ok = nil, true // the zone's name, which adds nothing to its offset
		default:
			r, size := utf8.DecodeRune(rest)
			rest, ok = rest[size:], bytes.ContainsRune([]byte(" -/.,:_\u00a0\u202f年月日"), r)
		}
		if !ok {
			return false
		}
	}
	return s.n == len(s.parts)
}

func (s *spelling) add(value, digits int) bool {
	if s.n == len(s.parts) {
		return false
	}
	s.parts[s.n] = datePart{value, digits}
	s.n++
	return true
}

func (s *spelling) scanNumber(rest *scanner) bool {
	n := len(leadingDigits(*rest))
	switch {
	case s.n == len(s.parts) || n <= 2 && n < len(*rest) && (*rest)[n] == ':':
		return !s.hasClock && s.scanClock(rest, n)
	case n >= 8 && s.n == 0:
		return s.add(atoi(rest.digits(4)), 4) && s.add(atoi(rest.digits(2)), 2) && s.add(atoi(rest.digits(2)), 2)
	}
	return (n <= 2 || n == 4) && s.add(atoi(rest.digits(n)), n)
}

// scanClock takes 9:00, 09:00:01.5, 09.00.01 or 090001, whose first n bytes are digits.
func (s *spelling) scanClock(rest *scanner, n int) bool {
	s.hasClock = true
	rest.number(&s.hour, 2)
	switch {
	case n == 4 || n == 6 || n == 9:
		s.minute, s.second = atoi(rest.digits(2)), atoi(rest.digits(2))
		if s.nanos = rest.fraction(); n != 6 {
			return true
		}
	case n > 2:
		return false
	case rest.skipBeforeDigit(':'):
		if rest.number(&s.minute, 2); !rest.skipBeforeDigit(':') {
			return true
		}
		rest.number(&s.second, 2)
	case rest.skipBeforeDigit('.'):
		if len(leadingDigits(*rest)) != 2 || !rest.number(&s.minute, 2) || !rest.skipBeforeDigit('.') {
			return false // 9.30 may as well be a fraction of an hour
		}
		rest.number(&s.second, 2)
	default:
		after := scanner(bytes.TrimSpace(*rest))
		return isAny(after.word(), "am", "pm")
	}
	if rest.skipBeforeDigit('.') || rest.skipBeforeDigit(',') || len(*rest) == len(":000") && rest.skipBeforeDigit(':') {
		s.nanos = rest.fraction()
	}
	return true
}

func (s *spelling) scanWord(rest *scanner) bool {
	word := rest.word()
	if isAny(word, "a", "p") && rest.skip('.') && isAny(rest.word(), "m") {
		word = []byte{word[0], 'm'}
	}
	switch {
	case isAny(word, "am", "pm"):
		return s.hasClock && s.meridiem(word)
	case isAny(word, "T", "at", "of", "st", "nd", "rd", "th") || isWeekday(word):
		return len(*rest) > 0 || len(word) > 1
	}
	if month := monthNamed(word); month != 0 {
		return s.add(month, 0)
	}
	return s.hasClock && s.nameZone(word)
}

// arrange fills in the year, month and day.
func (s *spelling) arrange(way Ways) error {
	year, month, day := s.parts[2], s.parts[0], s.parts[1]
	switch first := s.parts[0]; {
	case first.digits == 4 || way == yearFirst && year.digits != 4:
		year, month, day = first, s.parts[1], s.parts[2]
	case first.digits == 0:
	case s.parts[1].digits == 0 || way == dayFirst:
		month, day = day, month
		s.yearAssumedLast = year.digits == 2 && month.digits != 0
	case way == monthFirst:
		s.yearAssumedLast = year.digits == 2
	case way == 0:
		return errDepends
	default:
		return flaw("is not spelled like the column's other times")
	}
	if year.digits != 2 && year.digits != 4 || day.digits == 0 {
		return errNotTime
	}
	if s.year, s.month, s.day = year.value, month.value, day.value; year.digits == 2 {
		s.year = fullYear(s.year)
	}
	if s.month > 12 && s.day <= 12 && s.parts[0].digits != 4 {
		return flaw("has its day and month the other way round from the rest of the column")
	}
	return nil
}
