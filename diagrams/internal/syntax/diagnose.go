package syntax

// This file puts a syntax error in plain words. Rather than read participle's
// account of its grammar, it experiments: it cuts the statement at the token
// that failed, tries each kind of token there, and names those that the parser
// takes. So the messages cannot drift from the grammar.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/internal/core/wording"
)

// experimentBudget is the most tokens, over all of a file's faults, that are
// parsed again for each try. Past it, messages do not say what was expected.
const experimentBudget = 2000

// diagnose reports the fault at token stop in the statement that began at start.
func (p *parser) diagnose(start, stop int) {
	found := p.tokens[stop]
	span := spanOf(found)
	switch {
	case found.Type == invalid && strings.HasPrefix(found.Value, "//") && stop > start && is(p.tokens[stop-1], ":"):
		p.file.Errorf(span, "a location goes in quotes")
	case found.Type == invalid:
		p.file.Errorf(span, "%s", p.explanation[span.Start])
	case stop == start:
		p.file.Errorf(span, "%s", p.notAStatement(start))
	case found.EOF() || p.resumesAt(start, stop):
		end := spanOf(p.tokens[stop-1]).End
		expected := p.expecting(p.tokens[start:stop]).clause("; expected ")
		p.file.Errorf(source.Span{Start: end, End: end}, "this statement is unfinished%s", expected)
	default:
		p.file.Errorf(span, "%s", p.unexpected(p.tokens[start:stop], found))
	}
}

func (p *parser) notAStatement(i int) string {
	found := p.tokens[i]
	next := p.tokens[i+1]
	near := source.Nearest(found.Value, statementKeywords())
	if near != "" && !is(next, "(") {
		return fmt.Sprintf("unknown statement %s; did you mean %s?", found.Value, near)
	}
	switch {
	case is(found, "forall", "check"):
		return fmt.Sprintf("a constraint begins with its name, as in: constraint one_place: %s ...", found.Value)
	case found.Type == word && is(next, "("):
		return fmt.Sprintf("an operator's result needs a name, as in: result = %s(...)", found.Value)
	}
	return "expected a statement, such as stream, table, output or name = Operator(...), but found " + p.describe(found)
}

func (p *parser) unexpected(before []lexer.Token, found lexer.Token) string {
	expected := p.expecting(before)
	last := before[len(before)-1]
	message := "unexpected " + p.describe(found)
	near := source.Nearest(found.Value, expected.keywords)
	switch {
	case last.Type == number && found.Type == word && isUnit(found.Value):
		return fmt.Sprintf("%s; a duration is written like %s%s", message, last.Value, source.Fold(found.Value[:1]))
	case is(last, "from", "to") && found.Type == word:
		return message + "; a location goes in quotes"
	case is(found, "as") && !is(before[0], "constraint", "stream", "table"):
		return message + "; put a column's name first, as in: total: a + b"
	case near != "" && found.Type == word:
		return fmt.Sprintf("%s; did you mean %s?", message, inCaseOf(found.Value, near))
	case is(found, "<", "<=", ">", ">=") && slices.Contains(expected.phrases, anOperator):
		return message + "; comparisons do not chain, so join them with and"
	}
	return message + expected.clause("; expected ")
}

func isUnit(name string) bool {
	return is(lexer.Token{Value: strings.TrimSuffix(source.Fold(name), "s")},
		"", "sec", "second", "min", "minute", "h", "hr", "hour", "d", "day", "w", "week")
}

func inCaseOf(model, keyword string) string {
	if model == strings.ToUpper(model) {
		return strings.ToUpper(keyword)
	}
	return keyword
}

// longestQuote is the most characters of a token that a message repeats.
const longestQuote = 40

func (p *parser) describe(token lexer.Token) string {
	if token.Type == text {
		return "text in quotes" // it may be a password
	}
	return fmt.Sprintf(`"%.*s"`, longestQuote, token.Value)
}

const anOperator = "an operator"

// An expectation is what could have come next.
type expectation struct {
	phrases  []string
	keywords []string
}

func (e expectation) clause(lead string) string {
	if len(e.phrases) == 0 {
		return ""
	}
	return lead + wording.List(e.phrases, "or")
}

// An experiment is the start of a statement, on which next tokens are tried.
type experiment []lexer.Token

func (x experiment) parse(more ...lexer.Token) (statement *Statement, taken int) {
	cursor := cursorOver(slices.Concat(replay(x), more, replay{{Type: lexer.EOF}}))
	return parseStatement(cursor), cursor.Cursor()
}

func (x experiment) takes(kind lexer.TokenType, value string) bool {
	_, taken := x.parse(lexer.Token{Type: kind, Value: value})
	return taken > len(x)
}

// taken returns those of the spellings that can come next.
func (x experiment) taken(kind lexer.TokenType, spellings string) []string {
	return slices.DeleteFunc(strings.Fields(spellings), func(s string) bool { return !x.takes(kind, s) })
}

func (p *parser) expecting(x experiment) expectation {
	var e expectation
	p.experimented += len(x)
	marks := "( [ { * . : , ) ]"
	switch {
	case p.experimented > experimentBudget:
		return e
	case x.takes(number, "1"):
		return expectation{phrases: []string{"a value"}}
	case x.takes(word, "x"):
		e.phrases = []string{"a name"}
	case x.takes(text, `""`):
		e.phrases = []string{"text in quotes"}
	case x.takes(mark, "%") || x.takes(mark, "||"):
		e.keywords = x.taken(word, clauseKeywords+operatorKeywords)
		e.phrases = append([]string{anOperator}, quoted(x.taken(word, clauseKeywords))...)
		marks = ", ) ]"
	case x.takes(mark, "<="):
		e.phrases = []string{"a comparison such as <= or >="}
	default:
		e.keywords = x.taken(word, clauseKeywords+operatorKeywords)
		e.phrases = quoted(e.keywords)
	}
	e.phrases = append(e.phrases, quoted(x.taken(mark, marks))...)
	if complete, _ := x.parse(); complete != nil {
		e.phrases = append(e.phrases, "the next statement")
	}
	return e
}

func quoted(spellings []string) []string {
	var out []string
	for _, s := range spellings {
		out = append(out, `"`+s+`"`)
	}
	return out
}

// The keywords that can stand inside a statement.
const (
	clauseKeywords = `by arrival key mean min max sum as from exclusive keep clocks to with
		at signal move forget paths covers known portal forall where check count select confidence else insert
		sensor range rate per noise `
	operatorKeywords = "and or not in is between null rows"
)
