package layout

import (
	"math/rand/v2"
	"testing"
)

// slack absorbs rounding in sums of coordinates.
const slack = 1e-6

func overlap(a, b Box) bool {
	return a.X+slack < b.X+b.Width && b.X+slack < a.X+a.Width && a.Y+slack < b.Y+b.Height && b.Y+slack < a.Y+a.Height
}

func TestNothingOverlapsInRandomGraphs(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		sizes := make([]Size, 1+random.IntN(15))
		shuffled := random.Perm(len(sizes))
		var edges []Edge
		for to := range sizes {
			sizes[to] = Size{40 + 200*random.Float64(), 20 + 60*random.Float64()}
			for _, from := range random.Perm(to)[:min(to, random.IntN(3))] {
				edges = append(edges, Edge{shuffled[from], shuffled[to]})
			}
		}
		d := Arrange(sizes, edges)
		for i, box := range d.Boxes {
			if box.X < 0 || box.Y < 0 || box.X+box.Width > d.Width || box.Y+box.Height > d.Height {
				t.Errorf("seed %d: box %d is outside the drawing", seed, i)
			}
			for j, other := range d.Boxes[:i] {
				if overlap(box, other) {
					t.Errorf("seed %d: boxes %d and %d overlap", seed, j, i)
				}
			}
		}
		for i, edge := range edges {
			checkRoute(t, d, edge, d.Routes[i])
		}
	}
}

func checkRoute(t *testing.T, d Drawing, edge Edge, route []Point) {
	t.Helper()
	from := d.Boxes[edge.From]
	to := d.Boxes[edge.To]
	first := route[0]
	last := route[len(route)-1]
	if first.Y != from.Y+from.Height || first.X < from.X || first.X > from.X+from.Width || last.Y != to.Y || last.X < to.X || last.X > to.X+to.Width {
		t.Errorf("route %v does not join %v to %v", route, from, to)
	}
	for i, end := range route[1:] {
		start := route[i]
		bounds := Box{Point{min(start.X, end.X), start.Y}, Size{max(start.X-end.X, end.X-start.X), end.Y - start.Y}}
		for _, box := range d.Boxes {
			if bounds.Height <= 0 || overlap(bounds, box) {
				t.Errorf("route %v climbs or passes %v", route, box)
			}
		}
	}
}

func TestChainsAreUncrossedAndStraight(t *testing.T) {
	size := Size{100, 40}
	boxes := Arrange([]Size{size, size, size, size}, []Edge{{0, 3}, {1, 2}}).Boxes
	if boxes[0].X != boxes[3].X || boxes[1].X != boxes[2].X {
		t.Errorf("got %v", boxes)
	}
}
