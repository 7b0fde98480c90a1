package scalar

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A builtIn is a function of the language. Most are a formula in expr, over the
// arguments a, b and c; the rest, which expr lacks, come with their Apply.
type builtIn struct {
	Function
	formula string
	// lenient means that failure gives null, as for text that is not a number.
	lenient bool
}

func (b *Builder) callBuiltIn(name string, args []*Expr) (*Expr, error) {
	var candidates []*Function
	entries := make(map[*Function]*builtIn)
	for _, f := range builtIns(b.Clock) {
		if strings.EqualFold(f.Name, name) {
			candidates, entries[&f.Function] = append(candidates, &f.Function), f
		}
	}
	if candidates == nil {
		return nil, fmt.Errorf("%w %q", ErrUnknownFunction, name)
	}
	call, err := b.overload(candidates, args)
	if err != nil || call.Func.Apply != nil {
		return call, err
	}
	if err := entries[call.Func].lower(call.Args, b.Clock.Zone); err != nil {
		return nil, fmt.Errorf("%s: %w", call.Func.Name, err)
	}
	return call, nil
}

// builtIns lists every function that a diagram may call. None reads the clock
// or chance. Of several with one name, the first that fits is used.
func builtIns(clock runtime.Clock) []*builtIn {
	const (
		truth, integer, float = tuple.Bool, tuple.Int, tuple.Float
		text, moment, span    = tuple.String, tuple.Timestamp, tuple.Duration
	)
	var all []*builtIn
	define := func(name string, result tuple.Type, formula string, params ...tuple.Type) *builtIn {
		all = append(all, &builtIn{Function: Function{Name: name, Params: params, Result: result}, formula: formula})
		return all[len(all)-1]
	}

	define("len", integer, "len(a)", text)
	define("upper", text, "upper(a)", text)
	define("lower", text, "lower(a)", text)
	define("trim", text, "trim(a)", text)
	define("trim", text, "trim(a, b)", text, text)
	define("trimPrefix", text, "trimPrefix(a, b)", text, text)
	define("trimSuffix", text, "trimSuffix(a, b)", text, text)
	define("concat", text, "a + b", text, text)
	define("replace", text, "replace(a, b, c)", text, text, text)
	define("repeat", text, "repeat(a, max(b, 0))", text, integer)
	define("indexOf", integer, "indexOf(a, b)", text, text)
	define("lastIndexOf", integer, "lastIndexOf(a, b)", text, text)
	define("splitPart", text, "c < 1 ? nil : get(split(a, b), c - 1)", text, text, integer)
	define("substring", text, "", text, integer).Apply = substring
	define("substring", text, "", text, integer, integer).Apply = substring
	define("contains", truth, "a contains b", text, text)
	define("matches", truth, "a matches b", text, text)
	define("hasPrefix", truth, "hasPrefix(a, b)", text, text)
	define("hasSuffix", truth, "hasSuffix(a, b)", text, text)
	define("startsWith", truth, "a startsWith b", text, text)
	define("endsWith", truth, "a endsWith b", text, text)
	define("toBase64", text, "toBase64(a)", text)
	define("fromBase64", text, "fromBase64(a)", text).lenient = true

	define("abs", integer, "abs(a)", integer)
	define("abs", float, "abs(a)", float)
	define("abs", span, "a.Abs()", span)
	define("ceil", float, "ceil(a)", float)
	define("floor", float, "floor(a)", float)
	define("round", float, "round(a)", float)
	define("round", float, "let s = 10 ** abs(b); b < 0 ? round(a / s) * s : (abs(a * s) < 1e15 ? round(a * s) / s : a)", float, integer)
	define("pow", float, "a ** b", float, float)
	define("log2", float, "", float).Apply = maths(math.Log2)
	define("log10", float, "", float).Apply = maths(math.Log10)
	define("ln", float, "", float).Apply = maths(math.Log)
	define("exp", float, "", float).Apply = maths(math.Exp)
	define("sqrt", float, "", float).Apply = maths(math.Sqrt)
	define("sin", float, "", float).Apply = maths(math.Sin)
	define("cos", float, "", float).Apply = maths(math.Cos)
	for _, name := range []string{"bitand", "bitor", "bitxor", "bitshl", "bitshr"} {
		define(name, integer, name+"(a, b)", integer, integer).lenient = true
	}
	for _, t := range []tuple.Type{integer, float, text, moment, span} {
		define("min", t, "a < b ? a : b", t, t)
		define("max", t, "a > b ? a : b", t, t)
	}

	define("int", integer, "a", integer)
	define("int", integer, "abs(a) < 2 ** 63 ? int(a) : nil", float)
	define("int", integer, "a ? 1 : 0", truth)
	define("int", integer, "int(trim(a))", text).lenient = true
	define("float", float, "a", float)
	define("float", float, "float(trim(a))", text).lenient = true
	for _, t := range []tuple.Type{text, integer, float, truth, moment, span} {
		define("string", text, "", t).Apply = textOf(t, clock.Zone)
	}

	define("year", integer, "a.Year()", moment)
	define("month", integer, "int(a.Month())", moment)
	define("day", integer, "a.Day()", moment)
	define("weekday", integer, "(int(a.Weekday()) + 6) % 7 + 1", moment)
	define("hour", integer, "a.Hour()", moment)
	define("minute", integer, "a.Minute()", moment)
	define("second", integer, "a.Second()", moment)
	define("unix", integer, "int(a.Unix())", moment)
	define("format", text, "a.Format(b)", moment, text)
	define("date", moment, "", text).Apply = timestampOf(clock.Zone)
	define("duration", span, "duration(a)", text).lenient = true
	define("seconds", float, "a.Seconds()", span)
	return all
}

type application = func(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error)

func maths(f func(float64) float64) application {
	return func(args []tuple.Value, _ *tuple.Dictionary) (tuple.Value, error) {
		return tuple.FloatValue(f(args[0].Float())), nil
	}
}

func textOf(t tuple.Type, zone *time.Location) application {
	return func(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
		return dict.InternBytes(tuple.AppendText(nil, t, args[0], dict, zone)), nil
	}
}

func timestampOf(zone *time.Location) application {
	return func(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
		t, _ := parseTimestamp(dict.Text(args[0]), zone) // null if the text is no time
		return t, nil
	}
}

// substring counts characters from 1, as SQL does.
func substring(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
	letters := []rune(dict.Text(args[0]))
	clamp := func(position float64) int { return int(min(max(position-1, 0), float64(len(letters)))) }
	first, end := clamp(float64(args[1])), len(letters)
	if len(args) == 3 {
		end = max(first, clamp(float64(args[1])+float64(args[2])))
	}
	return dict.Intern(string(letters[first:end])), nil
}
