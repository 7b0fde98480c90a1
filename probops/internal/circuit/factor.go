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
	var sides [2][]Node
	var halves [2][]Node
	for i := range clauses {
		halves[0], halves[1] = halves[0][:0], halves[1][:0]
		for _, n := range c.conjuncts(clauses, i) {
			if c.gates[n].stamp == c.stamp {
				halves[1] = append(halves[1], n)
			} else {
				halves[0] = append(halves[0], n)
			}
		}
		for s, half := range halves {
			sides[s] = append(sides[s], c.And(half...))
		}
	}
	for s := range sides {
		slices.Sort(sides[s])
		sides[s] = slices.Compact(sides[s])
	}
	if len(sides[0])*len(sides[1]) != len(clauses) {
		return False, false
	}
	return c.And(c.Or(sides[0]...), c.Or(sides[1]...)), true
}

// An occurrence is a link in the list of the clauses that hold one conjunct.
type occurrence struct{ clause, next int32 }

// farSide returns the conjuncts that may be on the other side from the first.
func (c *Circuit) farSide(clauses []Node) []Node {
	// A conjunct's mark holds the head of its list, and the last turn on which it was met.
	c.stamp++
	var far []Node
	occurrences := make([]occurrence, 1, 1+2*len(clauses))
	for i := range clauses {
		for _, n := range c.conjuncts(clauses, i) {
			m := &c.gates[n].mark
			if m.stamp != c.stamp {
				*m, far = mark{stamp: c.stamp}, append(far, n)
			}
			occurrences = append(occurrences, occurrence{int32(i), m.number})
			m.number = int32(len(occurrences) - 1)
		}
	}
	c.spend(len(occurrences))
	near, far := []Node{far[0]}, far[1:]
	for turn := 0; turn < len(near) && len(far) > 0; turn++ {
		for at := c.gates[near[turn]].number; at != 0; at = occurrences[at].next {
			for _, n := range c.conjuncts(clauses, int(occurrences[at].clause)) {
				c.gates[n].weight = float64(turn + 1)
			}
		}
		c.spend(len(far))
		met := far[:0]
		for _, n := range far {
			if c.gates[n].weight == float64(turn+1) {
				met = append(met, n)
			} else {
				near = append(near, n)
			}
		}
		far = met
	}
	return far
}
