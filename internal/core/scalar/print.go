package scalar

import (
	"strconv"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// String returns the operation as the diagram language spells it.
func (op Op) String() string {
	return [...]string{
		Now: "now()", PeriodOf: "period", StartOf: "start",
		Eq: "=", Ne: "!=", Lt: "<", Le: "<=", Gt: ">", Ge: ">=", In: "in", IsNull: "is null",
		And: "and", Or: "or", Not: "not", Add: "+", Sub: "-", Mul: "*", Div: "/", Mod: "%", Neg: "-",
		If: "if", Coalesce: "coalesce", Call: "",
	}[op]
}

// String returns the expression for a person to read. Casts are left out, and a
// comparison by period shows as period(t).
func (e *Expr) String() string {
	switch e.Op {
	case Literal:
		return e.literal()
	case Column, Prob:
		return e.Text
	case Now:
		return e.Op.String()
	case Cast:
		return e.Args[0].String()
	case In:
		return e.operand(0, 1) + " in " + list(e.Args[1:])
	case IsNull:
		return e.operand(0, 1) + " is null"
	case Not:
		return "not (" + e.Args[0].String() + ")"
	case Neg:
		return "-" + e.operand(0, 1)
	case Call:
		return e.Func.around(commas(e.Args))
	case PeriodOf, StartOf, If, Coalesce:
		return e.Op.String() + list(e.Args)
	}
	if e.Op.IsComparison() {
		return e.operand(0, 1) + " " + e.Op.String() + " " + e.operand(1, 1)
	}
	return e.operand(0, 0) + " " + e.Op.String() + " " + e.operand(1, 1)
}

func (e *Expr) literal() string {
	switch {
	case e.Value == tuple.Null:
		return "null"
	case e.Type == tuple.String:
		return strconv.Quote(e.Text)
	}
	text := string(tuple.AppendText(nil, e.Type, e.Value, nil, time.UTC))
	if e.Type == tuple.Timestamp {
		return strconv.Quote(text)
	}
	return text
}

// operand returns an argument's text, in brackets unless it binds more tightly
// than e by the given margin.
func (e *Expr) operand(i, margin int) string {
	if e.Args[i].precedence() < e.precedence()+margin {
		return "(" + e.Args[i].String() + ")"
	}
	return e.Args[i].String()
}

func (e *Expr) precedence() int {
	switch e.Op {
	case Cast:
		return e.Args[0].precedence()
	case Or:
		return 1
	case And:
		return 2
	case Not:
		return 3
	case Eq, Ne, Lt, Le, Gt, Ge, In, IsNull:
		return 4
	case Add, Sub:
		return 5
	case Mul, Div, Mod:
		return 6
	case Neg:
		return 7
	}
	return 8
}

func list(args []*Expr) string { return "(" + commas(args) + ")" }

func commas(args []*Expr) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.String()
	}
	return strings.Join(texts, ", ")
}
