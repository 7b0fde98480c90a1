package runtime

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// MaxTuples is the most tuples that a relation may have in one period.
const MaxTuples = 10_000_000

// MaxReadings is the most rows that a file may give a table, or one period of a stream.
// It is above [MaxTuples] because readings merge.
const MaxReadings = 3 * MaxTuples

// A Fold says what becomes of a column when readings merge. Each skips nulls.
type Fold uint8

// The folds.
const (
	FoldLast Fold = iota
	FoldMean      // the readings' column must be a float
	FoldMin
	FoldMax
	FoldSum
)

// A Merge is the plan that turns a stream's [Readings] into its [Raw] tuples.
// In a stream with a key, the readings of one period with equal keys become one
// tuple, whose time is the period's start.
type Merge struct {
	// Folds has an entry for each column of the readings, or is nil for FoldLast.
	Folds []Fold
	// Exclusive lists the columns on which alternatives agree. It is nil if the
	// tuples are independent, and empty if all of a period's are alternatives.
	Exclusive []int
}

// Spec implements [Plan].
func (Merge) Spec() Spec {
	return Spec{Operator: "Merge", Windows: []Extent{OnePeriod()}, Trigger: OnePeriod(), Ratio: ManyToOne}
}

// Start implements [Plan].
func (m Merge) Start(env Env) Operator {
	return &merger{plan: m, env: env, blocks: tuple.NewKeys(len(m.Exclusive))}
}

type merger struct {
	Stateless
	Reactive
	plan   Merge
	env    Env
	blocks *tuple.Keys
	// none is the output for no readings, which in sparse data is most periods.
	none []*tuple.Batch
}

func (m *merger) Step(step *Step, in []*tuple.Batch) (out []*tuple.Batch, err error) {
	if in[0].Len > 0 {
		return m.merge(step, in[0])
	}
	if m.none == nil {
		m.none, err = m.merge(step, in[0])
	}
	return m.none, err
}

func (m *merger) merge(step *Step, readings *tuple.Batch) ([]*tuple.Batch, error) {
	key := m.env.Inputs[0].Key
	out := m.env.NewBatch()
	out.Origin = &tuple.Origin{Readings: readings}
	out.Len = readings.Len
	cols := slices.Clone(readings.Cols)
	if len(key) > 0 {
		if starts := runStarts(readings, key); starts != nil {
			out.Origin.Starts = starts
			out.Len = len(starts) - 1
			for c := 1; c < len(cols); c++ {
				cols[c] = m.fold(readings, c, starts)
			}
		}
		cols[0] = cols[0][:out.Len]
		if slices.ContainsFunc(cols[0], func(t tuple.Value) bool { return t != step.Start }) {
			cols[0] = tuple.Repeat(step.Start, out.Len)
		}
	}
	out.Cols = cols[:len(out.Schema)]
	if out.Len > MaxTuples {
		return nil, fmt.Errorf("%d tuples are over the limit of %d in one period; use a shorter period", out.Len, MaxTuples)
	}
	if len(cols) > len(out.Schema) || m.plan.Exclusive != nil {
		if err := m.mint(step, out, cols[len(out.Schema):]); err != nil {
			return nil, err
		}
	}
	if step.Trace != nil {
		m.trace(step, out)
	}
	return []*tuple.Batch{out}, nil
}

// runStarts returns where each run of equal keys begins and then the end of the
// last, or nil if no key repeats.
func runStarts(readings *tuple.Batch, key []int) []int32 {
	keys := readings.Select(key)
	slices.Reverse(keys) // neighbours differ soonest in the last column
	repeats := func(row int) bool {
		for _, column := range keys {
			if column[row] != column[row-1] {
				return false
			}
		}
		return true
	}
	firstRepeat := 1
	for firstRepeat < readings.Len && !repeats(firstRepeat) {
		firstRepeat++
	}
	if firstRepeat >= readings.Len {
		return nil
	}
	var starts []int32
	for row := range readings.Len {
		if row < firstRepeat || !repeats(row) {
			starts = append(starts, int32(row))
		}
	}
	return append(starts, int32(readings.Len))
}

func (m *merger) fold(readings *tuple.Batch, c int, starts []int32) []tuple.Value {
	fold := FoldLast
	if m.plan.Folds != nil {
		fold = m.plan.Folds[c]
	}
	out := make([]tuple.Value, len(starts)-1)
	for i := range out {
		out[i] = fold.apply(readings.Schema[c].Type, readings.Dict, readings.Cols[c][starts[i]:starts[i+1]])
	}
	return out
}

func (f Fold) apply(t tuple.Type, dict *tuple.Dictionary, values []tuple.Value) tuple.Value {
	result := tuple.Null
	n := 0
	for _, v := range values {
		if v == tuple.Null {
			continue
		}
		switch n++; {
		case n == 1 || f == FoldLast:
			result = v
		case f == FoldMin || f == FoldMax:
			if below := tuple.Compare(t, dict, v, result) < 0; below == (f == FoldMin) {
				result = v
			}
		default:
			if result = add(t, result, v); result == tuple.Null {
				return result
			}
		}
	}
	if f == FoldMean && n > 1 {
		return tuple.FloatValue(result.Float() / float64(n))
	}
	return result
}

// add returns a + b, or null on overflow, as expressions do.
func add(t tuple.Type, a, b tuple.Value) tuple.Value {
	if t == tuple.Float {
		return tuple.FloatValue(a.Float() + b.Float())
	}
	if sum := a + b; (sum > a) == (b > 0) {
		return sum
	}
	return tuple.Null
}

// roundingSlack is how far over 1 alternatives may sum because a file rounded
// them, as in 0.67, 0.17 and 0.17. They are then scaled to sum to 1.
const roundingSlack = 0.015

// mint gives the tuples their events. A null probability counts as 1.
func (m *merger) mint(step *Step, out *tuple.Batch, prob [][]tuple.Value) error {
	p := slices.Repeat([]float64{1}, out.Len)
	for _, column := range prob {
		for row, v := range column {
			if v != tuple.Null {
				p[row] = v.Float()
			}
		}
	}
	if m.plan.Exclusive == nil {
		out.Events = step.Mint.Events(p, nil)
		return nil
	}
	m.blocks.Reset()
	groups := m.blocks.Add(nil, out.Select(m.plan.Exclusive), out.Len)
	sums := make([]float64, m.blocks.Len())
	for row, group := range groups {
		sums[group] += p[row]
	}
	for row, group := range groups {
		if sums[group] > 1+roundingSlack {
			return m.overfull(out, row, sums[group])
		}
		p[row] /= max(1, sums[group])
	}
	out.Events = step.Mint.Events(p, groups)
	return nil
}

func (m *merger) overfull(out *tuple.Batch, row int, sum float64) error {
	with := m.env.Clock.describe(out, row, m.plan.Exclusive)
	return fmt.Errorf(
		"the exclusive tuples%s have probabilities that sum to %.6g, more than 1; to share 1 among them, use an at-most-one constraint instead",
		with, sum,
	)
}

func (m *merger) trace(step *Step, out *tuple.Batch) {
	for row := range out.Len {
		link := Link{Outputs: Refs(m.env.Outputs[0].ID, step.Period, int32(row)), Role: Input}
		for reading, end := out.Origin.Span(row); reading < end; reading++ {
			link.Inputs = append(link.Inputs, Ref{Relation: m.env.Inputs[0].ID, Period: step.Period, Row: int32(reading)})
		}
		step.Trace.Add(link)
	}
}
