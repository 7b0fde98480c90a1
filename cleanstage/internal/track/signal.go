package track

// Signals come in any unit. The filter sees them in standard units: about the mean
// of all the site's reads, and divided by their standard deviation.

import "math"

// signals holds what has been learned of the site's signals as a whole.
type signals struct {
	// all has every read, and loudest each tag's strongest in a period.
	all, loudest moments
	// errors has the squared gaps between reads and fingerprints, and taughtErrors those of
	// labelled tags. Shared has the products of the gaps at two antennas.
	errors, taughtErrors, shared tally
	// changes has the squared gaps between a tag's reads and its recent levels.
	changes tally
}

// A scale is fixed for one period. Its spread is 0 if signals say nothing.
type scale struct {
	mean, spread float64
	// The rest are in standard units.
	loudest float64
	// variance is that of a read about its fingerprint, and common the part of it that
	// all antennas share, as when the tag is in a pocket.
	variance, taughtVariance, common float64
	// vaguePrecision is that of a read about a mean that is only assumed.
	vaguePrecision float64
	// change is the usual squared gap between a read and the recent level.
	change float64
}

const (
	// outlier is the furthest from the mean that a signal is taken to be, in standard
	// deviations, once outlierAfter reads have shown what those are.
	outlier      = 6
	outlierAfter = 30
	// Before any are seen, errors are taken to have this share of the signals' variance.
	priorErrors       = 0.5
	priorErrorsWeight = 10
	minVariance       = 0.01
)

// observe takes in a period's signals.
func (s *signals) observe(f *frame) {
	for i := range f.sightings {
		loudest := math.Inf(-1)
		for _, r := range f.readsOf(&f.sightings[i]) {
			if r.hasSignal() {
				x := s.tame(float64(r.signal))
				s.all.add(x, 1)
				loudest = max(loudest, x)
			}
		}
		if !math.IsInf(loudest, 0) {
			s.loudest.add(loudest, 1)
		}
	}
	s.all.limit(10 * siteMemory)
	s.loudest.limit(siteMemory)
}

// tame keeps a wild value, such as a reader's code for "unknown", from setting the scale.
func (s *signals) tame(x float64) float64 {
	if s.all.weight == 0 {
		return x
	}
	reach := outlier * math.Sqrt(s.all.squares/s.all.weight)
	if s.all.weight < outlierAfter || reach == 0 {
		reach += math.Abs(s.all.mean) // too little is known of the spread
	}
	if reach == 0 {
		return x
	}
	return clamp(x, s.all.mean-reach, s.all.mean+reach)
}

// scale returns the period's scale. Counted means that a read's signal stands for
// the number of its readings.
func (s *signals) scale(counted bool) scale {
	if s.all.squares <= 0 {
		return scale{}
	}
	spread := math.Sqrt(s.all.squares / s.all.weight)
	if counted {
		if spread < minCountSpread/3 {
			return scale{} // nearly every read is a single reading
		}
		spread = max(spread, minCountSpread)
	}
	sc := scale{mean: s.all.mean, spread: spread}
	unit := spread * spread
	sc.loudest = sc.standard(s.loudest.mean)
	sc.variance = max(minVariance, s.errors.rate(priorErrors*unit, priorErrorsWeight)/unit)
	sc.taughtVariance = max(minVariance, s.taughtErrors.rate(sc.variance*unit, priorErrorsWeight)/unit)
	sc.common = clamp(s.shared.rate(0, priorErrorsWeight)/unit, minCommon*sc.variance, maxCommon*sc.variance)
	sc.vaguePrecision = 1 / (sc.separate(sc.variance) * (1 + vagueness))
	sc.change = s.changes.rate(sc.variance*unit, 1) / unit
	return sc
}

func (sc *scale) standard(signal float64) float64 {
	return clamp((signal-sc.mean)/sc.spread, -outlier, outlier)
}

// signal is the inverse of standard.
func (sc *scale) signal(standard float64) float64 { return sc.mean + standard*sc.spread }

// separate returns the part of a variance that each antenna has to itself.
func (sc *scale) separate(variance float64) float64 { return max(variance-sc.common, variance/5) }

// usualSignal returns how loud an antenna hears tags on the whole, in standard units.
func (t *Tracker) usualSignal(antenna int32) float64 {
	signal := &t.site.antennas[antenna].signal
	return t.now.scale.standard(signal.mean) * saturation(signal.weight, 10)
}

// A fit sums up the gaps between a tag's reads and one fingerprint.
type fit struct {
	precision, gaps, squares float64 // the last two weighted by precision
	product                  float64 // of the precisions
}

func (f *fit) add(gap, precision float64) {
	f.precision += precision
	f.gaps += precision * gap
	f.squares += precision * gap * gap
	f.product *= precision
}

// logLikelihood is that of a normal distribution whose covariance is diagonal but for
// a common term, by the Sherman–Morrison formula.
func (f *fit) logLikelihood(common float64) float64 {
	inflation := 1 + common*f.precision
	distance := f.squares - common*f.gaps*f.gaps/inflation
	return (math.Log(f.product/inflation) - distance) / 2
}

// observeSingles is observe for a stream with no signal, when each read is of one reading.
func (s *signals) observeSingles(f *frame) {
	s.all.add(1, float64(len(f.reads)))
	s.loudest.add(1, f.crowd.trials)
	s.all.limit(10 * siteMemory)
	s.loudest.limit(siteMemory)
}
