package external

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// MaxValue is the longest sampling time or delay that a Distribution may name.
const MaxValue = 1000

// A Distribution gives the probability of each whole number from 0. Its last
// entry is not zero, and nil stands for one that is not known.
type Distribution []float64

// ParseDistribution reads "VALUE:WEIGHT,…", a lone "VALUE", or
// "poisson:MEAN:MAX", which is a Poisson distribution cut down to 1..MAX.
// Weights need not add up to 1.
func ParseDistribution(text string) (Distribution, error) {
	parse := parseWeights
	rest, poisson := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "poisson:")
	if poisson {
		parse = parsePoisson
	}
	weights, err := parse(rest)
	if err != nil {
		return nil, fmt.Errorf("%.60q is not a distribution: %w", text, err)
	}
	return Normalise(weights), nil
}

func parseWeights(text string) ([]float64, error) {
	if !strings.ContainsAny(text, ":,") {
		text += ":1"
	}
	weights := make([]float64, MaxValue+1)
	for pair := range strings.SplitSeq(text, ",") {
		valueText, weightText, ok := strings.Cut(pair, ":")
		if !ok {
			return nil, errors.New("write VALUE:WEIGHT,… or poisson:MEAN:MAX")
		}
		value, err := parseValue(valueText, 0)
		if err != nil {
			return nil, err
		}
		weight, err := strconv.ParseFloat(strings.TrimSpace(weightText), 64)
		if err != nil || !(weight >= 0) {
			return nil, fmt.Errorf("the weight of %d must be a number, 0 or more", value)
		}
		weights[value] += weight
	}
	if sum := floats.Sum(weights); sum == 0 || math.IsInf(sum, 0) {
		return nil, errors.New("the weights must add up to a finite number above 0")
	}
	return weights, nil
}

func parsePoisson(text string) ([]float64, error) {
	meanText, maxText, ok := strings.Cut(text, ":")
	if !ok {
		return nil, errors.New("write poisson:MEAN:MAX")
	}
	mean, err := strconv.ParseFloat(strings.TrimSpace(meanText), 64)
	if err != nil || !(mean > 0 && mean <= MaxValue) {
		return nil, fmt.Errorf("the mean must be a number above 0, and at most %d", MaxValue)
	}
	most, err := parseValue(maxText, 1)
	if err != nil {
		return nil, err
	}
	return Poisson(mean, most), nil
}

func parseValue(text string, least int) (int, error) {
	value, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || value < least || value > MaxValue {
		return 0, fmt.Errorf("%.20q must be a whole number from %d to %d", strings.TrimSpace(text), least, MaxValue)
	}
	return value, nil
}

// Poisson returns a Poisson distribution cut down to 1..most, as in the paper.
func Poisson(mean float64, most int) Distribution {
	logs := make([]float64, most+1)
	logs[0] = math.Inf(-1)
	for k := 1; k <= most; k++ {
		logs[k] = distuv.Poisson{Lambda: mean}.LogProb(float64(k))
	}
	highest := slices.Max(logs)
	for k, l := range logs {
		logs[k] = math.Exp(l - highest)
	}
	return Normalise(logs)
}

// Normalise scales weights, in place, to add up to 1. All zeros give nil.
func Normalise(weights []float64) Distribution {
	for len(weights) > 0 && weights[len(weights)-1] == 0 {
		weights = weights[:len(weights)-1]
	}
	if len(weights) == 0 {
		return nil
	}
	sum := floats.Sum(weights)
	for i := range weights {
		weights[i] /= sum
	}
	return weights
}

// Max returns the largest possible value.
func (d Distribution) Max() int { return len(d) - 1 }

// MarshalJSON writes an object from each possible value to its probability.
func (d Distribution) MarshalJSON() ([]byte, error) {
	var pairs []string
	for value, p := range d {
		if p > 0 {
			pairs = append(pairs, fmt.Sprintf(`"%d":%.9g`, value, p))
		}
	}
	return []byte("{" + strings.Join(pairs, ",") + "}"), nil
}

// String writes VALUE:WEIGHT pairs to three places.
func (d Distribution) String() string {
	var pairs []string
	for value, p := range d {
		if p > 0 {
			pairs = append(pairs, fmt.Sprintf("%d:%.3f", value, p))
		}
	}
	return strings.Join(pairs, " ")
}

// Mean returns the expected value.
func (d Distribution) Mean() (mean float64) {
	for value, p := range d {
		mean += float64(value) * p
	}
	return mean
}
