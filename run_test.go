package surmise

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

const counting = `period 1
lateness 1
stream seen(t time, who string key, q prob)
table staff(who string key)
known = Join(seen, staff, on: [who])
n = Aggregate(seen, n: count(), last: max(len(who)))
output n
output known`

type seen struct {
	T   int
	Who string
	Q   float64
}

type person struct{ Who string }

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func start(ctx context.Context, t testing.TB) *Run {
	t.Helper()
	diagram, err := Compile("counting.qd", counting)
	must(t, err)
	run := diagram.Start(ctx)
	must(t, SetTable(run, "staff", []person{{"ada"}}))
	return run
}

func TestMisuseIsExplained(t *testing.T) {
	type timed struct {
		T   time.Time
		Who string
		Q   float64
	}
	type untimed struct {
		T   *int
		Who string
		Q   float64
	}
	for want, misuse := range map[string]func(*Run) error{
		"no stream named staff":         func(r *Run) error { return Push(r, "staff", person{}) },
		"no table named seen":           func(r *Run) error { return SetTable(r, "seen", []seen{}) },
		"no field for the column t":     func(r *Run) error { return Push(r, "seen", person{}) },
		"int is not a struct":           func(r *Run) error { return Push(r, "seen", 1) },
		"column t needs int or float64": func(r *Run) error { return Push(r, "seen", timed{}) },
		"row 0: there is no time":       func(r *Run) error { return Push(r, "seen", untimed{}) },
		"row 1: the probability q":      func(r *Run) error { return Push(r, "seen", seen{}, seen{Q: 1.5}) },
		"field Q: NaN is out of range":  func(r *Run) error { return Push(r, "seen", seen{Q: math.NaN()}) },
		"out of range":                  func(r *Run) error { return Push(r, "seen", seen{T: 1 << 60}) },
		"cannot advance":                func(r *Run) error { return Advance(r, time.Now()) },
		"no column for the field Who":   func(r *Run) error { return Receive(r, "n", func(Tuple[person]) {}) },
		"the run is closed":             func(r *Run) error { return errors.Join(r.Close(), r.Close(), Push(r, "seen", seen{})) },
		"must be a pointer": func(r *Run) error {
			return errors.Join(Receive(r, "n", func(Tuple[struct{ Last float64 }]) {}), Push(r, "seen", seen{T: 1}), Advance(r, 3))
		},
		"within its own receivers": func(r *Run) (inner error) {
			must(t, Receive(r, "n", func(Tuple[struct{}]) { inner = r.Close() }), Push(r, "seen", seen{}), r.Close())
			return inner
		},
	} {
		if err := misuse(start(t.Context(), t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %s", err, want)
		}
	}
}

func TestARefusedPushAddsNothing(t *testing.T) {
	run := start(t.Context(), t)
	var got []seen
	must(t, Receive(run, "seen", func(s Tuple[struct{ T int }]) { got = append(got, seen{T: s.Row.T}) }), Advance(run, 5))
	if err := Push(run, "seen", seen{6, "a", 1}, seen{4, "a", 1}); !errors.Is(err, ErrLate) {
		t.Errorf("got error %v", err)
	}
	must(t, Push(run, "seen", seen{7, "a", 1}, seen{5, "a", 1}), run.Close())
	if !slices.Equal(got, []seen{{T: 5}, {T: 7}}) {
		t.Errorf("got %v", got)
	}
}

// Enough different strings pass for the dictionary to be replaced, while a table
// and readings that are still to run hold some.
func TestStringsOutliveTheirDictionary(t *testing.T) {
	run := start(t.Context(), t)
	first := run.inside().Driver.Dictionary()
	matches := 0
	must(t, Receive(run, "known", func(p Tuple[person]) { matches += strings.Count(p.Row.Who, "ada") }))
	for period := range 4 {
		readings := []seen{{period + 1, "ada", 1}}
		for i := range period * 150_000 {
			readings = append(readings, seen{period, fmt.Sprint(period, i), 1})
		}
		must(t, Push(run, "seen", readings...), Advance(run, period+1))
	}
	if must(t, run.Close()); matches != 4 || run.inside().Driver.Dictionary() == first {
		t.Errorf("got %d matches, and %d strings", matches, run.inside().Driver.Dictionary().Len())
	}
}

func TestFlow(t *testing.T) {
	type count struct{ N float64 }
	for name, c := range map[string]struct {
		in     []any
		cancel bool
		want   string
	}{
		"waits for stragglers": {in: []any{seen{2, "a", 1}, &seen{1, "a", 0.5}, seen{3, "a", 1}, seen{1, "b", 1}}, want: "[0.5 1 1] late 1 <nil>"},
		"a foreign element":    {in: []any{seen{1, "a", 1}, "text", seen{2, "a", 1}}, want: "[] late 0 the flow was sent a string, for which it has no Into"},
		"cancelled":            {in: []any{seen{1, "a", 1}}, cancel: true, want: "[] late 0 context canceled"},
	} {
		t.Run(name, func(t *testing.T) {
			defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			run := start(ctx, t)
			late := 0
			run.OnNote(func(n Note) { late += n.Count })
			flow, err := NewFlow(run, Into[seen]("seen"), OutOf[count]("n"))
			if must(t, err); c.cancel {
				cancel()
			}
			go func() {
				for _, element := range c.in {
					flow.In() <- element
				}
				close(flow.In())
			}()
			var counts []float64
			for result := range flow.Out() {
				counts = append(counts, result.(Tuple[count]).Row.N)
			}
			if got := fmt.Sprint(counts, " late ", late, " ", flow.Err()); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAFlowWaitsForItsSlowestStream(t *testing.T) {
	type (
		left  struct{ T, K int }
		right struct{ T, K int }
	)
	diagram, err := Compile("two.qd", "period 1 stream a(t time, k int) stream b(t time, k int) both = Join(a, b, on: [k]) output both")
	must(t, err)
	flow, err := NewFlow(diagram.Start(t.Context()), Into[left]("a"), Into[right]("b"), OutOf[left]("both"))
	must(t, err)
	go func() {
		for _, element := range []any{left{1, 1}, left{1, 2}, right{1, 1}, left{2, 1}, right{1, 2}} {
			flow.In() <- element
		}
		close(flow.In())
	}()
	var got []string
	for result := range flow.Out() {
		got = append(got, result.(Tuple[left]).ID())
	}
	if want := []string{"both:1:0", "both:1:1"}; !slices.Equal(got, want) || flow.Err() != nil {
		t.Errorf("got %v and %v, want %v", got, flow.Err(), want)
	}
}

func BenchmarkPush(b *testing.B) {
	run := start(b.Context(), b)
	readings := make([]seen, 1000)
	for i := range readings {
		readings[i] = seen{Who: fmt.Sprint(i), Q: 0.5}
	}
	for period := 0; b.Loop(); period++ {
		for i := range readings {
			readings[i].T = period
		}
		must(b, Push(run, "seen", readings...), Advance(run, period))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(readings)), "ns/row")
}

func TestCompileWarnsAndRefusesAZeroExtension(t *testing.T) {
	const text = "period 1\nstream seen(t time, who string)\nspare = Filter(seen, true)\noutput seen"
	diagram, err := Compile("d.qd", text)
	if err != nil {
		t.Fatal(err)
	}
	if warnings := fmt.Sprint(diagram.Warnings()); !strings.Contains(warnings, "spare") {
		t.Errorf("the warnings are %s, and do not name the unused node", warnings)
	}
	if _, err := Compile("d.qd", text, Extension{}); err == nil {
		t.Error("a zero Extension was accepted")
	}
}
