package circuit

import (
	"encoding/binary"
	"math"
	"slices"
)

// A Term is a formula with a weight that counts in the worlds where it holds.
type Term struct {
	Node   Node
	Weight float64
}

// An Outcome is a total weight and its probability.
type Outcome struct{ Weight, P float64 }

// A Statistic describes, as a T, the total weight of the terms that hold.
type Statistic[T any] interface {
	// Add totals two weights.
	Add(a, b float64) float64
	// Exclusive describes outcomes of which at most one occurs.
	Exclusive([]Outcome) T
	// Independent describes the total of two independent totals.
	Independent(a, b T) T
	// Mixture describes a total that is parts[i] with probability p[i].
	Mixture(p []float64, parts []T) T
}

// Describe returns the exact statistic of the terms, but for those that were
// too entangled to solve, which it returns. They are independent of the others.
func Describe[T any](c *Circuit, statistic Statistic[T], terms []Term) (exact T, unsolved []Term) {
	e := expansion[T]{Circuit: c, Statistic: statistic, memo: make(map[string]T)}
	var solved []T
	for _, part := range e.parts(terms) {
		var t T
		order, size := c.walk(nodesOf(part))
		if !c.isHopeless(len(part), order, size) && c.attempt(size, func() { t = e.connected(part) }) {
			solved = append(solved, t)
		} else {
			unsolved = append(unsolved, part...)
		}
	}
	return Total(statistic, solved), unsolved
}

// isHopeless guesses whether so many terms, over the given nodes, are too entangled to solve
// with what is left of the budget.
//
// Where each block meets many others, as in the pairs of a self-join, no part splits off
// until about that many have been expanded. The branches then grow as the square of it, at
// best. Terms that differ only in the alternatives that they take add no meetings.
func (c *Circuit) isHopeless(terms int, nodes []Node, size int) bool {
	const fewTerms = 1000
	if !c.budget.Hasty || terms < fewTerms && c.budget.Period > 0 {
		return false
	}
	alternatives := make(map[int32]int)
	pairings := 0 // the sum of the squares of those numbers
	for _, n := range nodes {
		g := &c.gates[n]
		if g.kind == literal {
			pairings += 2*alternatives[g.block] + 1
			alternatives[g.block]++
		}
	}
	meetings := min(2*terms/max(1, pairings), len(alternatives))
	return meetings*meetings*size > 2*c.allowance(size)
}

// An expansion splits terms into independent parts, and solves a part that will
// not split for each outcome of one block, as [Circuit.Probability] does.
type expansion[T any] struct {
	*Circuit
	Statistic[T]
	memo map[string]T
}

// parts merges the terms that have the same formula, and splits the rest.
func (e *expansion[T]) parts(terms []Term) [][]Term {
	e.stamp++
	merged := make([]Term, 0, len(terms))
	for _, term := range terms {
		m := &e.gates[term.Node].mark
		switch {
		case term.Node == False:
		case m.stamp == e.stamp:
			merged[m.number].Weight = e.Add(merged[m.number].Weight, term.Weight)
		default:
			*m = mark{stamp: e.stamp, number: int32(len(merged))}
			merged = append(merged, term)
		}
	}
	positions := e.split(nodesOf(merged))
	parts := make([][]Term, len(positions))
	for i := range parts {
		parts[i] = pick(merged, positions[i])
	}
	return parts
}

// Total combines independent parts by halves, so that most merges are small.
func Total[T any](statistic Statistic[T], parts []T) T {
	switch len(parts) {
	case 0:
		return statistic.Exclusive(nil)
	case 1:
		return parts[0]
	}
	return statistic.Independent(Total(statistic, parts[:len(parts)/2]), Total(statistic, parts[len(parts)/2:]))
}

func (e *expansion[T]) connected(terms []Term) T {
	compound := func(t Term) bool { return e.gates[t.Node].kind != literal }
	if len(terms) == 1 || !slices.ContainsFunc(terms, compound) {
		outcomes := make([]Outcome, len(terms))
		for i, term := range terms {
			outcomes[i] = Outcome{term.Weight, e.exact(term.Node)}
		}
		return e.Exclusive(outcomes)
	}
	var key []byte
	for _, term := range terms {
		key = binary.LittleEndian.AppendUint32(key, uint32(term.Node))
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(term.Weight))
	}
	t, ok := e.memo[string(key)]
	if !ok {
		t = e.expand(terms)
		if !e.exhausted() {
			e.memo[string(key)] = t
		}
	}
	return t
}

// stepsPerPart is about what it costs to describe one part and merge it.
const stepsPerPart = 8

func (e *expansion[T]) expand(terms []Term) T {
	var weights []float64
	var results []T
	for weight, nodes := range e.branches(nodesOf(terms)) {
		rest := slices.Clone(terms)
		for i, n := range nodes {
			rest[i].Node = n
		}
		var solved []T
		for _, part := range e.parts(rest) {
			e.spend(stepsPerPart)
			if e.exhausted() {
				return e.Exclusive(nil)
			}
			solved = append(solved, e.connected(part))
		}
		weights = append(weights, weight)
		results = append(results, Total(e.Statistic, solved))
	}
	if e.exhausted() {
		return e.Exclusive(nil)
	}
	return e.Mixture(weights, results)
}

func nodesOf(terms []Term) []Node {
	nodes := make([]Node, len(terms))
	for i, term := range terms {
		nodes[i] = term.Node
	}
	return nodes
}

// Variance returns the variance of the terms' sum from the covariance of each
// pair that shares a block, and whether the budget lasted. That takes polynomial
// time for many formulas whose expansion does not.
func (c *Circuit) Variance(terms []Term) (variance float64, ok bool) {
	order, size := c.walk(nodesOf(terms))
	if c.isHopeless(len(terms), order, size) {
		return 0, false
	}
	ok = c.attempt(size, func() {
		users := make(map[int32][]int) // by block, the terms so far that depend on it
		for i := 0; i < len(terms) && !c.exhausted(); i++ {
			a := terms[i]
			p := c.exact(a.Node)
			variance += a.Weight * a.Weight * p * (1 - p)
			for _, j := range c.neighbours(a.Node, i, users) {
				b := terms[j]
				variance += 2 * a.Weight * b.Weight * (c.exact(c.And(a.Node, b.Node)) - p*c.exact(b.Node))
			}
		}
	})
	return max(0, variance), ok
}

// neighbours returns the earlier terms that share a block with n, which is term
// i, and adds it to the users.
func (c *Circuit) neighbours(n Node, i int, users map[int32][]int) (earlier []int) {
	order, _ := c.walk([]Node{n})
	for _, n := range order {
		g := &c.gates[n]
		if g.kind == literal && c.blocks[g.block].stamp != c.stamp {
			c.blocks[g.block].stamp = c.stamp
			earlier = append(earlier, users[g.block]...)
			users[g.block] = append(users[g.block], i)
		}
	}
	c.spend(len(earlier))
	slices.Sort(earlier)
	return slices.Compact(earlier)
}
