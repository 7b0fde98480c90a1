package probops

import (
	"context"

	"github.com/surmise-spe/surmise/probops/internal/circuit"
)

// A Solver combines events and finds their probabilities, by the cheapest means
// that is exact: arithmetic for source events and independent parts, then
// expansion of what is shared. If that outruns its budget, it samples.
//
// The budget is for the solver's whole life, which should be one period of one
// operator. The same calls in the same order give the same results.
type Solver struct {
	// Hasty, if set before its first use, makes it sample a statistic of densely entangled
	// events at once, where it would otherwise spend its budget first.
	Hasty bool

	ctx      context.Context
	circuit  *circuit.Circuit // nil until it is needed
	compiled map[*formula]circuit.Node
	supports map[*formula]support
	sampled  bool

	// Scratch space for source events.
	seen   map[atom]bool
	blocks map[uint64]int
	masses []float64
}

// NewSolver returns a solver that gives up when ctx ends.
func NewSolver(ctx context.Context) *Solver { return &Solver{ctx: ctx} }

// Err returns the context's error if the solver gave up. Its results are then
// meaningless.
func (s *Solver) Err() error {
	if s.circuit == nil {
		return nil
	}
	return s.circuit.Err()
}

// Sampled reports whether any result so far had to be sampled.
func (s *Solver) Sampled() bool { return s.sampled }

// And returns the event that both a and b hold.
func (s *Solver) And(a, b Event) Event {
	switch {
	case b.isCertain() || !a.Possible() || a == b:
		return a
	case a.isCertain() || !b.Possible():
		return b
	case !s.dependent(a, b):
		return product(opAnd, a, b)
	case a.formula == nil && b.formula == nil:
		return Event{} // they are alternatives
	}
	if p, ok := s.given(a, b); ok {
		return combined(opAnd, a.p*p, 0, a, b)
	}
	if p, ok := s.given(b, a); ok {
		return combined(opAnd, b.p*p, 0, a, b)
	}
	return s.solve(opAnd, []Event{a, b})
}

// Or returns the event that any of those at the given rows holds.
func (s *Solver) Or(es Events, rows []int32) Event {
	switch {
	case len(rows) == 0:
		return Event{}
	case len(rows) == 1 || es.AllCertain():
		return es.At(int(rows[0]))
	}
	args := make([]Event, 0, len(rows))
	onlyAtoms := true
	for _, row := range rows {
		e := es.At(int(row))
		if e.isCertain() {
			return Certain()
		}
		if e.Possible() {
			args = append(args, e)
			onlyAtoms = onlyAtoms && e.formula == nil
		}
	}
	switch {
	case len(args) == 1:
		return args[0]
	case onlyAtoms:
		return combined(opOr, s.orOfAtoms(args), 0, args...)
	}
	return s.solve(opOr, args)
}

// orOfAtoms adds within blocks and multiplies across them.
func (s *Solver) orOfAtoms(args []Event) (p float64) {
	if p, ok := orInOrder(args); ok {
		return p
	}
	s.seen = circuit.Emptied(s.seen)
	s.blocks = circuit.Emptied(s.blocks)
	s.masses = s.masses[:0]
	for _, e := range args {
		if s.seen[e.atom] {
			continue
		}
		s.seen[e.atom] = true
		if i, ok := s.blocks[e.atom.block()]; ok {
			s.masses[i] += e.p
		} else {
			s.blocks[e.atom.block()] = len(s.masses)
			s.masses = append(s.masses, e.p)
		}
	}
	for _, mass := range s.masses {
		p = circuit.Either(p, min(1, mass))
	}
	return p
}

func (s *Solver) solve(op connective, args []Event) Event {
	if s.Err() != nil {
		return Event{}
	}
	s.reset()
	p, margin := s.circuit.Probability(s.gate(&formula{op: op, args: args}))
	s.sampled = s.sampled || margin > 0
	return combined(op, p, margin, args...)
}

// reset readies the circuit for a new problem.
func (s *Solver) reset() {
	if s.circuit == nil {
		budget := circuit.PeriodBudget()
		budget.Hasty = s.Hasty
		s.circuit = circuit.New(s.ctx, budget)
	}
	s.circuit.Reset()
	s.compiled = circuit.Emptied(s.compiled)
}

func (s *Solver) compile(e Event) circuit.Node {
	switch {
	case !e.Possible():
		return circuit.False
	case e.isCertain():
		return circuit.True
	case e.formula == nil:
		return s.circuit.Literal(e.atom.block(), uint64(e.atom), e.p)
	}
	n, ok := s.compiled[e.formula]
	if !ok {
		n = s.gate(e.formula)
		s.compiled[e.formula] = n
		if e.formula.margin == 0 {
			s.circuit.Know(n, e.p)
		}
	}
	return n
}

func (s *Solver) gate(f *formula) circuit.Node {
	switch f.op {
	case opNot:
		return s.circuit.Not(s.compile(f.args[0]))
	case opAnd:
		return s.circuit.And(s.compile(f.args[0]), s.compile(f.args[1]))
	case opAll:
		return s.circuit.And(s.flatten(nil, f, make(map[*formula]bool))...)
	default:
		return s.circuit.Or(s.flatten(nil, f, make(map[*formula]bool))...)
	}
}

// flatten looks through nested formulas of one connective. A window makes long
// chains of them, and flattening each link apart would take quadratic time.
func (s *Solver) flatten(dst []circuit.Node, f *formula, seen map[*formula]bool) []circuit.Node {
	for _, arg := range f.args {
		if !arg.is(f.op) {
			dst = append(dst, s.compile(arg))
		} else if !seen[arg.formula] {
			seen[arg.formula] = true
			dst = s.flatten(dst, arg.formula, seen)
		}
	}
	return dst
}
