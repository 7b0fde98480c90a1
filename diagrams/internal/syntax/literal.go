package syntax

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// longestNumber keeps exact arithmetic on a literal cheap.
const longestNumber = 64

// isDecimal reports whether s is digits with an optional fraction and exponent.
func isDecimal(s string) bool {
	_, err := strconv.ParseFloat(s, 64)
	return !errors.Is(err, strconv.ErrSyntax) && strings.Trim(s, "0123456789.eE+-") == ""
}

// ParseDuration reads an unsigned duration such as 500ms, 1h30m or 1.5d.
func ParseDuration(s string) (time.Duration, error) {
	if len(s) > longestNumber {
		return 0, errors.New("this is not a number or a duration")
	}
	inAmount := func(r rune) bool { return r == '.' || unicode.IsDigit(r) }
	total := new(big.Rat)
	for rest := s; rest != ""; {
		digits := prefixLength(rest, inAmount)
		end := digits + prefixLength(rest[digits:], unicode.IsLetter)
		amount, ok := new(big.Rat).SetString(rest[:digits])
		unit := unitOf(rest[digits:end])
		if !ok || unit == 0 {
			return 0, fmt.Errorf("%s is not a number or a duration; the units are ns, us, ms, s, m, h, d and w", s)
		}
		total.Add(total, amount.Mul(amount, big.NewRat(int64(unit), 1)))
		rest = rest[end:]
	}
	switch {
	case !total.IsInt():
		return 0, fmt.Errorf("%s is finer than a nanosecond", s)
	case !total.Num().IsInt64():
		return 0, fmt.Errorf("%s is too long; a duration may be at most %d days", s, math.MaxInt64/unitOf("d"))
	}
	return time.Duration(total.Num().Int64()), nil
}

// unitOf returns 0 for an unknown unit. That includes M, which could be a month.
func unitOf(name string) time.Duration {
	if name == "M" {
		return 0
	}
	switch strings.ToLower(name) {
	case "ns":
		return time.Nanosecond
	case "us", "µs", "μs":
		return time.Microsecond
	case "ms":
		return time.Millisecond
	case "s":
		return time.Second
	case "m":
		return time.Minute
	case "h":
		return time.Hour
	case "d":
		return 24 * time.Hour
	case "w":
		return 7 * 24 * time.Hour
	}
	return 0
}

// unquote returns the content of a text. A backslash that begins no known escape
// stays, so that a pattern such as "\d+" needs no doubling.
func unquote(quoted string) string {
	quote := quoted[:1]
	return strings.NewReplacer(quote+quote, quote, `\\`, `\`, `\"`, `"`, `\'`, `'`, `\n`, "\n", `\r`, "\r", `\t`, "\t").
		Replace(quoted[1 : len(quoted)-1])
}

// verbatim returns the content of a quoted name or location, where a backslash is itself.
func verbatim(quoted string) string {
	quote := quoted[:1]
	return strings.ReplaceAll(quoted[1:len(quoted)-1], quote+quote, quote)
}

// IsPlain reports whether a name can be written without backticks.
func IsPlain(name string) bool {
	tokens := scan(name).tokens
	return tokens[0].Type == word && tokens[0].Value == name
}

// OneLine returns a piece of a diagram without its comments and line breaks.
func OneLine(piece string) string {
	var out strings.Builder
	end := 0
	for _, token := range scan(piece).tokens {
		if token.Pos.Offset > end && !token.EOF() {
			out.WriteByte(' ')
		}
		out.WriteString(token.Value)
		end = spanOf(token).End
	}
	return out.String()
}
