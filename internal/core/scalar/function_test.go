package scalar

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

func TestEveryBuiltIn(t *testing.T) {
	w := timestamps()
	w.Clock.Zone = time.FixedZone("", 3600)
	s := NewString
	n := NewInt
	f := NewFloat
	sunday := w.call("date", s("2026-03-01 00:04:05"))
	list := func(elements ...*Expr) *Expr { return w.keep(w.List(elements...)) }
	parts := w.call("split", s("b, a,10,b,2.5"), s(","))
	none := list(NewLiteral(tuple.Float, tuple.Null))
	const item, pallet = "3074257BF7194E4000001A85", "3174257bf4499602d2000000"
	cases := []struct {
		e    *Expr
		want string
	}{
		{w.call("len", s("żółw")), "4"},
		{w.call("upper", w.call("lower", s("Ab"))), "AB"},
		{w.call("trim", w.call("trim", s(" xax ")), s("x")), "a"},
		{w.call("trimPrefix", w.call("trimSuffix", s("abc"), s("c")), s("a")), "b"},
		{w.op(w.call("concat", s("a"), s("b"), s("c")), Add, s("d")), "abcd"},
		{w.call("replace", w.call("repeat", s("ab"), n(2)), s("a"), s(`"`)), `"b"b`},
		{w.op(w.call("indexOf", s("abab"), s("b")), Sub, w.call("lastIndexOf", s("abab"), s("b"))), "-2"},
		{w.call("splitPart", s("a-b"), s("-"), n(2)), "b"},
		{w.call("splitPart", s("a-b"), s("-"), n(3)), ""},
		{w.call("substring", s("żółw"), n(2), n(2)), "ół"},
		{w.call("substring", s("abc"), n(0), n(2)), "a"},
		{w.call("substring", s("abc"), n(3)), "c"},
		{w.op(w.call("contains", s("abc"), s("b")), And, w.call("matches", s("a1"), s(`^a\d$`))), "true"},
		{w.op(w.call("hasPrefix", s("ab"), s("a")), And, w.call("hasSuffix", s("ab"), s("b"))), "true"},
		{w.op(w.call("startsWith", s("ab"), s("b")), Or, w.call("endsWith", s("ab"), s("a"))), "false"},
		{w.call("fromBase64", w.call("toBase64", s("ab"))), "ab"},
		{w.call("fromBase64", s("!")), ""},
		{w.op(w.call("abs", n(-3)), Add, w.call("abs", f(-0.5))), "3.5"},
		{w.call("abs", span(-time.Second)), "1s"},
		{w.op(w.call("ceil", f(1.2)), Mul, w.call("floor", f(-1.2))), "-4"},
		{w.call("round", f(-2.5)), "-3"},
		{w.call("round", f(2.346), n(2)), "2.35"},
		{w.call("round", n(1250), n(-2)), "1300"},
		{w.call("round", f(0.1), n(400)), "0.1"},
		{w.call("sqrt", w.call("pow", n(3), n(2))), "3"},
		{w.call("ln", n(0)), ""},
		{w.op(w.call("log2", n(8)), Add, w.call("log10", n(100))), "5"},
		{w.op(w.call("exp", w.call("sin", n(0))), Add, w.call("cos", n(0))), "2"},
		{w.call("bitxor", w.call("bitand", n(6), n(3)), w.call("bitor", n(4), n(1))), "7"},
		{w.call("bitshr", w.call("bitshl", n(1), n(4)), n(1)), "8"},
		{w.call("min", n(3), f(2.5), n(7)), "2.5"},
		{w.call("max", s("a"), s("b")), "b"},
		{w.call("max", span(time.Second), span(time.Minute)), "1m0s"},
		{w.call("min", sunday, w.Now()), "1970-01-01T01:00:00+01:00"},
		{w.op(w.call("int", s(" 12")), Add, w.call("int", f(-1.9))), "11"},
		{w.call("coalesce", w.call("int", s("x")), w.call("int", f(1e300)), w.call("int", NewBool(true))), "1"},
		{w.op(w.call("float", s("1e3")), Add, w.call("float", w.call("int", n(1)))), "1001"},
		{w.call("float", s("NaN")), ""},
		{w.call("string", sunday), "2026-03-01T00:04:05+01:00"},
		{w.op(w.call("year", sunday), Add, w.op(w.call("month", sunday), Add, w.call("day", sunday))), "2030"},
		{w.op(w.call("hour", sunday), Add, w.op(w.call("minute", sunday), Mul, w.call("second", sunday))), "20"},
		{w.call("weekday", sunday), "7"},
		{w.call("unix", sunday), "1772319845"},
		{w.call("format", sunday, s("Jan 2")), "Mar 1"},
		{w.call("seconds", w.op(w.call("duration", s("1m")), Div, n(8))), "7.5"},
		{w.call("if", NewNull(), n(1), w.op(span(time.Minute), Div, span(time.Second))), "60"},
		{w.call("upper", NewNull()), ""},
		{w.call("date", s("soon")), ""},
		{w.call("date", s("1/3/26"), s("2/1/06")), "2026-03-01T00:00:00+01:00"},
		{w.call("date", s("31/2/26"), s("2/1/06")), ""},
		{w.call("duration", s("00:00:05.600")), "5.6s"},
		{w.call("bitushr", w.call("bitnand", w.call("bitnot", n(0)), n(1)), n(62)), "3"},
		{w.call("bitshl", n(1), n(-1)), ""},
		{w.call("extract", s("VR2W_109924_1"), s(`_(\d+)_`)), "109924"},
		{w.call("extract", s("a12"), s(`\d+`)), "12"},
		{w.call("coalesce", w.call("extract", s("a"), s(`(b)?a`)), w.call("extract", s("a"), s("b")), s("none")), "none"},

		{w.call("join", w.call("reverse", w.call("uniq", w.call("trim", parts))), s("|")), "b|a|2.5|10"},
		{w.call("join", w.call("take", w.call("sort", parts), n(2)), s("|")), " a|10"},
		{w.call("concat", w.call("first", parts), w.call("last", parts), w.call("get", parts, n(3)), w.call("get", parts, n(-2))), "b2.510b"},
		{w.call("coalesce", w.call("get", parts, n(0)), w.call("get", parts, n(6)), w.call("get", parts, n(-6)), s("none")), "none"},
		{w.call("sum", w.call("float", parts)), "12.5"},
		{w.call("len", w.call("split", s(""), s(","))), "0"},
		{w.op(w.call("contains", parts, s("10")), And, w.call("contains", list(f(1), f(2)), n(2))), "true"},
		{w.call("median", list(n(7), NewNull(), f(900), n(8))), "8"},
		{w.call("mean", list(n(1), n(2))), "1.5"},
		{w.call("sum", list(n(math.MaxInt64), n(math.MaxInt64))), "18446744073709552000"},
		{w.call("coalesce", w.call("sum", none), w.call("mean", none), w.call("median", none), w.call("max", none), n(-1)), "-1"},
		{w.call("max", list(span(time.Second), NewNull(), span(time.Minute))), "1m0s"},
		{w.call("min", list(sunday, s("2026-01-01"))), "2026-01-01T00:00:00+01:00"},
		{w.op(w.call("float", NewNull()), Add, n(1)), ""},

		{w.call("epcUri", s(item)), "urn:epc:id:sgtin:0614141.812345.6789"},
		{w.call("concat", w.call("gtin", s(item)), s(" "), w.call("serial", s(item))), "80614141123458 6789"},
		{w.call("coalesce", w.call("gtin", s(pallet)), w.call("serial", s(pallet)), w.call("sscc", s(pallet))), "106141412345678908"},
		{w.call("hex", w.op(w.call("hex", s("0x3dD")), Add, n(1))), "3DE"},
		{w.call("hex", n(10), n(4)), "000A"},
		{w.call("coalesce", w.call("hex", s("8000000000000000")), w.call("hex", s("-1")), w.call("len", w.call("hex", n(-1))), n(0)), "0"},
		// A quarter of a meridian, a degree across the date line, and a latitude that is none.
		{w.call("round", w.call("distance", n(0), n(21), n(90), n(0))), "10007557"},
		{w.call("round", w.call("distance", n(0), f(179.5), n(0), f(-179.5))), "111195"},
		{w.call("distance", n(91), n(0), n(0), n(0)), ""},
	}
	if w.err != nil {
		t.Fatal(w.err)
	}
	untested := make(map[string]bool)
	for _, f := range w.builtIns() {
		untested[f.Name] = true
	}
	for _, c := range cases {
		dict := tuple.NewDictionary()
		values, err := NewEvaluator(c.e).Eval(Input{Len: 1, Dict: dict})
		if err != nil {
			t.Errorf("%s: %v", c.e, err)
		} else if got := string(tuple.AppendText(nil, c.e.Type, values[0], dict, w.Clock.Zone)); got != c.want {
			t.Errorf("%s is %q, want %q", c.e, got, c.want)
		}
		for n := range c.e.Nodes() {
			if n.Op == Call {
				delete(untested, n.Func.Name)
			}
		}
	}
	if len(untested) > 0 {
		t.Errorf("no case calls %v", untested)
	}
}

func TestHugeTextIsRefused(t *testing.T) {
	w := ticks()
	long := w.call("repeat", NewString("x"), NewInt(600_000))
	for _, e := range []*Expr{
		w.call("repeat", NewString("xx"), NewInt(1<<40)),
		w.call("replace", long, NewString("x"), long),
		w.op(long, Add, long),
		w.call("len", w.op(long, Add, long)),
		w.call("join", w.call("split", long, NewString("")), long),
		w.call("hex", NewInt(1), NewInt(1<<40)),
	} {
		if _, err := NewEvaluator(e).Eval(Input{Len: 1, Dict: tuple.NewDictionary()}); !errors.Is(err, errTooLong) {
			t.Errorf("%s: got error %v", e, err)
		}
	}
}

func TestAFailureShowsTheWholeCallWithItsValues(t *testing.T) {
	w := ticks()
	dict := tuple.NewDictionary()
	pattern := NewColumn(0, 0, "pattern", tuple.String)
	e := w.call("matches", w.call("upper", pattern), w.call("first", w.keep(w.List(NewNull(), pattern))))
	batch := &tuple.Batch{Cols: [][]tuple.Value{{dict.Intern("[")}}}
	_, err := NewEvaluator(e).Eval(Input{Len: 1, Dict: dict, Sources: []Source{{Batch: batch}}})
	want := `matches(upper("["), first([null, "["])): error parsing regexp`
	if !strings.HasPrefix(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestTheFirstArithmeticKnowsNoStopwatch(t *testing.T) {
	w := ticks()
	w.Arithmetic = runtime.FirstArithmetic()
	values, err := NewEvaluator(w.call("duration", NewString("00:00:05"))).Eval(Input{Len: 1, Dict: tuple.NewDictionary()})
	if err != nil || values[0] != tuple.Null {
		t.Errorf("got %v, %v", values, err)
	}
}

// TestAWholeTreeAgreesWithItsCalls compares one program for a tree with one for
// each call, whose results pass through columns.
func TestAWholeTreeAgreesWithItsCalls(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(3, 4)), ticks()}
	parted := func(e *Expr) *Expr { return g.call("coalesce", e) }
	var tree func(result tuple.Type, depth int) (whole, byCall *Expr)
	tree = func(result tuple.Type, depth int) (whole, byCall *Expr) {
		fit := slices.DeleteFunc(slices.Clone(g.builtIns()), func(f *Function) bool {
			unusual := func(t tuple.Type) bool { return !slices.Contains(columnTypes, t) }
			return f.Result != result || f.formula == "" || f.Name == "repeat" || slices.ContainsFunc(f.Params, unusual)
		})
		if depth == 0 {
			leaf := g.expr(result, 0)
			return leaf, leaf
		}
		f := pick(g, fit...)
		var wholeArgs, partedArgs []*Expr
		for _, param := range f.Params {
			whole, byCall := tree(param, depth-1)
			wholeArgs = append(wholeArgs, whole)
			partedArgs = append(partedArgs, parted(byCall))
		}
		return g.call(f.Name, wholeArgs...), g.call(f.Name, partedArgs...)
	}
	for range 300 {
		whole, byCall := tree(pick(g, columnTypes...), 2+g.IntN(5))
		in := g.input()
		got, err := NewEvaluator(whole).Eval(in)
		want, otherErr := NewEvaluator(byCall).Eval(in)
		if err := errors.Join(g.err, err, otherErr); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s: got %v, want %v (%v)", whole, got, want, err)
		}
	}
}

func TestCallsAreGuardedAndRemembered(t *testing.T) {
	w := ticks()
	calls := 0
	w.Functions = []*Function{{
		Name: "even", Params: []tuple.Type{tuple.Int}, Result: tuple.Bool,
		Apply: func(args []tuple.Value, _ *tuple.Dictionary) (tuple.Value, error) {
			calls++
			if args[0] < 0 {
				return 0, errors.New("negative")
			}
			return tuple.BoolValue(args[0]%2 == 0), nil
		},
	}}
	x := NewColumn(0, 0, "x", tuple.Int)
	in := Input{Len: 6, Sources: []Source{{Batch: &tuple.Batch{Cols: [][]tuple.Value{{2, -1, 2, 3, tuple.Null, 2}}}}}}

	rows, err := NewEvaluator(w.op(w.op(x, Ge, NewInt(0)), And, w.call("Even", x))).Select(nil, in)
	if err != nil || len(rows) != 3 || calls != 2 {
		t.Errorf("got rows %v and error %v in %d calls, want 3 rows in 2", rows, err, calls)
	}
	if _, err := NewEvaluator(w.call("even", x)).Eval(in); err == nil || !strings.Contains(err.Error(), "even(-1): negative") {
		t.Errorf("got error %v", err)
	}
}
