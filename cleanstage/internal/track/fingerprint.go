package track

// A place's fingerprint says, for each antenna, how often it hears a tag there and
// how loud. Each estimate starts from the site's figure for an own or an outside
// antenna, and moves towards what labels and the tracker's own beliefs have shown.
// Beliefs can be wrong for ever, so their weight is bounded. That of labels is not.

import (
	"cmp"
	"math"
	"slices"
)

// A cell is the part of a fingerprint that concerns one antenna.
type cell struct {
	antenna int32
	own     bool
	// usual means that it is more than a stray read or two, so that the antenna's reads suggest the place.
	usual           bool
	taught, guessed record
	// unread counts the periods with tags here since the antenna's read in the period
	// unreadSince.
	unread      float64
	unreadSince int64

	// The rest is part of the place's view.
	rate float64
	expectation
}

// A record sums up the reads of one antenna at one place.
type record struct {
	reads  tally
	signal moments
}

// An expectation is what a place makes of a read by some antenna. The signal is in
// the site's standard units.
type expectation struct {
	logOdds         float64
	mean, precision float64
}

// A view holds the figures that the filter needs of a place, for one period.
type view struct {
	stamp int64
	// quiet is the log of the chance that no antenna reads a tag here, over the chance
	// that some antenna would if all worked.
	quiet float64
	// strayRate and strayOdds are for an antenna with no cell.
	strayRate, strayOdds float64
	// audible is the chance that some antenna reads a tag that is in the open.
	audible float64
	// audibility is how often a tag is read here, beside an ordinary place.
	audibility float64
	// unheard is what the rule of the loudest gives if no own antenna reads the tag.
	unheard float64
	// favour is the log of the place's prior weight, which counts in each period.
	favour float64
	departure
}

func byAntenna(c cell, antenna int32) int { return cmp.Compare(c.antenna, antenna) }

// cell returns the place's cell for an antenna, or nil.
func (p *place) cell(antenna int32) *cell {
	const short = 8
	if len(p.cells) > short {
		if i, found := slices.BinarySearchFunc(p.cells, antenna, byAntenna); found {
			return &p.cells[i]
		}
		return nil
	}
	for i := range p.cells {
		if p.cells[i].antenna == antenna {
			return &p.cells[i]
		}
	}
	return nil
}

// addCell returns a place's cell for an antenna, which may be new.
func (s *site) addCell(place, antenna int32) *cell {
	p := &s.places[place]
	if c := p.cell(antenna); c != nil {
		return c
	}
	if len(p.cells)-len(p.antennas) >= maxCells {
		s.dropRarestCell(place)
	}
	a := &s.antennas[antenna]
	c := cell{antenna: antenna}
	if a.periods > 0 { // it has been missing the tags here for as long as it has worked
		c.taught.reads.trials = min(p.taught, a.periods, rateMemory)
		c.guessed.reads.trials = min(p.guessed, a.periods*max(1, p.pending.tags), rateMemory)
	}
	i, _ := slices.BinarySearchFunc(p.cells, antenna, byAntenna)
	p.cells = slices.Insert(p.cells, i, c)
	return &p.cells[i]
}

// establish marks a place's cell as usual.
func (s *site) establish(place int32, c *cell) {
	c.usual = true
	a := &s.antennas[c.antenna]
	at, _ := slices.BinarySearch(a.reach, place)
	a.reach = slices.Insert(a.reach, at, place)
}

func (s *site) dropRarestCell(place int32) {
	p := &s.places[place]
	rarest := none
	fewest := math.Inf(1)
	for i := range p.cells {
		c := &p.cells[i]
		hits := c.taught.reads.hits + c.guessed.reads.hits
		if !c.own && hits < fewest {
			rarest = i
			fewest = hits
		}
	}
	a := &s.antennas[p.cells[rarest].antenna]
	a.reach = slices.DeleteFunc(a.reach, func(other int32) bool { return other == place })
	p.cells = slices.Delete(p.cells, rarest, rarest+1)
}

// viewOf returns a place with its view made for this period. Making views only as
// they are needed keeps a period's cost apart from the size of the site.
func (t *Tracker) viewOf(place int32) *place {
	p := &t.site.places[place]
	if p.view.stamp != t.now.stamp {
		t.prepareView(p)
	}
	return p
}

func (t *Tracker) prepareView(p *place) {
	p.view.stamp = t.now.stamp
	t.prepareRates(p)
	if t.now.scale.spread > 0 {
		for i := range p.cells {
			t.prepareSignal(&p.cells[i])
		}
	}
	t.prepareFavour(p)
	t.prepareDeparture(p)
}

// prepareRates works out how likely each antenna is to read a tag at a place.
func (t *Tracker) prepareRates(p *place) {
	now := &t.now
	v := &p.view
	v.strayRate = now.outsideRate(tally{trials: p.taught + guessedWorth*min(p.guessed, rateMemory)})
	v.strayOdds = math.Log(v.strayRate / (1 - v.strayRate))

	noStray := math.Pow(1-v.strayRate, float64(max(0, t.health.working-len(p.cells))))
	quiet := noStray      // as the antennas are
	quietIfAll := noStray // if the dark ones worked
	ownQuiet := 1.0
	for i := range p.cells {
		c := &p.cells[i]
		a := &t.site.antennas[c.antenna]
		c.rate = now.rateOf(c)
		miss := 1 - t.live(c.antenna)*c.rate
		c.logOdds = math.Log(c.rate / miss)
		quiet *= miss
		if a.hasRead {
			quietIfAll *= 1 - c.rate
		}
		if c.own {
			ownQuiet *= miss
		}
	}
	// minQuiet keeps a place with hundreds of antennas within floating point.
	const minQuiet = 1e-300
	v.audible = max(1-quietIfAll, v.strayRate)
	v.quiet = math.Log(max(quiet, minQuiet) / v.audible)
	usual := p.heard.rate(1, audibilityWeight)
	v.audibility = usual * max(1-quiet, v.strayRate*leastRate) / v.audible
	v.quiet += math.Log(usual)
	v.unheard = -missPenalty * min(1, (1-ownQuiet)/v.audible)
}

// capped returns what n is worth, if nothing is worth more than most.
func capped(n, most float64) float64 { return most * saturation(n, most) }

// rateOf returns the chance that a cell's antenna, if it works, reads a tag at its place.
func (now *conditions) rateOf(c *cell) float64 {
	reads := c.taught.reads
	reads.add(guessedWorth*c.guessed.reads.hits, guessedWorth*c.guessed.reads.trials)
	if c.own {
		return clamp(reads.rate(now.own, cellWeight), leastRate*now.own, maxRate)
	}
	return now.outsideRate(reads)
}

func (now *conditions) outsideRate(reads tally) float64 {
	return min(reads.rate(now.outside, cellWeight)+now.stray, maxRate)
}

// prepareSignal works out how loud a cell's antenna hears a tag at its place.
func (t *Tracker) prepareSignal(c *cell) {
	scale := &t.now.scale
	taught := c.taught.signal
	guessed := capped(c.guessed.signal.weight, guessedCap) / (1 + labelsOust*taught.weight)
	weight := 1 + guessed + taught.weight // the assumed mean is worth one read

	assumed := t.usualSignal(c.antenna)
	if c.own {
		assumed += ownLift
	}
	taughtMean := scale.standard(taught.mean)
	c.mean = (assumed + guessed*scale.standard(c.guessed.signal.mean) + taught.weight*taughtMean) / weight

	// Labels can show that a place is more or less varied than most.
	offset := taughtMean - c.mean
	squares := taught.squares/(scale.spread*scale.spread) + taught.weight*offset*offset
	variety := (varianceWeight + squares/scale.taughtVariance) / (varianceWeight + taught.weight)
	usual := blend(scale.variance, scale.taughtVariance, taught.weight/weight)
	c.precision = 1 / (scale.separate(usual) * variety * (1 + vagueness/weight))
}

// prepareFavour works out how likely a place is, whatever the reads. Where errors last, a prior
// is never outweighed by repeating them, so it counts in each period.
func (t *Tracker) prepareFavour(p *place) {
	const (
		visit     = 5  // labelled periods that show that tags do come here
		everyone  = 20 // periods that each place is assumed to have had
		leastBusy = 0.3
	)
	average := t.site.exposure / float64(len(t.site.places))
	occupancy := min((p.taught+p.guessed+everyone)/(average+everyone), maxOccupancy)
	favour := occupancyWeight * (t.now.lasting - 1) * math.Log(occupancy+leastBusy)
	favour += taughtFavour * saturation(p.taught, visit)
	switch {
	case p == &t.now.elsewhere:
	case len(p.antennas) == 0:
		favour -= uncoveredPenalty * (1 - saturation(p.taught, uncoveredHalf))
		p.view.unheard = uncoveredLoud * t.now.contested * saturation(p.taught, uncoveredHalf)
	case t.now.namedByLabels:
		favour -= 2 * evidenceCap
	}
	p.view.favour = favour
}
