package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
)

// The kinds of token. Keywords are words like any other: only the grammar tells.
const (
	word       lexer.TokenType = lexer.EOF - 1 - iota
	quotedName                 // in backticks
	number
	duration
	text
	part // of an origin, such as @topic
	mark // an operator or punctuation
	comment
	invalid // matches nothing
)

// Limits that keep the parser's recursion, and the search for a near name, short.
const (
	maxNesting    = 64
	maxNameLength = 128
)

// A scanner splits a text into tokens. It never fails: what it cannot read
// becomes an invalid token, so that parsing can go on at the next statement.
type scanner struct {
	text        string
	at, line    int
	lineStart   int
	depth       int
	tokens      []lexer.Token
	comments    []lexer.Token
	explanation map[int]string // of the invalid token at an offset
}

func scan(text string) *scanner {
	s := &scanner{text: text, line: 1, explanation: map[int]string{}}
	for s.skipSpace(); s.at < len(text); s.skipSpace() {
		kind, length, fault := s.measure(text[s.at:])
		if fault != "" {
			kind = invalid
			s.explanation[s.at] = fault
		}
		s.emit(kind, length)
	}
	s.emit(lexer.EOF, 0)
	return s
}

func (s *scanner) skipSpace() {
	for s.at < len(s.text) {
		r, size := utf8.DecodeRuneInString(s.text[s.at:])
		if !unicode.IsSpace(r) {
			return
		}
		s.at += size
		if r == '\n' {
			s.line++
			s.lineStart = s.at
		}
	}
}

func (s *scanner) emit(kind lexer.TokenType, length int) {
	position := lexer.Position{Offset: s.at, Line: s.line, Column: s.at - s.lineStart + 1}
	token := lexer.Token{Type: kind, Value: s.text[s.at : s.at+length], Pos: position}
	s.at += length
	if kind == comment {
		s.comments = append(s.comments, token)
	} else {
		s.tokens = append(s.tokens, token)
	}
}

// measure returns the kind and length of the token that rest begins with.
func (s *scanner) measure(rest string) (kind lexer.TokenType, length int, fault string) {
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case first == '#':
		return comment, lineLength(rest), ""
	case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"), strings.HasPrefix(rest, "-- "):
		return invalid, lineLength(rest), "a comment begins with #"
	case isDigit(rest, 0), first == '.' && isDigit(rest, 1):
		return measureNumber(rest)
	case first == '_' || unicode.IsLetter(first):
		length = prefixLength(rest, inWord)
		return word, length, checkName(rest[:length])
	case first == '@' && prefixLength(rest[1:], inWord) > 0:
		return part, 1 + prefixLength(rest[1:], inWord), ""
	case first == '`':
		length, fault = measureQuoted(rest)
		if fault == "" {
			fault = checkName(rest[1 : length-1])
		}
		return quotedName, length, fault
	case first == '"' || first == '\'':
		length, fault = measureQuoted(rest)
		return text, length, fault
	case strings.ContainsRune("“”„‘’«»", first):
		return invalid, size, fmt.Sprintf(`%c is a typographic quote; use a plain " or '`, first)
	case len(rest) > 1 && isDoubleMark(rest[:2]):
		return mark, 2, ""
	case strings.ContainsRune("()[]{},.:;?=<>!+-*/%", first):
		if !s.nest(first) {
			// An empty token goes before the bracket, which would match whatever its kind.
			return invalid, 0, fmt.Sprintf("brackets may nest at most %d deep", maxNesting)
		}
		return mark, 1, ""
	}
	return invalid, size, fmt.Sprintf("the character %#U has no meaning here", first)
}

// nest tracks brackets, and reports whether they are within the limit. The parser
// never passes an invalid token, so counting can start afresh after one.
func (s *scanner) nest(bracket rune) bool {
	switch bracket {
	case '(', '[':
		s.depth++
	case ')', ']':
		s.depth = max(0, s.depth-1)
	}
	if s.depth > maxNesting {
		s.depth = 0
		return false
	}
	return true
}

func measureNumber(rest string) (kind lexer.TokenType, length int, fault string) {
	if isDate(rest) {
		return invalid, len("2006-01-02"), "a date goes in quotes"
	}
	inNumber := func(r rune) bool { return r == '.' || inWord(r) }
	length = prefixLength(rest, inNumber)
	endsInE := strings.ContainsAny(rest[length-1:length], "eE")
	if endsInE && isDigit(rest, length+1) && strings.ContainsAny(rest[length:length+1], "+-") {
		length += 1 + prefixLength(rest[length+1:], inNumber)
	}
	if isDecimal(rest[:length]) {
		return number, length, ""
	}
	if _, err := ParseDuration(rest[:length]); err != nil {
		return invalid, length, err.Error()
	}
	return duration, length, ""
}

// measureQuoted finds the closing quote. A doubled quote stands for itself, and
// so, except in a name, does one after a backslash.
func measureQuoted(rest string) (length int, fault string) {
	quote := rest[0]
	for i := 1; i < len(rest) && rest[i] != '\n'; i++ {
		hasNext := i+1 < len(rest) && rest[i+1] != '\n'
		switch {
		case hasNext && rest[i] == '\\' && quote != '`', hasNext && rest[i] == quote && rest[i+1] == quote:
			i++
		case rest[i] == quote:
			return i + 1, ""
		}
	}
	length = lineLength(rest)
	if strings.ContainsAny(rest[:length], "“”‘’") {
		return length, fmt.Sprintf("this %c is not closed on its line; a typographic quote does not close it", quote)
	}
	return length, fmt.Sprintf("this %c is not closed on its line", quote)
}

func checkName(name string) (fault string) {
	switch {
	case name == "":
		return "a name cannot be empty"
	case utf8.RuneCountInString(name) > maxNameLength:
		return fmt.Sprintf("a name may have at most %d characters", maxNameLength)
	case source.Printable(name) != name:
		return "a name cannot hold a control character"
	}
	return ""
}

func isDoubleMark(pair string) bool {
	switch pair {
	case "==", "!=", "<>", "<=", ">=", "&&", "||":
		return true
	}
	return false
}

func inWord(r rune) bool {
	return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

func isDigit(s string, i int) bool { return i < len(s) && '0' <= s[i] && s[i] <= '9' }

// isDate spots an unquoted date, which would otherwise pass as two subtractions.
func isDate(s string) bool {
	for i, c := range []byte("dddd-dd-dd") {
		if i >= len(s) || isDigit(s, i) != (c == 'd') || c == '-' && s[i] != c {
			return false
		}
	}
	return true
}

func prefixLength(s string, in func(rune) bool) int {
	return len(s) - len(strings.TrimLeftFunc(s, in))
}

func lineLength(s string) int {
	line, _, _ := strings.Cut(s, "\n")
	return len(line)
}

// spanOf returns where a token stands.
func spanOf(token lexer.Token) source.Span {
	return source.Span{Start: token.Pos.Offset, End: token.Pos.Offset + len(token.Value)}
}

// is reports whether a token is one of the given marks or lower-case words.
func is(token lexer.Token, spellings ...string) bool {
	for _, spelling := range spellings {
		if strings.EqualFold(token.Value, spelling) {
			return true
		}
	}
	return false
}
