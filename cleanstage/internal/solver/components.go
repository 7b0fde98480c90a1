package solver

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/surmise-spe/surmise/internal/core/reuse"
)

// parallelTerms is the least work, in terms, that repays starting goroutines.
const parallelTerms = 10_000

const none = -1

// components splits the working set into groups that share no variable.
type components struct {
	// The forest of a union-find over equations, and the first equation of each variable.
	parent, owner []int32

	number    []int32 // by root: its place in starts, or none if nothing in it is violated
	starts    []int32 // where each component begins in equations
	equations []int32
	terms     int
	// local numbers each variable within its component. Components share it,
	// since they share no variable.
	local []int32
}

// solveComponents solves afresh each component that holds a violated equation.
// One goroutine solves the whole of a component, and writes only to its own
// variables and equations, so scheduling cannot reach the result.
func (s *Solver) solveComponents(ctx context.Context) error {
	s.connect()
	s.gather()
	count := len(s.groups.starts) - 1
	workers := 1
	if s.groups.terms >= parallelTerms {
		workers = min(count, runtime.GOMAXPROCS(0))
	}
	for len(s.duals) < workers {
		s.duals = append(s.duals, dual{})
	}

	var taken atomic.Int64
	take := func() int { return int(taken.Add(1)) - 1 }
	work := func(ctx context.Context, d *dual) error {
		for c := take(); c < count; c = take() {
			d.load(s, s.groups.equations[s.groups.starts[c]:s.groups.starts[c+1]])
			if err := d.solve(ctx); err != nil {
				return err
			}
			d.store(&s.solution)
		}
		return nil
	}
	if workers == 1 {
		return work(ctx, &s.duals[0])
	}
	group, ctx := errgroup.WithContext(ctx)
	for w := range workers {
		group.Go(func() error { return work(ctx, &s.duals[w]) })
	}
	return group.Wait()
}

// connect unites the working equations that share a variable.
func (s *Solver) connect() {
	g := &s.groups
	g.parent = reuse.Resized(g.parent, len(s.working))
	g.owner = reuse.Filled(g.owner, len(s.states), none)
	g.local = reuse.Filled(g.local, len(s.states), none)
	for i, working := range s.working {
		if !working {
			continue
		}
		root := int32(i)
		g.parent[i] = root
		for _, v := range s.system.Variables(i) {
			switch {
			case s.states[v] == banned:
			case g.owner[v] == none:
				g.owner[v] = root
			default:
				other := g.root(g.owner[v])
				g.parent[max(root, other)] = min(root, other)
				root = min(root, other)
			}
		}
	}
}

func (g *components) root(e int32) int32 {
	for g.parent[e] != e {
		g.parent[e] = g.parent[g.parent[e]]
		e = g.parent[e]
	}
	return e
}

// gather lists the equations of each component to be solved, by a counting sort.
func (s *Solver) gather() {
	g := &s.groups
	g.number = reuse.Filled(g.number, len(s.working), none)
	count := int32(0)
	for _, e := range s.violated {
		root := g.root(e)
		if g.number[root] == none {
			g.number[root] = count
			count++
		}
	}

	g.starts = zeroed(g.starts, int(count)+1)
	g.terms = 0
	for i := range int32(len(s.working)) {
		c := s.componentOf(i)
		if c != none {
			g.starts[c]++
			g.terms += len(s.system.Variables(int(i)))
		}
	}
	for c := range count {
		g.starts[c+1] += g.starts[c]
	}
	g.equations = reuse.Resized(g.equations, int(g.starts[count]))
	for i := int32(len(s.working)) - 1; i >= 0; i-- {
		c := s.componentOf(i)
		if c != none {
			g.starts[c]--
			g.equations[g.starts[c]] = i
		}
	}
}

// componentOf returns the number of an equation's component, or none if that is not to be solved.
func (s *Solver) componentOf(equation int32) int32 {
	if !s.working[equation] {
		return none
	}
	return s.groups.number[s.groups.root(equation)]
}
