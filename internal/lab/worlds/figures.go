package worlds

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/probops"
)

// rawFigures returns the measures that are computed in a world. For each measure
// there is the count, sum, minimum or maximum that it is a statistic of. Then for
// each there is the count of the values.
func rawFigures(measures []operators.Measure) []operators.Measure {
	raw := slices.Clone(measures)
	counts := slices.Clone(measures)
	for i, m := range measures {
		counts[i] = operators.Measure{Name: m.Name, Function: operators.Count, Value: m.Value}
		switch m.Function {
		case operators.Avg, operators.SumVariance:
			raw[i].Function = operators.Sum
		case operators.CountVariance, operators.Chance:
			if m.RowBound == nil { // or else it is 0 or 1
				raw[i].Function = operators.Count
			}
		default:
		}
	}
	return slices.Concat(raw, counts)
}

// A figureComparison checks the results of an aggregate.
type figureComparison struct {
	*checker
	catalogue // of the columns before the measures
	actual    *tuple.Batch
	measures  []operators.Measure
	// seen has a distribution for each measure of each group.
	seen map[group][]distribution
}

// A group is known by its columns and by how many results before it had the same,
// since a row window can close twice at one time.
type group struct{ number, repeat int32 }

// A distribution is what a raw figure was in the worlds where it was not null.
type distribution struct {
	p     map[float64]float64
	count float64 // the expected number of values
}

func (c *checker) newFigureComparison(actual *tuple.Batch, measures []operators.Measure) comparison {
	return &figureComparison{
		checker: c, catalogue: newCatalogue(actual, len(actual.Schema)-len(measures)),
		actual: actual, measures: measures, seen: make(map[group][]distribution),
	}
}

func (f *figureComparison) groups(b *tuple.Batch) (groups []group) {
	repeats := make(map[int32]int32)
	for _, number := range f.number(b) {
		groups = append(groups, group{number, repeats[number]})
		repeats[number]++
	}
	return groups
}

func (f *figureComparison) distributions(g group) []distribution {
	if f.seen[g] == nil {
		for range f.measures {
			f.seen[g] = append(f.seen[g], distribution{p: make(map[float64]float64)})
		}
	}
	return f.seen[g]
}

func (f *figureComparison) observe(_ int, w probops.World, results *tuple.Batch) {
	for row, g := range f.groups(results) {
		seen := f.distributions(g)
		for i, m := range f.measures {
			col := len(f.schema) + i
			v := results.Cols[col][row]
			if v != tuple.Null {
				seen[i].p[figure(results.Schema[col].Type, v)] += w.P
			}
			if m.Function == operators.Avg {
				seen[i].count += w.P * results.Cols[col+len(f.measures)][row].Float()
			}
		}
	}
}

// figure returns a float, or else the number that stands for a value.
func figure(t tuple.Type, v tuple.Value) float64 {
	if t == tuple.Float {
		return v.Float()
	}
	return float64(v)
}

func (f *figureComparison) mismatches() (problems []string) {
	zone := f.graph.Clock.Zone
	for row, g := range f.groups(f.actual) {
		if f.seen[g] == nil {
			problems = append(problems, f.describe(int(g.number), zone)+" is in no world")
			continue
		}
		for i, m := range f.measures {
			col := len(f.schema) + i
			want := f.want(f.seen[g][i], m, row, col)
			if !m.Weighs() && !f.matches(row, col, want) {
				problems = append(problems, fmt.Sprintf("%s has %s=%q, but the worlds give %.10g",
					f.describe(int(g.number), zone), m.Name, f.actual.Text(row, col, zone), want))
			}
		}
		delete(f.seen, g)
	}
	var missing []string
	for g := range f.seen {
		missing = append(missing, f.describe(int(g.number), zone)+" is missing")
	}
	slices.Sort(missing)
	return append(problems, missing...)
}

// want returns what a figure should be, or NaN for null. Of values that are equally
// likely to be chosen, it is the real one.
func (f *figureComparison) want(d distribution, m operators.Measure, row, col int) float64 {
	if !m.Chooses() || len(d.p) == 0 {
		return d.statistic(m)
	}
	best := figure(f.actual.Schema[col].Type, f.actual.Cols[col][row])
	for _, v := range slices.Sorted(maps.Keys(d.p)) {
		if d.p[v] > d.p[best]+f.tolerance {
			best = v
		}
	}
	return best
}

func (f *figureComparison) matches(row, col int, want float64) bool {
	t := f.actual.Schema[col].Type
	v := f.actual.Cols[col][row]
	margin := marginOf(f.actual, row)
	if v == tuple.Null || math.IsNaN(want) {
		return v == tuple.Null && math.IsNaN(want)
	}
	if t.IsTime() || t == tuple.Duration {
		margin++ // it was rounded to a whole number
	}
	return f.agrees(figure(t, v), want, margin)
}

// statistic returns what the measure should be, or NaN for null. In the worlds
// that had no figure, a count or a sum was 0.
func (d distribution) statistic(m operators.Measure) float64 {
	values := slices.Sorted(maps.Keys(d.p))
	var some, mean float64
	for _, v := range values {
		some += d.p[v]
		mean += d.p[v] * v
	}
	expect := func(f func(float64) float64) float64 {
		sum := max(0, 1-some) * f(0)
		for _, v := range values {
			sum += d.p[v] * f(v)
		}
		return sum
	}
	switch {
	case len(values) == 0:
		return math.NaN()
	case m.Function == operators.Avg:
		return mean / d.count
	case m.Function == operators.Min || m.Function == operators.Max:
		return mean / some
	case m.Function == operators.CountVariance || m.Function == operators.SumVariance:
		return expect(func(v float64) float64 { return (v - mean) * (v - mean) })
	case m.Function == operators.Chance && m.RowBound == nil:
		return expect(func(v float64) float64 { return indicator(m.Compare, cmp.Compare(v, m.Bound)) })
	}
	return mean
}

// indicator returns 1 if a comparison accepts the given order, and otherwise 0.
func indicator(op scalar.Op, order int) float64 {
	accepted := map[scalar.Op][3]float64{
		scalar.Lt: {1, 0, 0}, scalar.Eq: {0, 1, 0}, scalar.Gt: {0, 0, 1},
		scalar.Ge: {0, 1, 1}, scalar.Ne: {1, 0, 1}, scalar.Le: {1, 1, 0},
	}
	return accepted[op][order+1]
}
