package syntax

// This file is the grammar of expressions, one type for each level of
// precedence. Only brackets recurse, so the scanner's limit on them bounds the
// parser's depth. The checker sees the simpler trees of expr.go.

// A Phrase is an expression as it was parsed.
type Phrase struct {
	First   *disjunction `parser:"@@"`
	Choices []*choice    `parser:"@@*"`
}

type choice struct {
	Then *disjunction `parser:"'?' @@"`
	Else *disjunction `parser:"':' @@"`
}

type disjunction struct {
	Terms []*conjunction `parser:"@@ ((?! Word '=') ('or' | '||') @@)*"`
}

type conjunction struct {
	Terms []*negation `parser:"@@ ((?! Word '=') ('and' | '&&') @@)*"`
}

type negation struct {
	Place
	Nots []string `parser:"@('not' | '!')*"`
	Left *Sum     `parser:"@@"`
	Test *test    `parser:"((?! Word '=') @@)?"`
}

type test struct {
	Place
	Comparison string      `parser:"  @('=' | '==' | '!=' | '<>' | '<' | '<=' | '>' | '>=')"`
	Right      *Sum        `parser:"  @@"`
	Is         bool        `parser:"| @'is'"`
	IsNot      bool        `parser:"  @'not'? 'null'"`
	NotIn      *membership `parser:"| 'not' @@"`
	In         *membership `parser:"| @@"`
}

type membership struct {
	List []*Phrase `parser:"  'in' ('(' @@ ((?! ',' ')') ',' @@)* ','? ')' | '[' @@ ((?! ',' ']') ',' @@)* ','? ']')"`
	Low  *Sum      `parser:"| 'between' @@"`
	High *Sum      `parser:"  ('and' | '&&') @@"`
	// Function tests a string, as in: tag startsWith "E2".
	Function *Name `parser:"| (?= 'contains' | 'startswith' | 'endswith' | 'matches') @@"`
	Part     *Sum  `parser:"  @@"`
}

// A Sum is an expression with no comparison or logic outside brackets.
type Sum struct {
	First *product   `parser:"@@"`
	Signs []string   `parser:"(@('+' | '-')"`
	Rest  []*product `parser:" @@)*"`
}

type product struct {
	First *operand   `parser:"@@"`
	Signs []string   `parser:"(@('*' | '/' | '%')"`
	Rest  []*operand `parser:" @@)*"`
}

type operand struct {
	Place
	Minuses  []string  `parser:"@'-'*"`
	Constant *Constant `parser:"( @@"`
	Group    *Phrase   `parser:"| '(' @@ ')'"`
	List     *list     `parser:"| @@"`
	Exists   *From     `parser:"| (?= 'exists' '(') 'exists' '(' 'select' '*' 'from' @@ ')'"`
	Named    *named    `parser:"| (?! 'and' | 'or' | 'not' | 'check' ('count' | 'sum') '(') @@ )"`
}

type list struct {
	Items []*Phrase `parser:"'[' (@@ ((?! ',' ']') ',' @@)* ','?)? ']'"`
}

type named struct {
	Name      *Name       `parser:"@@"`
	Path      []*Name     `parser:"( ('.' @@)+"`
	IsCall    bool        `parser:"| @'('"`
	Arguments []*argument `parser:"  ('*' | @@ ((?! ',' ')') ',' @@)* ','?)? ')' )?"`
}

type argument struct {
	Place
	Name  *Name   `parser:"((?= (Word | QuotedName) ':') @@ ':')?"`
	Value *Phrase `parser:"@@"`
	Rows  bool    `parser:"( @('rows' | 'row')"`
	Unit  string  `parser:"| @('day' | 'days' | 'week' | 'weeks' | 'month' | 'months') )?"`
}

// A Constant is a literal.
type Constant struct {
	Place
	Spelling string `parser:"@('-'? (Number | Duration)) | @(Text | 'true' | 'false' | 'null')"`
}
