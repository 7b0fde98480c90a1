package inference

import (
	"math/rand/v2"
	"sort"

	"github.com/surmise-spe/surmise/internal/core/external"
)

// atLeast returns, for each x from 0 to Max()+1, the probability of x or more.
func atLeast(d external.Distribution) tail {
	t := make(tail, len(d)+1)
	for x := len(d) - 1; x >= 0; x-- {
		t[x] = t[x+1] + d[x]
	}
	return t
}

// A tail holds the probabilities of being at least 0, 1, 2...
type tail []float64

func (t tail) at(x int) float64 { return t[min(x, len(t)-1)] }

// draw returns a random value with these probabilities.
func (t tail) draw(r *rand.Rand) int64 {
	u := r.Float64() * t[0]
	return int64(sort.Search(len(t), func(x int) bool { return t[x] <= u }) - 1)
}
