package track

import "math"

// conditions holds the site's figures for one period. They stay fixed while tags
// are followed, so no tag's result depends on its turn.
type conditions struct {
	// stamp tells this period's views from older ones.
	stamp  int64
	portal bool
	forget int64

	// own, outside and stray are the chances of a read by one antenna of each kind.
	own, outside, stray float64
	// outage is the chance that an antenna's silence is one, before any evidence.
	outage float64
	scale  scale
	// elsewhere is an ordinary place that is far from every antenna that read the tag.
	// It stands for the places that have no hypothesis.
	elsewhere place
	// hushed lists the places where a silent tag is to be expected.
	hushed []int32
	// namedByLabels means that the places are those of the labels, and that antennas are none.
	namedByLabels bool

	// contested is how far the antennas of several places read the same tags, from 0 to 1.
	contested float64
	// holdTrust is the share of its recent level that an antenna keeps when it misses a tag.
	holdTrust float64
	// lasting is 1 if each period's reads are fresh evidence, and more as far as their errors last.
	lasting float64
	// novelty is what a labelled period teaches, when signals change as much as usual.
	novelty float64
	// The weights of the three kinds of evidence.
	hearingWeight, ruleWeight, printWeight float64
	// temper is the power to which probabilities are raised for the output.
	temper float64

	// move is the chance of a move that the filter allows for, and earlyMove that for a new tag.
	move, earlyMove float64
	// usualMove is how often tags are seen to move.
	usualMove float64
	// These are the shares of moves that follow no path, go home out of habit, and go next door.
	offPath, homing, nearby float64

	// decisive means that a lone read by a place's own antenna leaves next to no doubt, and
	// confirmation is the share of any doubt that it does leave.
	decisive     bool
	confirmation float64
}

// regime tells what kind of site this is.
type regime struct {
	// crowd counts the reads by other places' antennas than the first, each time that a tag is heard.
	crowd tally
	// long counts the periods that were spent in long silences, and returns the
	// moves that ended those.
	long, returns tally
}

// isPortal reports whether tags are mostly silent, are then often found to have moved,
// and are seldom read at two places at once.
func (r *regime) isPortal() bool {
	const weight = 10
	return r.long.rate(0, weight) > portalLong &&
		r.returns.rate(0, weight/2) > portalMoves &&
		r.crowd.rate(0, 1) < portalCrowd
}

// prepare fixes the conditions, once the period's reads have been counted.
func (t *Tracker) prepare() {
	now := &t.now
	now.stamp++
	now.portal = t.config.Portal || t.regime.isPortal()
	now.forget = t.config.forget(now.portal)
	now.scale = t.signals.scale(t.config.Signal == 0)
	t.silence.prepare()
	now.namedByLabels = t.isNamedByLabels()
	t.prepareReading()
	t.prepareWeights()
	t.prepareMotion()
	now.decisive = !now.portal && !now.namedByLabels && now.move*now.outside < rareStrays*now.own
	now.confirmation = min(0.5, now.outside*(1-now.own)/now.own)

	if len(t.site.places) == 0 {
		return
	}
	now.elsewhere.guessed = t.site.exposure / float64(len(t.site.places))
	t.prepareView(&now.elsewhere)
	// It has an antenna of its own, which has missed the tag.
	now.elsewhere.view.unheard = -missPenalty
	now.elsewhere.view.quiet += math.Log((1 - now.own) / now.own * now.elsewhere.view.audible)
	t.findHushed()
}

func (t *Tracker) prepareReading() {
	now := &t.now
	s := &t.site
	now.outage = min(maxOutage, outageScale*t.health.outages.rate(priorOutage, priorOutageWeight))
	others := float64(max(1, len(s.antennas)-1))
	const least = 1e-9 // keeps every logarithm finite
	now.own = clamp(s.own.rate(priorOwn, classWeight), least, maxRate)
	now.outside = min(s.outside.rate(min(priorOutside, 1/others), classWeight*others), now.own)
	now.stray = max(s.strays.rate(0, classWeight*others), leastRate*now.outside, least)
}

// prepareWeights works out how far each kind of evidence is to be trusted. Errors last where the
// antennas of several places contest most reads, and the more so the less that signals change.
func (t *Tracker) prepareWeights() {
	now := &t.now
	now.contested = clamp(t.regime.crowd.rate(0, 1)-uncontested, 0, 1)
	now.holdTrust = holdTrust * min(1, t.regime.crowd.rate(1, holdWeight)/holdCrowd)
	persistence := 1.0
	now.novelty = 1
	if now.scale.spread > 0 {
		freshness := clamp(now.scale.change/now.scale.variance, 0.1, 1.5)
		persistence = math.Sqrt(usualFreshness / freshness)
		now.novelty = math.Pow(freshness, noveltyPower)
	}
	now.lasting = 1 + lastingGain*now.contested*persistence
	now.hearingWeight = 1 / now.lasting
	now.temper = t.calibration.tempering() / now.lasting

	places := len(t.site.places)
	if now.namedByLabels {
		places -= len(t.site.antennas)
	}
	taught := min(1, t.site.learning/float64(max(1, places)))
	now.ruleWeight = blend(ruleWeight, taughtRuleWeight, taught)
	now.printWeight = blend(printWeight, taughtPrintWeight, taught)
}

// isNamedByLabels reports whether labels have named several places, none of them an antenna,
// and no table says where the antennas are.
func (t *Tracker) isNamedByLabels() bool {
	if t.site.learning == 0 || t.site.tables.Covers != nil {
		return false
	}
	taught := 0
	for i := range t.site.places {
		p := &t.site.places[i]
		if p.taught > 0 && len(p.antennas) > 0 {
			return false
		}
		if p.taught > 0 {
			taught++
		}
	}
	return taught > 1
}

// findHushed lists the places where tags are seldom read. On a large site they are too
// many to be worth a guess.
func (t *Tracker) findHushed() {
	now := &t.now
	now.hushed = now.hushed[:0]
	if len(t.site.places) > smallSite || now.portal {
		return
	}
	for place := range int32(len(t.site.places)) {
		if t.viewOf(place).view.audibility < 0.5 {
			now.hushed = append(now.hushed, place)
		}
	}
}
