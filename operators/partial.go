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
	// contenders is for a measure that chooses, squares the sum of those of a StdDev's
	// distances from the mean, and answer the figure of a holistic measure.
	contenders []contender
	squares    float64
	answer     tuple.Value
}

// An operand is the tuples of one group that a measure takes in.
type operand struct {
	rows    []int32
	numbers []float64 // their values, or 1 for each if they are only counted
	keys    []int64   // for Min and Max: their values, ordered so that the best is least
}

// columns are what one measure reads of a batch. Those that it has no use for are nil.
type columns struct{ values, keys, times []tuple.Value }

// load takes the rows at which the measure's arguments are not null.
func (o *operand) load(m Measure, cols columns, rows []int32) {
	o.rows = o.rows[:0]
	o.numbers = o.numbers[:0]
	o.keys = o.keys[:0]
	counted := m.onlyCounts() || m.Chooses() || m.holistic()
	ordered := m.Function == Min || m.Function == Max
	for _, row := range rows {
		if cols.values != nil && cols.values[row] == tuple.Null || cols.keys != nil && cols.keys[row] == tuple.Null {
			continue
		}
		number := 1.0
		if !counted {
			number = cols.values[row].Number(m.Value.Type)
		}
		o.rows = append(o.rows, row)
		o.numbers = append(o.numbers, number)
		if ordered {
			o.keys = append(o.keys, m.key(cols.values[row]))
		}
	}
}

func (m Measure) key(v tuple.Value) int64 {
	if m.Function == Max {
		return ^unfold(m.Value.Type, int64(v))
	}
	return unfold(m.Value.Type, int64(v))
}

func (m Measure) valueOf(key int64) tuple.Value {
	if m.Function == Max {
		key = ^key
	}
	return tuple.Value(unfold(m.Value.Type, key))
}

// unfold makes words order as their values do, and is its own inverse. Only
// negative floats need it: theirs run backwards.
func unfold(t tuple.Type, word int64) int64 {
	if t == tuple.Float && word < 0 {
		return word ^ math.MaxInt64
	}
	return word
}

func (m Measure) summarise(s *probops.Solver, b *tuple.Batch, cols columns, o *operand) partial {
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
		p.countLimit = m.countLimit()
		if s.Hasty && b.Events.SurelyAtLeast(o.rows, p.countLimit) {
			p.counts = probops.Counts{Least: p.countLimit, P: []float64{1}}
		} else {
			p.counts = s.Counts(b.Events, o.rows).Capped(p.countLimit)
		}
	case First, Last, ArgMin, ArgMax:
		p.contenders, p.least.Margin = m.contenders(s, b, cols, o.rows)
	case StdDev:
		for i, row := range o.rows {
			distance := o.numbers[i] - p.sum/p.count
			p.squares += b.Events.P(int(row)) * distance * distance
		}
	}
	return p
}

func (m Measure) countLimit() int {
	if m.RowBound != nil {
		return math.MaxInt32
	}
	return int(max(0, min(m.Bound, math.MaxInt32-1))) + 1
}

// merge returns the partial for two sets of tuples that are independent.
func (m Measure) merge(p, q *partial, dict *tuple.Dictionary) partial {
	merged := partial{
		tuples: p.tuples + q.tuples, count: p.count + q.count, sum: p.sum + q.sum,
		low: min(p.low, q.low), high: max(p.high, q.high), inherited: p.inherited + q.inherited,
		variance: p.variance.Merge(q.variance), least: p.least.Merge(q.least), squares: p.squares + q.squares,
	}
	switch {
	case m.Function == Chance:
		merged.counts = p.counts.Merge(q.counts).Capped(p.countLimit)
		merged.countLimit = p.countLimit
	case m.Chooses():
		merged.contenders = m.mergeContenders(p.contenders, q.contenders, dict)
	case m.Function == StdDev && p.count > 0 && q.count > 0:
		// This is the update of Chan, Golub and LeVeque, which subtracts no large squares.
		apart := p.sum/p.count - q.sum/q.count
		merged.squares += apart * apart * p.count * q.count / merged.count
	}
	return merged
}

// given returns the partial given that some tuple exists, which has the probability some.
func (p partial) given(some float64) partial {
	if some >= 1 || p.tuples == 0 {
		return p
	}
	if p.counts.P != nil && p.counts.Least == 0 {
		p.counts.P = slices.Clone(p.counts.P)
		p.counts.P[0] = max(0, p.counts.P[0]-(1-some))
	}
	// Later periods can make a tracked thing less likely than its tuples were.
	some = max(some, p.count/float64(p.tuples))
	meanSquare := (p.variance.Value + p.sum*p.sum) / some
	p.count /= some
	p.sum /= some
	p.squares /= some
	p.variance.Value = max(0, meanSquare-p.sum*p.sum)
	return p
}

func (p *partial) floats() []*float64 {
	return []*float64{
		&p.count, &p.sum, &p.low, &p.high, &p.inherited,
		&p.variance.Value, &p.variance.Margin, &p.counts.Margin, &p.least.Margin,
	}
}

func (m Measure) encode(e *snapshot.Encoder, p *partial) {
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
	if m.Chooses() {
		m.encodeContenders(e, p.contenders)
	} else if m.Function == StdDev {
		e.Float(p.squares)
	}
}

func (m Measure) decode(d *snapshot.Decoder) (p partial) {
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
	if m.Chooses() {
		p.contenders = m.decodeContenders(d)
	} else if m.Function == StdDev {
		p.squares = d.Float()
	}
	return p
}
