package jsonsplit

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
)

func (p *parser) space(pos int) int {
	const spaces = 1<<' ' | 1<<'\t' | 1<<'\n' | 1<<'\r'
	for p.text[pos] <= ' ' && uint64(spaces)>>p.text[pos]&1 != 0 {
		pos++
	}
	return pos
}

// string takes a string. Only if it is wanted are its escapes undone.
func (p *parser) string(pos int, wanted bool) (_ sheet.Span, end int) {
	start := pos + 1
	escaped := false
	for pos = start; ; {
		word := binary.LittleEndian.Uint64(p.text[pos:])
		stops := sheet.Equal(word, '"') | sheet.Equal(word, '\\') | sheet.Below(word, '\r'+1)
		pos += bits.TrailingZeros64(stops) / 8
		if stops == 0 {
			continue
		}
		c := p.text[pos]
		switch {
		case c == '"' && escaped && wanted:
			return p.unescape(start, pos)
		case c == '"':
			return sheet.SpanOf(start, pos), pos + 1
		case c == '\n' || c == '\r' || pos >= p.sheet.Size:
			return sheet.Span{}, p.fail(pos, "a string is not closed on its line")
		case c == '\\' && p.text[pos+1] >= ' ':
			pos += 2
			escaped = true
		default:
			pos++
		}
	}
}

// unescape adds the string between start and its closing quote to the sheet.
func (p *parser) unescape(start, quote int) (_ sheet.Span, end int) {
	out := p.sheet.Text
	first := len(out)
	for pos := start; pos < quote; {
		if p.text[pos] != '\\' {
			out = append(out, p.text[pos])
			pos++
			continue
		}
		r, size := escape(p.text[pos:quote])
		if size == 0 {
			return sheet.Span{}, p.fail(pos, "a string has an unknown escape")
		}
		out = utf8.AppendRune(out, r)
		pos += size
	}
	p.sheet.Text = out
	return sheet.SpanOf(first, len(out)), quote + 1
}

// escape reads what a backslash begins. The size is 0 if it cannot.
func escape(text []byte) (r rune, size int) {
	const (
		letters  = `"\/bfnrt`
		meanings = "\"\\/\b\f\n\r\t"
	)
	if len(text) < len(`\n`) {
		return 0, 0
	}
	i := strings.IndexByte(letters, text[1])
	if i >= 0 {
		return rune(meanings[i]), len(`\n`)
	}
	return codePoint(text)
}

// codePoint reads \uXXXX, or a surrogate pair of them. The size is 0 if it cannot.
func codePoint(text []byte) (r rune, size int) {
	const length = len(`\uXXXX`)
	unit := func(text []byte) (rune, bool) {
		if len(text) < length || text[0] != '\\' || text[1] != 'u' {
			return 0, false
		}
		n, err := strconv.ParseUint(string(text[2:length]), 16, 16)
		return rune(n), err == nil
	}
	r, ok := unit(text)
	if !ok {
		return 0, 0
	}
	if low, ok := unit(text[length:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		return utf16.DecodeRune(r, low), 2 * length
	}
	return r, length
}

// literal takes a number, true, false or null, or one of the words that Python
// writes for a float that is no number.
func (p *parser) literal(start int) (_ sheet.Span, end int) {
	text := p.text
	end = number(text, start)
	if end == start || isLetter(text[end]) {
		for end = start; text[end] == '-' || isLetter(text[end]); {
			end++
		}
		switch string(text[start:end]) {
		case "null", "NaN":
			return sheet.Span{}, end
		case "true", "false", "Infinity", "-Infinity":
		default:
			return sheet.Span{}, p.fail(start, "a value was expected")
		}
	}
	if end == p.sheet.Size { // more digits may follow
		return sheet.Span{}, p.fail(end, "")
	}
	return sheet.SpanOf(start, end), end
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// number returns the end of the number at start, or start if there is none.
func number(text []byte, start int) int {
	digits := func(pos int) int {
		for text[pos]-'0' <= 9 {
			pos++
		}
		return pos
	}
	first := start
	if text[first] == '-' {
		first++
	}
	end := digits(first)
	if end == first {
		return start
	}
	if text[end] == '.' && text[end+1]-'0' <= 9 {
		end = digits(end + 1)
	}
	if text[end]|0x20 == 'e' {
		first = end + 1
		if text[first] == '-' || text[first] == '+' {
			first++
		}
		last := digits(first)
		if last > first {
			end = last
		}
	}
	return end
}
