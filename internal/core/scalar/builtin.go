package scalar

import (
	"math"
	"slices"
	"time"

	"github.com/surmise-spe/surmise/internal/core/gs1"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// The types, as the tables below name them.
const (
	truth   = tuple.Bool
	integer = tuple.Int
	float   = tuple.Float
	text    = tuple.String
	moment  = tuple.Timestamp
	length  = tuple.Duration
)

// ordered are the types that have a least and a greatest, and that a list may hold.
var ordered = []tuple.Type{integer, float, text, moment, length}

// byFormula returns a function that expr computes. $1, $2 and $3 are its arguments.
func byFormula(name string, result tuple.Type, formula string, params ...tuple.Type) *Function {
	return &Function{Name: name, Params: params, Result: result, formula: formula}
}

// byKernel returns a function that expr lacks, or that must give null where expr's would fail.
func byKernel(name string, result tuple.Type, apply application, params ...tuple.Type) *Function {
	return &Function{Name: name, Params: params, Result: result, Apply: apply}
}

// builtIns lists every function that a diagram may call. None reads the clock or
// chance. Of several with one name, the first that fits is used.
func (b *Builder) builtIns() []*Function {
	if b.table == nil {
		b.table = slices.Concat(textFunctions(), numberFunctions(), tagFunctions(), b.conversions(), b.timeFunctions(),
			listFunctions()) // last, so that a bare null is taken for a list only where nothing else fits
	}
	return b.table
}

func textFunctions() []*Function {
	return []*Function{
		byFormula("len", integer, "len($1)", text),
		byFormula("upper", text, "upper($1)", text),
		byFormula("lower", text, "lower($1)", text),
		byFormula("trim", text, "trim($1)", text),
		byFormula("trim", text, "trim($1, $2)", text, text),
		byFormula("trimPrefix", text, "trimPrefix($1, $2)", text, text),
		byFormula("trimSuffix", text, "trimSuffix($1, $2)", text, text),
		byFormula("concat", text, "$1 + $2", text, text),
		byFormula("replace", text, "replace($1, $2, $3)", text, text, text),
		byFormula("repeat", text, "repeat($1, max($2, 0))", text, integer),
		byFormula("indexOf", integer, "indexOf($1, $2)", text, text),
		byFormula("lastIndexOf", integer, "lastIndexOf($1, $2)", text, text),
		byFormula("splitPart", text, "$3 < 1 ? nil : get(split($1, $2), $3 - 1)", text, text, integer),
		byFormula("contains", truth, "$1 contains $2", text, text),
		byFormula("matches", truth, "$1 matches $2", text, text),
		byFormula("hasPrefix", truth, "hasPrefix($1, $2)", text, text),
		byFormula("hasSuffix", truth, "hasSuffix($1, $2)", text, text),
		byFormula("startsWith", truth, "$1 startsWith $2", text, text),
		byFormula("endsWith", truth, "$1 endsWith $2", text, text),
		byFormula("toBase64", text, "toBase64($1)", text),
		byKernel("fromBase64", text, fromBase64, text),
		byKernel("substring", text, substring, text, integer),
		byKernel("substring", text, substring, text, integer, integer),
		byKernel("extract", text, extractor(), text, text),
	}
}

func numberFunctions() []*Function {
	const roundToDigits = `let scale = 10 ** abs($2);
		$2 < 0 ? round($1 / scale) * scale : (abs($1 * scale) < 1e15 ? round($1 * scale) / scale : $1)`
	functions := []*Function{
		byFormula("abs", integer, "abs($1)", integer),
		byFormula("abs", float, "abs($1)", float),
		byFormula("ceil", float, "ceil($1)", float),
		byFormula("floor", float, "floor($1)", float),
		byFormula("round", float, "round($1)", float),
		byFormula("round", float, roundToDigits, float, integer),
		byFormula("pow", float, "$1 ** $2", float, float),
		byFormula("bitnot", integer, "bitnot($1)", integer),
		byKernel("log2", float, maths(math.Log2), float),
		byKernel("log10", float, maths(math.Log10), float),
		byKernel("ln", float, maths(math.Log), float),
		byKernel("exp", float, maths(math.Exp), float),
		byKernel("sqrt", float, maths(math.Sqrt), float),
		byKernel("sin", float, maths(math.Sin), float),
		byKernel("cos", float, maths(math.Cos), float),
		byKernel("distance", float, distance, float, float, float, float),
	}
	for _, name := range []string{"bitand", "bitor", "bitxor", "bitnand"} {
		functions = append(functions, byFormula(name, integer, name+"($1, $2)", integer, integer))
	}
	for _, name := range []string{"bitshl", "bitshr", "bitushr"} {
		functions = append(functions, byFormula(name, integer, "$2 < 0 ? nil : "+name+"($1, $2)", integer, integer))
	}
	for _, t := range ordered {
		functions = append(functions,
			byFormula("min", t, "$1 < $2 ? $1 : $2", t, t),
			byFormula("max", t, "$1 > $2 ? $1 : $2", t, t))
	}
	return functions
}

func listFunctions() []*Function {
	// expr's own uniq takes time in the square of the length.
	const distinct = "let sorted = sort($1); filter(map(sorted, #index > 0 && # == sorted[#index - 1] ? nil : #), # != nil)"
	functions := []*Function{
		byFormula("split", listOf(text), "$1 == '' ? [] : split($1, $2)", text, text),
		byFormula("join", text, "join($1, $2)", listOf(text), text),
		byFormula("trim", listOf(text), "map($1, trim(#))", listOf(text)),
		byFormula("float", listOf(float), "filter(map($1, parseFloat(#)), # != nil)", listOf(text)),
	}
	for _, t := range ordered {
		list := listOf(t)
		functions = append(functions,
			byFormula("len", integer, "len($1)", list),
			byFormula("first", t, "first($1)", list),
			byFormula("last", t, "last($1)", list),
			byFormula("get", t, "$2 == 0 ? nil : get($1, $2 > 0 ? $2 - 1 : $2)", list, integer),
			byFormula("min", t, "first(sort($1))", list),
			byFormula("max", t, "last(sort($1))", list),
			byFormula("contains", truth, "$2 in $1", list, t),
			byFormula("take", list, "take($1, max($2, 0))", list, integer),
			byFormula("sort", list, "sort($1)", list),
			byFormula("reverse", list, "reverse($1)", list),
			byFormula("uniq", list, distinct, list))
	}
	for _, list := range []tuple.Type{listOf(integer), listOf(float)} {
		functions = append(functions,
			byFormula("sum", float, "len($1) == 0 ? nil : sum($1, float(#))", list),
			byFormula("mean", float, "len($1) == 0 ? nil : mean($1)", list),
			byFormula("median", float, "len($1) == 0 ? nil : median($1)", list))
	}
	return functions
}

func tagFunctions() []*Function {
	return []*Function{
		byKernel("epcUri", text, ofTag(gs1.EPC.URI), text),
		byKernel("gtin", text, ofTag(gs1.EPC.GTIN), text),
		byKernel("sscc", text, ofTag(gs1.EPC.SSCC), text),
		byKernel("serial", text, ofTag(gs1.EPC.Serial), text),
		byKernel("hex", integer, fromHex, text),
		byKernel("hex", text, toHex, integer),
		byKernel("hex", text, toHex, integer, integer),
	}
}

func (b *Builder) conversions() []*Function {
	functions := []*Function{
		byFormula("int", integer, "$1", integer),
		byFormula("int", integer, "abs($1) < 2 ** 63 ? int($1) : nil", float),
		byFormula("int", integer, "$1 ? 1 : 0", truth),
		byKernel("int", integer, ofText(parseInt), text),
		byFormula("float", float, "$1", float),
		byKernel("float", float, ofText(parseFloat), text),
	}
	for _, t := range []tuple.Type{text, integer, float, truth, moment, length} {
		functions = append(functions, byKernel("string", text, textOf(t, b.Clock.Zone), t))
	}
	return functions
}

func (b *Builder) timeFunctions() []*Function {
	zone := b.Clock.Zone
	parseDuration := tuple.ParseDuration
	if b.Arithmetic.Expressions == 1 {
		parseDuration = parseUnits
	}
	return []*Function{
		byKernel("year", integer, ofTime(time.Time.Year, zone), moment),
		byKernel("month", integer, ofTime(time.Time.Month, zone), moment),
		byKernel("day", integer, ofTime(time.Time.Day, zone), moment),
		byKernel("weekday", integer, ofTime(isoWeekday, zone), moment),
		byKernel("hour", integer, ofTime(time.Time.Hour, zone), moment),
		byKernel("minute", integer, ofTime(time.Time.Minute, zone), moment),
		byKernel("second", integer, ofTime(time.Time.Second, zone), moment),
		byKernel("unix", integer, ofTime(time.Time.Unix, zone), moment),
		byKernel("format", text, formatter(zone), moment, text),
		byKernel("date", moment, timestampOf(zone), text),
		byKernel("date", moment, timestampByLayout(zone), text, text),
		byKernel("duration", length, ofText(parseDuration), text),
		byKernel("seconds", float, seconds, length),
		byKernel("abs", length, absolute, length),
	}
}
