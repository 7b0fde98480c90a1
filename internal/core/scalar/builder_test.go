package scalar

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A writer builds expressions tersely, and keeps the first error.
type writer struct {
	Builder
	err error
}

func timestamps() *writer {
	return &writer{Builder: Builder{Clock: runtime.Clock{Type: tuple.Timestamp, Length: int64(5 * time.Second), Zone: time.UTC}}}
}

func ticks() *writer {
	return &writer{Builder: Builder{Clock: runtime.Clock{Type: tuple.Tick, Length: tuple.TicksPerUnit, Zone: time.UTC}}}
}

func (w *writer) keep(e *Expr, err error) *Expr {
	if err != nil {
		w.err = errors.Join(w.err, err)
		return NewNull()
	}
	return e
}

func (w *writer) op(x *Expr, op Op, y *Expr) *Expr      { return w.keep(w.Binary(op, x, y)) }
func (w *writer) call(name string, args ...*Expr) *Expr { return w.keep(w.Call(name, args...)) }

func span(d time.Duration) *Expr { return NewLiteral(tuple.Duration, tuple.Value(d)) }

func TestTimesInConstraintsBecomePeriodBounds(t *testing.T) {
	w := timestamps()
	k := ticks()
	w.ByPeriod = true
	k.ByPeriod = true
	s := NewColumn(0, 0, "S.t", tuple.Timestamp)
	other := NewColumn(1, 0, "T.t", tuple.Timestamp)
	tick := NewColumn(0, 0, "S.t", tuple.Tick)
	otherTick := NewColumn(1, 0, "T.t", tuple.Tick)
	age := w.op(w.Now(), Sub, s)
	for _, c := range []struct {
		e     *Expr
		text  string
		bound PeriodBound
	}{
		{w.op(s, Eq, w.Now()), "period(S.t) = now()", PeriodBound{s, nil, Eq, 0}},
		{w.op(w.Now(), Gt, s), "now() > period(S.t)", PeriodBound{s, nil, Lt, 0}},
		{w.op(s, Eq, w.op(w.Now(), Sub, NewInt(1))), "period(S.t) = now() - 1", PeriodBound{s, nil, Eq, -1}},
		{w.op(s, Ge, w.op(w.Now(), Sub, span(12*time.Second))), "period(S.t) >= now() - 3", PeriodBound{s, nil, Ge, -3}},
		{w.op(age, Le, NewInt(5)), "now() - period(S.t) <= 5", PeriodBound{s, nil, Ge, -5}},
		{w.op(span(12*time.Second), Gt, age), "now() - period(S.t) <= 2", PeriodBound{s, nil, Ge, -2}},
		{w.op(w.op(s, Add, span(time.Minute)), Ge, w.Now()), "period(S.t) + 12 >= now()", PeriodBound{s, nil, Ge, -12}},
		{w.op(other, Ne, s), "period(T.t) != period(S.t)", PeriodBound{other, s, Ne, 0}},
		{w.op(other, Eq, w.op(s, Sub, NewInt(2))), "period(T.t) = period(S.t) - 2", PeriodBound{other, s, Eq, -2}},
		{k.op(k.op(k.Now(), Sub, tick), Lt, NewInt(5)), "now() - period(S.t) < 5", PeriodBound{tick, nil, Gt, -5}},
		{k.op(otherTick, Eq, k.op(tick, Add, NewInt(1))), "period(T.t) = period(S.t) + 1", PeriodBound{otherTick, tick, Eq, 1}},
		{w.op(other, Lt, s), "T.t < S.t", PeriodBound{}},
		{w.op(s, Lt, NewString("2026-03-01 12:00")), `S.t < "2026-03-01T12:00:00Z"`, PeriodBound{}},
	} {
		bound, ok := c.e.PeriodBound()
		if c.e.String() != c.text || bound != c.bound || ok != (c.bound.Left != nil) {
			t.Errorf("got %s with bound %v, want %s with %v", c.e, bound, c.text, c.bound)
		}
	}
	if err := errors.Join(w.err, k.err); err != nil {
		t.Error(err)
	}
}

func TestTypeErrorsSayWhatToDo(t *testing.T) {
	name := NewColumn(0, 1, "name", tuple.String)
	at := NewColumn(0, 0, "t", tuple.Timestamp)
	for want, build := range map[string]func(w *writer){
		"cannot compare a string and an int; convert": func(w *writer) { w.op(name, Eq, NewInt(1)) },
		`"and" needs true or false, not a string`:     func(w *writer) { w.op(NewBool(true), And, name) },
		"cannot apply - to a time and an int; write":  func(w *writer) { w.op(at, Sub, NewInt(1)) },
		"whole number of periods":                     func(w *writer) { w.op(w.Now(), Sub, NewFloat(1.5)) },
		`"noon" is not a time`:                        func(w *writer) { w.op(at, Lt, NewString("noon")) },
		"outside the years":                           func(w *writer) { w.op(at, Lt, NewString("9999-01-01")) },
		"upper takes (string), not (int)":             func(w *writer) { w.call("UPPER", NewInt(1)) },
		`unknown function "random"`:                   func(w *writer) { w.call("random") },
		"matches: error parsing regexp":               func(w *writer) { w.call("matches", name, NewString("[")) },
		"cannot choose between a string and a bool":   func(w *writer) { w.call("coalesce", name, NewBool(true)) },
		"between is too complex": func(w *writer) {
			for e, i := NewBool(true), 0; i < 100 && w.err == nil; i++ {
				e = w.keep(w.Between(e, NewBool(false), NewBool(true)))
			}
		},
	} {
		w := timestamps()
		build(w)
		if w.err == nil || !strings.Contains(w.err.Error(), want) {
			t.Errorf("got error %v, want %s", w.err, want)
		}
	}
}

func TestInspection(t *testing.T) {
	w := ticks()
	a := NewColumn(0, 2, "a", tuple.Int)
	b := NewColumn(2, 1, "b", tuple.Float)
	c := NewColumn(0, 1, "c", tuple.Int)
	e := w.op(w.op(a, Eq, b), And, w.keep(w.Between(w.op(w.op(a, Add, c), Mul, c), NewInt(1), NewProb(3, "p"))))
	got := Conjoin(e.Conjuncts()...).String()
	want := "a = b and (a + c) * c >= 1 and (a + c) * c <= p"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !slices.Equal(e.Sources(), []int{0, 2, 3}) || !slices.Equal(e.Columns(0), []int{1, 2}) || e.Uses(Now) {
		t.Errorf("sources %v, columns %v", e.Sources(), e.Columns(0))
	}
	if x, y, ok := e.Conjuncts()[0].Equality(); !ok || x.Op != Cast || y != b {
		t.Errorf("the equality is of %v and %v", x, y)
	}
}
