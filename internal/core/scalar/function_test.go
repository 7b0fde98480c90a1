package scalar

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

func TestEveryBuiltIn(t *testing.T) {
	w := timestamps()
	w.Clock.Zone = time.FixedZone("", 3600)
	s, n, f := NewString, NewInt, NewFloat
	sunday := w.call("date", s("2026-03-01 00:04:05"))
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
	}
	if w.err != nil {
		t.Fatal(w.err)
	}
	untested := make(map[string]bool)
	for _, f := range builtIns(w.Clock) {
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
	} {
		if _, err := NewEvaluator(e).Eval(Input{Len: 1, Dict: tuple.NewDictionary()}); !errors.Is(err, errTooLong) {
			t.Errorf("%s: got error %v", e, err)
		}
	}
}

func TestCallsAreGuardedAndRemembered(t *testing.T) {
	w, calls := ticks(), 0
	w.Functions = []*Function{{
		Name: "even", Params: []tuple.Type{tuple.Int}, Result: tuple.Bool,
		Apply: func(args []tuple.Value, _ *tuple.Dictionary) (tuple.Value, error) {
			if calls++; args[0] < 0 {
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
