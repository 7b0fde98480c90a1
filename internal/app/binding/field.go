package binding

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// TypeOf returns the column type that a Go type, or a pointer to it, stands for.
// It is tuple.Unknown if there is none.
func TypeOf(t reflect.Type) tuple.Type {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		return tuple.Timestamp
	case t == reflect.TypeFor[time.Duration]():
		return tuple.Duration
	case t.Kind() == reflect.Bool:
		return tuple.Bool
	case t.Kind() == reflect.String:
		return tuple.String
	case zero.CanInt() || zero.CanUint():
		return tuple.Int
	case zero.CanFloat():
		return tuple.Float
	}
	return tuple.Unknown
}

// fits reports whether values of one type can be put in a place of another.
func fits(from, to tuple.Type) bool {
	return from == to || from == tuple.Int && to == tuple.Float ||
		from.IsNumber() && to == tuple.Tick || from == tuple.Tick && to.IsNumber()
}

// Encode returns a Go value as one of type t, which it must fit. A nil pointer is
// null; NaN and the infinities are out of range.
func Encode(from reflect.Value, t tuple.Type, dict *tuple.Dictionary) (tuple.Value, error) {
	from = reflect.Indirect(from)
	if !from.IsValid() {
		return tuple.Null, nil
	}
	var v tuple.Value
	switch {
	case t == tuple.String:
		v = dict.Intern(from.String())
	case t == tuple.Bool:
		v = tuple.BoolValue(from.Bool())
	case t == tuple.Timestamp:
		moment, _ := reflect.TypeAssert[time.Time](from)
		v = scalar.TimeValue(moment)
	case from.CanFloat():
		v = scalar.CastValue(tuple.FloatValue(from.Float()), tuple.Float, t)
	case from.CanInt():
		v = scalar.CastValue(tuple.Value(from.Int()), tuple.Int, t)
	case from.Uint() <= math.MaxInt64:
		v = scalar.CastValue(tuple.Value(from.Uint()), tuple.Int, t)
	default:
		v = tuple.Null
	}
	if v == tuple.Null {
		return v, fmt.Errorf("%v is out of range", from)
	}
	return v, nil
}

// Decode puts a value of type t in a Go variable, which it must fit.
func Decode(to reflect.Value, v tuple.Value, t tuple.Type, dict *tuple.Dictionary, zone *time.Location) error {
	if v == tuple.Null && to.Kind() != reflect.Pointer {
		return errors.New("the value is null, so the field must be a pointer")
	}
	to.SetZero()
	if v == tuple.Null {
		return nil
	}
	if to.Kind() == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		to = to.Elem()
	}
	switch {
	case t == tuple.String:
		to.SetString(dict.Text(v))
	case t == tuple.Bool:
		to.SetBool(v == tuple.True)
	case t == tuple.Timestamp:
		to.Set(reflect.ValueOf(time.Unix(0, int64(v)).In(zone)))
	case to.CanFloat() && !to.OverflowFloat(v.Number(t)):
		to.SetFloat(v.Number(t))
	case to.CanFloat() || !setInteger(to, int64(v), t):
		return fmt.Errorf("%s does not fit in %s", tuple.AppendText(nil, t, v, dict, zone), to.Type())
	}
	return nil
}

func setInteger(to reflect.Value, n int64, t tuple.Type) bool {
	if t == tuple.Tick {
		if n%tuple.TicksPerUnit != 0 {
			return false
		}
		n /= tuple.TicksPerUnit
	}
	switch {
	case to.CanInt() && !to.OverflowInt(n):
		to.SetInt(n)
	case to.CanUint() && n >= 0 && !to.OverflowUint(uint64(n)):
		to.SetUint(uint64(n))
	default:
		return false
	}
	return true
}
