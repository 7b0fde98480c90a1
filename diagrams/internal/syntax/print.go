package syntax

import (
	"strings"
	"unicode"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
)

const (
	indentStep = 2
	// lastHanging is the furthest column at which lines continue under an open bracket.
	lastHanging = 48
)

// A printer lays tokens out in lines. Its maps are by a token's offset.
type printer struct {
	tree   *Tree
	isName map[int]bool
	// target is the column in which a token should stand, and fell is where it did.
	target map[int]int
	fell   map[int]spot

	lines    []*line
	comments []lexer.Token // still to be printed
	lastLine int           // in the source, of what was printed last
}

type spot struct{ line, column int }

// A bracket is one that is open, or the statement itself.
type bracket struct {
	// inner is the indent of the lines inside it, and outer that of its closer.
	inner, outer int
	// choices counts each ? that awaits its colon.
	choices int
}

func newPrinter(tree *Tree) *printer {
	p := &printer{tree: tree, isName: map[int]bool{}, target: map[int]int{}, fell: map[int]spot{}}
	for _, s := range tree.Statements {
		for _, name := range collect[Name](s) {
			p.isName[name.Head().Start] = true
		}
	}
	return p
}

func (p *printer) print() {
	p.lines = nil
	p.comments = p.tree.comments
	p.lastLine = 0
	indent := 0
	for _, s := range p.tree.Statements {
		first := s.Tokens[0]
		p.commentsBefore(first.Pos.Offset, indent, true)
		if s.Close {
			indent = 0
		} else {
			p.keepBlankBefore(first)
		}
		p.statement(s, indent)
		if s.Open {
			indent = indentStep
		}
	}
	if len(p.comments) > 0 {
		p.commentsBefore(spanOf(p.comments[len(p.comments)-1]).End, 0, true)
	}
}

func (p *printer) line() *line { return p.lines[len(p.lines)-1] }

func (p *printer) newLine(indent int) { p.lines = append(p.lines, &line{indent: indent}) }

// keepBlankBefore keeps one blank line for any number, except at the top of the
// file or of a block.
func (p *printer) keepBlankBefore(token lexer.Token) {
	if len(p.lines) > 0 && token.Pos.Line > p.lastLine+1 && !strings.HasSuffix(p.line().code.String(), "{") {
		p.newLine(0)
	}
}

func (p *printer) commentsBefore(offset, indent int, keepBlanks bool) {
	for ; len(p.comments) > 0 && p.comments[0].Pos.Offset < offset; p.comments = p.comments[1:] {
		c := p.comments[0]
		if c.Pos.Line > p.lastLine {
			if keepBlanks {
				p.keepBlankBefore(c)
			}
			p.newLine(indent)
		}
		p.line().comment = strings.TrimRightFunc(c.Value, unicode.IsSpace)
		p.lastLine = c.Pos.Line
	}
}

// statement prints a token at a time. It breaks the line where the author did, after a
// comment and before a constraint's clause, and the innermost open bracket gives the indent.
func (p *printer) statement(s *Statement, indent int) {
	p.newLine(indent)
	p.put(s.Tokens[0], p.spelling(s.Tokens[0], false), indent)
	open := []bracket{{inner: indent + indentStep}}
	for i := 1; i < len(s.Tokens); i++ {
		token := s.Tokens[i]
		top := &open[len(open)-1]
		inConstraint := s.Constraint != nil && len(open) == 1 // and in none of its brackets
		isClause := inConstraint && p.isKeyword(token) && is(token, "forall", "check", "confidence", "else")
		indent := top.inner
		if inConstraint && !isClause && !is(token, "where") {
			indent += indentStep
		}
		p.commentsBefore(token.Pos.Offset, indent, false)
		if is(token, ")", "]") {
			indent = top.outer
			open = open[:len(open)-1]
		}
		column := p.line().width
		if isClause || p.line().comment != "" || token.Pos.Line > p.lastLine && !s.Open {
			p.newLine(indent)
			column = indent
		} else if p.spaced(s.Tokens[:i], token) || is(token, ":") && top.choices > 0 {
			column = max(column+1, p.target[token.Pos.Offset])
		}
		p.put(token, p.spelling(token, s.Constraint != nil), column)
		switch {
		case is(token, "(", "["):
			open = append(open, p.opened(s.Tokens[i+1]))
		case is(token, "?"):
			top.choices++
		case is(token, ":"):
			top.choices = max(0, top.choices-1)
		}
	}
}

// opened returns the bracket that was just printed. Later lines stand under the
// first thing in it, or, if that begins a line, one step in.
func (p *printer) opened(first lexer.Token) bracket {
	l := p.line()
	if first.Pos.Line == p.lastLine && l.width <= lastHanging {
		return bracket{inner: l.width, outer: l.indent}
	}
	return bracket{inner: l.indent + indentStep, outer: l.indent}
}

func (p *printer) put(token lexer.Token, spelling string, column int) {
	l := p.line()
	l.write(strings.Repeat(" ", column-l.width) + spelling)
	p.fell[token.Pos.Offset] = spot{len(p.lines) - 1, column}
	p.lastLine = token.Pos.Line
}

func (p *printer) isKeyword(token lexer.Token) bool {
	return token.Type == word && !p.isName[token.Pos.Offset]
}

// spelling puts keywords in lower case, but those of a constraint in capitals, as in SQL.
func (p *printer) spelling(token lexer.Token, inConstraint bool) string {
	switch {
	case !p.isKeyword(token):
		return token.Value
	case inConstraint:
		return strings.ToUpper(source.Fold(token.Value))
	}
	return source.Fold(token.Value)
}

// spaced reports whether a space comes before a token.
func (p *printer) spaced(before []lexer.Token, token lexer.Token) bool {
	last := before[len(before)-1]
	switch {
	case is(token, ",", ")", "]", ".", ":"), is(last, "(", "[", ".", "!"):
		return false
	case is(last, "-"):
		return is(token, "-") || p.endsValue(before[len(before)-2])
	case is(token, "["):
		return last.Type != part
	case is(token, "("):
		return !p.isName[last.Pos.Offset] && !is(last, "count", "sum")
	}
	return true
}

// endsValue tells a minus that subtracts from one that negates, by what precedes it.
func (p *printer) endsValue(token lexer.Token) bool {
	if token.Type == mark || p.isKeyword(token) {
		return is(token, ")", "]", "true", "false", "null")
	}
	return true
}
