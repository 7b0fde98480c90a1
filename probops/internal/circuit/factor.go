package circuit

import "slices"

// If clauses are the cross product of two sets of smaller clauses, each conjunct
// on one side meets each on the other in some clause. So conjuncts that never
// meet are on the same side, and a side is found as a component of the graph of
// not meeting (Golumbic, Mintz and Rotics, "Factoring and recognition of
// read-once functions using cographs and normality", 2006). Counting the clauses
// then confirms the product.

// factor returns the disjunction of the clauses as a product, if it is one.
func (c *Circuit) factor(clauses []Node) (Node, bool) {
	far := c.farSide(clauses)
	if len(far) == 0 {
		return False, false
	}
	c.stamp++
	for _, n := range far {
		c.gates[n].stamp = c.stamp
	}
	var nearClauses, farClauses, nearHalf, farHalf []Node
	for i := range clauses {
		nearHalf = nearHalf[:0]
		farHalf = farHalf[:0]
		for _, n := range c.conjuncts(clauses, i) {
			if c.gates[n].stamp == c.stamp {
				farHalf = append(farHalf, n)
			} else {
				nearHalf = append(nearHalf, n)
			}
		}
		nearClauses = append(nearClauses, c.And(nearHalf...))
		farClauses = append(farClauses, c.And(farHalf...))
	}
	nearClauses = distinct(nearClauses)
	farClauses = distinct(farClauses)
	if len(nearClauses)*len(farClauses) != len(clauses) {
		return False, false
	}
	return c.And(c.Or(nearClauses...), c.Or(farClauses...)), true
}

// distinct sorts nodes in place, and drops repeats.
func distinct(nodes []Node) []Node {
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// An occurrence is a link in the list of the clauses that hold one conjunct.
type occurrence struct{ clause, next int32 }

// farSide returns the conjuncts that may be on the other side from the first.
func (c *Circuit) farSide(clauses []Node) []Node {
	// A conjunct's mark holds the head of its list, and the last round in which it was met.
	c.stamp++
	var far []Node
	occurrences := make([]occurrence, 1, 1+2*len(clauses))
	for i := range clauses {
		for _, n := range c.conjuncts(clauses, i) {
			m := &c.gates[n].mark
			if m.stamp != c.stamp {
				*m = mark{stamp: c.stamp}
				far = append(far, n)
			}
			occurrences = append(occurrences, occurrence{int32(i), m.number})
			m.number = int32(len(occurrences) - 1)
		}
	}
	c.spend(len(occurrences))
	near := []Node{far[0]}
	far = far[1:]
	for round := 0; round < len(near) && len(far) > 0; round++ {
		for at := c.gates[near[round]].number; at != 0; at = occurrences[at].next {
			for _, n := range c.conjuncts(clauses, int(occurrences[at].clause)) {
				c.gates[n].weight = float64(round + 1)
			}
		}
		c.spend(len(far))
		met := far[:0]
		for _, n := range far {
			if c.gates[n].weight == float64(round+1) {
				met = append(met, n)
			} else {
				near = append(near, n)
			}
		}
		far = met
	}
	return far
}
