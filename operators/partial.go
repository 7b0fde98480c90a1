package operators

import (
	"math"
	"math/bits"

	"github.com/surmise-spe/surmise/internal/snapshot"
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
}

// partials has a partial for each measure of an [Aggregate].
type partials []partial

func (ps partials) merge(later partials) partials {
	merged := make(partials, len(ps))
	for i := range ps {
		p, q := &ps[i], &later[i]
		merged[i] = partial{
			tuples: p.tuples + q.tuples, count: p.count + q.count, sum: p.sum + q.sum,
			low: min(p.low, q.low), high: max(p.high, q.high), inherited: p.inherited + q.inherited,
			variance: p.variance.Merge(q.variance), least: p.least.Merge(q.least),
		}
		if p.counts.P != nil {
			merged[i].counts = p.counts.Merge(q.counts)
		}
	}
	return merged
}

func (p *partial) floats() []*float64 {
	return []*float64{&p.count, &p.sum, &p.low, &p.high, &p.inherited, &p.variance.Value, &p.variance.Margin, &p.counts.Margin, &p.least.Margin}
}

func (ps partials) encode(e *snapshot.Encoder) {
	e.Len(len(ps))
	for _, p := range ps {
		e.Int(p.tuples)
		for _, f := range p.floats() {
			// With its bytes reversed, a round number is a short varint.
			e.Uint(bits.ReverseBytes64(math.Float64bits(*f)))
		}
		e.Int(int64(p.counts.Least))
		e.Floats(p.counts.P)
		e.Len(len(p.least.Keys))
		for _, key := range p.least.Keys {
			e.Int(key.Value)
			e.Float(key.P)
		}
	}
}

func (partials) decode(d *snapshot.Decoder) partials {
	ps := make(partials, d.Len())
	for i := range ps {
		p := &ps[i]
		p.tuples = d.Int()
		for _, f := range p.floats() {
			*f = math.Float64frombits(bits.ReverseBytes64(d.Uint()))
		}
		p.counts.Least, p.counts.P = int(d.Int()), d.Floats()
		for range d.Len() {
			p.least.Keys = append(p.least.Keys, probops.Key{Value: d.Int(), P: d.Float()})
		}
	}
	return ps
}
