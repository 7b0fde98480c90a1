package circuit

import (
	"iter"
	"slices"
)

// walk returns the nodes under the roots, arguments first, and the size of the
// formula. The list is valid until the next walk.
func (c *Circuit) walk(roots []Node) (order []Node, size int) {
	c.stamp++
	c.order = c.order[:0]
	for _, root := range roots {
		size += c.visit(root)
	}
	c.spend(size)
	return c.order, size
}

func (c *Circuit) visit(n Node) (size int) {
	g := &c.gates[n]
	if g.stamp == c.stamp {
		return 1
	}
	g.mark = mark{stamp: c.stamp}
	for _, arg := range g.args {
		size += c.visit(arg)
	}
	c.order = append(c.order, n)
	return size + 2
}

// split sorts the positions of the roots into parts that share no block, and so
// are independent.
func (c *Circuit) split(roots []Node) [][]int32 {
	c.stamp++
	sets := make(disjointSets, len(roots))
	for i, root := range roots {
		sets[i] = int32(i)
		c.spend(c.claim(root, int32(i), sets))
	}
	return sets.parts()
}

// claim marks everything under n as its owner's, and unites the owner with those
// that came there first. It returns the steps taken.
func (c *Circuit) claim(n Node, owner int32, sets disjointSets) (steps int) {
	g := &c.gates[n]
	m := &g.mark
	if g.kind == literal {
		m = &c.blocks[g.block]
	}
	if m.stamp == c.stamp {
		sets.unite(m.number, owner)
		return 1
	}
	*m = mark{stamp: c.stamp, number: owner}
	for _, arg := range g.args {
		steps += c.claim(arg, owner, sets)
	}
	return steps + 1
}

// disjointSets holds each element's parent. A set's root is its least element.
type disjointSets []int32

func (s disjointSets) root(i int32) int32 {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

func (s disjointSets) unite(i, j int32) {
	i = s.root(i)
	j = s.root(j)
	s[max(i, j)] = min(i, j)
}

func (s disjointSets) parts() [][]int32 {
	sizes := make([]int32, len(s)) // by root; then the root's part
	count := 0
	for i := range s {
		s[i] = s.root(int32(i))
		sizes[s[i]]++
		if s[i] == int32(i) {
			count++
		}
	}
	parts := make([][]int32, 0, count)
	free := make([]int32, len(s))
	for i, root := range s {
		if root == int32(i) {
			parts = append(parts, free[:0])
			free = free[sizes[i]:]
			sizes[i] = int32(len(parts) - 1)
		}
		parts[sizes[root]] = append(parts[sizes[root]], int32(i))
	}
	return parts
}

func pick[T any](all []T, positions []int32) []T {
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = all[position]
	}
	return picked
}

// pivot chooses the block to expand on, and returns its literals. It is the one
// that most paths lead to. Of equals it is the middle one, which halves a chain.
func (c *Circuit) pivot(roots []Node) []Node {
	order, _ := c.walk(roots)
	for _, root := range roots {
		c.gates[root].weight++
	}
	var blocks []int32
	most := 0.0
	for _, n := range slices.Backward(order) {
		g := &c.gates[n]
		for _, arg := range g.args {
			c.gates[arg].weight += g.weight
		}
		if g.kind != literal {
			continue
		}
		block := &c.blocks[g.block]
		if block.stamp != c.stamp {
			*block = mark{stamp: c.stamp}
			blocks = append(blocks, g.block)
		}
		block.weight += g.weight
		most = max(most, block.weight)
	}
	blocks = slices.DeleteFunc(blocks, func(b int32) bool { return c.blocks[b].weight < most })
	slices.Sort(blocks)
	var literals []Node
	for _, n := range order {
		g := &c.gates[n]
		if g.kind == literal && g.block == blocks[len(blocks)/2] {
			literals = append(literals, n)
		}
	}
	return literals
}

// branches yields, for each outcome of the pivot block, its probability and what
// the roots become given that outcome. This is Shannon's expansion.
func (c *Circuit) branches(roots []Node) iter.Seq2[float64, []Node] {
	return func(yield func(float64, []Node) bool) {
		literals := c.pivot(roots)
		block := c.gates[literals[0]].block
		taken := 0.0
		for _, chosen := range literals {
			p := c.gates[chosen].p
			taken += p
			if c.exhausted() || !yield(p, c.given(roots, block, chosen)) {
				return
			}
		}
		rest := Complement(taken)
		if rest > 0 && !c.exhausted() {
			yield(rest, c.given(roots, block, False))
		}
	}
}

// given returns the roots with the chosen literal true, and the block's others false.
func (c *Circuit) given(roots []Node, block int32, chosen Node) []Node {
	order, _ := c.walk(roots)
	var args []Node
	// Each node's mark holds what it becomes.
	become := func(dst, nodes []Node) []Node {
		for _, n := range nodes {
			dst = append(dst, Node(c.gates[n].number))
		}
		return dst
	}
	for _, n := range order {
		g := &c.gates[n]
		becomes := n
		args = become(args[:0], g.args)
		switch {
		case n == chosen:
			becomes = True
		case g.kind == literal && g.block == block:
			becomes = False
		case slices.Equal(args, g.args):
		case g.kind == not:
			becomes = c.Not(args[0])
		default:
			becomes = c.join(g.kind, args)
		}
		c.gates[n].number = int32(becomes)
	}
	return become(make([]Node, 0, len(roots)), roots)
}
