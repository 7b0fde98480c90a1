package operators

import (
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/probops"
)

// faint is the probability that rounding may leave of an impossible event.
const faint = 1e-12

// A weight is a probability, with its event if it is uncertain and has one. The
// chances of a chain's links have none, and nor has anything made from them.
type weight struct {
	p     float64
	event *probops.Event
}

func sure() weight { return weight{p: 1} }

func weightOf(e probops.Event) weight {
	switch {
	case e.P() == 0:
		return weight{}
	case e.P() > 1-faint:
		return sure()
	}
	kept := e // so that only an uncertain event is allocated
	return weight{p: e.P(), event: &kept}
}

// and multiplies two weights. With no solver they must be independent.
func (w weight) and(other weight, s *probops.Solver) weight {
	switch {
	case w == sure():
		return other
	case other == sure():
		return w
	case w.event == nil || other.event == nil:
		return weight{p: float64(w.p * other.p)}
	case s == nil:
		return weightOf(probops.AndIndependent(*w.event, *other.event))
	}
	return weightOf(s.And(*w.event, *other.event))
}

// or adds two weights that exclude each other.
func (w weight) or(other weight) weight {
	switch {
	case w.p == 0:
		return other
	case other.p == 0:
		return w
	case w.event == nil || other.event == nil:
		return weight{p: w.p + other.p}
	}
	return weightOf(probops.OrExclusive(*w.event, *other.event))
}

func (w weight) not() weight {
	switch {
	case w.event != nil:
		return weightOf(probops.Not(*w.event))
	case w.p > 1-faint:
		return weight{}
	}
	return weight{p: 1 - w.p}
}

// asEvent returns the weight's event, or else a new one that is independent of all others.
func (w weight) asEvent(mint *probops.Mint) probops.Event {
	switch {
	case w.event != nil:
		return *w.event
	case w.p < faint:
		return probops.Event{}
	case w.p > 1-faint:
		return probops.Certain()
	}
	return mint.Events([]float64{w.p}, nil).At(0)
}

// The forms in which a weight is written.
const (
	zeroWeight = iota
	sureWeight
	bareWeight
	eventWeight
)

func (w weight) encode(e *snapshot.Encoder) {
	switch {
	case w.event != nil:
		e.Uint(eventWeight)
		e.Event(*w.event)
	case w.p == 0:
		e.Uint(zeroWeight)
	case w.p == 1:
		e.Uint(sureWeight)
	default:
		e.Uint(bareWeight)
		e.Float(w.p)
	}
}

func decodeWeight(d *snapshot.Decoder) weight {
	switch d.Uint() {
	case eventWeight:
		return weightOf(d.Event())
	case sureWeight:
		return sure()
	case bareWeight:
		return weight{p: d.Float()}
	}
	return weight{}
}

func encodeWeights(e *snapshot.Encoder, weights []weight) {
	e.Len(len(weights))
	for _, w := range weights {
		w.encode(e)
	}
}

func decodeWeights(d *snapshot.Decoder) (weights []weight) {
	for range d.Len() {
		weights = append(weights, decodeWeight(d))
	}
	return weights
}
