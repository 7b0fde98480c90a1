package smooth

// The filter has a joint normal distribution of this period's value and the last one's.
// Given one of this period's alternatives, that leaves a normal distribution of the last
// value, and each of the last period's alternatives gets the part of it that is nearest.

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// leastLink is the least chance that is worth a link.
const leastLink = 0.005

// addLinks ties a thing's alternatives to those before, if the diagram needs that.
func (s *Smoother) addLinks(t *thing, followsOn bool) {
	if s.result.Links == nil {
		t.values = t.values[:0]
		return
	}
	if !followsOn {
		t.values = t.values[:0]
	}
	for _, a := range s.alternatives {
		value := s.encode(a.value)
		if len(t.values) == 0 {
			s.addLink(t, value, tuple.Null, 1)
			continue
		}
		for i, chance := range s.chancesOf(t, t.previousGiven(a)) {
			if chance > 0 && t.values[i] != value {
				s.addLink(t, value, t.values[i], chance)
			}
		}
	}
	t.values = t.values[:0]
	for _, a := range s.alternatives {
		t.values = append(t.values, s.encode(a.value))
	}
}

// previousGiven returns the distribution of the last period's value, given one of this period's.
func (t *thing) previousGiven(a alternative) distuv.Normal {
	h := &t.hypotheses[a.hypothesis]
	before := h.target
	variance := h.variance
	if !before.isPast {
		// No reading was believed, so the walk has just gone on.
		before.variance += t.calmVariance(h, before.age)
		before.covariance = before.variance
		variance += t.calmVariance(h, h.age)
	}
	// What the sensors' offsets leave in doubt is the same in both periods.
	covariance := before.covariance + t.offsetDoubt
	slope := covariance / max(variance+t.offsetDoubt, leastVariance)
	left := before.variance + t.offsetDoubt - slope*covariance
	return distuv.Normal{Mu: before.mean + slope*(a.value-h.mean), Sigma: math.Sqrt(max(left, leastVariance))}
}

// chancesOf shares a distribution among the last period's alternatives, until the next call.
func (s *Smoother) chancesOf(t *thing, previous distuv.Normal) []float64 {
	columnType := s.env.Cleaned.Schema[s.config.Column].Type
	s.chances = s.chances[:0]
	below := 0.0
	for i, value := range t.values {
		upTo := 1.0
		if i+1 < len(t.values) {
			upTo = previous.CDF((value.Number(columnType) + t.values[i+1].Number(columnType)) / 2)
		}
		chance := upTo - below
		if chance < leastLink {
			chance = 0
		}
		s.chances = append(s.chances, chance)
		below = upTo
	}
	floats.Scale(1/floats.Sum(s.chances), s.chances)
	return s.chances
}

func (s *Smoother) addLink(t *thing, value, previous tuple.Value, chance float64) {
	links := s.result.Links
	for i, name := range t.name {
		links.Cols[1+i] = append(links.Cols[1+i], name)
	}
	own := links.Cols[1+len(t.name):]
	own[0] = append(own[0], value)
	own[1] = append(own[1], previous)
	own[2] = append(own[2], tuple.FloatValue(min(chance, 1)))
	links.Len++
}
