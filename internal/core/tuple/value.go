// Package tuple holds the data that flows through a diagram: values, schemas
// and columnar batches.
//
// Every value is one 64-bit word, whatever its type, so copying, hashing and
// storing a column never asks what is in it.
package tuple

import (
	"cmp"
	"math"
)

// A Type says how to read a [Value].
type Type uint8

// The types. Their numbers are part of the store's format.
const (
	Unknown   Type = iota // the type of a bare null
	Bool                  // 0 or 1
	Int                   // the integer itself
	Float                 // the bits of a finite float64
	String                // a number in a Dictionary
	Timestamp             // nanoseconds from the Unix epoch
	Tick                  // a time that is a plain number, in millionths
	Duration              // nanoseconds
)

// TicksPerUnit is the Value of the [Tick] 1.
const TicksPerUnit = 1_000_000

// String returns the type's name in the diagram language.
func (t Type) String() string {
	return [...]string{"null", "bool", "int", "float", "string", "time", "time", "duration"}[t]
}

// IsTime reports whether t is either kind of time.
func (t Type) IsTime() bool { return t == Timestamp || t == Tick }

// IsNumber reports whether t is Int or Float.
func (t Type) IsNumber() bool { return t == Int || t == Float }

// A Value is one cell. Values of one type are equal exactly when their words are.
type Value int64

// Null is the absent value of every type. As a float it would be negative
// zero, which [FloatValue] never makes.
const Null Value = math.MinInt64

// The values of type Bool.
const (
	False Value = 0
	True  Value = 1
)

// BoolValue returns b as a Value.
func BoolValue(b bool) Value {
	if b {
		return True
	}
	return False
}

// FloatValue returns f as a Value. NaN and the infinities become null.
func FloatValue(f float64) Value {
	switch {
	case f == 0:
		return 0
	case math.IsNaN(f) || math.IsInf(f, 0):
		return Null
	}
	return Value(math.Float64bits(f))
}

// Float returns the number in a value of type Float.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v)) }

// Number returns the number in a value, not null, of type Bool, Int, Float or Tick.
func (v Value) Number(t Type) float64 {
	switch t {
	case Float:
		return v.Float()
	case Tick:
		return float64(v) / TicksPerUnit
	default:
		return float64(v)
	}
}

// Compare orders two values of type t: null first, and strings by their text.
func Compare(t Type, dict *Dictionary, a, b Value) int {
	switch {
	case a == b:
		return 0
	case a == Null || b == Null:
	case t == String:
		return cmp.Compare(dict.Text(a), dict.Text(b))
	case t == Float:
		return cmp.Compare(a.Float(), b.Float())
	}
	return cmp.Compare(a, b)
}
