// Package scalar holds typed expressions and evaluates them a column at a time.
//
// A [Builder] applies the type rules and leaves nothing implicit in the tree:
// both sides of a comparison have one type, with a [Cast] where one was needed;
// "between" is two comparisons; and a comparison by period is one of integers.
// In a constraint, "S.t >= now() - 2" is
//
//	Ge(PeriodOf(S.t), Sub(Now, 2))
//
// while "T.t < S.t" stays a comparison of two exact times.
package scalar

import (
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// An Op says what an [Expr] computes.
type Op uint8

// The operations. Each gives null for a null argument, unless SQL says otherwise.
const (
	Literal Op = iota // Value, or Text for a string
	Column            // column Col of source Source
	Prob              // the probability of source Source's tuple
	Now               // the number of the current period, an Int

	PeriodOf // the number of the period that holds a time, an Int
	StartOf  // the first moment of a numbered period
	Cast     // a number or Tick as another of those types

	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	In // whether Args[0] equals any later argument
	IsNull

	And
	Or
	Not

	Add
	Sub
	Mul
	Div
	Mod
	Neg

	If       // Args[1] where Args[0] is true, and else Args[2]
	Coalesce // the first argument that is not null
	Call     // Func of the arguments
)

// IsComparison reports whether op is one of Eq, Ne, Lt, Le, Gt and Ge.
func (op Op) IsComparison() bool { return Eq <= op && op <= Ge }

// Mirror returns the comparison that holds when the two sides change places.
func (op Op) Mirror() Op {
	switch op {
	case Lt:
		return Gt
	case Le:
		return Ge
	case Gt:
		return Lt
	case Ge:
		return Le
	}
	return op
}

// An Expr is a node of a typed expression. Nobody changes one once it is built,
// so trees may share nodes and cross goroutines.
type Expr struct {
	Op Op
	// Type is tuple.Unknown only for a bare null.
	Type tuple.Type
	Args []*Expr

	Source, Col int         // of a Column; a Prob has only Source
	Value       tuple.Value // of a Literal; 0 for a string that is not null
	Text        string      // a string Literal, or the name that a Column or Prob prints as
	Func        *Function   // of a Call

	clock   *runtime.Clock  // of PeriodOf, StartOf and a Call
	program func() *program // of a Call that has a formula
}

// NewColumn returns a reference to a column of one source. The name is only for printing.
func NewColumn(source, col int, name string, t tuple.Type) *Expr {
	return &Expr{Op: Column, Type: t, Source: source, Col: col, Text: name}
}

// NewProb returns a reference to the probability of one source's tuple.
func NewProb(source int, name string) *Expr {
	return &Expr{Op: Prob, Type: tuple.Float, Source: source, Text: name}
}

// NewLiteral returns a constant of any type but String.
func NewLiteral(t tuple.Type, v tuple.Value) *Expr { return &Expr{Op: Literal, Type: t, Value: v} }

// NewNull returns a bare null, which takes the type of what it meets.
func NewNull() *Expr { return NewLiteral(tuple.Unknown, tuple.Null) }

// NewBool returns a constant.
func NewBool(b bool) *Expr { return NewLiteral(tuple.Bool, tuple.BoolValue(b)) }

// NewInt returns a constant.
func NewInt(n int64) *Expr { return NewLiteral(tuple.Int, tuple.Value(n)) }

// NewFloat returns a constant.
func NewFloat(f float64) *Expr { return NewLiteral(tuple.Float, tuple.FloatValue(f)) }

// NewString returns a constant.
func NewString(s string) *Expr { return &Expr{Op: Literal, Type: tuple.String, Text: s} }

func node(op Op, t tuple.Type, args ...*Expr) *Expr { return &Expr{Op: op, Type: t, Args: args} }

// isConstant reports whether e is a literal of type t that is not null.
func (e *Expr) isConstant(t tuple.Type) bool {
	return e.Op == Literal && e.Type == t && e.Value != tuple.Null
}
