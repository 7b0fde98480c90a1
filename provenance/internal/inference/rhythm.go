package inference

// A step that time triggers fires at phase + k·trigger, and its outputs follow
// by δ. So their times, modulo the trigger, are δ's distribution turned by the
// phase, and a few dozen outputs show by how much. Knowing the phase, each
// output's own delay is plain, unless delays vary by more than a trigger.
//
// The output log is taken a stretch at a time, so that a program that restarts
// with another phase spoils only one stretch.

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/runtime"

	"github.com/surmise-spe/surmise/internal/core/external"
)

const (
	// stretch is how many output times share a rhythm.
	stretch = 512
	// stray is the likelihood of an output that fits no declared delay. Were it 0,
	// one such output would rule out the true phase.
	stray = 1e-6
	// leastFit is the share of a stretch's outputs that must fit the spec for it to be believed.
	leastFit = 0.95
)

// A guess is a possible phase or delay.
type guess struct {
	value  int64
	chance float64
}

func likeliest(guesses []guess) int64 {
	best := guesses[0]
	for _, g := range guesses {
		if g.chance > best.chance+tie {
			best = g
		}
	}
	return best.value
}

func normaliseGuesses(guesses []guess) {
	sum := 0.0
	for _, g := range guesses {
		sum += g.chance
	}
	for i := range guesses {
		guesses[i].chance /= sum
	}
}

// A rhythm is what a stretch of the output log says of the triggers behind it.
type rhythm struct {
	trigger           int64
	delay             external.Distribution
	folded            []float64 // the delay modulo the trigger
	phases            []guess
	assumption, doubt string
	offset            int64 // the adaptive method's
}

func (s *Step) rhythmAround(output int) *rhythm {
	log := s.logs.Output
	number := log.moment(output) / stretch
	if r, ok := s.rhythm[number]; ok {
		return r
	}
	end := min((number+1)*stretch, len(log.times))
	times := log.times[max(0, end-stretch):end]

	r := &rhythm{trigger: s.spec.Trigger.Size, delay: s.spec.Delay, folded: fold(s.spec.Delay, s.spec.Trigger.Size)}
	counts := map[int64]int{}
	for _, time := range times {
		counts[r.modulo(time)]++
	}
	var residues []guess
	for _, residue := range slices.Sorted(maps.Keys(counts)) {
		residues = append(residues, guess{residue, float64(counts[residue])})
	}
	if r.delay != nil {
		r.fitPhase(residues, len(times))
	} else {
		r.assumePhase(residues)
	}
	if s.spec.Method == external.Adaptive {
		r.offset = s.observeOffset(r, times)
	}
	s.rhythm[number] = r
	return r
}

func (r *rhythm) modulo(time int64) int64 { return time - runtime.FloorDiv(time, r.trigger)*r.trigger }

// fitPhase weighs each phase by how likely it makes the outputs' residues, which
// come with their counts.
func (r *rhythm) fitPhase(residues []guess, outputs int) {
	folded := r.folded
	commonest := likeliest(residues)
	highest := math.Inf(-1)
	fitting := 0.0
	for d, p := range folded {
		if p == 0 {
			continue
		}
		phase := r.modulo(commonest - int64(d))
		logLikelihood := 0.0
		fit := 0.0
		for _, residue := range residues {
			likelihood := stray
			if d := r.modulo(residue.value - phase); d < int64(len(folded)) && folded[d] > 0 {
				likelihood = max(folded[d], stray)
				fit += residue.chance
			}
			logLikelihood += residue.chance * math.Log(likelihood)
		}
		r.phases = append(r.phases, guess{phase, logLikelihood})
		if logLikelihood > highest {
			highest = logLikelihood
			fitting = fit
		}
	}
	for i := range r.phases {
		r.phases[i].chance = math.Exp(r.phases[i].chance - highest)
	}
	r.phases = slices.DeleteFunc(r.phases, func(g guess) bool { return g.chance < tie })
	if fitting < leastFit*float64(outputs) {
		r.doubt = fmt.Sprintf("only %.0f of the %d outputs around this one fit the declared trigger and delay", fitting, outputs)
	}
}

// assumePhase picks a phase when δ is not declared, and the log cannot tell a
// late phase from a long delay. The residues form an arc, and the trigger is at
// or before its start: at a multiple of the trigger, if one is near enough.
func (r *rhythm) assumePhase(residues []guess) {
	start := int64(0)
	widest := int64(0)
	for i, residue := range residues {
		previous := residues[(i+len(residues)-1)%len(residues)].value
		if gap := cmp.Or(r.modulo(residue.value-previous), r.trigger); gap > widest {
			start = residue.value
			widest = gap
		}
	}
	if arc := r.trigger - widest + 1; start < widest && start <= arc {
		r.phases = []guess{{0, 1}}
		r.assumption = "the step fires at multiples of its trigger and finishes before the next"
	} else {
		r.phases = []guess{{start, 1}}
		r.assumption = "the step's quickest output took no time and its slowest less than a trigger"
	}
}

// delays returns the possible delays of an output at some time, and any doubt about them.
func (r *rhythm) delays(time int64) ([]guess, string) {
	var delays []guess
	for _, phase := range r.phases {
		for d := r.modulo(time - phase.value); d < int64(len(r.delay)); d += r.trigger {
			if r.delay[d] > 0 {
				// The phase's chance has already counted this output's residue.
				delays = append(delays, guess{d, phase.chance * r.delay[d] / r.folded[d%r.trigger]})
			}
		}
	}
	if len(delays) > 0 {
		normaliseGuesses(delays)
		return delays, r.doubt
	}
	delays = []guess{{r.modulo(time - likeliest(r.phases)), 1}}
	if r.delay == nil {
		return delays, ""
	}
	return delays, cmp.Or(r.doubt, "this output came at a time that the declared delay rules out")
}

// observeOffset returns the best offset for the α, β and δ of the outputs at some times.
func (s *Step) observeOffset(r *rhythm, times []int64) int64 {
	observed := make([]float64, external.MaxValue+1)
	var triggers []int64
	for _, time := range times {
		delays, _ := r.delays(time)
		for _, delay := range delays {
			observed[min(delay.value, external.MaxValue)] += delay.chance
		}
		triggers = append(triggers, time-likeliest(delays))
	}
	var alphas, betas []tail
	for i, source := range s.spec.Sources {
		alpha, beta := Observe(s.logs.Inputs[i], source.Window, triggers)
		alphas = append(alphas, atLeast(alpha))
		betas = append(betas, atLeast(beta))
	}
	return int64(bestOffset(external.Normalise(observed), func(shift int) Accuracy {
		if shift == 0 {
			return Certain
		}
		complete := 1.0
		for i := range alphas {
			if shift > 0 {
				complete *= alphas[i].at(shift)
			} else {
				complete *= betas[i].at(1 - shift)
			}
		}
		return Accuracy{Complete: complete}
	}))
}

// Observe returns the distributions of α and β in the windows of a log that
// trigger at some times. An empty window counts as beyond maxValue. For a window
// of rows, α runs from the trigger to the tuple that will push its first out.
func Observe(log *Log, window runtime.Extent, triggers []int64) (alpha, beta external.Distribution) {
	const beyond = external.MaxValue + 1
	alphas := make([]float64, beyond+1)
	betas := make([]float64, beyond+1)
	for _, trigger := range triggers {
		a := int64(beyond)
		b := int64(beyond)
		if span := log.Window(window, trigger); span.First < span.End {
			b = trigger - log.Time(span.End-1)
			if window.Unit != runtime.Rows {
				a = log.Time(span.First) - (trigger - window.Size)
			} else if span.End < log.Len() {
				a = log.Time(span.End) - trigger
			}
		}
		alphas[min(a, beyond)]++
		betas[min(b, beyond)]++
	}
	return external.Normalise(alphas), external.Normalise(betas)
}
