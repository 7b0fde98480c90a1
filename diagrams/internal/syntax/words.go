package syntax

import (
	"github.com/surmise-spe/surmise/diagrams/internal/source"
)

// Words returns the tokens of a piece of a diagram in one spelling, so that two
// pieces have the same words if they differ only in comments, layout and letter case.
func Words(piece string) (words []string) {
	for _, token := range scan(piece).tokens {
		switch {
		case token.EOF(), token.Value == ";":
		case token.Type == text:
			words = append(words, `"`+verbatim(token.Value))
		case token.Type == quotedName:
			words = append(words, source.Fold(verbatim(token.Value)))
		default:
			words = append(words, source.Fold(token.Value))
		}
	}
	return words
}
