package smooth

// The filter is a Gaussian sum. Each hypothesis is one account of which readings were
// right, with a Kalman filter's estimate of the value under it. A period extends each
// hypothesis by each choice: to believe one group of readings, or none. Those that believe
// the same group then merge, which keeps their number small.
//
// A hypothesis also estimates the value in one earlier period, its target, jointly with
// the latest one. That gives the links between periods, and fixed-point smoothing under
// hindsight.

import (
	"cmp"
	"math"
	"slices"
)

const (
	maxHypotheses = 4
	leastWeight   = 1e-9
	// wildChance is that of a fault, before any has been seen.
	wildChance = 1e-3
	// unremarkable is the squared number of standard deviations within which a reading is not doubted.
	unremarkable = 25
	// overshoot is the share of a stated rate by which a sound reading tends to break it.
	overshoot = 0.15
	// undone is the most that is left of a surprise that is taken back, as a share of it.
	undone = 0.25
)

type hypothesis struct {
	weight float64
	// isUnknown means that it has believed no reading yet. Its mean is then only a landmark.
	isUnknown bool
	// mean and variance are of the value when it last believed one, age periods ago.
	mean, variance float64
	age            int64
	// lastMove is the change that it made then, and activity the mean square of the last few.
	lastMove, activity float64
	// faults has the bit of each sensor whose last reading it takes for wild, and
	// faultRun counts the periods in a row in which that was all of them.
	faults   uint64
	faultRun int32
	surprise surprise

	// group is the one that it believes in the latest period, or none. Step says how.
	group  int
	step   step
	target target
}

// A step is how a hypothesis came to believe a group.
type step struct {
	periods int64
	// distance is the error of its prediction, and variance what was expected of that.
	distance, variance float64
	gain               float64
	// cut is what a stated rate took off the move.
	cut float64
}

func (s *step) isSurprising() bool { return square(s.distance) > agreement*s.variance }

// A target is the value in an earlier period.
type target struct {
	isUnknown                  bool
	mean, variance, covariance float64
	// age is how many periods it lies after the hypothesis's last belief. It is past
	// once there has been a later one.
	age    int64
	isPast bool
	// cut is what a stated rate has since taken off it.
	cut float64
}

// A surprise is a far reading that later ones have yet to show up as real or wild.
type surprise struct {
	size    float64
	wasWild bool
	// age counts the periods with readings since.
	age int32
}

// isUndoneBy reports whether a step takes back a surprise straight away. Such a blip counts as wild even
// if it was believed. As a jump it would vouch for the next, and modest spikes would never be learned.
func (h *hypothesis) isUndoneBy(distance float64) bool {
	return h.surprise.age == 1 && math.Abs(distance+h.lastMove) < undone*h.surprise.size
}

// aim makes the latest period the target.
func (h *hypothesis) aim() {
	h.target = target{isUnknown: h.isUnknown, mean: h.mean, variance: h.variance, covariance: h.variance, age: h.age}
}

// A filter holds the memory for extending hypotheses.
type filter struct{ children []hypothesis }

// advance extends some hypotheses, in place, to the evidence of some periods later. It
// leaves the likeliest first, and returns the log density of the evidence.
func (f *filter) advance(t *thing, hypotheses []hypothesis, e *evidence, periods int64) ([]hypothesis, float64) {
	for i := range hypotheses {
		hypotheses[i].age += periods
		hypotheses[i].group = none
	}
	if len(e.usable) == 0 {
		return hypotheses, 0
	}
	f.children = f.children[:0]
	for i := range hypotheses {
		f.branch(t, &hypotheses[i], e)
	}
	logDensity := f.normalise()
	return f.merge(hypotheses[:0]), logDensity
}

// branch adds a hypothesis's children, with the logarithms of their weights.
func (f *filter) branch(t *thing, parent *hypothesis, e *evidence) {
	logWeight := math.Log(parent.weight)
	for number := range e.groups {
		g := &e.groups[number]
		f.children = append(f.children, *parent)
		child := &f.children[len(f.children)-1]
		child.weight = logWeight + g.logFit + t.believe(child, g)
		child.group = number
		t.disbelieve(child, parent, e)

		// Doubting readings that are just as expected would change nothing.
		isExpected := !parent.isUnknown && square(child.step.distance) <= unremarkable*child.step.variance
		if isExpected && g.size() == len(e.usable) && child.step.cut == 0 && child.target.cut == parent.target.cut {
			return
		}
	}
	f.children = append(f.children, *parent)
	child := &f.children[len(f.children)-1]
	child.weight = logWeight
	t.disbelieve(child, parent, e)
	if parent.isUnknown {
		child.weight += math.Log(wildChance) // so that first readings stand until they are outnumbered
	} else if child.surprise.size == 0 {
		child.surprise = surprise{size: math.Abs(e.usable[0].corrected - parent.mean), wasWild: true}
	}
}

// believe updates a hypothesis with a group, and returns the log density of that.
func (t *thing) believe(h *hypothesis, g *group) float64 {
	if h.isUnknown {
		return t.begin(h, g)
	}
	logDensity := t.allowForRate(h, g)
	distance := g.mean - h.mean
	f := t.forecast(h, g)
	if square(distance) > agreement*f.expected && h.surprise.size == 0 {
		h.surprise = surprise{size: math.Abs(distance)}
	}
	h.surprise.wasWild = h.surprise.wasWild || h.isUndoneBy(distance)

	predicted := max(h.variance+f.walk, leastVariance)
	total := predicted + g.variance
	gain := predicted / total
	move := gain * distance
	reach := t.reach(h, g.variance)
	allowed := max(-reach, min(move, reach))

	h.target.update(f.walk/float64(h.age), allowed/gain, total, g.variance)
	h.step = step{periods: h.age, distance: distance, variance: f.expected, gain: gain, cut: move - allowed}
	h.mean += allowed
	h.variance = gain * g.variance
	h.lastMove = allowed
	intervals := max(1, float64(h.age)/t.motion.interval.periods())
	stir := gain * square(allowed) // a move that only averages out noise stirs up nothing
	if f.isLull {
		h.activity = 0
	}
	h.activity = (afterglow*h.activity + (1-afterglow)*stir) / intervals
	h.age = 0
	return logDensity + math.Log(f.density)
}

// update takes the variance of the walk in each period, the error of the prediction and
// the variance of that, and the part of it that is noise.
func (target *target) update(walk, distance, total, noise float64) {
	if !target.isPast {
		target.variance += walk * float64(target.age)
		target.covariance += walk * float64(target.age)
		target.isPast = true
	}
	gain := target.covariance / total
	target.mean += gain * distance
	target.variance = max(0, target.variance-gain*target.covariance)
	target.covariance = gain * noise
}

// begin is believe for the first time.
func (t *thing) begin(h *hypothesis, g *group) float64 {
	density := wildDensity(g.mean-h.mean, roughScale(h.mean))
	h.isUnknown = false
	h.mean = g.mean
	h.variance = g.variance
	sinceTarget := t.calmVariance(h, h.age-h.target.age)
	h.target = target{mean: g.mean, variance: g.variance + sinceTarget, covariance: g.variance, isPast: true}
	h.step = step{}
	h.age = 0
	return math.Log(density)
}

// reach returns the furthest that a hypothesis can move towards a reading with some noise.
func (t *thing) reach(h *hypothesis, noise float64) float64 {
	if t.config.Rate == 0 {
		return math.Inf(1)
	}
	return t.config.Rate*float64(h.age) + math.Sqrt(outlying*(h.variance+noise))
}

// allowForRate returns the log density of a group's being out of reach. One that is just
// beyond it may overstate a true move. If the group goes back the way that the last move
// came, it is that move which is cut.
func (t *thing) allowForRate(h *hypothesis, g *group) float64 {
	distance := g.mean - h.mean
	excess := math.Abs(distance) - t.reach(h, g.variance)
	if excess <= 0 {
		return 0
	}
	if distance*h.lastMove < 0 {
		cut := math.Copysign(min(excess, math.Abs(h.lastMove)), h.lastMove)
		h.mean -= cut
		if !h.target.isPast {
			h.target.mean -= cut
			h.target.cut += cut
		}
	}
	return -min(square(excess/(overshoot*t.config.Rate*float64(h.age)))/2, MaxValue)
}

// disbelieve takes the usable readings outside a child's group for wild, and weighs the child by that.
func (t *thing) disbelieve(child, parent *hypothesis, e *evidence) {
	child.surprise.age++
	child.faultRun++
	if child.group != none {
		child.faultRun = 0
	}
	for _, o := range e.usable {
		if o.group == child.group && o.group != none {
			child.faults &^= o.sensor.bit
			continue
		}
		child.faults |= o.sensor.bit
		child.weight += math.Log(t.faultDensity(parent, o, child.group != none))
	}
}

// faultDensity returns that of a reading if it is wild.
func (t *thing) faultDensity(h *hypothesis, o *observation, isOutvoted bool) float64 {
	s := o.sensor
	distance := o.corrected - h.mean
	spread := roughScale(h.mean)
	if !h.isUnknown {
		spread = math.Sqrt(h.variance + t.calmVariance(h, h.age) + o.noise)
	}
	anywhere := wildDensity(distance, spread)
	density := wildChance*anywhere + s.spikes.density(max(math.Abs(distance), spread))
	if t.isPlausible(h, o) {
		density *= leastWeight
	}
	density += (1 - o.prior) * anywhere
	if o.isRepeat && isOutvoted {
		density += s.stuckChance() / s.quantum()
	}
	if h.faults&s.bit == 0 {
		return density
	}
	// A fault may last, and often repeats its value. But with no other sensor to say so,
	// each further reading makes it likelier that the value has moved.
	lasting := 0.9
	if !isOutvoted {
		lasting = 0.3 / square(float64(max(1, h.faultRun)))
	}
	if o.isRepeat {
		return density + lasting/(2*s.quantum())
	}
	return density + lasting*anywhere/2
}

// isPlausible reports whether a stated rate allows a lone sensor's reading.
func (t *thing) isPlausible(h *hypothesis, o *observation) bool {
	return t.config.Rate > 0 && t.isLone() && !h.isUnknown && math.Abs(o.corrected-h.mean) <= t.reach(h, o.noise)
}

// wildDensity spreads a value evenly over the orders of magnitude of its distance.
func wildDensity(distance, spread float64) float64 {
	const logSpan = 10
	return 1 / (2 * logSpan * (math.Abs(distance) + spread))
}

// normalise turns the children's log weights into probabilities, and returns the log of their sum.
func (f *filter) normalise() float64 {
	largest := math.Inf(-1)
	for i := range f.children {
		largest = max(largest, f.children[i].weight)
	}
	if len(f.children) == 1 {
		f.children[0].weight = 1
		return largest
	}
	sum := 0.0
	for i := range f.children {
		f.children[i].weight = math.Exp(f.children[i].weight - largest)
		sum += f.children[i].weight
	}
	for i := range f.children {
		f.children[i].weight /= sum
	}
	return largest + math.Log(sum)
}

// merge appends the likeliest children to a list, with those that believe one group as one.
func (f *filter) merge(merged []hypothesis) []hypothesis {
	if len(f.children) == 1 {
		return append(merged, f.children[0])
	}
	likeliestFirst := func(a, b hypothesis) int { return cmp.Compare(b.weight, a.weight) }
	slices.SortStableFunc(f.children, likeliestFirst)
	for i := range f.children {
		child := &f.children[i]
		same := slices.IndexFunc(merged, func(h hypothesis) bool { return h.group == child.group })
		switch {
		case child.weight < leastWeight:
		case child.group != none && same >= 0:
			merged[same].absorb(child)
		case len(merged) < maxHypotheses:
			merged = append(merged, *child)
		}
	}
	slices.SortStableFunc(merged, likeliestFirst)
	return merged
}

// absorb matches the moments of two hypotheses. All else stays that of the first.
func (h *hypothesis) absorb(other *hypothesis) {
	h.weight += other.weight
	share := other.weight / h.weight
	mix := func(a, b, between float64) float64 { return a + share*(b-a) + share*(1-share)*between }
	gap := other.mean - h.mean
	targetGap := other.target.mean - h.target.mean

	h.mean += share * gap
	h.variance = mix(h.variance, other.variance, square(gap))
	h.activity = mix(h.activity, other.activity, 0)
	h.target.mean += share * targetGap
	h.target.variance = mix(h.target.variance, other.target.variance, square(targetGap))
	h.target.covariance = mix(h.target.covariance, other.target.covariance, gap*targetGap)
	h.target.cut = mix(h.target.cut, other.target.cut, 0)
}
