package probops

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/surmise-spe/surmise/probops/internal/circuit"
)

// A source makes events for tests.
type source struct {
	*rand.Rand
	mint Mint
	// reversed numbers blocks and alternatives the other way round.
	reversed bool
}

func newSource(seed uint64) *source { return &source{Rand: rand.New(rand.NewPCG(seed, 0))} }

// block returns new alternatives.
func (src *source) block(p ...float64) (events []Event) {
	column := src.mint.Events(p, make([]int32, len(p)))
	for i := range p {
		e := column.At(i)
		if src.reversed {
			e.atom = 1<<62 - 1 - e.atom
		}
		events = append(events, e)
	}
	return events
}

func (src *source) independent(n int, p float64) (events []Event) {
	for range n {
		events = append(events, src.block(p)...)
	}
	return events
}

// tangle returns source events and then formulas over them and over each other.
func (src *source) tangle(s *Solver) (events []Event) {
	for range 2 + src.IntN(4) {
		blocks := [][]float64{{src.Float64()}, {0.25, 0.75}, {0.1, src.Float64() / 2, 0.3}, {1, 0}}
		events = append(events, src.block(blocks[src.IntN(len(blocks))]...)...)
	}
	for range 20 {
		picked := src.some(events, 2+src.IntN(4))
		switch src.IntN(5) {
		case 0:
			events = append(events, Not(picked[0]))
		case 1, 2:
			events = append(events, s.And(picked[0], picked[1]))
		default:
			events = append(events, s.Or(column(picked)))
		}
	}
	return events
}

func (src *source) some(events []Event, n int) (picked []Event) {
	for range n {
		picked = append(picked, events[src.IntN(len(events))])
	}
	return picked
}

func column(events []Event) (Events, []int32) {
	var b Builder
	var rows []int32
	for i, e := range events {
		b.Append(e)
		rows = append(rows, int32(i))
	}
	return b.Events(), rows
}

// expect returns the mean, over all worlds, of a function of the events that hold.
func expect(events []Event, f func(held []int) float64) (mean float64) {
	worlds, _ := Worlds(events)
	for w := range worlds {
		var held []int
		for i, e := range events {
			if w.Holds(e) {
				held = append(held, i)
			}
		}
		mean += w.P * f(held)
	}
	return mean
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func wantNear(t *testing.T, what string, got, want, margin float64) {
	t.Helper()
	if !(math.Abs(got-want) <= margin+1e-9*max(1, math.Abs(want))) {
		t.Fatalf("%s is %v ± %v, want %v", what, got, margin, want)
	}
}

func TestCombinationsMatchPossibleWorlds(t *testing.T) {
	for seed := range uint64(300) {
		src := newSource(seed)
		s := NewSolver(t.Context())
		events := src.tangle(s)
		for range 5 {
			picked := src.some(events, 4)
			both := expect(picked[:2], func(held []int) float64 { return indicator(len(held) == 2) })
			wantNear(t, "And", s.And(picked[0], picked[1]).P(), both, 0)
			wantNear(t, "Or", s.Or(column(picked)).P(), expect(picked, func(held []int) float64 { return indicator(held != nil) }), 0)
			wantNear(t, "Not", Not(picked[0]).P(), expect(picked[:1], func(held []int) float64 { return indicator(held == nil) }), 0)
		}
	}
}

// figures holds the variance of a weighted sum, the chance that at least two
// events hold, and the chance that the least key is not positive.
type figures [3]struct{ value, margin float64 }

func weight(i int) int64 { return int64(i*7%5 - 1) }

func solveFigures(s *Solver, events []Event) (f figures) {
	es, rows := column(events)
	weights := make([]float64, len(rows))
	keys := make([]int64, len(rows))
	for i := range rows {
		weights[i] = float64(weight(i))
		keys[i] = weight(i)
	}
	v := s.Variance(es, rows, weights)
	c := s.Counts(es, rows)
	l := s.Least(es, rows, keys)
	f[0].value = v.Value
	f[0].margin = v.Margin
	f[1].value = c.Chance(func(n int) bool { return n >= 2 })
	f[1].margin = c.Margin
	f[2].margin = l.Margin
	for _, key := range l.Keys {
		f[2].value += key.P * indicator(key.Value <= 0)
	}
	return f
}

func TestStatisticsMatchPossibleWorlds(t *testing.T) {
	sum := func(held []int) (sum float64) {
		for _, i := range held {
			sum += float64(weight(i))
		}
		return sum
	}
	for seed := range uint64(300) {
		src := newSource(seed)
		s := NewSolver(t.Context())
		events := src.some(src.tangle(s), 1+src.IntN(8))
		got := solveFigures(s, events)
		mean := expect(events, sum)
		wantNear(t, "the variance", got[0].value, expect(events, func(held []int) float64 { return math.Pow(sum(held)-mean, 2) }), 0)
		wantNear(t, "the chance", got[1].value, expect(events, func(held []int) float64 { return indicator(len(held) >= 2) }), 0)
		wantNear(t, "the least", got[2].value, expect(events, func(held []int) float64 {
			return indicator(slices.ContainsFunc(held, func(i int) bool { return weight(i) <= 0 }))
		}), 0)
	}
}

// unsafe returns the clauses of R(x), S(x, y), T(y) with n values each of x and y.
func (src *source) unsafe(s *Solver, n, edges int, p float64) (clauses []Event) {
	r := src.independent(n, p)
	u := src.independent(n, p)
	for _, edge := range src.Perm(n * n)[:edges] {
		clauses = append(clauses, s.And(s.And(r[edge/n], src.block(p)[0]), u[edge%n]))
	}
	return clauses
}

// starved returns a solver that has used up its period's budget, though not that
// for sampling, and is granted nothing for a problem's size.
func starved(t *testing.T) *Solver {
	s := NewSolver(t.Context())
	s.circuit = circuit.New(t.Context(), circuit.Budget{Sampling: circuit.PeriodBudget().Sampling / 400})
	return s
}

func TestEstimatesAreWithinTheirMargins(t *testing.T) {
	for seed := range uint64(12) {
		src := newSource(seed)
		exact := NewSolver(t.Context())
		p := []float64{0.01, 0.25, 0.6}[seed%3] // Karp and Luby's method takes the first two
		events := src.unsafe(exact, 5, 14, p)
		if seed%5 == 0 {
			events = append(events, src.some(src.tangle(exact), 2)...)
			events = slices.DeleteFunc(events, Event.isCertain)
		}
		want := exact.Or(column(events))
		got := starved(t).Or(column(events))
		if got.Margin() == 0 || got.Margin() > 0.02 || seed%5 != 0 && p == 0.01 && got.Margin() > want.P()/100 {
			t.Fatalf("seed %d: %v has the margin %v", seed, got.P(), got.Margin())
		}
		wantNear(t, "the estimate", got.P(), want.P(), got.Margin())

		estimates := solveFigures(starved(t), events)
		for i, f := range solveFigures(exact, events) {
			if estimates[i].margin == 0 || exact.Sampled() {
				t.Fatalf("seed %d: figure %d is %v, and exactly %v", seed, i, estimates[i], f)
			}
			wantNear(t, fmt.Sprint("figure ", i), estimates[i].value, f.value, estimates[i].margin)
		}
	}
}

func TestNumberingDecidesNothing(t *testing.T) {
	results := func(seed uint64, reversed bool) (all []float64) {
		src := newSource(seed)
		s := NewSolver(t.Context())
		src.reversed = reversed
		events := src.tangle(s)
		for _, e := range append(events, starved(t).Or(column(src.unsafe(s, 4, 10, 0.3)))) {
			all = append(all, e.P())
		}
		sources := slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return e.formula != nil || !e.Possible() })
		for _, events := range [][]Event{events, sources} {
			for _, f := range solveFigures(s, events) {
				all = append(all, f.value)
			}
		}
		return all
	}
	for seed := range uint64(12) {
		a := results(seed, false)
		b := results(seed, true)
		if !slices.Equal(a, b) {
			t.Fatalf("seed %d:\n%v\n%v", seed, a, b)
		}
	}
}

// With no reserve to draw on, these have only what their size grants them.
func TestSafeQueriesStayExactAtScale(t *testing.T) {
	const n, p = 100, 0.01
	src := newSource(1)
	s := NewSolver(t.Context())
	s.circuit = circuit.New(t.Context(), circuit.Budget{PerSize: circuit.PeriodBudget().PerSize})
	anyOf := func(n int, p float64) float64 { return 1 - math.Pow(1-p, float64(n)) }

	var nested, product, exclusive []Event
	for _, r := range src.independent(n, p) {
		for _, u := range src.independent(10, p) {
			for _, v := range src.independent(10, p) {
				nested = append(nested, s.And(s.And(r, u), v))
			}
		}
	}
	right := src.independent(n, p)
	for _, a := range src.independent(n, p) {
		for _, b := range right {
			product = append(product, s.And(a, b))
		}
	}
	for _, place := range src.block(slices.Repeat([]float64{1.0 / 2000}, 2000)...) {
		for _, b := range src.independent(3, p) {
			exclusive = append(exclusive, s.And(place, b))
		}
	}
	wantNear(t, "R(x), S(x, y), T(x, y, z)", s.Or(column(nested)).P(), anyOf(n, p*anyOf(10, p*anyOf(10, p))), 0)
	wantNear(t, "R(x), S(y)", s.Or(column(product)).P(), anyOf(n, p)*anyOf(n, p), 0)
	wantNear(t, "R(x) exclusive, S(x, y)", s.Or(column(exclusive)).P(), anyOf(3, p), 0)

	hub := src.block(0.5)[0]
	var star []Event
	for _, spoke := range src.independent(5000, 0.5) {
		star = append(star, s.And(hub, spoke))
	}
	es, rows := column(star)
	wantNear(t, "a star's variance", s.Variance(es, rows, slices.Repeat([]float64{1}, len(rows))).Value, 1250*1250+625, 0)
	if s.Sampled() {
		t.Error("something was sampled")
	}
}

func TestVarianceIsExactWhereExpansionIsNot(t *testing.T) {
	const n, p = 20, 0.5
	s := NewSolver(t.Context())
	s.circuit = circuit.New(t.Context(), circuit.Budget{PerSize: 200})
	es, rows := column(newSource(1).unsafe(s, n, n*n, p))
	got := s.Variance(es, rows, slices.Repeat([]float64{1}, len(rows)))
	// Each clause shares one of its three events with 2(n-1) others.
	want := n * n * (p*p*p - math.Pow(p, 6) + 2*(n-1)*(math.Pow(p, 5)-math.Pow(p, 6)))
	wantNear(t, "the variance", got.Value, want, 0)
	if got.Margin != 0 {
		t.Errorf("the margin is %v", got.Margin)
	}
}

func TestCountsOfManyIndependentEvents(t *testing.T) {
	const n = 20_000
	counts := NewSolver(t.Context()).Counts(column(newSource(1).independent(n, 0.3)))
	want := distuv.Binomial{N: n, P: 0.3}.Survival(6050)
	wantNear(t, "the tail", counts.Chance(func(count int) bool { return count > 6050 }), want, 0)
	if len(counts.P) > n/10 {
		t.Errorf("%d counts were kept", len(counts.P))
	}
}

func TestManyHardProblemsShareOneBudget(t *testing.T) {
	src := newSource(1)
	s := NewSolver(t.Context())
	s.circuit = circuit.New(t.Context(), circuit.Budget{Problem: 100_000, Period: 100_000, Sampling: 2_000_000})
	var margins []float64
	for range 40 {
		margins = append(margins, s.Or(column(src.unsafe(s, 5, 20, 0.5))).Margin())
	}
	if margins[0] != 0 || !slices.IsSorted(margins) || margins[39] < 0.06 || margins[39] > 0.061 {
		t.Errorf("the margins should widen from 0 to 0.061, but are %v", margins)
	}
}

func TestTalliesAgreeWithTheSolver(t *testing.T) {
	src := newSource(1)
	s := NewSolver(t.Context())
	var events []Event
	var groups []int32
	for range 30 {
		events = append(events, src.block(src.Float64()/3, 0, src.Float64()/3, src.Float64()/3)...)
	}
	members := make([][]int32, 5)
	for row := range events {
		group := src.IntN(len(members))
		groups = append(groups, int32(group))
		members[group] = append(members[group], int32(row))
	}
	es, rows := column(events)
	got, ok := new(Tallies).Or(es, rows, groups, len(members))
	for group, rows := range members {
		// Repeating the rows forces the solver to take the general way.
		want := s.Or(es, slices.Concat(rows, rows)).P()
		if !ok || got[group] != want {
			t.Fatalf("got %v, but group %d is %v", got, group, want)
		}
	}
	if _, ok := new(Tallies).Or(es, []int32{0, 0}, []int32{0, 0}, 1); ok {
		t.Error("a repeated event was tallied")
	}
}

// The pairs among n events that hold number n(n-1)/2, so their count is known at any size.
func TestCountsOfPairs(t *testing.T) {
	const n, p = 200, 0.9
	s := NewSolver(t.Context())
	var pairs []Event
	members := newSource(1).independent(n, p)
	for i, a := range members {
		for _, b := range members[:i] {
			pairs = append(pairs, s.And(a, b))
		}
	}
	es, rows := column(pairs)
	counts := starved(t).Counts(es, rows)
	hasty := NewSolver(t.Context())
	hasty.Hasty = true
	wantNear(t, "the median", hasty.Counts(es, rows).Chance(func(count int) bool { return count <= 180*179/2 }), 0.534, 0.02)
	sure := 0
	for present := 2; present <= n; present++ {
		atLeast := present * (present - 1) / 2
		fewer := distuv.Binomial{N: n, P: p}.CDF(float64(present - 1))
		wantNear(t, "the chance", counts.Chance(func(count int) bool { return count < atLeast }), fewer, counts.Margin)
		if present%10 == 0 && es.SurelyAtLeast(rows, atLeast) {
			wantNear(t, "the chance of fewer than are sure", fewer*1000, 0, 0)
			sure++
		}
	}
	if sure < 5 {
		t.Errorf("only %d counts were sure", sure)
	}
}
