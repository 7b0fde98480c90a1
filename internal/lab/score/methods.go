package score

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A belief weighs the places where one tag may be.
type belief []candidate

type candidate struct {
	place  tuple.Value
	weight float64
}

func (b belief) add(place tuple.Value, weight float64) belief {
	for i := range b {
		if b[i].place == place {
			b[i].weight += weight
			return b
		}
	}
	return append(b, candidate{place, weight})
}

// A method turns a tag's sightings into beliefs.
type method struct {
	// update takes in the sightings of a period, some periods after the last.
	update func(b belief, sightings []Sighting, elapsed int64) belief
	// shares means that weights are relative, and remembers that a belief stands
	// through periods with no sighting.
	shares, remembers bool
}

func believe(b belief, tuples []Sighting, _ int64) belief {
	b = b[:0]
	for _, s := range tuples {
		b = b.add(s.Place, s.Weight)
	}
	return b
}

func list(b belief, readings []Sighting, _ int64) belief {
	b = b[:0]
	for _, s := range readings {
		b = b.add(s.Place, 1)
	}
	return b
}

func strongest(b belief, readings []Sighting, _ int64) belief {
	top := math.Inf(-1)
	for _, s := range readings {
		if s.Weight > top {
			top = s.Weight
			b = b[:0]
		}
		if s.Weight == top {
			b = b.add(s.Place, 1)
		}
	}
	return b
}

// voting gives each reading a vote, which fades by decay each period.
func voting(decay float64) method {
	const spent = 1e-6 // a vote too faint to be worth keeping
	update := func(b belief, readings []Sighting, elapsed int64) belief {
		fade := math.Pow(decay, float64(elapsed))
		for i := range b {
			b[i].weight *= fade
		}
		b = slices.DeleteFunc(b, func(c candidate) bool { return c.weight < spent })
		for _, s := range readings {
			b = b.add(s.Place, 1)
		}
		return b
	}
	return method{update: update, shares: true, remembers: true}
}
