// Package circuit finds the probabilities of formulas over blocks of
// alternatives: exactly within a budget, or else by sampling.
//
// Equal formulas are one node, so a probability that is stored on a node is
// remembered for every path that leads there. Nodes and blocks are numbered in
// order of first use, so no result depends on the caller's own numbers.
package circuit

import (
	"context"
	"encoding/binary"
)

// A Node is a formula in a [Circuit].
type Node int32

// The constants.
const (
	False Node = iota
	True
)

type kind uint8

const (
	constant kind = iota
	literal
	and
	or
	not
)

type gate struct {
	kind  kind
	known bool  // p is valid
	block int32 // of a literal
	p     float64
	args  []Node // in ascending order
	mark
}

// A mark is scratch space for one traversal, and is valid while its stamp is
// the circuit's.
type mark struct {
	stamp  uint64
	number int32
	weight float64
}

// A Circuit holds the formulas of one problem at a time.
type Circuit struct {
	gates  []gate
	blocks []mark
	stamp  uint64
	meter

	byShape map[string]Node
	byAtom  map[uint64]Node
	byBlock map[uint64]int32
	key     []byte
	order   []Node
}

// New returns an empty circuit that gives up when ctx ends.
func New(ctx context.Context, budget Budget) *Circuit {
	c := &Circuit{meter: meter{ctx: ctx, budget: budget}}
	c.Reset()
	return c
}

// Reset forgets every formula, but not what has been spent.
func (c *Circuit) Reset() {
	c.gates = append(c.gates[:0], gate{known: true}, gate{known: true, p: 1})
	c.blocks = c.blocks[:0]
	c.byShape = Emptied(c.byShape)
	c.byAtom = Emptied(c.byAtom)
	c.byBlock = Emptied(c.byBlock)
}

// Emptied returns an empty map, which is m unless clearing m would make every
// later small problem pay for one large one.
func Emptied[K comparable, V any](m map[K]V) map[K]V {
	const worthKeeping = 256
	if m == nil || len(m) > worthKeeping {
		return make(map[K]V)
	}
	clear(m)
	return m
}

// Literal returns the formula that says that a block takes one alternative.
func (c *Circuit) Literal(block, atom uint64, p float64) Node {
	if n, ok := c.byAtom[atom]; ok {
		return n
	}
	number, ok := c.byBlock[block]
	if !ok {
		number = int32(len(c.blocks))
		c.byBlock[block] = number
		c.blocks = append(c.blocks, mark{})
	}
	n := Node(len(c.gates))
	c.byAtom[atom] = n
	c.gates = append(c.gates, gate{kind: literal, known: true, block: number, p: p})
	return n
}

// And returns the conjunction of the arguments.
func (c *Circuit) And(args ...Node) Node { return c.join(and, args) }

// Or returns the disjunction of the arguments.
func (c *Circuit) Or(args ...Node) Node { return c.join(or, args) }

// Not returns the negation of n.
func (c *Circuit) Not(n Node) Node {
	switch c.gates[n].kind {
	case constant:
		return True - n
	case not:
		return c.gates[n].args[0]
	default:
		return c.intern(not, []Node{n})
	}
}

// Know records an exact probability that the caller already has.
func (c *Circuit) Know(n Node, p float64) {
	g := &c.gates[n]
	if !g.known {
		g.known = true
		g.p = p
	}
}

// join returns an "and" or an "or", flattened and free of constants and repeats.
func (c *Circuit) join(k kind, args []Node) Node {
	neutral := False
	if k == and {
		neutral = True
	}
	flat := make([]Node, 0, len(args))
	for _, arg := range args {
		g := &c.gates[arg]
		switch {
		case g.kind == k:
			flat = append(flat, g.args...)
		case g.kind != constant:
			flat = append(flat, arg)
		case arg != neutral:
			return arg
		}
	}
	flat = distinct(flat)
	switch len(flat) {
	case 0:
		return neutral
	case 1:
		return flat[0]
	}
	return c.intern(k, flat)
}

func (c *Circuit) intern(k kind, args []Node) Node {
	c.spend(len(args))
	c.key = append(c.key[:0], byte(k))
	for _, arg := range args {
		c.key = binary.LittleEndian.AppendUint32(c.key, uint32(arg))
	}
	n, ok := c.byShape[string(c.key)]
	if !ok {
		n = Node(len(c.gates))
		c.byShape[string(c.key)] = n
		c.gates = append(c.gates, gate{kind: k, args: args})
	}
	return n
}

// conjuncts returns the arguments of an "and", or else the i-th node alone.
func (c *Circuit) conjuncts(nodes []Node, i int) []Node {
	g := &c.gates[nodes[i]]
	if g.kind == and {
		return g.args
	}
	return nodes[i : i+1]
}

// negligible is the most that rounding leaves over when probabilities that
// should sum to 1 are added up.
const negligible = 1e-12

// Complement returns 1 - p, taking what rounding left over as 0.
func Complement(p float64) float64 {
	if p > 1-negligible {
		return 0
	}
	return 1 - p
}

// Either returns the probability that one or both of two independent events
// occur. This form keeps its precision for small probabilities.
func Either(p, q float64) float64 { return p + float64(q*(1-p)) }
