// Package probops builds events, the conditions under which tuples exist, and
// gives their possible-worlds probabilities. It knows nothing of streams.
package probops

// An atom names one source event: a block of alternatives in its high bits and
// one of those alternatives in its low bits. Different blocks are independent;
// different atoms of one block exclude each other. The numbers are identities
// only, and must never decide an order or seed a sample.
type atom uint64

const alternativeBits = 24

// MaxEvents is the most source events that one call of [Mint.Events] can make.
const MaxEvents = 1 << alternativeBits

func (a atom) block() uint64 { return uint64(a) >> alternativeBits }

// A formula combines events. It is immutable, so events may share it.
type formula struct {
	op   connective
	args []Event
}

type connective uint8

const (
	opAnd connective = iota
	opOr
	opNot
)

// An Event is the condition under which a tuple exists: a constant, one source
// event, or a formula over source events.
type Event struct {
	p       float64
	atom    atom
	formula *formula
}

// Certain returns the event that always holds.
func Certain() Event { return Event{p: 1} }

// P returns the event's probability.
func (e Event) P() float64 { return e.p }
