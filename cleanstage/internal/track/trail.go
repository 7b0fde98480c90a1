package track

// A signal's error lasts for as long as the tag lies still: a phone on a desk keeps the same
// reflections. So a tag remembers its recent signals, and asks two things of new ones.
//
// How much have they changed? Those that only repeat the last are little news, and the tag is
// unlikely to have moved. And do the changes last? If recent signals foretell the next no
// better than their long-run mean does, they are all noise, and the tag is still.

import (
	"math"
	"slices"
)

// A trail is a tag's recent signals. A nil trail is that of a tag with none.
type trail struct {
	// echoes are in the order of the antennas' numbers.
	echoes []echo
	// activity is how much the signals last changed, beside the site's usual change.
	activity float32
	// levelError and meanError are the mean squared errors of foretelling a signal by its echo's
	// level and by its mean, over the last few trials.
	levelError, meanError, trials float32
	// excuse is how far the signals favoured another place when a label last settled the tag.
	excuse float32
}

// An echo is what one antenna has lately heard of a tag.
type echo struct {
	antenna int32
	// misses counts the periods since its last read in which only others heard the tag.
	misses int32
	// level follows the signal closely, and mean is that of the last few reads.
	level, mean, reads float32
}

// find returns an antenna's position among the echoes, and whether it is there. The search
// begins at from, since reads are in the same order.
func (t *trail) find(antenna int32, from int) (int, bool) {
	for from < len(t.echoes) && t.echoes[from].antenna < antenna {
		from++
	}
	return from, from < len(t.echoes) && t.echoes[from].antenna == antenna
}

// feel compares some reads with the trail. It returns their mean squared change in standard
// units, if there is anything to compare.
func (t *trail) feel(reads []read, sc *scale) (change float64, ok bool) {
	if t == nil || len(reads) == 0 {
		return 0, false
	}
	t.activity = 1
	var fromLevels, fromMeans, count float64
	at := 0
	for i := range reads {
		at, ok = t.find(reads[i].antenna, at)
		if !ok && reads[i].hasSignal() {
			t.trials = float32(min(float64(t.trials), unsure)) // another antenna has come into range
		}
		if ok && sc.spread > 0 && reads[i].hasSignal() {
			signal := sc.standard(float64(reads[i].signal))
			fromLevels += square(signal - sc.standard(float64(t.echoes[at].level)))
			fromMeans += square(signal - sc.standard(float64(t.echoes[at].mean)))
			count++
		}
	}
	if count == 0 {
		return 0, false
	}
	change = fromLevels / count
	t.trials = min(t.trials+1, float32(stillMemory))
	t.levelError += (float32(change) - t.levelError) / t.trials
	t.meanError += (float32(fromMeans/count) - t.meanError) / t.trials
	t.activity = float32(clamp((change+steady)/(sc.change+steady), minActivity, maxActivity))
	return change, true
}

// steady keeps signals that never change from dividing 0 by 0.
const steady = 1e-6

// extend adds some reads.
func (t *trail) extend(reads []read, sc *scale) {
	for i := range t.echoes {
		t.echoes[i].misses++
	}
	at := 0
	for i := range reads {
		r := &reads[i]
		if !r.hasSignal() {
			continue
		}
		signal := float32(sc.signal(sc.standard(float64(r.signal)))) // tamed
		var found bool
		at, found = t.find(r.antenna, at)
		if !found {
			t.echoes = slices.Insert(t.echoes, at, echo{antenna: r.antenna, level: signal})
		}
		e := &t.echoes[at]
		e.misses = 0
		e.reads = min(e.reads+1, float32(meanMemory))
		e.level += float32(levelStep) * (signal - e.level)
		e.mean += (signal - e.mean) / e.reads
	}
	t.echoes = slices.DeleteFunc(t.echoes, func(e echo) bool { return float64(e.misses) > trailLength })
}

// news returns how much the last signals count for, as evidence and as a chance to move.
func (t *trail) news() float64 {
	if t == nil {
		return 1
	}
	return math.Sqrt(float64(t.activity))
}

// stillness returns the log of how much less likely a move is, because the signals are all noise.
func (t *trail) stillness() float64 {
	if t == nil {
		return 0
	}
	ratio := (float64(t.meanError) + steady) / (float64(t.levelError) + steady)
	drift := clamp((ratio-stillRatio)/stillWidth, 0, 1)
	return maxStillness * (1 - drift) * float64(t.trials) / stillMemory
}
