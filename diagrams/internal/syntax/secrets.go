package syntax

import (
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// findSecrets looks for passwords in locations, in options and in comments. It
// works on tokens, since a line that does not parse is the likeliest to be shown.
func findSecrets(s *scanner) []source.Secret {
	var secrets []source.Secret
	note := func(span source.Span, shown string) {
		if shown != s.text[span.Start:span.End] {
			secrets = append(secrets, source.Secret{Span: span, Shown: shown})
		}
	}
	inOptions := false
	for i, token := range s.tokens {
		inOptions = i > 0 && is(s.tokens[i-1], "with") && is(token, "(") || inOptions && !is(token, ")")
		switch {
		case token.Type == invalid && strings.HasPrefix(token.Value, "//"): // a URL with no quotes, after its scheme
			note(spanOf(token), strings.TrimPrefix(redactWords("url:"+token.Value), "url:"))
		case token.Type == invalid:
			note(spanOf(token), redactWords(token.Value))
		case token.Type != text || i < 2:
		case inOptions && endpoint.IsSecret(s.tokens[i-2].Value) && !endpoint.IsVariable(verbatim(token.Value)):
			note(spanOf(token), strconv.Quote(endpoint.Hidden))
		case inOptions || s.tokens[i-1].Type == word && !is(s.tokens[i-1], "and", "or", "not", "between", "where"):
			note(spanOf(token), redactQuoted(token))
		}
	}
	for _, token := range s.comments {
		note(spanOf(token), redactWords(token.Value))
	}
	slices.SortFunc(secrets, func(a, b source.Secret) int { return a.Start - b.Start })
	return secrets
}

func redactQuoted(token lexer.Token) string {
	quote := token.Value[:1]
	return quote + endpoint.Redact(token.Value[1:len(token.Value)-1]) + quote
}

func redactWords(line string) string {
	words := strings.Split(line, " ")
	for i, w := range words {
		words[i] = endpoint.Redact(w)
	}
	return strings.Join(words, " ")
}
