package smooth

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	// leastShown is the least weight of a hypothesis that has an alternative.
	leastShown = 0.01
	// leastSpread is the least weight of one that has several.
	leastSpread = 0.2
)

// A node is one of the points that stand for a normal distribution.
type node struct{ deviations, weight float64 }

// nodes have the mean and the variance of the normal distribution, and its 5% and 95% points.
var nodes = func() [5]node {
	const outerWeight, innerWeight = 0.13, 0.24
	outer := distuv.UnitNormal.Quantile(0.95)
	inner := math.Sqrt((0.5 - outerWeight*outer*outer) / innerWeight)
	return [5]node{
		{-outer, outerWeight}, {-inner, innerWeight},
		{0, 1 - 2*outerWeight - 2*innerWeight},
		{inner, innerWeight}, {outer, outerWeight},
	}
}()

// An alternative is one value of a thing in a period.
type alternative struct {
	value, p float64
	// hypothesis is the one that it mostly comes from. IsCentre means that it is its estimate.
	hypothesis int
	isCentre   bool
}

// alternativesOf turns a thing's estimates into alternatives in order of value, in dst's memory.
func (s *Smoother) alternativesOf(dst []alternative, t *thing, estimates []estimate) []alternative {
	dst = dst[:0]
	isShown := func(e *estimate) bool { return e.weight >= leastShown && !e.isUnknown }
	var shown, hidden float64
	for i := range estimates {
		if isShown(&estimates[i]) {
			shown += estimates[i].weight
		} else {
			hidden += estimates[i].weight
		}
	}
	if shown <= hidden {
		return dst
	}
	for i := range estimates {
		if isShown(&estimates[i]) {
			centre, deviation := s.shape(t, &t.hypotheses[i], &estimates[i])
			dst = s.spread(dst, alternative{value: centre, p: estimates[i].weight / shown, hypothesis: i}, deviation)
		}
	}
	return mergeEqual(dst)
}

// shape returns the centre and the standard deviation of one estimate's alternatives.
func (s *Smoother) shape(t *thing, h *hypothesis, e *estimate) (centre, deviation float64) {
	limits := t.config.limits()
	variance := e.variance + t.offsetDoubt
	if t.isLone() {
		variance += max(t.motion.jitter.noise(), t.motion.noise()) // which may be the value's own
	}
	deviation = math.Sqrt(variance)
	switch {
	case s.evidence.flatLine != nil:
		centre = s.evidence.flatLine.corrected
	case h.group != none && t.isLone() && isOfOneSensor(s.evidence.usable):
		g := &s.evidence.groups[h.group]
		centre = g.mean - rounded(e.cut, math.Abs(e.cut)/1000)
		deviation = math.Sqrt(t.motion.jitter.noise() + t.offsetDoubt)
		if deviation < s.evidence.usable[g.first].sensor.quantum()/2 {
			deviation = 0
		}
	default:
		return limits.clamp(rounded(e.mean, deviation/1000)), deviation
	}
	// A reading that stays as it is must have its doubt lie evenly about it.
	centre = limits.clamp(centre)
	room := min(centre-limits.Low, limits.High-centre) / nodes[len(nodes)-1].deviations
	return centre, min(deviation, room)
}

// spread appends an alternative, or several about it.
func (s *Smoother) spread(dst []alternative, centre alternative, deviation float64) []alternative {
	centre.isCentre = true
	if s.isInteger {
		centre.value = math.Round(centre.value)
	}
	if centre.p < leastSpread || deviation == 0 {
		return append(dst, centre)
	}
	// The offsets are rounded alike on both sides, which keeps the mean.
	const fineDigits = 1e-13
	coarse := decimalUnit(deviation / 100)
	fine := decimalUnit(max(math.Abs(centre.value), deviation) * fineDigits)
	if s.isInteger {
		coarse = decimalUnit(1)
	}
	limits := s.config.limits()
	for _, n := range nodes {
		a := centre
		a.p *= n.weight
		if n.deviations != 0 {
			a.value = limits.clamp(fine.round(centre.value + coarse.round(n.deviations*deviation)))
			a.isCentre = false
		}
		dst = append(dst, a)
	}
	return dst
}

// mergeEqual sorts alternatives, and makes one of those that have one value.
func mergeEqual(alternatives []alternative) []alternative {
	slices.SortStableFunc(alternatives, func(a, b alternative) int { return cmp.Compare(a.value, b.value) })
	merged := alternatives[:1]
	for _, a := range alternatives[1:] {
		last := &merged[len(merged)-1]
		if a.value != last.value {
			merged = append(merged, a)
			continue
		}
		sum := min(1, last.p+a.p)
		if a.isCentre && (!last.isCentre || a.p > last.p) {
			*last = a
		}
		last.p = sum
	}
	if len(merged) == 1 {
		merged[0].p = 1
	}
	return merged
}

// A unit is a power of ten. Numbers are rounded to one so that they print briefly.
type unit struct {
	// factor is the power, or for a negative one its reciprocal, which is exact.
	factor     float64
	isFraction bool
}

// decimalUnit returns a power of ten that is at most size, and over a twentieth of it.
func decimalUnit(size float64) unit {
	const digitsPerBit = math.Ln2 / math.Ln10
	_, exponent := math.Frexp(size)
	digits := int(math.Floor(float64(exponent-1) * digitsPerBit))
	return unit{factor: math.Pow10(min(max(digits, -digits), 200)), isFraction: digits < 0}
}

func (u unit) round(x float64) float64 {
	if u.isFraction {
		return math.Round(x*u.factor) / u.factor
	}
	return math.Round(x/u.factor) * u.factor
}

// rounded returns x without the digits that are below some precision.
func rounded(x, precision float64) float64 {
	if precision == 0 {
		return x
	}
	return decimalUnit(precision).round(x)
}

// encode returns a value as the smoothed column holds it.
func (s *Smoother) encode(value float64) tuple.Value {
	if s.isInteger {
		const largest = 1<<63 - 1024 // the largest float that is an int
		return tuple.Value(max(-largest, min(math.Round(value), largest)))
	}
	return tuple.FloatValue(value)
}
