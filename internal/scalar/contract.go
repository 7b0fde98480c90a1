package scalar

import (
	"errors"

	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

var errPending = errors.New("expressions are not implemented yet")

// A Builder makes expressions, and refuses those whose types do not fit.
type Builder struct {
	Clock runtime.Clock
	// ByPeriod is for constraints: = and != compare two times by their periods.
	// A comparison with now() is by period in either mode.
	ByPeriod bool
	// Functions adds to the built-in ones.
	Functions []*Function
}

// Now returns now(): the current period, whose value as a time is its start.
func (b *Builder) Now() *Expr { return nil }

// Period returns the number of the period that holds a time.
func (b *Builder) Period(t *Expr) *Expr { return t }

// Binary applies a comparison, And, Or, Add, Sub, Mul, Div or Mod.
func (b *Builder) Binary(op Op, x, y *Expr) (*Expr, error) { return nil, errPending }

// Unary applies Not, Neg or IsNull.
func (b *Builder) Unary(op Op, x *Expr) (*Expr, error) { return nil, errPending }

// In returns "x in (list)".
func (b *Builder) In(x *Expr, list ...*Expr) (*Expr, error) { return nil, errPending }

// Between returns "x between low and high".
func (b *Builder) Between(x, low, high *Expr) (*Expr, error) { return nil, errPending }

// Call applies the named function, in any letter case. That includes now, if and coalesce.
func (b *Builder) Call(name string, args ...*Expr) (*Expr, error) { return nil, errPending }

// FunctionNames lists what Call accepts.
func (b *Builder) FunctionNames() []string { return nil }

// ErrUnknownFunction is what [Builder.Call] wraps for a name that it does not know.
var ErrUnknownFunction = errors.New("unknown function")

// Condition returns e as a Bool, or an error if it is not true or false.
func Condition(e *Expr) (*Expr, error) { return e, errPending }

// Convert returns e as type t, where e is of that type, a bare null, or a number or Tick that t can stand for.
func Convert(e *Expr, t tuple.Type) (*Expr, error) { return e, errPending }

// String returns the expression for a person to read.
func (e *Expr) String() string { return "" }

// A Function is something that an expression can call.
type Function struct {
	Name   string
	Params []tuple.Type
	Result tuple.Type
	// Apply is never given a null. Its strings are in dict.
	Apply func(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error)
}

// A Source supplies one relation's tuples to an expression.
type Source struct {
	Batch *tuple.Batch
	// Rows holds the batch's row for each position. If nil, position i is row i.
	Rows []int32
	// P holds the probability of each row of the batch. It is needed only if
	// the expression uses Prob.
	P []float64
}

// An Input is Len positions, each of which has one tuple from every source.
// A source that the expression does not read may be left empty.
type Input struct {
	Sources []Source
	Len     int
	Now     int64             // the current period
	Dict    *tuple.Dictionary // of every source, and of the result
}

// An Evaluator runs one expression. It keeps scratch memory, so it serves one
// goroutine, but it has no state that a snapshot needs.
type Evaluator struct{}

// NewEvaluator returns an evaluator of e.
func NewEvaluator(e *Expr) *Evaluator { return &Evaluator{} }

// Eval returns the value at each position. The caller may keep the column but
// not change it, since it may be a source's own.
func (ev *Evaluator) Eval(in Input) ([]tuple.Value, error) { return nil, errPending }

// Select returns the positions at which a condition is true, in dst's memory if
// that is large enough.
func (ev *Evaluator) Select(dst []int32, in Input) ([]int32, error) { return nil, errPending }
