package circuit

import "slices"

// A formula is solved by the first of these rules that applies.
//
//  1. Arguments that share no block are independent, and multiply.
//  2. Clauses that need different alternatives of one block exclude each other,
//     and add.
//  3. A clause that implies another is dropped: a ∨ (a ∧ b) is a.
//  4. Clauses that are a cross product are factored: ac ∨ ad ∨ bc ∨ bd is
//     (a ∨ b)(c ∨ d).
//  5. Otherwise the formula is solved for each outcome of one block.
//
// The first four take linear time, and suffice for the safe queries of Dalvi and
// Suciu ("Efficient query evaluation on probabilistic databases", 2004).

// Probability returns the probability of n, and a bound on its error that is 0
// unless it had to be sampled.
func (c *Circuit) Probability(n Node) (p, margin float64) {
	_, size := c.walk([]Node{n})
	if c.attempt(size, func() { p = c.exact(n) }) {
		return p, 0
	}
	return c.estimate(n)
}

func (c *Circuit) exact(n Node) float64 {
	g := c.gates[n]
	switch {
	case g.known || c.exhausted():
		return g.p
	case g.kind == not:
		g.p = Complement(c.exact(g.args[0]))
	default:
		g.p = min(1, c.decompose(g.kind, g.args))
	}
	if !c.exhausted() {
		c.Know(n, g.p)
	}
	return g.p
}

func (c *Circuit) decompose(k kind, args []Node) (p float64) {
	parts := c.split(args)
	if len(parts) > 1 {
		return c.independent(k, args, parts)
	}
	if k == or {
		parts := c.exclusive(args)
		if len(parts) > 1 {
			for _, part := range parts {
				p += c.exact(c.Or(part...))
			}
			return p
		}
		kept := c.absorb(args)
		if len(kept) < len(args) {
			return c.exact(c.Or(kept...))
		}
		if product, ok := c.factor(args); ok {
			return c.exact(product)
		}
	}
	for weight, rest := range c.branches(args) {
		p += weight * c.exact(c.join(k, rest))
	}
	return p
}

func (c *Circuit) independent(k kind, args []Node, parts [][]int32) float64 {
	all := 1.0
	some := 0.0
	for _, part := range parts {
		n := args[part[0]]
		if len(part) > 1 {
			n = c.join(k, pick(args, part))
		}
		p := c.exact(n)
		all *= p
		some = Either(some, p)
	}
	if k == and {
		return all
	}
	return some
}

// exclusive looks for a block of which every clause needs an alternative, and
// sorts the clauses by the one that they need.
func (c *Circuit) exclusive(clauses []Node) [][]Node {
	for _, first := range c.conjuncts(clauses, 0) {
		if c.gates[first].kind != literal {
			continue
		}
		parts := c.byAlternative(clauses, c.gates[first].block)
		if len(parts) > 1 {
			return parts
		}
	}
	return nil
}

func (c *Circuit) byAlternative(clauses []Node, block int32) (parts [][]Node) {
	c.stamp++
	for i, clause := range clauses {
		needs := c.conjuncts(clauses, i)
		c.spend(len(needs))
		at := slices.IndexFunc(needs, func(n Node) bool { return c.gates[n].kind == literal && c.gates[n].block == block })
		if at < 0 {
			return nil
		}
		needed := &c.gates[needs[at]]
		if needed.stamp != c.stamp {
			needed.mark = mark{stamp: c.stamp, number: int32(len(parts))}
			parts = append(parts, nil)
		}
		parts[needed.number] = append(parts[needed.number], clause)
	}
	return parts
}

// absorb returns the clauses that have no other clause as a conjunct.
func (c *Circuit) absorb(clauses []Node) []Node {
	c.stamp++
	c.spend(len(clauses))
	for _, clause := range clauses {
		c.gates[clause].stamp = c.stamp
	}
	isClause := func(n Node) bool { return c.gates[n].stamp == c.stamp }
	return slices.DeleteFunc(slices.Clone(clauses), func(clause Node) bool {
		return c.gates[clause].kind == and && slices.ContainsFunc(c.gates[clause].args, isClause)
	})
}
