package syntax

import (
	"errors"
	"io"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
)

// A Tree is a parsed diagram.
type Tree struct {
	// Statements are those that parsed.
	Statements []*Statement
	// Skipped holds the folded words of those that did not. Any of them may have
	// been declared there, so the checker does not call it unknown.
	Skipped map[string]bool

	comments []lexer.Token
}

var grammar = sync.OnceValue(func() *participle.Parser[Statement] {
	return participle.MustBuild[Statement](
		participle.Lexer(definition{}), participle.CaseInsensitive("Word"), participle.UseLookahead(0))
})

// definition tells participle the kinds of token.
type definition struct{}

func (definition) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{
		"EOF": lexer.EOF, "Word": word, "QuotedName": quotedName, "Number": number, "Duration": duration, "Text": text,
		"Part": part,
	}
}

func (definition) Lex(string, io.Reader) (lexer.Lexer, error) { return nil, errors.ErrUnsupported }

// A replay hands participle tokens that were scanned already.
type replay []lexer.Token

func (r *replay) Next() (lexer.Token, error) {
	token := (*r)[0]
	*r = (*r)[1:]
	return token, nil
}

// cursorOver returns a cursor at the first of some tokens, which end in an EOF.
func cursorOver(tokens replay) *lexer.PeekingLexer {
	cursor, _ := lexer.Upgrade(&tokens) // a replay has no errors
	return cursor
}

// parseStatement returns the statement at the cursor, or nil, and leaves the
// cursor at the first token that it could not take.
func parseStatement(cursor *lexer.PeekingLexer) *Statement {
	statement, err := grammar().ParseFromLexer(cursor, participle.AllowTrailing(true))
	if err != nil {
		return nil
	}
	return statement
}

// Parse reads a file's statements. Participle stops at its first error, so it is
// given one statement at a time: a fault is recorded in the file, and parsing
// goes on at the next statement.
func Parse(file *source.File) *Tree {
	scanned := scan(file.Text)
	file.Secrets = findSecrets(scanned)
	p := parser{
		file: file, scanner: scanned, cursor: cursorOver(scanned.tokens),
		tree: &Tree{Skipped: map[string]bool{}, comments: scanned.comments},
	}
	for !p.cursor.Peek().EOF() && !file.Full() {
		if is(*p.cursor.Peek(), ";") {
			p.cursor.Next()
		} else {
			p.statement()
		}
	}
	if !file.Failed() {
		checkBlocks(file, p.tree.Statements)
	}
	return p.tree
}

type parser struct {
	*scanner
	file   *source.File
	cursor *lexer.PeekingLexer
	tree   *Tree
	// experimented counts against experimentBudget.
	experimented int
}

func (p *parser) statement() {
	start := p.cursor.Cursor()
	statement := parseStatement(p.cursor)
	stop := p.cursor.Cursor()
	if statement != nil && (statement.Open || statement.Close || p.endsStatement(start, stop)) {
		p.tree.Statements = append(p.tree.Statements, statement)
		return
	}
	p.diagnose(start, stop)
	for !p.cursor.Peek().EOF() && (p.cursor.Cursor() == start || !p.resumesAt(start, p.cursor.Cursor())) {
		p.cursor.Next()
	}
	for _, token := range p.tokens[start:p.cursor.Cursor()] {
		p.tree.Skipped[source.Fold(token.Value)] = true
	}
}

// endsStatement reports whether a complete statement may stop before a token. If
// not, the token is taken for a mistake in that statement.
func (p *parser) endsStatement(start, next int) bool {
	token := p.tokens[next]
	outdented := p.beginsLine(next) && token.Pos.Column <= p.tokens[start].Pos.Column
	return token.EOF() || is(token, ";") || p.beginsStatement(next) || outdented
}

// resumesAt reports whether a token is a safe place to go on after a fault in
// the statement that began at start.
func (p *parser) resumesAt(start, i int) bool {
	if !p.beginsLine(i) || !p.beginsStatement(i) {
		return false
	}
	// An indented line that looks like a statement may be a column or a condition.
	return p.tokens[i].Pos.Column <= p.tokens[start].Pos.Column || is(p.tokens[i], "constraint")
}

func (p *parser) beginsLine(i int) bool {
	return i == 0 || p.tokens[i-1].Pos.Line < p.tokens[i].Pos.Line
}

func (p *parser) beginsStatement(i int) bool {
	token := p.tokens[i]
	isName := token.Type == word || token.Type == quotedName
	return is(token, "}") || is(token, statementKeywords()...) || isName && is(p.tokens[i+1], "=")
}

func statementKeywords() []string {
	return []string{
		"period", "start", "timezone", "lateness", "hindsight", "partition", "stream", "table",
		"clean", "domain", "track", "smooth", "constraint", "external", "output",
	}
}

// checkBlocks sees that clean blocks are closed, and hold rules and nothing else.
func checkBlocks(file *source.File, statements []*Statement) {
	var open *Statement
	for _, s := range statements {
		switch {
		case s.isRule() && open == nil:
			file.Errorf(s.Head(), "%s belongs in a clean block: clean { ... }", s.Keyword())
		case s.Close && open == nil:
			file.Errorf(s.Span(), "this } closes nothing")
		case s.isRule():
			continue
		case !s.Close && open != nil:
			const format = "a clean block holds only domain, track, smooth and constraint; close the one on line %d with }"
			file.Errorf(s.Head(), format, file.Line(open.Span()))
			return
		}
		open = nil
		if s.Open {
			open = s
		}
	}
	if open != nil {
		file.Errorf(open.Span(), "this clean block is not closed with }")
	}
}
