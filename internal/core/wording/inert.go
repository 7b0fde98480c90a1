package wording

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
)

// Printable spells out the characters that would command a terminal, or make it
// break or reorder the line.
func Printable(text string) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	if !strings.ContainsFunc(text, steersTerminal) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if steersTerminal(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// IsFormula reports whether a spreadsheet might run a cell rather than show it.
func IsFormula(cell []byte) bool {
	return bytes.IndexAny(cell, "\t\r\n") == 0 || bytes.IndexAny(bytes.TrimSpace(cell), "=+-@＝＋－＠") == 0
}
