package cell

// A time in no stated format is read in two steps. The scan walks its text and
// sets aside what explains itself: a clock, AM or PM, an offset, and the names of
// months, weekdays and zones. That must leave three parts for the date, which
// are then arranged by their lengths, by a month's name, or by the column's way.

import (
	"bytes"
	"strings"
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
		c := rest[0]
		switch {
		case c-'0' <= 9:
			ok = s.scanNumber(&rest)
		case isLetter(c):
			ok = s.scanWord(&rest)
		case s.beginsOffset(rest):
			ok = rest.offset(&s.civil)
		case (c == '[' || c == '(') && s.hasOffset:
			return s.n == len(s.parts) // the zone's name follows, which adds nothing to its offset
		default:
			r, size := utf8.DecodeRune(rest)
			rest = rest[size:]
			ok = strings.ContainsRune(" -/.,:_\u00a0\u202f年月日", r)
		}
		if !ok {
			return false
		}
	}
	return s.n == len(s.parts)
}

// beginsOffset tells the sign of an offset from a dash inside a date that follows its clock.
func (s *spelling) beginsOffset(rest scanner) bool {
	if !s.hasClock {
		return false
	}
	return rest[0] == '+' || rest[0] == '-' && (s.n == len(s.parts) || len(leadingDigits(rest[1:])) == 4)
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
		s.minute = atoi(rest.digits(2))
		s.second = atoi(rest.digits(2))
		s.nanos = rest.fraction()
		if n != 6 {
			return true
		}
	case n > 2:
		return false
	case rest.skipBeforeDigit(':'):
		rest.number(&s.minute, 2)
		if !rest.skipBeforeDigit(':') {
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
	if isAny(word, "a", "p") && len(*rest) == 0 { // as weather stations write 9:30p
		word = []byte{word[0], 'm'}
	}
	switch {
	case isAny(word, "am", "pm"):
		return s.hasClock && s.meridiem(word)
	case isAny(word, "T", "at", "of", "st", "nd", "rd", "th") || isWeekday(word):
		return len(*rest) > 0 || len(word) > 1
	}
	month := monthNamed(word)
	if month != 0 {
		return s.add(month, 0)
	}
	return s.hasClock && s.nameZone(word)
}

// arrange fills in the year, month and day.
func (s *spelling) arrange(way Ways) error {
	year := s.parts[2]
	month := s.parts[0]
	day := s.parts[1]
	first := s.parts[0]
	switch {
	case first.digits == 4 || way == yearFirst && year.digits != 4:
		year = first
		month = s.parts[1]
		day = s.parts[2]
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
	s.year = year.value
	s.month = month.value
	s.day = day.value
	if year.digits == 2 {
		s.year = fullYear(s.year)
	}
	if s.month > 12 && s.day <= 12 && s.parts[0].digits != 4 {
		return flaw("has its day and month the other way round from the rest of the column")
	}
	return nil
}
