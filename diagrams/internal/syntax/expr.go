package syntax

import (
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
)

// A Kind says what an [Expr] is.
type Kind uint8

// The kinds of expression.
const (
	Null      Kind = iota
	Bool           // Text is "true" or "false"
	Number         // Text is its spelling, with any sign
	Duration       // likewise
	Text           // Text is its content
	Path           // Names, joined by dots
	Call           // Names[0] of Arguments
	List           // Operands in square brackets
	Exists         // From
	Operation      // Text applied to Operands
)

// An Expr is an expression, or an operator with its arguments.
//
// The Text of an Operation is a comparison (with one spelling each: = != < <= >
// >=), + - * / %, "and", "or", "not", "negate", "is null", "in", "between" or "if".
type Expr struct {
	source.Span
	Kind      Kind
	Text      string
	Names     []*Name
	Operands  []*Expr
	Arguments []Argument
	From      *From
}

// An Argument is given in a Call.
type Argument struct {
	source.Span
	// Name is nil if the argument has none.
	Name  *Name
	Value *Expr
	// Rows marks a size such as "4 rows".
	Rows bool
	// Calendar is "day", "week" or "month" for a size such as "2 weeks".
	Calendar string
}

// HasUnit reports whether the value is followed by rows, or by a unit of the calendar.
func (a Argument) HasUnit() bool { return a.Rows || a.Calendar != "" }

// Name returns the name that e consists of, or nil if it is anything else.
func (e *Expr) Name() *Name {
	if e.Kind != Path || len(e.Names) > 1 {
		return nil
	}
	return e.Names[0]
}

// Is reports whether e is the given Operation.
func (e *Expr) Is(operation string) bool { return e.Kind == Operation && e.Text == operation }

// Calls reports whether e is a Call of the given name, in any case.
func (e *Expr) Calls(name string) bool {
	return e.Kind == Call && strings.EqualFold(e.Names[0].String(), name)
}

func operation(text string, operands ...*Expr) *Expr {
	return &Expr{Span: operands[0].To(operands[len(operands)-1].Span), Kind: Operation, Text: text, Operands: operands}
}

func (e *Expr) at(span source.Span) *Expr {
	e.Span = span
	return e
}

// Expr returns the phrase as a tree.
func (p *Phrase) Expr() *Expr {
	conditions := []*Expr{p.First.expr()}
	for _, c := range p.Choices {
		conditions = append(conditions, c.Else.expr())
	}
	e := conditions[len(p.Choices)]
	for i, c := range slices.Backward(p.Choices) {
		e = operation("if", conditions[i], c.Then.expr(), e)
	}
	return e
}

func (d *disjunction) expr() *Expr {
	e := d.Terms[0].expr()
	for _, term := range d.Terms[1:] {
		e = operation("or", e, term.expr())
	}
	return e
}

func (c *conjunction) expr() *Expr {
	e := c.Terms[0].expr()
	for _, term := range c.Terms[1:] {
		e = operation("and", e, term.expr())
	}
	return e
}

func (n *negation) expr() *Expr {
	e := n.Left.Expr()
	if n.Test != nil {
		e = n.Test.of(e)
	}
	for range n.Nots {
		e = operation("not", e).at(n.Span())
	}
	return e
}

func (t *test) of(left *Expr) *Expr {
	span := left.To(t.Span())
	switch {
	case t.IsNot:
		return operation("not", operation("is null", left).at(span))
	case t.Is:
		return operation("is null", left).at(span)
	case t.NotIn != nil:
		return operation("not", t.NotIn.of(left).at(span))
	case t.In != nil:
		return t.In.of(left).at(span)
	}
	return operation(Comparison(t.Comparison), left, t.Right.Expr())
}

// Comparison returns the one spelling of a comparison.
func Comparison(spelling string) string {
	switch spelling {
	case "==":
		return "="
	case "<>":
		return "!="
	}
	return spelling
}

func (m *membership) of(left *Expr) *Expr {
	if m.Function != nil {
		part := m.Part.Expr()
		arguments := []Argument{{Span: left.Span, Value: left}, {Span: part.Span, Value: part}}
		return &Expr{Kind: Call, Names: []*Name{m.Function}, Arguments: arguments}
	}
	if m.Low != nil {
		return operation("between", left, m.Low.Expr(), m.High.Expr())
	}
	return operation("in", append([]*Expr{left}, trees(m.List)...)...)
}

func trees(phrases []*Phrase) []*Expr {
	exprs := make([]*Expr, len(phrases))
	for i, p := range phrases {
		exprs[i] = p.Expr()
	}
	return exprs
}

// Expr returns the sum as a tree.
func (s *Sum) Expr() *Expr {
	e := s.First.expr()
	for i, term := range s.Rest {
		e = operation(s.Signs[i], e, term.expr())
	}
	return e
}

func (p *product) expr() *Expr {
	e := p.First.expr()
	for i, factor := range p.Rest {
		e = operation(p.Signs[i], e, factor.expr())
	}
	return e
}

func (o *operand) expr() *Expr {
	e := o.unsigned().at(o.Span())
	for range o.Minuses {
		if (e.Kind == Number || e.Kind == Duration) && e.Text[0] != '-' {
			e.Text = "-" + e.Text
		} else {
			e = operation("negate", e)
		}
	}
	return e
}

func (o *operand) unsigned() *Expr {
	switch {
	case o.Constant != nil:
		return o.Constant.Expr()
	case o.Group != nil:
		return o.Group.Expr()
	case o.List != nil:
		return &Expr{Kind: List, Operands: trees(o.List.Items)}
	case o.Exists != nil:
		return &Expr{Kind: Exists, From: o.Exists}
	case !o.Named.IsCall:
		return &Expr{Kind: Path, Names: append([]*Name{o.Named.Name}, o.Named.Path...)}
	}
	call := &Expr{Kind: Call, Names: []*Name{o.Named.Name}}
	for _, a := range o.Named.Arguments {
		argument := Argument{Span: a.Span(), Name: a.Name, Value: a.Value.Expr(), Rows: a.Rows}
		argument.Calendar = strings.TrimSuffix(strings.ToLower(a.Unit), "s")
		call.Arguments = append(call.Arguments, argument)
	}
	return call
}

// Expr returns the constant as a tree.
func (c *Constant) Expr() *Expr {
	e := &Expr{Span: c.Span(), Text: c.Spelling}
	last := c.Tokens[len(c.Tokens)-1]
	switch {
	case last.Type == number:
		e.Kind = Number
	case last.Type == duration:
		e.Kind = Duration
	case last.Type == text:
		e.Kind = Text
		e.Text = unquote(c.Spelling)
	case is(last, "true", "false"):
		e.Kind = Bool
		e.Text = c.Keyword()
	}
	return e
}

// Expr returns the reference as an operator's argument would be written.
func (r *Reference) Expr() *Expr {
	if r.Of == nil {
		return r.Name.Expr()
	}
	of := Argument{Span: r.Of.Span(), Value: r.Of.Expr()}
	return &Expr{Span: r.Span(), Kind: Call, Names: []*Name{r.Name}, Arguments: []Argument{of}}
}

// Expr returns the name as a tree.
func (n *Name) Expr() *Expr { return &Expr{Span: n.Span(), Kind: Path, Names: []*Name{n}} }
