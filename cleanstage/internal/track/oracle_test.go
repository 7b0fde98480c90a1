package track

// The oracle is a textbook hidden Markov model with dense matrices. It takes the site's
// rates from the tracker, which is kept from learning, and does its own sums.

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
)

const (
	oraclePlaces = 5
	oracleMove   = 0.1
	// Each antenna reads its own place's tags, and those of the next place less often.
	oracleOwn, oracleNext, oracleFar = 0.7, 0.45, 0.36
)

// freeze gives a tracker a site that it has seen so much of that one tag teaches it nothing.
func freeze(r *rig) {
	const trials = 1e12
	r.hear(1, "seed@A0 seed@A1 seed@A2 seed@A3 seed@A4")
	s := &r.site
	s.own = tally{oracleOwn * trials, trials}
	s.outside = tally{oracleFar * trials, trials}
	s.strays = tally{0, trials}
	for place := range int32(oraclePlaces) {
		s.places[place].taught = 1e9
		for antenna := range int32(oraclePlaces) {
			rate := map[int32]float64{place: oracleOwn, (place + 1) % oraclePlaces: oracleNext}[antenna]
			c := s.addCell(place, antenna)
			c.taught.reads = tally{max(rate, oracleFar) * trials, trials}
			if !c.usual {
				s.establish(place, c)
			}
		}
	}
}

func oracleTransitions() *mat.Dense {
	const onPath, anywhere = 0.8 * oracleMove, 0.2 * oracleMove / (oraclePlaces - 1)
	transitions := mat.NewDense(oraclePlaces, oraclePlaces, nil)
	for from := range oraclePlaces {
		var next []int
		for to := range oraclePlaces {
			transitions.Set(from, to, anywhere)
			if to == from-1 || to == from+1 {
				next = append(next, to)
			}
		}
		for _, to := range next {
			transitions.Set(from, to, anywhere+onPath/float64(len(next)))
		}
		transitions.Set(from, from, 1-oracleMove)
	}
	return transitions
}

// oracleLikelihoods returns the chance of a set of reads at each place, given that there is one.
func oracleLikelihoods(r *rig, heard []bool) []float64 {
	likelihoods := make([]float64, oraclePlaces)
	for place := range likelihoods {
		p, unheard := 1.0, 1.0
		for antenna, isHeard := range heard {
			rate := r.viewOf(int32(place)).cell(int32(antenna)).rate
			unheard *= 1 - rate
			if isHeard {
				p *= rate
			} else {
				p *= 1 - rate
			}
		}
		likelihoods[place] = p / (1 - unheard)
	}
	return likelihoods
}

func times(m mat.Matrix, v []float64) []float64 {
	var product mat.VecDense
	product.MulVec(m, mat.NewVecDense(len(v), v))
	return product.RawVector().Data
}

func normalised(v []float64) []float64 {
	floats.Scale(1/floats.Sum(v), v)
	return v
}

func TestFilteringSmoothingAndLinksAreExact(t *testing.T) {
	for _, hindsight := range []int{0, 1, 4} {
		for seed := range uint64(30) {
			t.Run(fmt.Sprint(hindsight, "/", seed), func(t *testing.T) { checkAgainstOracle(t, seed, hindsight) })
		}
	}
}

func randomHearings(seed uint64, periods int) (hearings [][]bool, texts []string) {
	dice := rand.New(rand.NewPCG(seed, 9))
	for range periods {
		heard := make([]bool, oraclePlaces)
		heard[dice.IntN(oraclePlaces)] = true
		heard[dice.IntN(2)] = true
		var words []string
		for antenna, isHeard := range heard {
			if isHeard {
				words = append(words, fmt.Sprint("x@A", antenna))
			}
		}
		hearings = append(hearings, heard)
		texts = append(texts, strings.Join(words, " "))
	}
	return hearings, texts
}

func checkAgainstOracle(t *testing.T, seed uint64, hindsight int) {
	r := newRig(t, setup{Options: Options{Move: oracleMove, Forget: 1}, paths: "A0 A1 A1 A2 A2 A3 A3 A4", hindsight: hindsight, linked: true})
	hearings, texts := randomHearings(seed, 12)
	transitions := oracleTransitions()
	var belief []float64
	var shown int
	var before prior.Result
	freeze(r)
	for n := range texts {
		unlearn(r)
		result := r.step(texts[n:]...)

		predicted := normalised([]float64{1, 1, 1, 1, 1})
		if n > 0 {
			predicted = times(transitions.T(), belief)
			checkLinks(t, before, result, belief)
		}
		before = result
		belief = normalised(floats.MulTo(predicted, predicted, oracleLikelihoods(r, hearings[n])))
		backward := []float64{1, 1, 1, 1, 1}
		for later := min(n+hindsight, len(texts)-1); later > n; later-- {
			floats.Mul(backward, oracleLikelihoods(r, hearings[later]))
			backward = times(transitions, backward)
		}
		floats.Mul(backward, belief)
		want := normalised(backward)

		got := make([]float64, oraclePlaces)
		for place := range got {
			got[place] = chanceOf(result, "x", fmt.Sprint("A", place))
		}
		if want[shown]*hysteresis < floats.Max(want) || n == 0 {
			shown = floats.MaxIdx(got) // the oracle's, but for ties
		}
		pool(want, shown)
		for place, p := range want {
			if got[place] == 0 && p < 1.1*plausible {
				want[place] = 0 // it is too unlikely to list
			}
		}
		if !floats.EqualApprox(got, want, 2e-3) {
			t.Fatalf("period %d: got %.4f, want %.4f", n, got, want)
		}
	}
}

// unlearn undoes what a period has taught of moves and of the antennas' health.
func unlearn(r *rig) {
	const trials = 1e12
	r.regime = regime{crowd: tally{0, trials}}
	r.motion = motion{offPath: tally{0.2 * trials, trials}, returns: tally{0, trials}}
	for i := range r.site.places {
		p := &r.site.places[i]
		p.routes = nil
		p.departures = 0
		p.leaves = tally{}
		r.site.antennas[i].suspicion = 0
	}
}

// pool shares the probability of a place that is held on to with those that have passed it.
func pool(p []float64, held int) {
	least := p[held]
	var pooled []int
	sum := 0.0
	for place := range p {
		if p[place] >= least {
			pooled = append(pooled, place)
			sum += p[place]
		}
	}
	for _, place := range pooled {
		p[place] = sum / float64(len(pooled))
	}
}

// checkLinks takes the filter's belief of the period before. Places that had no tuple then count
// as null if that was likely enough to be linked to, and otherwise not at all.
func checkLinks(t *testing.T, before, now prior.Result, belief []float64) {
	t.Helper()
	got := make(map[[2]string]float64)
	for _, l := range linksOf(now) {
		if l.tag == "x" {
			got[[2]string{l.place, l.previous}] = l.chance
		}
	}
	hadNull := floats.Sum(before.Priors) <= 1-plausible
	transitions := oracleTransitions()
	for to := range oraclePlaces {
		place := fmt.Sprint("A", to)
		joint := make(map[string]float64)
		total := 0.0
		for from, p := range belief {
			previous := fmt.Sprint("A", from)
			if rowOf(before, "x", previous) == none {
				previous = ""
			}
			if previous != "" || hadNull {
				joint[previous] += p * transitions.At(from, to)
				total += p * transitions.At(from, to)
			}
		}
		for previous, p := range joint {
			link := [2]string{place, previous}
			if previous != place && rowOf(now, "x", place) != none && math.Abs(got[link]-p/total) > 2e-3 {
				t.Fatalf("the link %q has the chance %.4f, want %.4f", link, got[link], p/total)
			}
		}
	}
}

func TestAFitIsAMultivariateNormal(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	for n := 1; n < 8; n++ {
		common := dice.Float64()
		covariance := mat.NewSymDense(n, nil)
		gaps := make([]float64, n)
		f := fit{product: 1}
		for i := range gaps {
			gaps[i] = dice.NormFloat64()
			variance := 0.1 + dice.Float64()
			f.add(gaps[i], 1/variance)
			for j := range i {
				covariance.SetSym(i, j, common)
			}
			covariance.SetSym(i, i, common+variance)
		}
		normal, _ := distmv.NewNormal(make([]float64, n), covariance, nil)
		want := normal.LogProb(gaps) + float64(n)*math.Log(2*math.Pi)/2
		if got := f.logLikelihood(common); math.Abs(got-want) > 1e-9 {
			t.Errorf("%d antennas: got %v, want %v", n, got, want)
		}
	}
}
