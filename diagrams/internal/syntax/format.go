package syntax

// The formatter prints the very tokens that were parsed, with the comments among
// them, so it can lose nothing. It settles spaces, indentation and the case of
// keywords, and keeps the author's line breaks.
//
// Alignment takes passes: each prints the diagram, sees in which columns the
// tokens of one kind fell, and sets the column for them in the next.

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
)

// lastAligned is the furthest column at which tokens or comments line up.
const lastAligned = 100

// Format returns the standard form of a diagram that has no syntax errors.
func Format(tree *Tree) string {
	p := newPrinter(tree)
	for _, pick := range []func(*Statement) (lexer.Token, bool){equalsSign, inputName, firstClause} {
		p.print()
		for _, run := range p.runs(pick) {
			column := 0
			for _, offset := range run {
				column = max(column, p.fell[offset].column)
			}
			for _, offset := range run {
				p.target[offset] = column
			}
		}
	}
	p.print()
	return join(p.lines)
}

func equalsSign(s *Statement) (lexer.Token, bool) {
	if s.Node == nil {
		return lexer.Token{}, false
	}
	return s.Tokens[1], true
}

func inputName(s *Statement) (lexer.Token, bool) {
	if s.Input == nil {
		return lexer.Token{}, false
	}
	return s.Tokens[1], true
}

func firstClause(s *Statement) (lexer.Token, bool) {
	if s.Input == nil || len(s.Input.Clauses) == 0 {
		return lexer.Token{}, false
	}
	return s.Input.Clauses[0].Tokens[0], true
}

// runs returns the offsets of the tokens that pick finds on the first lines of
// statements, in groups that neither a blank line nor another statement divides.
func (p *printer) runs(pick func(*Statement) (lexer.Token, bool)) [][]int {
	var runs [][]int
	previous := -1 // the line of the statement before, if it is in a run
	for _, s := range p.tree.Statements {
		token, ok := pick(s)
		first := p.fell[s.Head().Start].line
		at := p.fell[token.Pos.Offset]
		if !ok || at.line != first || at.column > lastAligned {
			previous = -1
			continue
		}
		if previous < 0 || slices.ContainsFunc(p.lines[previous:first], (*line).isBlank) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], token.Pos.Offset)
		previous = first
	}
	return runs
}

// A line is one of the output's.
type line struct {
	code   strings.Builder
	width  int
	indent int
	// comment follows the code, or stands alone at the indent.
	comment string
}

func (l *line) isBlank() bool { return l.width == 0 && l.comment == "" }

func (l *line) write(text string) {
	l.code.WriteString(text)
	l.width += source.Width(text)
}

// join lines up the comments that end neighbouring lines.
func join(lines []*line) string {
	aligns := func(l *line) bool { return l.comment != "" && l.width > 0 && l.width <= lastAligned }
	var out strings.Builder
	column := 0
	runEnd := 0
	for i, l := range lines {
		if i >= runEnd {
			column = 0
			for runEnd = i; runEnd < len(lines) && aligns(lines[runEnd]); runEnd++ {
				column = max(column, lines[runEnd].width)
			}
		}
		gap := l.indent
		if l.width > 0 {
			gap = max(0, column-l.width) + 2
		}
		out.WriteString(l.code.String())
		if l.comment != "" {
			out.WriteString(strings.Repeat(" ", gap) + l.comment)
		}
		out.WriteByte('\n')
	}
	return out.String()
}
