package layout

import (
	"cmp"
	"math"
	"slices"
)

// sweeps is how often the layers are gone through, down and up in turn. Small
// graphs settle in a few.
const sweeps = 24

func above(s *slot) []*slot  { return s.above }
func below(s *slot) []*slot  { return s.below }
func around(s *slot) []*slot { return slices.Concat(s.above, s.below) }

// mean returns the mean position of some neighbours, or the slot's own if it has none.
func (s *slot) mean(neighbours []*slot) float64 {
	if len(neighbours) == 0 {
		return s.x
	}
	sum := 0.0
	for _, n := range neighbours {
		sum += n.x
	}
	return sum / float64(len(neighbours))
}

// order sorts each layer so that few edges cross. Here x is a rank, from 0 to 1.
func order(layers [][]*slot) {
	rank := func(layer []*slot) {
		for i, s := range layer {
			s.x = (float64(i) + 0.5) / float64(len(layer))
		}
	}
	sortBy := func(layer []*slot, neighbours func(*slot) []*slot) {
		for _, s := range layer {
			s.x = s.mean(neighbours(s))
		}
		slices.SortStableFunc(layer, func(a, b *slot) int { return cmp.Compare(a.x, b.x) })
		rank(layer)
	}
	for _, layer := range layers {
		rank(layer)
	}
	for range sweeps / 2 {
		for _, layer := range layers {
			sortBy(layer, above)
		}
		for _, layer := range slices.Backward(layers) {
			sortBy(layer, below)
		}
	}
}

// position gives every slot its x, with the leftmost edge at the margin.
func position(layers [][]*slot) {
	for range sweeps / 2 {
		for _, layer := range slices.Backward(layers) {
			pack(layer, around)
		}
		for _, layer := range layers {
			pack(layer, around)
		}
	}
	// Looking only upwards at the end makes a chain of boxes quite straight.
	for _, layer := range layers {
		pack(layer, above)
	}
	left := math.Inf(1)
	all := slices.Concat(layers...)
	for _, s := range all {
		left = min(left, s.x-s.Width/2)
	}
	for _, s := range all {
		s.x += margin - left
	}
}

// pack moves a layer's slots as near to their neighbours as they can be, in the
// least squares sense, without touching. Less the room that the slots to its left
// need, each one's position must not fall: an isotonic regression, solved by
// pooling adjacent violators.
func pack(layer []*slot, neighbours func(*slot) []*slot) {
	type pool struct{ sum, size float64 }
	var pools []pool
	room := make([]float64, len(layer))
	for i, s := range layer {
		if i > 0 {
			room[i] = room[i-1] + (layer[i-1].Width+s.Width)/2 + boxGap
		}
		p := pool{s.mean(neighbours(s)) - room[i], 1}
		for last := len(pools) - 1; last >= 0 && pools[last].sum/pools[last].size > p.sum/p.size; last-- {
			p = pool{p.sum + pools[last].sum, p.size + pools[last].size}
			pools = pools[:last]
		}
		pools = append(pools, p)
	}
	i := 0
	for _, p := range pools {
		for range int(p.size) {
			layer[i].x = p.sum/p.size + room[i]
			i++
		}
	}
}
