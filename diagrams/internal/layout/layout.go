// Package layout places a directed acyclic graph in layers, from top to bottom.
//
// It follows Sugiyama's steps. Each node goes in a layer below all its inputs.
// An edge that skips layers gets a lane in each, so that it passes no box. Sweeps
// then order each layer by the mean position of its neighbours, which undoes most
// crossings, and move its members as near to their neighbours as that order allows.
package layout

import "slices"

// Distances, in the units of the boxes' sizes.
const (
	margin   = 16
	layerGap = 44
	boxGap   = 24
)

// maxLanes bounds the work on a huge graph. Later edges go straight to their end.
const maxLanes = 20_000

// A Point is a position, with Y growing downwards.
type Point struct{ X, Y float64 }

// A Size is a width and a height.
type Size struct{ Width, Height float64 }

// A Box is a node's place. Its Point is the top left corner.
type Box struct {
	Point
	Size
}

// An Edge leads from one node to another, by their positions.
type Edge struct{ From, To int }

// A Drawing has a box for each node and a route for each edge, in their order.
type Drawing struct {
	Size
	Boxes []Box
	// Routes run from the bottom of one box to the top of another. A line that is
	// vertical at each point of a route, and smooth between them, passes no box.
	Routes [][]Point
}

// A slot is a node's box, or an edge's lane, in one layer.
type slot struct {
	Size
	layer        int
	x            float64 // of its middle
	above, below []*slot
}

// Arrange lays out nodes of the given sizes. The edges must form no cycle.
func Arrange(sizes []Size, edges []Edge) Drawing {
	var layers [][]*slot
	add := func(size Size, layer int) *slot {
		for len(layers) <= layer {
			layers = append(layers, nil)
		}
		s := &slot{Size: size, layer: layer}
		layers[layer] = append(layers[layer], s)
		return s
	}
	nodes := make([]*slot, len(sizes))
	for i, layer := range assignLayers(len(sizes), edges) {
		nodes[i] = add(sizes[i], layer)
	}
	paths := make([][]*slot, len(edges))
	lanes := 0
	for i, edge := range edges {
		from := nodes[edge.From]
		to := nodes[edge.To]
		path := []*slot{from}
		lanes += to.layer - from.layer - 1
		if lanes <= maxLanes {
			for layer := from.layer + 1; layer < to.layer; layer++ {
				path = append(path, add(Size{}, layer))
			}
		}
		paths[i] = append(path, to)
		connect(paths[i])
	}
	order(layers)
	position(layers)
	return draw(layers, nodes, paths)
}

func connect(path []*slot) {
	for i, s := range path[1:] {
		path[i].below = append(path[i].below, s)
		s.above = append(s.above, path[i])
	}
}

// assignLayers puts each node just below its lowest input, and a node with no
// input just above its highest reader.
func assignLayers(n int, edges []Edge) []int {
	inputs := make([][]int, n)
	readers := make([][]int, n)
	for _, e := range edges {
		inputs[e.To] = append(inputs[e.To], e.From)
		readers[e.From] = append(readers[e.From], e.To)
	}
	layers := make([]int, n)
	var layerOf func(node int) int
	layerOf = func(node int) int {
		if layers[node] == 0 {
			for _, input := range inputs[node] {
				layers[node] = max(layers[node], layerOf(input)+1)
			}
		}
		return layers[node]
	}
	for node := range n {
		layerOf(node)
	}
	for node := range n {
		if len(inputs[node]) == 0 && len(readers[node]) > 0 {
			highest := slices.MinFunc(readers[node], func(a, b int) int { return layers[a] - layers[b] })
			layers[node] = layers[highest] - 1
		}
	}
	return layers
}

func draw(layers [][]*slot, nodes []*slot, paths [][]*slot) Drawing {
	var d Drawing
	tops := make([]float64, len(layers))
	bottoms := make([]float64, len(layers))
	y := float64(margin)
	for i, layer := range layers {
		tops[i] = y
		bottoms[i] = y
		for _, s := range layer {
			bottoms[i] = max(bottoms[i], y+s.Height)
			d.Width = max(d.Width, s.x+s.Width/2+margin)
		}
		y = bottoms[i] + layerGap
		d.Height = bottoms[i] + margin
	}
	for _, s := range nodes {
		d.Boxes = append(d.Boxes, Box{Point{s.x - s.Width/2, tops[s.layer]}, s.Size})
	}
	for _, path := range paths {
		last := len(path) - 1
		from := path[0]
		to := path[last]
		x := from.port(path[1], from.below)
		route := []Point{{x, tops[from.layer] + from.Height}, {x, bottoms[from.layer]}}
		for _, lane := range path[1:last] {
			route = append(route, Point{lane.x, tops[lane.layer]}, Point{lane.x, bottoms[lane.layer]})
		}
		d.Routes = append(d.Routes, slices.Compact(append(route, Point{to.port(path[last-1], to.above), tops[to.layer]})))
	}
	return d
}

// port returns where the edge to one of a box's neighbours meets it. The edges
// are spread along its side in the order of their other ends.
func (s *slot) port(neighbour *slot, neighbours []*slot) float64 {
	const widestSpacing = 28
	before := 0.0
	for _, other := range neighbours {
		if other.x < neighbour.x {
			before++
		}
	}
	n := float64(len(neighbours))
	return s.x + (before-(n-1)/2)*min(widestSpacing, s.Width/(n+1))
}
