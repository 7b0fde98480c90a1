package scalar

import (
	"math"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

func unlessNull(result, x, y tuple.Value) tuple.Value {
	if x == tuple.Null || y == tuple.Null {
		return tuple.Null
	}
	return result
}

func unaryLoop(e *Expr) func(out, x []tuple.Value) {
	switch e.Op {
	case IsNull:
		return func(out, x []tuple.Value) {
			for i, v := range x {
				out[i] = tuple.BoolValue(v == tuple.Null)
			}
		}
	case Not:
		return func(out, x []tuple.Value) {
			for i, v := range x {
				out[i] = unlessNull(v^1, v, v)
			}
		}
	case Neg:
		return func(out, x []tuple.Value) {
			for i, v := range x {
				out[i] = negate(e.Type, v)
			}
		}
	case Cast:
		return func(out, x []tuple.Value) {
			from := e.Args[0].Type
			to := e.Type
			for i, v := range x {
				out[i] = CastValue(v, from, to)
			}
		}
	case PeriodOf:
		return byRuns(func(t tuple.Value) tuple.Value { return tuple.Value(e.clock.Period(t)) })
	}
	return byRuns(func(n tuple.Value) tuple.Value {
		if multiply(n, tuple.Value(e.clock.Length)) == tuple.Null {
			return tuple.Null
		}
		return e.clock.Start(int64(n))
	})
}

// byRuns applies f once to each run of equal values, as times tend to come.
func byRuns(f func(tuple.Value) tuple.Value) func(out, x []tuple.Value) {
	return func(out, x []tuple.Value) {
		last := tuple.Null
		result := tuple.Null
		for i, v := range x {
			if v != last && v != tuple.Null {
				last = v
				result = f(v)
			}
			out[i] = unlessNull(result, v, v)
		}
	}
}

func negate(t tuple.Type, v tuple.Value) tuple.Value {
	if t == tuple.Float && v != tuple.Null {
		return tuple.FloatValue(-v.Float())
	}
	return -v // null is its own negative
}

func compareColumns(op Op, t tuple.Type, dict *tuple.Dictionary, out, x, y []tuple.Value) {
	// Every comparison is "x = y" or "x < y", perhaps mirrored, perhaps negated.
	if op == Gt || op == Le {
		x, y = y, x
	}
	flip := tuple.BoolValue(op == Ne || op == Le || op == Ge)
	out = out[:len(x)]
	y = y[:len(x)]
	switch {
	case op == Eq || op == Ne:
		for i, v := range x {
			out[i] = unlessNull(tuple.BoolValue(v == y[i])^flip, v, y[i])
		}
	case t == tuple.Float:
		for i, v := range x {
			out[i] = unlessNull(tuple.BoolValue(v.Float() < y[i].Float())^flip, v, y[i])
		}
	case t == tuple.String:
		for i, v := range x {
			out[i] = unlessNull(tuple.BoolValue(tuple.Compare(t, dict, v, y[i]) < 0)^flip, v, y[i])
		}
	default:
		for i, v := range x {
			out[i] = unlessNull(tuple.BoolValue(v < y[i])^flip, v, y[i])
		}
	}
}

// floatColumns leaves overflow and division by zero to FloatValue, which makes them null.
func floatColumns(op Op, out, x, y []tuple.Value) {
	out = out[:len(x)]
	y = y[:len(x)]
	for i, v := range x {
		f := v.Float()
		g := y[i].Float()
		switch op {
		case Add:
			f += g
		case Sub:
			f -= g
		case Mul:
			f *= g
		case Div:
			f /= g
		default:
			f = math.Mod(f, g)
		}
		out[i] = unlessNull(tuple.FloatValue(f), v, y[i])
	}
}

// integerColumns also serves times and durations. Overflow gives null.
func integerColumns(op Op, out, x, y []tuple.Value) {
	out = out[:len(x)]
	y = y[:len(x)]
	for i, v := range x {
		result := tuple.Null
		w := y[i]
		switch {
		case op == Add:
			result = add(v, w)
		case op == Sub:
			result = add(v, -w)
		case op == Mul:
			result = multiply(v, w)
		case w != 0:
			result = v % w
		}
		out[i] = unlessNull(result, v, w)
	}
}

func add(x, y tuple.Value) tuple.Value {
	sum := x + y
	overflows := (x^sum)&(y^sum) < 0 // its sign is neither's
	if overflows {
		return tuple.Null
	}
	return sum
}

func multiply(x, y tuple.Value) tuple.Value {
	small := x == tuple.Value(int32(x)) && y == tuple.Value(int32(y))
	if !small && x != 0 && x*y/x != y {
		return tuple.Null
	}
	return x * y
}
