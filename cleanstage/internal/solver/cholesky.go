package solver

// A partial sparse Cholesky factorisation, L·D·Lᵀ, of a Newton step's matrix.
//
// Two rows are neighbours if they share a variable. Eliminating a row makes all of its
// neighbours neighbours of one another, so rows go in order of least degree, and only
// while that is small. Chains, rings, ladders and trees vanish whole, in linear time, and
// conjugate gradients then take one iteration. Of whatever is left, only the diagonal is used.
//
// The order and the places of all entries are found once for a component. Each step
// then only fills in numbers, with rows that are not free cut off from the rest.

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
)

const (
	// maxDegree is the most neighbours that a row may have when it is eliminated. A
	// variable in more rows than that adds only to the diagonal.
	maxDegree = 32
	// workPerTerm limits the products in one factorisation, and so its memory.
	workPerTerm = 64
)

type cholesky struct {
	// products make the entries off the diagonal.
	products []product
	pivots   []pivot
	// neighbours has each pivot's, end to end. Fill has, for each pair of them, its entry.
	neighbours []neighbour
	fill       []int32

	entries  []float64
	diagonal []float64
	isFree   []bool
}

// A product is what one variable adds to the entry of two rows, per unit of its curvature.
type product struct {
	variable, entry int32
	rows            [2]int32
	coefficient     float64
}

// A pivot is an eliminated row, and its stretch of neighbours.
type pivot struct{ row, first, end int32 }

// A neighbour is a row, and the entry that ties it to another.
type neighbour struct{ row, entry int32 }

// A graph holds the neighbours of the rows that are not yet eliminated.
type graph struct {
	entries map[[2]int32]int32
	// adjacent still lists rows that have been eliminated. Degree does not count them.
	adjacent     [][]neighbour
	degree       []int
	isEliminated []bool
	// byDegree lists, for each small degree, rows that have had it.
	byDegree [maxDegree + 1][]int32
}

func newCholesky(rows []row, variables int) *cholesky {
	g := &graph{
		entries:      make(map[[2]int32]int32),
		adjacent:     make([][]neighbour, len(rows)),
		degree:       make([]int, len(rows)),
		isEliminated: make([]bool, len(rows)),
	}
	c := &cholesky{}
	terms := c.connect(g, rows, variables)
	for row := range int32(len(rows)) {
		g.enqueue(row)
	}
	for row := g.leastDegree(); row != none && len(c.fill) < workPerTerm*terms; row = g.leastDegree() {
		c.eliminate(g, row)
	}
	c.entries = make([]float64, len(g.entries))
	c.diagonal = make([]float64, len(rows))
	c.isFree = make([]bool, len(rows))
	return c
}

// connect ties the rows that share a variable, and returns the number of terms.
func (c *cholesky) connect(g *graph, rows []row, variables int) (terms int) {
	type use struct {
		row         int32
		coefficient float64
	}
	uses := make([][]use, variables)
	for i, r := range rows {
		terms += len(r.variables)
		for k, v := range r.variables {
			uses[v] = append(uses[v], use{int32(i), r.coefficient(k)})
		}
	}
	for v, column := range uses {
		if len(column) > maxDegree {
			continue
		}
		for i, a := range column {
			for _, b := range column[:i] {
				c.products = append(c.products, product{
					variable:    int32(v),
					entry:       g.tie(a.row, b.row),
					rows:        [2]int32{a.row, b.row},
					coefficient: a.coefficient * b.coefficient,
				})
			}
		}
	}
	return terms
}

// tie makes two rows neighbours, and returns the number of their entry.
func (g *graph) tie(a, b int32) int32 {
	pair := [2]int32{min(a, b), max(a, b)}
	if entry, ok := g.entries[pair]; ok {
		return entry
	}
	entry := int32(len(g.entries))
	g.entries[pair] = entry
	g.adjacent[a] = append(g.adjacent[a], neighbour{b, entry})
	g.adjacent[b] = append(g.adjacent[b], neighbour{a, entry})
	g.degree[a]++
	g.degree[b]++
	return entry
}

func (g *graph) enqueue(row int32) {
	degree := g.degree[row]
	if degree <= maxDegree {
		g.byDegree[degree] = append(g.byDegree[degree], row)
	}
}

// leastDegree returns the next row to eliminate, or none.
func (g *graph) leastDegree() int32 {
	for degree := range g.byDegree {
		for len(g.byDegree[degree]) > 0 {
			row := g.byDegree[degree][0]
			g.byDegree[degree] = g.byDegree[degree][1:]
			if !g.isEliminated[row] && g.degree[row] == degree {
				return row
			}
		}
	}
	return none
}

func (c *cholesky) eliminate(g *graph, row int32) {
	g.isEliminated[row] = true
	neighbours := slices.DeleteFunc(g.adjacent[row], func(n neighbour) bool { return g.isEliminated[n.row] })
	first := int32(len(c.neighbours))
	c.neighbours = append(c.neighbours, neighbours...)
	c.pivots = append(c.pivots, pivot{row: row, first: first, end: int32(len(c.neighbours))})
	for i, a := range neighbours {
		for _, b := range neighbours[:i] {
			c.fill = append(c.fill, g.tie(a.row, b.row))
		}
	}
	for _, n := range neighbours {
		g.degree[n.row]--
		g.enqueue(n.row)
	}
}

// factorise leaves D in the diagonal, and L in the pivots' entries.
func (c *cholesky) factorise(n *newton) {
	c.assemble(n)
	fill := c.fill
	for _, p := range c.pivots {
		neighbours := c.neighbours[p.first:p.end]
		for i, a := range neighbours {
			entry := c.entries[a.entry]
			for k, b := range neighbours[:i] {
				c.entries[fill[k]] -= entry * c.entries[b.entry]
			}
			fill = fill[i:]
			multiplier := entry / c.diagonal[p.row]
			c.entries[a.entry] = multiplier
			if c.isFree[a.row] {
				// Only rounding can take it below the damping.
				c.diagonal[a.row] = max(c.diagonal[a.row]-entry*multiplier, n.ridge[a.row])
			}
		}
	}
}

func (c *cholesky) assemble(n *newton) {
	clear(c.entries)
	clear(c.isFree)
	c.diagonal = reuse.Filled(c.diagonal, len(c.diagonal), 1)
	for _, row := range n.free {
		c.isFree[row] = true
		c.diagonal[row] = n.diagonal[row]
	}
	for _, p := range c.products {
		if c.isFree[p.rows[0]] && c.isFree[p.rows[1]] {
			c.entries[p.entry] += p.coefficient * n.curvature[p.variable]
		}
	}
}

// solve replaces x by (L·D·Lᵀ)⁻¹·x.
func (c *cholesky) solve(x []float64) {
	for _, p := range c.pivots {
		for _, n := range c.neighbours[p.first:p.end] {
			x[n.row] -= c.entries[n.entry] * x[p.row]
		}
	}
	for row, d := range c.diagonal {
		x[row] /= d
	}
	for _, p := range slices.Backward(c.pivots) {
		for _, n := range c.neighbours[p.first:p.end] {
			x[p.row] -= c.entries[n.entry] * x[n.row]
		}
	}
}
