package operators

import (
	"math"
	"math/bits"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// A partial is what one [Measure] needs to know of some tuples.
type partial struct {
	tuples     int64
	count, sum float64 // expected
	// low and high are the range of the values, and inherited is the sum of the
	// tuples' margins. They serve to bound errors.
	low, high, inherited float64

	// At most one of these is set.
	variance probops.Variance
	counts   probops.Counts
	least    probops.Least
	// countLimit is the first count above a Chance's bound. All higher ones compare
	// as it does, so counts stays narrow however long a window is.
	countLimit int
}

// An operand is the tuples of one group that a measure takes in.
type operand struct {
	rows    []int32
	numbers []float64 // their values, or 1 for each if they are only counted
	keys    []int64   // for Min and Max: their values, ordered so that the best is least
}

// load takes the rows at which the measure's column, if any, is not null.
func (o *operand) load(m Measure, column []tuple.Value, rows []int32) {
	o.rows = o.rows[:0]
	o.numbers = o.numbers[:0]
	o.keys = o.keys[:0]
	counted := m.onlyCounts()
	ordered := m.Function == Min || m.Function == Max
	for _, row := range rows {
		if column != nil && column[row] == tuple.Null {
			continue
		}
		number := 1.0
		if !counted {
			number = column[row].Number(m.Value.Type)
		}
		o.rows = append(o.rows, row)
		o.numbers = append(o.numbers, number)
		if ordered {
			o.keys = append(o.keys, m.key(column[row]))
		}
	}
}

func (m Measure) key(v tuple.Value) int64 {
	if m.Function == Max {
		return ^m.unfold(int64(v))
	}
	return m.unfold(int64(v))
}

func (m Measure) valueOf(key int64) tuple.Value {
	if m.Function == Max {
		key = ^key
	}
	return tuple.Value(m.unfold(key))
}

// unfold makes words order as their values do, and is its own inverse. Only
// negative floats need it: theirs run backwards.
func (m Measure) unfold(word int64) int64 {
	if m.Value.Type == tuple.Float && word < 0 {
		return word ^ math.MaxInt64
	}
	return word
}

func (m Measure) summarise(s *probops.Solver, b *tuple.Batch, o *operand) partial {
	p := partial{tuples: int64(len(o.rows)), low: math.Inf(+1), high: math.Inf(-1)}
	for i, row := range o.rows {
		chance := b.Events.P(int(row))
		number := o.numbers[i]
		p.count += chance
		p.sum += chance * number
		p.inherited += widestMargin(b, row)
	}
	if len(o.rows) > 0 {
		p.low = slices.Min(o.numbers)
		p.high = slices.Max(o.numbers)
	}
	switch m.Function {
	case Min, Max:
		p.least = s.Least(b.Events, o.rows, o.keys)
	case CountVariance, SumVariance:
		p.variance = s.Variance(b.Events, o.rows, o.numbers)
	case Chance:
		p.countLimit = int(max(0, min(m.Bound, math.MaxInt32-1))) + 1
		p.counts = s.Counts(b.Events, o.rows).Capped(p.countLimit)
	}
	return p
}

// partials has a partial for each measure of an [Aggregate].
type partials []partial

func (ps partials) Merge(later partials) partials {
	merged := make(partials, len(ps))
	for i := range ps {
		p := &ps[i]
		q := &later[i]
		merged[i] = partial{
			tuples: p.tuples + q.tuples, count: p.count + q.count, sum: p.sum + q.sum,
			low: min(p.low, q.low), high: max(p.high, q.high), inherited: p.inherited + q.inherited,
			variance: p.variance.Merge(q.variance), least: p.least.Merge(q.least),
		}
		if p.counts.P != nil {
			merged[i].counts = p.counts.Merge(q.counts).Capped(p.countLimit)
			merged[i].countLimit = p.countLimit
		}
	}
	return merged
}

func (p *partial) floats() []*float64 {
	return []*float64{
		&p.count, &p.sum, &p.low, &p.high, &p.inherited,
		&p.variance.Value, &p.variance.Margin, &p.counts.Margin, &p.least.Margin,
	}
}

func (ps partials) Encode(e *snapshot.Encoder) {
	e.Len(len(ps))
	for _, p := range ps {
		e.Int(p.tuples)
		for _, f := range p.floats() {
			// With its bytes reversed, a round number is a short varint.
			e.Uint(bits.ReverseBytes64(math.Float64bits(*f)))
		}
		e.Int(int64(p.countLimit))
		e.Int(int64(p.counts.Least))
		e.Floats(p.counts.P)
		e.Len(len(p.least.Keys))
		for _, key := range p.least.Keys {
			e.Int(key.Value)
			e.Float(key.P)
		}
	}
}

func (partials) Decode(d *snapshot.Decoder) partials {
	ps := make(partials, d.Len())
	for i := range ps {
		p := &ps[i]
		p.tuples = d.Int()
		for _, f := range p.floats() {
			*f = math.Float64frombits(bits.ReverseBytes64(d.Uint()))
		}
		p.countLimit = int(d.Int())
		p.counts.Least = int(d.Int())
		p.counts.P = d.Floats()
		for range d.Len() {
			p.least.Keys = append(p.least.Keys, probops.Key{Value: d.Int(), P: d.Float()})
		}
	}
	return ps
}
