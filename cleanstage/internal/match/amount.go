package match

import (
	"fmt"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	// maxAmount is the most that one tuple may add to a SUM.
	maxAmount = 1e12
	// amountUnit is what a total of amounts counts in. It leaves room for ten million
	// of the largest, and being a power of two it rounds nothing.
	amountUnit = 1 << 16
)

// An amount is the expression that a SUM adds up.
type amount struct {
	*expression
	numbers []float64
}

// newAmount returns nil for nil.
func (s *scope) newAmount(e *scalar.Expr) *amount {
	if e == nil {
		return nil
	}
	return &amount{expression: s.expression(e)}
}

// of returns the amount at each position, until the next call. It is nil for COUNT.
func (a *amount) of(f *frame) []float64 {
	if a == nil {
		return nil
	}
	a.numbers = reuse.Filled(a.numbers, f.n, 0)
	for i, value := range a.values(f) {
		if value == tuple.Null {
			continue
		}
		number := value.Number(a.Type)
		if number < 0 || number > maxAmount {
			a.scope.Fail(a.outOfRange(number))
			break
		}
		a.numbers[i] = number
	}
	return a.numbers
}

func (a *amount) outOfRange(number float64) error {
	written := a.scope.pattern.Amount
	if number < 0 {
		return fmt.Errorf("SUM cannot add a negative amount, and %[1]s is %[2]g; to leave such tuples out, "+
			"add %[1]s >= 0 to its WHERE", written, number)
	}
	return fmt.Errorf("%s is %g, over the limit of %g for an amount in a SUM; divide it and the bound alike",
		written, number, float64(maxAmount))
}

// expected returns what the ith of some tuples adds to a total: its probability,
// times its amount if there are any.
func expected(p float64, amounts []float64, i int) float64 {
	if amounts == nil {
		return p
	}
	return p * amounts[i] / amountUnit
}

// isNotZero returns the condition that an amount adds something.
func isNotZero(e *scalar.Expr) *scalar.Expr {
	return comparison(scalar.Ne, e, scalar.NewLiteral(e.Type, 0))
}

func comparison(op scalar.Op, x, y *scalar.Expr) *scalar.Expr {
	return &scalar.Expr{Op: op, Type: tuple.Bool, Args: []*scalar.Expr{x, y}}
}

// Terms is what a class's sum has of one relation's current tuples.
type Terms struct {
	Rows []int32
	// amounts has a positive number for each row. It is nil for COUNT. As a pointer, it
	// leaves Terms small enough for registers, which the loops over classes need.
	amounts *[]float64
}

// Amount returns what the ith tuple adds to the sum if it is true.
func (t Terms) Amount(i int) float64 {
	if t.amounts == nil {
		return 1
	}
	return (*t.amounts)[i]
}

// Without returns a copy of the terms that lacks some rows.
func (t Terms) Without(isLeftOut func(row int32) bool) Terms {
	var rows []int32
	var amounts []float64
	for i, row := range t.Rows {
		if !isLeftOut(row) {
			rows = append(rows, row)
			amounts = append(amounts, t.Amount(i))
		}
	}
	if t.amounts == nil {
		return Terms{Rows: rows}
	}
	return Terms{Rows: rows, amounts: &amounts}
}

// Sum returns the expected sum, given a probability for each row of the relation.
func (t Terms) Sum(p []float64) float64 {
	sum := 0.0
	if t.amounts == nil {
		for _, row := range t.Rows {
			sum += p[row]
		}
		return sum
	}
	for i, row := range t.Rows {
		sum += (*t.amounts)[i] * p[row]
	}
	return sum
}
