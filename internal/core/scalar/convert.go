package scalar

import (
	"fmt"
	"math"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

func converts(from, to tuple.Type) bool {
	return from == to || from == tuple.Unknown || isNumeric(from) && (to == tuple.Float || to == tuple.Tick)
}

func isNumeric(t tuple.Type) bool { return t.IsNumber() || t == tuple.Tick }

// Convert returns e as a value of type t, if it may stand for one.
func Convert(e *Expr, t tuple.Type) (_ *Expr, ok bool) {
	if !converts(e.Type, t) {
		return nil, false
	}
	return cast(e, t), true
}

func cast(e *Expr, t tuple.Type) *Expr {
	switch {
	case e.Type == t:
		return e
	case e.Type == tuple.Unknown:
		return NewLiteral(t, tuple.Null)
	case e.Op == Literal:
		return NewLiteral(t, CastValue(e.Value, e.Type, t))
	}
	return node(Cast, t, e)
}

// CastValue converts a value that is a number, a Tick or a Duration to another
// of those types. The result is null if it is out of range.
func CastValue(v tuple.Value, from, to tuple.Type) tuple.Value {
	switch {
	case v == tuple.Null:
		return v
	case to == tuple.Float:
		return tuple.FloatValue(v.Number(from))
	case to == tuple.Tick && from == tuple.Int:
		return multiply(v, tuple.TicksPerUnit)
	case to == tuple.Tick:
		return nearest(v.Float() * tuple.TicksPerUnit)
	case from == tuple.Float:
		return nearest(v.Float())
	}
	return v
}

// nearest rounds f to an integer, or to null if there is no room for it.
func nearest(f float64) tuple.Value {
	if math.Abs(f) >= 1<<63 {
		return tuple.Null
	}
	return tuple.Value(math.Round(f))
}

// unify returns the values in their common type. The verb says, for an error,
// what is being done with them.
func (b *Builder) unify(verb string, values []*Expr) ([]*Expr, error) {
	widest := values[0]
	for _, v := range values {
		if width(v.Type) > width(widest.Type) {
			widest = v
		}
	}
	out := make([]*Expr, len(values))
	for i, v := range values {
		switch {
		case widest.Type == tuple.Timestamp && v.isConstant(tuple.String):
			t, err := ParseTimestamp(v.Text, b.Clock.Zone)
			if err != nil {
				return nil, err
			}
			out[i] = NewLiteral(tuple.Timestamp, t)
		case converts(v.Type, widest.Type):
			out[i] = cast(v, widest.Type)
			if v.isConstant(v.Type) && out[i].Value == tuple.Null {
				return nil, fmt.Errorf("%s is too large to be a time", v)
			}
		case i == 0:
			return nil, mismatch(verb, v, widest)
		default:
			return nil, mismatch(verb, widest, v)
		}
	}
	return out, nil
}

// width orders types so that each converts only to later ones.
func width(t tuple.Type) int {
	switch t {
	case tuple.Unknown:
		return 0
	case tuple.Float:
		return 2
	case tuple.Tick, tuple.Timestamp:
		return 3
	}
	return 1
}

func mismatch(verb string, x, y *Expr) error {
	return fmt.Errorf("cannot %s %s and %s%s", verb, describe(x.Type), describe(y.Type), hint(x, y))
}

// hint names the usual cure for a pair of values whose types do not fit.
func hint(x, y *Expr) string {
	for range 2 {
		switch {
		case x.isPeriod() && y.Type == tuple.Float:
			return "; now() moves by a whole number of periods"
		case x.Type == tuple.Tick && y.Type == tuple.Duration:
			return "; this diagram's times are plain numbers, so leave out the unit"
		case x.Type == tuple.Timestamp && y.Type.IsNumber():
			return `; write a duration as 5s, and a time as "2026-03-01 12:00:00"`
		case x.Type == tuple.Duration && y.Type.IsNumber():
			return "; give the number a unit, as in 5s"
		case x.Type == tuple.String && y.Type.IsNumber():
			return "; convert one with string(), int() or float()"
		}
		x, y = y, x
	}
	return ""
}

func describe(t tuple.Type) string {
	switch t {
	case tuple.Unknown:
		return "null"
	case tuple.Int:
		return "an int"
	}
	return "a " + typeName(t)
}

// ParseTimestamp reads a time as a diagram writes it.
func ParseTimestamp(text string, zone *time.Location) (tuple.Value, error) {
	for _, layout := range []string{
		time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime,
		"2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly,
	} {
		t, err := time.ParseInLocation(layout, text, zone)
		if err != nil {
			continue
		}
		v := TimeValue(t)
		if v == tuple.Null {
			return tuple.Null, fmt.Errorf("%q is outside the years 1678 to 2261", text)
		}
		return v, nil
	}
	return tuple.Null, fmt.Errorf(`%q is not a time; write one as "2026-03-01 12:00:00"`, text)
}

// TimeValue returns t as a Timestamp, or null if it is too far from 1970 to be one.
func TimeValue(t time.Time) tuple.Value {
	if !time.Unix(0, t.UnixNano()).Equal(t) {
		return tuple.Null
	}
	return tuple.Value(t.UnixNano())
}
