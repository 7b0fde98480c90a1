package model1

// A regime finds out what kind of site this is, from the reads alone.
//
// At portals, tags spend most of their time in long silences, and are often
// heard next by another antenna. Among radio gateways, the antennas of several
// places contest most reads. On shelves, neither holds.
type regime struct {
	long      tally // periods in long silences, per period
	switches  tally // per time that a tag is heard again
	contests  tally // per time that a tag is heard
	outsiders tally // reads from places but the first, likewise
}

const (
	// A silence is long from longSilence periods. It counts for no more than
	// longestSilence, so that one gap in a recording decides nothing.
	longSilence, longestSilence = 8, 200
	// Both shares must be passed for antennas to be portals.
	portalLong, portalSwitches = 0.5, 0.2
	// Between these shares, a site goes from uncontested to wholly contested.
	fewContests, manyContests  = 0.35, 0.75
	regimeWeight, regimeMemory = 10, 5_000
)

func (r *regime) prepare() {
	r.long.limit(regimeMemory * longestSilence)
	r.switches.limit(regimeMemory)
	r.contests.limit(regimeMemory)
	r.outsiders.limit(regimeMemory)
}

func (r *regime) portal() bool {
	return r.long.rate(0, regimeWeight) > portalLong && r.switches.rate(0, regimeWeight) > portalSwitches
}

// contested returns how contested the site is, from 0 to 1.
func (r *regime) contested() float64 {
	return clamp((r.contests.rate(0, 1)-fewContests)/(manyContests-fewContests), 0, 1)
}

// count notes whether the antennas of several places read a tag.
func (r *regime) count(reads []read, antennas []antenna) {
	if len(reads) == 0 {
		return
	}
	outsiders := 0
	for i := 1; i < len(reads); i++ {
		if antennas[reads[i].antenna].place != antennas[reads[0].antenna].place {
			outsiders++
		}
	}
	r.contests.add(float64(min(outsiders, 1)), 1)
	r.outsiders.add(float64(outsiders), 1)
}

// trust returns how far learned overlaps should count, from 0 to 1. It falls to
// 0 as a tag's outside reads go from one a period to two.
func (r *regime) trust(tags int) float64 {
	const crowd = 4 // the other tags at which overlaps count by half
	return clamp(2-r.outsiders.rate(0, 1), 0, 1) * (1 - crowd/float64(max(0, tags-1)+crowd))
}

// observe notes that a tag was heard again after some silent periods.
func (r *regime) observe(lastAntenna int32, reads []read, silent int64) {
	periods := float64(min(silent+1, longestSilence))
	r.long.trials += periods
	if silent >= longSilence {
		r.long.hits += periods
	}
	r.switches.trials++
	for i := range reads {
		if reads[i].antenna == lastAntenna {
			return
		}
	}
	r.switches.hits++
}
