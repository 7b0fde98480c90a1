// Package syntax parses a diagram into statements, and formats it.
//
// The struct tags are the grammar, in participle's notation. No word is
// reserved outside expressions, so a choice that a word alone cannot settle
// looks ahead with (?= ) or (?! ). Beyond that the parser never backtracks, and
// its time is linear. A list in brackets may end in a comma.
package syntax

import (
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
)

// A Place holds the tokens of one piece of syntax.
type Place struct {
	Tokens []lexer.Token
}

// Span returns where the piece stands.
func (p Place) Span() source.Span { return spanOf(p.Tokens[0]).To(spanOf(p.Tokens[len(p.Tokens)-1])) }

// Head returns where its first token stands.
func (p Place) Head() source.Span { return spanOf(p.Tokens[0]) }

// Keyword returns its first token in lower case.
func (p Place) Keyword() string { return source.Fold(p.Tokens[0].Value) }

// A Name is a word, or anything in backticks.
type Name struct {
	Place
	Spelling string `parser:"@(Word | QuotedName)"`
}

func (n *Name) String() string {
	if n.Tokens[0].Type == quotedName {
		return verbatim(n.Spelling)
	}
	return n.Spelling
}

// A Location is a path or a URL in quotes.
type Location struct {
	Place
	Spelling string `parser:"@Text"`
}

func (l *Location) String() string { return verbatim(l.Spelling) }

// A Statement has exactly one of its fields set. The rules of a clean block are
// statements too, between an Open and a Close.
type Statement struct {
	Place
	Node       *Node       `parser:"  (?= (Word | QuotedName) '=') @@"`
	Period     *Period     `parser:"| 'period' @@"`
	Start      *Constant   `parser:"| 'start' @@"`
	Timezone   *Constant   `parser:"| 'timezone' @@"`
	Lateness   *Constant   `parser:"| 'lateness' @@"`
	Hindsight  *Constant   `parser:"| 'hindsight' @@"`
	Partition  *Name       `parser:"| 'partition' 'by' @@"`
	Input      *Input      `parser:"| @@"`
	Output     *Output     `parser:"| 'output' @@"`
	External   *External   `parser:"| 'external' @@"`
	Open       bool        `parser:"| @'clean' '{'"`
	Domain     *Domain     `parser:"| 'domain' @@"`
	Track      *Track      `parser:"| 'track' @@"`
	Smooth     *Smooth     `parser:"| 'smooth' @@"`
	Constraint *Constraint `parser:"| 'constraint' @@"`
	Close      bool        `parser:"| @'}'"`
}

// isRule reports whether the statement belongs in a clean block.
func (s *Statement) isRule() bool {
	return s.Domain != nil || s.Track != nil || s.Smooth != nil || s.Constraint != nil
}

// A Node gives a name to an operator's result.
type Node struct {
	Name  *Name   `parser:"@@ '='"`
	Value *Phrase `parser:"@@"`
}

// A Period sets the clock.
type Period struct {
	Length    *Constant `parser:"@@"`
	ByArrival bool      `parser:"((?! 'by' '=') 'by' @'arrival')?"`
}

// An Input declares a stream or a table.
type Input struct {
	Place
	Table   bool           `parser:"('stream' | @'table')"`
	Name    *Name          `parser:"@@"`
	Columns []*Column      `parser:"'(' @@ ((?! ',' ')') ',' @@)* ','? ')'"`
	Clauses []*InputClause `parser:"((?! Word '=') @@)*"`
}

// An InputClause follows the columns of an [Input].
type InputClause struct {
	Place
	From      *Location `parser:"  'from' @@"`
	Exclusive []*Name   `parser:"| 'exclusive' '[' (@@ ((?! ',' ']') ',' @@)* ','?)? ']'"`
	Keep      *Constant `parser:"| 'keep' @@"`
	Clocks    *Clocks   `parser:"| 'clocks' @@"`
	With      *Options  `parser:"| @@"`
}

// Clocks names the table that says how each device's clock is set.
type Clocks struct {
	Table    *Name           `parser:"@@"`
	Settings []*ClockSetting `parser:"'(' @@ ((?! ',' ')') ',' @@)* ','? ')'"`
}

// A ClockSetting is an expression over that table's columns.
type ClockSetting struct {
	Name  *Name   `parser:"@@ ':'"`
	Value *Phrase `parser:"@@"`
}

// A Column is declared in an [Input].
type Column struct {
	Name    *Name           `parser:"@@"`
	Type    *Name           `parser:"@@"`
	Clauses []*ColumnClause `parser:"@@*"`
}

// A ColumnClause follows the type of a [Column].
type ColumnClause struct {
	Place
	Word string      `parser:"  @('key' | 'mean' | 'min' | 'max' | 'sum')"`
	As   []*Selector `parser:"| 'as' @@ ('+' @@)*"`
	With *Options    `parser:"| @@"`
}

// A Selector follows "as": a source's column, or a part of its origin such as @topic[2].
type Selector struct {
	Place
	Column *Constant `parser:"  @@"`
	Part   string    `parser:"| @Part"`
	Level  *Constant `parser:"  ('[' @@ ']')?"`
}

// Options is a "with" list.
type Options struct {
	Place
	List []*Option `parser:"'with' '(' (@@ ((?! ',' ')') ',' @@)* ','?)? ')'"`
}

// An Option is one entry of [Options].
type Option struct {
	Place
	Name  *Name      `parser:"@@ ':'"`
	List  *Constants `parser:"( @@"`
	Value *Constant  `parser:"| @@"`
	Rows  bool       `parser:"  @('rows' | 'row')? )"`
}

// Expr returns the option's value as a tree.
func (o *Option) Expr() *Expr {
	if o.List == nil {
		return o.Value.Expr()
	}
	list := &Expr{Span: o.List.Span(), Kind: List}
	for _, item := range o.List.Items {
		list.Operands = append(list.Operands, item.Expr())
	}
	return list
}

// Constants is a list of them.
type Constants struct {
	Place
	Items []*Constant `parser:"'[' (@@ ((?! ',' ']') ',' @@)* ','?)? ']'"`
}

// An Output sends a relation somewhere.
type Output struct {
	Relation *Reference `parser:"@@"`
	To       *Location  `parser:"((?! Word '=') 'to' @@)?"`
	With     *Options   `parser:"((?! Word '=') @@)?"`
}

// A Reference names a relation: Name, or Name(Of) as in Raw(sightings).
type Reference struct {
	Place
	Name *Name `parser:"@@"`
	Of   *Name `parser:"('(' @@ ')')?"`
}

// Subject returns the name of the declaration that the reference is about.
func (r *Reference) Subject() *Name {
	if r.Of != nil {
		return r.Of
	}
	return r.Name
}

// An External declares another program's step.
type External struct {
	Output *Name    `parser:"@@"`
	Inputs []*Name  `parser:"'from' @@ (',' @@)*"`
	With   *Options `parser:"((?! Word '=') @@)?"`
}

// A Domain lists the values that a stream's column can take.
type Domain struct {
	Stream      *Name `parser:"@@ '.'"`
	Column      *Name `parser:"@@ 'in'"`
	Table       *Name `parser:"@@ '.'"`
	TableColumn *Name `parser:"@@"`
}

// A Track asks for a stream's tags to be tracked.
type Track struct {
	Stream  *Name          `parser:"@@"`
	Clauses []*TrackClause `parser:"((?! Word '=') @@)*"`
}

// A TrackClause is one setting of a [Track].
type TrackClause struct {
	Place
	By     []*Name   `parser:"  'by' ('[' @@ (',' @@)* ']' | @@ (',' @@)*)"`
	Name   *Name     `parser:"| ('at' | 'signal' | 'paths' | 'covers' | 'known') @@"`
	Amount *Constant `parser:"| ('move' | 'forget') @@"`
	Portal bool      `parser:"| @'portal'"`
}

// A Smooth asks for a column of measurements to be repaired.
type Smooth struct {
	Stream  *Name           `parser:"@@ '.'"`
	Column  *Name           `parser:"@@"`
	Clauses []*SmoothClause `parser:"((?! Word '=') @@)*"`
}

// A SmoothClause is one setting of a [Smooth].
type SmoothClause struct {
	Place
	By     []*Name   `parser:"  'by' ('[' @@ (',' @@)* ']' | @@ (',' @@)*)"`
	Sensor *Name     `parser:"| 'sensor' @@"`
	Low    *Constant `parser:"| 'range' @@"`
	High   *Constant `parser:"  'to' @@"`
	Change *Constant `parser:"| 'rate' @@"`
	Per    *Constant `parser:"  'per' @@"`
	Amount *Constant `parser:"| ('noise' | 'forget') @@"`
}

// A Constraint bounds a count or a sum for each binding of its premise.
type Constraint struct {
	Name    *Name               `parser:"@@ ':'"`
	Premise *From               `parser:"('forall' @@)?"`
	Check   *Check              `parser:"@@"`
	Clauses []*ConstraintClause `parser:"((?! Word '=') @@)*"`
}

// A Check is the bound of a [Constraint].
type Check struct {
	Place
	// Amount is nil for COUNT.
	Amount     *Phrase `parser:"'check' ('count' '(' 'select' '*' | 'sum' '(' 'select' @@)"`
	From       *From   `parser:"'from' @@ ')'"`
	Comparison string  `parser:"@('<' | '<=' | '>' | '>=' | '=' | '==')"`
	Bound      *Sum    `parser:"@@"`
}

// A ConstraintClause follows a [Check].
type ConstraintClause struct {
	Place
	Confidence *Constant `parser:"  'confidence' @@"`
	Insert     bool      `parser:"| 'else' @'insert'"`
}

// A From ranges over relations, in a FORALL or a SELECT.
type From struct {
	Place
	Ranges []*Range `parser:"@@ (',' @@)*"`
	Where  *Phrase  `parser:"('where' @@)?"`
}

// A Range is one relation of a [From].
type Range struct {
	Relation *Reference `parser:"@@"`
	Alias    *Name      `parser:"('as' @@ | (?! 'where' | 'check') @@)?"`
}
