// Package probops builds events, the conditions under which tuples exist, and
// gives their possible-worlds probabilities. It knows nothing of streams.
//
// This package may change in any release: programs use package surmise.
package probops

import "github.com/surmise-spe/surmise/probops/internal/circuit"

// An atom names one source event: a block of alternatives in its high bits and
// one of those alternatives in its low bits. Different blocks are independent;
// different atoms of one block exclude each other. The numbers are identities
// only, and must never decide an order or seed a sample.
type atom uint64

const alternativeBits = 24

// maxEvents is the most source events that one call of [Mint.Events] can make.
const maxEvents = 1 << alternativeBits

func (a atom) block() uint64 { return uint64(a) >> alternativeBits }

// A formula combines events. It is immutable, so events may share it.
type formula struct {
	op   connective
	args []Event
	// margin bounds the error of the event's probability, if that was sampled.
	margin float64
}

type connective uint8

const (
	opAnd connective = iota
	opOr
	opNot
	opAll // an opAnd that may be one link of a long chain of them
)

// An Event is the condition under which a tuple exists: a constant, one source
// event, or a formula over source events. The zero Event never holds.
type Event struct {
	p       float64
	atom    atom
	formula *formula
}

// Certain returns the event that always holds.
func Certain() Event { return Event{p: 1} }

// P returns the event's probability.
func (e Event) P() float64 { return e.p }

// Margin returns a bound on the error of P that holds with [Confidence]. It is
// 0 if P is exact.
func (e Event) Margin() float64 {
	if e.formula == nil {
		return 0
	}
	return e.formula.margin
}

// Confidence is the least probability that a sampled figure is within its margin.
const Confidence = 1 - circuit.Risk

// Possible reports whether the event can hold, as one estimated at 0 still may.
func (e Event) Possible() bool { return e.p > 0 || e.Margin() > 0 }

func (e Event) isCertain() bool { return e.formula == nil && e.p >= 1 }

func (e Event) is(op connective) bool { return e.formula != nil && e.formula.op == op }

// combined returns the event that applies op to the arguments, and keeps the slice.
func combined(op connective, p, margin float64, args ...Event) Event {
	if p == 0 && margin == 0 {
		return Event{}
	}
	return Event{p: p, formula: &formula{op: op, args: args, margin: margin}}
}

// Not returns the event that e does not hold.
func Not(e Event) Event {
	if !e.Possible() {
		return Certain()
	}
	return combined(opNot, circuit.Complement(e.p), e.Margin(), e)
}

// OrIndependent is [Solver.Or] for two events that are known to be independent.
// It takes constant time, however large they are.
func OrIndependent(a, b Event) Event {
	switch {
	case a.isCertain() || !b.Possible():
		return a
	case b.isCertain() || !a.Possible():
		return b
	}
	return combined(opOr, circuit.Either(a.p, b.p), min(1, a.Margin()+b.Margin()), a, b)
}

// AndIndependent is [Solver.And] for two events that are known to be independent.
// It takes constant time, however large they are.
func AndIndependent(a, b Event) Event {
	switch {
	case b.isCertain() || !a.Possible():
		return a
	case a.isCertain() || !b.Possible():
		return b
	}
	return product(opAll, a, b)
}

func product(op connective, a, b Event) Event {
	margin := a.Margin()*b.p + b.Margin()*(a.p+a.Margin())
	return combined(op, a.p*b.p, min(1, margin), a, b)
}

// OrExclusive is [Solver.Or] for two events that are known to exclude each other.
// It takes constant time, however large they are.
func OrExclusive(a, b Event) Event {
	switch {
	case !b.Possible():
		return a
	case !a.Possible():
		return b
	}
	return combined(opOr, min(1, a.p+b.p), min(1, a.Margin()+b.Margin()), a, b)
}
