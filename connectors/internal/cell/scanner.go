package cell

import (
	"bytes"
	"strings"
	"time"
)

// A scanner is the text of a time that has not been read yet.
type scanner []byte

func (s *scanner) skip(c byte) bool {
	if len(*s) == 0 || (*s)[0] != c {
		return false
	}
	*s = (*s)[1:]
	return true
}

// skipBeforeDigit is skip, if a digit comes next.
func (s *scanner) skipBeforeDigit(c byte) bool {
	return len(*s) > 1 && (*s)[1]-'0' <= 9 && s.skip(c)
}

// digits takes at most the given number of digits.
func (s *scanner) digits(most int) []byte {
	digits := leadingDigits((*s)[:min(most, len(*s))])
	*s = (*s)[len(digits):]
	return digits
}

// number takes from one to most digits.
func (s *scanner) number(into *int, most int) bool {
	digits := s.digits(most)
	*into = atoi(digits)
	return len(digits) > 0
}

// fraction takes the digits after a second's point, and returns nanoseconds.
func (s *scanner) fraction() int {
	digits := s.digits(len(*s))
	digits = digits[:min(len(digits), 9)]
	nanosEach := [...]int{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}[len(digits)]
	return atoi(digits) * nanosEach
}

// word takes a run of ASCII letters.
func (s *scanner) word() []byte {
	n := 0
	for n < len(*s) && isLetter((*s)[n]) {
		n++
	}
	word := (*s)[:n]
	*s = (*s)[n:]
	return word
}

// offset takes Z, +05:30, -0600 or +01.
func (s *scanner) offset(t *civil) bool {
	t.offset = 0
	t.hasOffset = true
	if s.skip('Z') || s.skip('z') {
		return true
	}
	west := s.skip('-')
	var hours, minutes int
	if !west && !s.skip('+') || !s.number(&hours, 2) {
		return false
	}
	colon := s.skip(':')
	digits := s.digits(2)
	minutes = atoi(digits)
	t.offset = hours*3600 + minutes*60
	if west {
		t.offset = -t.offset
	}
	return hours < 24 && minutes < 60 && (len(digits) == 2 || len(digits) == 0 && !colon)
}

func isLetter(c byte) bool { return (c|lowerCase)-'a' < 26 }

func atoi(digits []byte) int {
	n := 0
	for _, c := range digits {
		n = n*10 + int(c-'0')
	}
	return n
}

// abbreviates reports whether word is three or more of a name's first letters.
func abbreviates(word []byte, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(string(word), name[:len(word)])
}

// monthNamed returns the number of an English month, or 0.
func monthNamed(word []byte) int {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return int(month)
		}
	}
	return 0
}

func isWeekday(word []byte) bool {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(word, day.String()) {
			return true
		}
	}
	return false
}

// meridiem applies AM or PM to the hour, and reports whether it could.
func (t *civil) meridiem(word []byte) bool {
	afternoon := isAny(word, "pm")
	if !afternoon && (!isAny(word, "am") || t.hour > 12) {
		return false
	}
	if t.hour <= 12 {
		t.hour %= 12
		if afternoon {
			t.hour += 12
		}
	}
	return true
}

// nameZone takes UTC, or an abbreviation that the diagram's zone must bear out.
func (t *civil) nameZone(word []byte) bool {
	if isAny(word, "Z", "UTC", "GMT") {
		t.hasOffset = true
		return true
	}
	t.zoneName = word
	return len(word) >= 3 && len(word) <= 5 && bytes.Equal(word, bytes.ToUpper(word))
}

// fullYear follows POSIX: 69 is 1969, and 68 is 2068.
func fullYear(short int) int {
	if short >= 69 {
		return 1900 + short
	}
	return 2000 + short
}
